// A rank's CUDA stream, and what every .cu file needs to launch on it.
#pragma once
#include "api/backend.h"
#include "cuda/warp.cuh"
#include <cuda_runtime.h>

constexpr int BLOCK = 256;

struct Stream {
    cudaStream_t queue, own_queue; // the first may be the library's caller's
    int card, multiprocessors;
    struct NcclState *nccl;
    struct FftPlan *fft_plans;
    void *twiddles[2][16]; // of fft_pass, by precision and by the length's bits
    struct Algebra *algebra;
    struct Blocks *blocks;
    char error[256];
};

#define KERNEL_PROTOTYPE(name, Arguments) void name(Stream *, const Arguments *);
KERNELS(KERNEL_PROTOTYPE)
#undef KERNEL_PROTOTYPE

extern const Compiler nvrtc_compiler;
extern const Link nccl_link;
// Notes a failure that NCCL met in the background.
void nccl_poll(Stream *stream);

size_t memory_free_bytes(Stream *stream);
void *memory_allocate(Stream *stream, size_t bytes, MemoryKind kind);
void memory_release(Stream *stream, void *memory, MemoryKind kind);
void memory_close(Stream *stream);

size_t fft_work_bytes(Stream *stream, const FftShape *shape);
size_t fft_pass_bytes(Stream *stream, const FftPass *pass);
void fft_forget_plans(Stream *stream);
void matrix_close(Stream *stream);
PathNeeds paths_needs(Stream *stream, const PathModel *model);

// Keeps the stream's first error.
void stream_fail(Stream *stream, const char *what, const char *why);
bool stream_check(Stream *stream, const char *what, cudaError_t code);
#define CHECK(stream, call) stream_check(stream, __func__, call)

// Does nothing for an empty grid or a failed stream. Each block gets so many bytes of `extern __shared__`
// memory.
template <class... Parameters, class... Arguments>
void launch_sharing(Stream *stream, void (*kernel)(Parameters...), int64_t blocks, int threads, size_t bytes,
                    Arguments... arguments) {
    if (blocks <= 0 || stream->error[0]) return;
    if (bytes)
        CHECK(stream, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes));
    kernel<<<(unsigned)blocks, threads, bytes, stream->queue>>>(arguments...);
    CHECK(stream, cudaGetLastError());
}

template <class... Parameters, class... Arguments>
void launch(Stream *stream, void (*kernel)(Parameters...), int64_t blocks, int threads,
            Arguments... arguments) {
    launch_sharing(stream, kernel, blocks, threads, 0, arguments...);
}

// Launches at least `count` threads; each finds its item with thread_index.
template <class... Parameters, class... Arguments>
void launch_each(Stream *stream, void (*kernel)(Parameters...), int64_t count, Arguments... arguments) {
    launch(stream, kernel, divide_up(count, BLOCK), BLOCK, arguments...);
}

__device__ inline int64_t thread_index() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}
__device__ inline int64_t thread_count() {
    return (int64_t)gridDim.x * blockDim.x;
}

// Defines a kernel that calls NAME_one for each of `count` items.
#define EACH_KERNEL(name, Arguments)                                             \
    static __global__ void name##_each(const __grid_constant__ Arguments work) { \
        if (thread_index() < work.count) name##_one(&work, thread_index());      \
    }                                                                            \
    void name(Stream *stream, const Arguments *work) {                           \
        launch_each(stream, name##_each, work->count, *work);                    \
    }

// Defines a kernel that makes a call for each `number` of a strand of its box; see math/fft.h.
#define STRAND_KERNEL(name, Arguments, box, call)                                                    \
    static __global__ void name##_each(const __grid_constant__ Arguments work, int64_t strands) {    \
        int64_t number = thread_index();                                                             \
        if (number < strands) call;                                                                  \
    }                                                                                                \
    void name(Stream *stream, const Arguments *work) {                                               \
        launch_each(stream, name##_each, strand_count(&work->box), *work, strand_count(&work->box)); \
    }
