// The kernel of api/radau.h on a GPU.
#include "cuda/pair_law.cuh"
#include "cuda/stream.cuh"
#include "math/radau_tracers.h"

// A block is one warp, so that a tracer with short steps holds up no more than that.
static __global__ __launch_bounds__(WARP, 12) void follow(const __grid_constant__ RadauTracers work) {
    int64_t evaluations = warp_sum(thread_index() < work.count ? radau_follow(&work, thread_index()) : 0);
    if (threadIdx.x == 0) atomic_add(work.evaluations, evaluations);
}

void radau_tracers(Stream *stream, const RadauTracers *work) {
    launch(stream, follow, divide_up(work->count, WARP), WARP, *work);
}
