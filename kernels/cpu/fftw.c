/* Transforms through FFTW. Plans are estimated: measuring takes longer than most jobs, and changes the
 * rounding from run to run. */
#include "cpu/kernels.h"
#include "math/fft.h"
#include <fftw3.h>
#include <stdlib.h>

enum { PLAN_LIMIT = 32, THREAD_GRAIN = 1 << 14 };

/* A plan serves any arrays that are aligned like those it was made for. */
typedef struct FftPlan {
    FftShape shape;
    int alignment[2];
    void *plan;
    struct FftPlan *next; /* used less lately */
} FftPlan;

typedef struct {
    fftw_iodim64 axes[3], batch;
    int64_t values;
} Strides;

static Strides strides_of(const FftShape *shape) {
    Strides strides = {0};
    int64_t space = shape->interleaved ? shape->count : 1, modes = space;
    bool from_modes = shape->kind == FFT_REAL_INVERSE;
    for (int axis = shape->rank - 1; axis >= 0; --axis) {
        int64_t length = shape->length[axis];
        strides.axes[axis] = (fftw_iodim64){length, from_modes ? modes : space, from_modes ? space : modes};
        space *= length;
        modes *= fft_is_real(shape->kind) && axis == shape->rank - 1 ? length / 2 + 1 : length;
    }
    strides.values = shape->interleaved ? space : space * shape->count;
    if (shape->interleaved) space = modes = 1;
    strides.batch = (fftw_iodim64){shape->count, from_modes ? modes : space, from_modes ? space : modes};
    return strides;
}

/* FFTW has one set of names for each precision. */
#define CALL(shape, name, ...) \
    ((shape)->precision == F32 ? fftwf_##name(__VA_ARGS__) : fftw_##name(__VA_ARGS__))
#define PLAN(shape, name, ...)                                                                \
    ((shape)->precision == F32 ? (void *)fftwf_plan_guru64_##name(__VA_ARGS__, FFTW_ESTIMATE) \
                               : (void *)fftw_plan_guru64_##name(__VA_ARGS__, FFTW_ESTIMATE))

static void *make_plan(const Stream *stream, const FftCall *call) {
    const FftShape *shape = &call->shape;
    Strides strides = strides_of(shape);
    if (!CALL(shape, init_threads)) return NULL;
    CALL(shape, plan_with_nthreads, threads_for(stream, strides.values, THREAD_GRAIN));
    if (shape->kind == FFT_REAL_FORWARD)
        return PLAN(shape, dft_r2c, shape->rank, strides.axes, 1, &strides.batch, call->in, call->out);
    if (shape->kind == FFT_REAL_INVERSE)
        return PLAN(shape, dft_c2r, shape->rank, strides.axes, 1, &strides.batch, call->in, call->out);
    return PLAN(shape, dft, shape->rank, strides.axes, 1, &strides.batch, call->in, call->out,
                shape->kind == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD);
}

static void forget_from(FftPlan **link) {
    while (*link) {
        FftPlan *plan = *link;
        *link = plan->next;
        CALL(&plan->shape, destroy_plan, plan->plan);
        free(plan);
    }
}

void cpu_fft_forget_plans(Stream *stream) {
    forget_from(&stream->fft_plans);
}

static FftPlan *take_plan(Stream *stream, const FftCall *call) {
    FftPlan wanted = {call->shape, {fftw_alignment_of(call->in), fftw_alignment_of(call->out)}},
            **link = &stream->fft_plans;
    for (int passed = 1; *link && passed < PLAN_LIMIT; link = &(*link)->next, ++passed) {
        FftPlan *plan = *link;
        if (!fft_same_shape(&plan->shape, &wanted.shape) ||
            memcmp(plan->alignment, wanted.alignment, sizeof wanted.alignment) != 0)
            continue;
        *link = plan->next;
        return plan;
    }
    forget_from(link);
    FftPlan *plan = malloc(sizeof *plan);
    if (plan && (wanted.plan = make_plan(stream, call))) return memcpy(plan, &wanted, sizeof wanted);
    free(plan);
    return NULL;
}

void cpu_fft_transform(Stream *stream, const FftCall *call) {
    const FftShape *shape = &call->shape;
    if (!shape->count) return;
    FftPlan *plan = take_plan(stream, call);
    if (!plan) {
        stream->error = "FFTW could not plan the transform";
        return;
    }
    plan->next = stream->fft_plans;
    stream->fft_plans = plan;
    if (shape->kind == FFT_REAL_FORWARD)
        CALL(shape, execute_dft_r2c, plan->plan, call->in, call->out);
    else if (shape->kind == FFT_REAL_INVERSE)
        CALL(shape, execute_dft_c2r, plan->plan, call->in, call->out);
    else
        CALL(shape, execute_dft, plan->plan, call->in, call->out);
}

/* FFTW finds its own scratch, and cannot plan until it sees the arrays. */
size_t cpu_fft_work_bytes(Stream *stream, const FftShape *shape) {
    (void)stream, (void)shape;
    return 0;
}
