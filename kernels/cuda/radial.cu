// The kernels of api/radial.h on a GPU.
#include "cuda/radial_tables.cuh"
#include "cuda/stream.cuh"
#include "math/radial_local.h"

constexpr int EACH = 4, BLOCK_QUERIES = BLOCK * EACH; // queries a thread, which share each centre's loads

// Block (x, y) sums stretch y of the centres for queries x. DIMENSIONS is 0 in the kernel that takes any
// number, which reads coordinates through the cache.
template <Radial RADIAL, int DIMENSIONS>
static __global__ __launch_bounds__(BLOCK) void sum(const __grid_constant__ RadialSum work, int blocks_across,
                                                    int64_t stretch, double *out, int64_t out_step) {
    __shared__ double2 table[RadialFunction<RADIAL>::SHARED_WORDS];
    __shared__ alignas(16) double tile[BLOCK][4];
    const RadialFunction<RADIAL> radial(table);
    const int dimensions = DIMENSIONS ? DIMENSIONS : work.centres.dimensions;
    const double epsilon2 = work.centres.epsilon * work.centres.epsilon;
    int64_t first = (int64_t)(blockIdx.x % blocks_across) * BLOCK_QUERIES + threadIdx.x,
            layer = blockIdx.x / blocks_across;
    const double *query[EACH];
    double held[EACH][3], sums[EACH] = {};
    for (int q = 0; q < EACH; ++q) {
        query[q] = work.queries.points + smaller(first + q * BLOCK, work.queries.count - 1) * dimensions;
        for (int axis = 0; axis < DIMENSIONS; ++axis) held[q][axis] = query[q][axis];
    }
    for (int64_t base = layer * stretch, end = smaller(base + stretch, work.centres.count); base < end;
         base += BLOCK) {
        int count = smaller(BLOCK, end - base);
        __syncthreads();
        if (threadIdx.x < count) {
            for (int axis = 0; axis < DIMENSIONS; ++axis)
                tile[threadIdx.x][axis] = centre_at(&work.centres, base + threadIdx.x)[axis];
            tile[threadIdx.x][3] = work.weights[base + threadIdx.x];
        }
        __syncthreads();
#pragma unroll 2
        for (int j = 0; j < count; ++j) {
            double distance2[EACH] = {};
            for (int axis = 0; axis < dimensions; ++axis)
#pragma unroll
                for (int q = 0; q < EACH; ++q) {
                    double offset = DIMENSIONS ? held[q][axis] - tile[j][axis]
                                               : query[q][axis] - centre_at(&work.centres, base + j)[axis];
                    distance2[q] = fma(offset, offset, distance2[q]);
                }
#pragma unroll
            for (int q = 0; q < EACH; ++q)
                sums[q] = fma(tile[j][3], radial(epsilon2 * distance2[q]), sums[q]);
        }
    }
    for (int q = 0; q < EACH; ++q)
        if (first + q * BLOCK < work.queries.count)
            out[(layer * work.queries.count + first + q * BLOCK) * out_step] = sums[q];
}

static __global__ void add_layers(const __grid_constant__ RadialSum work, int layers) {
    if (thread_index() >= work.queries.count) return;
    double total = 0;
    for (int layer = 0; layer < layers; ++layer)
        total += work.work[layer * work.queries.count + thread_index()];
    work.out[thread_index() * work.out_step] = total;
}

static auto sum_kernel(Radial radial, int dimensions) {
#define CHOOSE(name)                                     \
    if (radial == RADIAL_##name)                         \
        return dimensions == 2   ? sum<RADIAL_##name, 2> \
               : dimensions == 3 ? sum<RADIAL_##name, 3> \
                                 : sum<RADIAL_##name, 0>;
    RADIAL_FUNCTIONS(CHOOSE)
    return sum<RADIAL_LINEAR, 0>;
}

// Many short blocks leave little of the card idle at the end.
void radial_sum(Stream *stream, const RadialSum *work) {
    if (!work->queries.count) return;
    int64_t across = divide_up(work->queries.count, BLOCK_QUERIES), centres = work->centres.count;
    int64_t layers =
        larger(smaller(smaller(divide_up(64 * stream->multiprocessors, across), centres / (4 * BLOCK)),
                       work->work_values / work->queries.count),
               1);
    launch(stream, sum_kernel(work->centres.radial, work->centres.dimensions), across * layers, BLOCK, *work,
           (int)across, divide_up(centres, layers), layers > 1 ? work->work : work->out,
           layers > 1 ? int64_t{1} : work->out_step);
    if (layers > 1) launch_each(stream, add_layers, work->queries.count, *work, (int)layers);
}

constexpr int MATRIX_STRETCH = 16; // centres a thread

static __global__ void fill_matrix(const __grid_constant__ RadialMatrix work) {
    const Centres &centres = work.centres;
    int64_t query = thread_index() % work.queries.count,
            first = thread_index() / work.queries.count * MATRIX_STRETCH;
    for (int64_t centre = first; centre < smaller(first + MATRIX_STRETCH, centres.count); ++centre)
        work.out[centre * work.queries.count + query] =
            radial_between(&centres, work.queries.points + query * centres.dimensions,
                           centre_at(&centres, centre)) +
            (work.smooths && centre == query ? centres.smoothing[centre] : 0);
}

void radial_matrix(Stream *stream, const RadialMatrix *work) {
    launch_each(stream, fill_matrix, work->queries.count * divide_up(work->centres.count, MATRIX_STRETCH),
                *work);
}

static __global__ void trend(const __grid_constant__ RadialTrend work) {
    if (thread_index() < work.queries.count) add_trend(&work, thread_index());
}

void radial_trend(Stream *stream, const RadialTrend *work) {
    launch_each(stream, trend, work->queries.count, *work);
}

EACH_KERNEL(radial_variance, RadialVariance)

static __global__ void search(const __grid_constant__ RadialSearch work) {
    if (thread_index() < work.queries.count) search_nearest(&work, thread_index());
}

void radial_search(Stream *stream, const RadialSearch *work) {
    launch_each(stream, search, work->queries.count, *work);
}

static __global__ __launch_bounds__(BLOCK) void local(const __grid_constant__ RadialLocal work) {
    if (thread_index() / WARP < work.slots) solve_patches(&work, thread_index() / WARP, work.slots);
}

void radial_local(Stream *stream, const RadialLocal *work) {
    launch_each(stream, local, smaller(work->slots, work->search.queries.count) * WARP, *work);
}
