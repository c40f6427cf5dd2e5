// Transforms through cuFFT. Plans share the caller's work area, and so hold little memory themselves.
#include "cuda/cufft.cuh"
#include "cuda/library.cuh"
#include "math/fft.h"
#include <cufftXt.h>

LIBRARY(cufft_library, "libcufft", CUFFT_VER_MAJOR)
#define CUFFT(name) SYMBOL(cufft_library, cufft##name)

constexpr int PLAN_LIMIT = 32;

struct FftPlan {
    LaidShape shape;
    cufftHandle handle;
    size_t work_bytes;
    FftPlan *next; // used less lately
};

static cufftType type_of(const FftShape &shape) {
    bool single = shape.precision == F32;
    if (shape.kind == FFT_REAL_FORWARD) return single ? CUFFT_R2C : CUFFT_D2Z;
    if (shape.kind == FFT_REAL_INVERSE) return single ? CUFFT_C2R : CUFFT_Z2D;
    return single ? CUFFT_C2C : CUFFT_Z2Z;
}

static FftPlan *make_plan(const LaidShape &shape) {
    FftPlan plan = {shape};
    long long length[3] = {shape.length[0], shape.length[1], shape.length[2]};
    long long *layout = shape.interleaved ? length : nullptr, stride = shape.interleaved ? shape.count : 1;
    if (CUFFT(Create)(&plan.handle) != CUFFT_SUCCESS) return nullptr;
    if (CUFFT(SetAutoAllocation)(plan.handle, false) == CUFFT_SUCCESS &&
        CUFFT(MakePlanMany64)(plan.handle, shape.rank, length, layout, stride, 1, layout, stride, 1,
                              type_of(shape), shape.count, &plan.work_bytes) == CUFFT_SUCCESS)
        return new FftPlan(plan);
    CUFFT(Destroy)(plan.handle);
    cudaGetLastError();
    return nullptr;
}

static void forget_from(FftPlan **link) {
    while (FftPlan *plan = *link) {
        *link = plan->next;
        CUFFT(Destroy)(plan->handle);
        delete plan;
    }
}

void fft_forget_plans(Stream *stream) {
    forget_from(&stream->fft_plans);
    for (auto &tables : stream->twiddles)
        for (void *&table : tables) cudaFree(table), table = nullptr;
}

static bool same_shape(const LaidShape *a, const LaidShape *b) {
    bool same = a->precision == b->precision && a->kind == b->kind && a->rank == b->rank &&
                a->count == b->count && a->interleaved == b->interleaved;
    for (int axis = 0; same && axis < a->rank; ++axis) same = a->length[axis] == b->length[axis];
    return same;
}

static FftPlan *find_plan(Stream *stream, LaidShape shape) {
    if (!cufft_library())
        stream_fail(stream, "cuFFT",
                    "libcufft.so was not found; install the CUDA Toolkit, or use --backend cpu");
    if (stream->error[0]) return nullptr;
    if (shape.kind == FFT_INVERSE) shape.kind = FFT_FORWARD; // one plan serves both
    FftPlan **link = &stream->fft_plans;
    int passed = 0;
    while (*link && !same_shape(&(*link)->shape, &shape) && ++passed < PLAN_LIMIT) link = &(*link)->next;
    if (passed == PLAN_LIMIT) forget_from(link);
    FftPlan *plan = *link ? *link : make_plan(shape);
    if (!plan) return nullptr;
    *link = plan->next;
    plan->next = stream->fft_plans;
    return stream->fft_plans = plan;
}

size_t cufft_work_bytes(Stream *stream, const LaidShape &shape) {
    if (!shape.count) return 0;
    const FftPlan *plan = find_plan(stream, shape);
    return plan ? plan->work_bytes : SIZE_MAX;
}

size_t fft_work_bytes(Stream *stream, const FftShape *shape) {
    return cufft_work_bytes(stream, {*shape, false});
}

// cuFFT's real inverse is undefined unless the planes of the first and the Nyquist mode of the last axis are
// Hermitian. This keeps only their Hermitian part.
template <class Complex>
static __global__ void symmetrise(Complex *modes, int64_t items, int64_t rows, int64_t columns,
                                  int64_t length) {
    int64_t line = thread_index(), item = line / (rows * columns), row = line / columns % rows,
            column = line % columns;
    int64_t mirror = (item * rows + (rows - row) % rows) * columns + (columns - column) % columns,
            kept = length / 2 + 1;
    if (item >= items || mirror < line) return;
    for (int plane = 0; plane < 2 - length % 2; ++plane) {
        Complex &a = modes[line * kept + plane * (kept - 1)], &b = modes[mirror * kept + plane * (kept - 1)];
        Complex mean = {a.x / 2 + b.x / 2, a.y / 2 - b.y / 2};
        a = mean;
        b = {mean.x, -mean.y};
    }
}

template <class Complex> static void make_hermitian(Stream *stream, const FftShape &shape, void *modes) {
    int64_t rows = shape.rank > 2 ? shape.length[0] : 1,
            columns = shape.rank > 1 ? shape.length[shape.rank - 2] : 1;
    launch_each(stream, symmetrise<Complex>, shape.count * rows * columns, static_cast<Complex *>(modes),
                shape.count, rows, columns, shape.length[shape.rank - 1]);
}

void cufft_run(Stream *stream, const LaidShape &shape, void *in, void *out, void *work) {
    if (!shape.count) return;
    const FftPlan *plan = find_plan(stream, shape);
    if (!plan) return stream_fail(stream, "cuFFT", "the transform could not be planned");
    if (shape.kind == FFT_REAL_INVERSE)
        (shape.precision == F32 ? make_hermitian<float2> : make_hermitian<double2>)(stream, shape, in);
    bool forward = shape.kind == FFT_FORWARD || shape.kind == FFT_REAL_FORWARD;
    cufftResult result = plan->work_bytes ? CUFFT(SetWorkArea)(plan->handle, work) : CUFFT_SUCCESS;
    if (result == CUFFT_SUCCESS) result = CUFFT(SetStream)(plan->handle, stream->queue);
    if (result == CUFFT_SUCCESS)
        result = CUFFT(XtExec)(plan->handle, in, out, forward ? CUFFT_FORWARD : CUFFT_INVERSE);
    if (result != CUFFT_SUCCESS) stream_fail(stream, "cuFFT", ("error " + std::to_string(result)).c_str());
}

void fft_transform(Stream *stream, const FftCall *call) {
    cufft_run(stream, {call->shape, false}, call->in, call->out, call->work);
}
