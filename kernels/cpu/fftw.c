/* Plans are estimated: measuring takes longer than most jobs, and changes the rounding from run to run. */
#include "cpu/fftw.h"
#include "math/real.h"
#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

enum { PLAN_LIMIT = 32 };

typedef struct {
    FftLines lines;
    int64_t in_alignment, out_alignment, in_place;
} Key;

typedef struct FftPlan {
    Key key;
    void *plan;
    struct FftPlan *next; /* used less lately */
} FftPlan;

/* FFTW has one set of names for each precision. */
#define CALL(lines, name, ...) \
    ((lines)->precision == F32 ? fftwf_##name(__VA_ARGS__) : fftw_##name(__VA_ARGS__))
#define PLAN(lines, name, ...)                                                                \
    ((lines)->precision == F32 ? (void *)fftwf_plan_guru64_##name(__VA_ARGS__, FFTW_ESTIMATE) \
                               : (void *)fftw_plan_guru64_##name(__VA_ARGS__, FFTW_ESTIMATE))

static void *make_plan(const FftLines *lines, void *in, void *out) {
    fftw_iodim64 line = {.n = lines->length, .is = 1, .os = 1},
                 batch = {.n = lines->count, .is = lines->in_step, .os = lines->out_step};
    if (!CALL(lines, init_threads)) return NULL;
    CALL(lines, plan_with_nthreads, (int)lines->threads);
    if (lines->kind == FFT_REAL_FORWARD) return PLAN(lines, dft_r2c, 1, &line, 1, &batch, in, out);
    if (lines->kind == FFT_REAL_INVERSE) return PLAN(lines, dft_c2r, 1, &line, 1, &batch, in, out);
    return PLAN(lines, dft, 1, &line, 1, &batch, in, out,
                lines->kind == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD);
}

static void forget_from(FftPlan **link) {
    while (*link) {
        FftPlan *plan = *link;
        *link = plan->next;
        CALL(&plan->key.lines, destroy_plan, plan->plan);
        free(plan);
    }
}

void lines_forget_plans(Stream *stream) {
    forget_from(&stream->fft_plans);
}

static FftPlan *take_plan(Stream *stream, Key key, void *in, void *out) {
    FftPlan **link = &stream->fft_plans;
    for (int passed = 1; *link && passed < PLAN_LIMIT; link = &(*link)->next, ++passed) {
        FftPlan *plan = *link;
        if (memcmp(&plan->key, &key, sizeof key) != 0) continue;
        *link = plan->next;
        return plan;
    }
    forget_from(link);
    FftPlan *plan = malloc(sizeof *plan);
    if (plan) *plan = (FftPlan){.key = key, .plan = make_plan(&key.lines, in, out)};
    if (plan && plan->plan) return plan;
    free(plan);
    return NULL;
}

const FftPlan *lines_plan(Stream *stream, FftLines lines, void *in, void *out) {
    FftPlan *plan = take_plan(stream,
                              (Key){.lines = lines,
                                    .in_alignment = fftw_alignment_of(in),
                                    .out_alignment = fftw_alignment_of(out),
                                    .in_place = in == out},
                              in, out);
    if (!plan) {
        stream->error = "FFTW could not plan the transform";
        return NULL;
    }
    plan->next = stream->fft_plans;
    return stream->fft_plans = plan;
}

bool lines_are_aligned(void *array) {
    return !fftw_alignment_of(array);
}

void lines_transform(const FftPlan *plan, void *in, void *out) {
    if (!plan) return;
    const FftLines *lines = &plan->key.lines;
    if (lines->kind == FFT_REAL_FORWARD)
        CALL(lines, execute_dft_r2c, plan->plan, in, out);
    else if (lines->kind == FFT_REAL_INVERSE)
        CALL(lines, execute_dft_c2r, plan->plan, in, out);
    else
        CALL(lines, execute_dft, plan->plan, in, out);
}

static int64_t largest_prime_factor(int64_t number) {
    for (int64_t factor = 2; factor * factor <= number;)
        if (number % factor)
            ++factor;
        else
            number /= factor;
    return number;
}

/* A long line takes a table of twiddle factors, and a large prime factor is convolved at several times its
 * length. */
size_t lines_work_bytes(Stream *stream, const FftShape *shape) {
    (void)stream;
    size_t values = 0;
    for (int axis = 0; axis < shape->rank && shape->count; ++axis)
        if (shape->length[axis] > LONG_LINE)
            values += shape->length[axis] / 2 + 7 * largest_prime_factor(shape->length[axis]);
    return values * 2 * real_bytes(shape->precision);
}

size_t lines_pass_bytes(Stream *stream, const FftPass *pass) {
    FftShape shape = {.precision = pass->precision, .rank = 1, .length = {pass->length}, .count = 1};
    size_t panels = 2 * smaller(stream->threads, pass->outer * pass->inner);
    return lines_work_bytes(stream, &shape) +
           (pass->length > LONG_LINE ? panels * pass->length * 2 * real_bytes(pass->precision) : 0);
}
