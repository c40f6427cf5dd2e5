// The kernels of api/radial.h on a GPU.
#include "cuda/radial_tables.cuh"
#include "cuda/stream.cuh"
#include "math/radial_local.h"

// The queries of a thread, which share each centre's loads.
__host__ __device__ constexpr int queries_each(int columns) {
    return columns > 1 ? 2 : 4;
}

// A block takes some queries, and all the centres; or, if the sum is `layered`, one stretch of them, which it
// leaves in `work`. DIMENSIONS is 0 in the kernels that take any number, which read coordinates through the
// cache.
template <Radial RADIAL, int DIMENSIONS, int COLUMNS>
static __global__ __launch_bounds__(BLOCK) void sum(const __grid_constant__ RadialSum work, int blocks_across,
                                                    bool layered) {
    constexpr int EACH = queries_each(COLUMNS), TILE = COLUMNS > 1 ? BLOCK / 2 : BLOCK;
    __shared__ double2 table[RadialFunction<RADIAL>::SHARED_WORDS];
    __shared__ alignas(16) double tile[TILE][3 + COLUMNS];
    const Centres &centres = work.centres;
    const RadialFunction<RADIAL> radial(table, centres.table);
    const int dimensions = DIMENSIONS ? DIMENSIONS : centres.dimensions;
    const double epsilon2 = centres.epsilon * centres.epsilon;
    int64_t first = (int64_t)(blockIdx.x % blocks_across) * BLOCK * EACH + threadIdx.x,
            layer = blockIdx.x / blocks_across,
            end = layered ? smaller((layer + 1) * RADIAL_STRETCH, centres.count) : centres.count;
    const double *query[EACH];
    double held[EACH][3], sums[EACH][COLUMNS] = {};
    for (int q = 0; q < EACH; ++q) {
        query[q] = work.queries.points + smaller(first + q * BLOCK, work.queries.count - 1) * centres.width;
        for (int axis = 0; axis < DIMENSIONS; ++axis) held[q][axis] = query[q][axis];
    }
    for (int64_t base = layer * RADIAL_STRETCH; base < end; base += TILE) {
        int count = smaller(TILE, end - base);
        __syncthreads();
        if (threadIdx.x < count) {
            for (int axis = 0; axis < DIMENSIONS; ++axis)
                tile[threadIdx.x][axis] = centre_at(&centres, base + threadIdx.x)[axis];
            for (int c = 0; c < COLUMNS; ++c)
                tile[threadIdx.x][3 + c] =
                    work.weights[min(c, work.columns - 1) * work.weight_step + base + threadIdx.x];
        }
        __syncthreads();
#pragma unroll 2
        for (int j = 0; j < count; ++j) {
            double distance2[EACH] = {};
            for (int axis = 0; axis < dimensions; ++axis)
#pragma unroll
                for (int q = 0; q < EACH; ++q) {
                    double offset = DIMENSIONS ? held[q][axis] - tile[j][axis]
                                               : query[q][axis] - centre_at(&centres, base + j)[axis];
                    distance2[q] = fma(offset, offset, distance2[q]);
                }
#pragma unroll
            for (int q = 0; q < EACH; ++q) {
                double value = radial(epsilon2 * distance2[q]);
                for (int c = 0; c < COLUMNS; ++c) sums[q][c] = fma(tile[j][3 + c], value, sums[q][c]);
            }
        }
        if ((base + TILE) % RADIAL_STRETCH && base + TILE < end) continue;
#pragma unroll
        for (int k = 0; k < EACH * COLUMNS; ++k) {
            int q = k / COLUMNS, c = k % COLUMNS;
            int64_t row = first + q * BLOCK;
            double *out = layered ? work.work + layer * work.queries.count + row
                                  : work.out + row * work.out_step + c * work.column_step;
            if (row < work.queries.count && c < work.columns)
                *out = (!layered && (work.adds || base >= RADIAL_STRETCH) ? *out : 0) + sums[q][c];
            sums[q][c] = 0;
        }
    }
}

static __global__ void add_layers(const __grid_constant__ RadialSum work, int layers) {
    if (thread_index() >= work.queries.count) return;
    double *out = work.out + thread_index() * work.out_step, total = work.adds ? *out : 0;
    for (int layer = 0; layer < layers; ++layer)
        total += work.work[layer * work.queries.count + thread_index()];
    *out = total;
}

static auto sum_kernel(const RadialSum *work) {
    int dimensions = work->centres.dimensions;
#define CHOOSE(name)                                                     \
    if (work->centres.radial == RADIAL_##name)                           \
        return work->columns > 1 ? sum<RADIAL_##name, 0, RADIAL_COLUMNS> \
               : dimensions == 2 ? sum<RADIAL_##name, 2, 1>              \
               : dimensions == 3 ? sum<RADIAL_##name, 3, 1>              \
                                 : sum<RADIAL_##name, 0, 1>;
    RADIAL_FUNCTIONS(CHOOSE)
    return sum<RADIAL_LINEAR, 0, 1>;
}

// Many short blocks leave little of the card idle at the end.
void radial_sum(Stream *stream, const RadialSum *work) {
    if (!work->queries.count) return;
    int64_t across = divide_up(work->queries.count, BLOCK * queries_each(work->columns)),
            most = work->work_values / work->queries.count;
    if (work->columns > 1 || most < 2 || across > 32 * stream->multiprocessors)
        return launch(stream, sum_kernel(work), across, BLOCK, *work, (int)across, false);
    RadialSum pass = *work;
    for (int64_t done = 0; done < work->centres.count; done += pass.centres.count, pass.adds = true) {
        pass.centres.count = smaller(most * RADIAL_STRETCH, work->centres.count - done);
        pass.centres.points = centre_at(&work->centres, done);
        pass.weights = work->weights + done;
        int layers = divide_up(pass.centres.count, RADIAL_STRETCH);
        launch(stream, sum_kernel(work), across * layers, BLOCK, pass, (int)across, true);
        launch_each(stream, add_layers, work->queries.count, pass, layers);
    }
}

constexpr int MATRIX_STRETCH = 16; // centres a thread

static __global__ void fill_matrix(const __grid_constant__ RadialMatrix work) {
    const Centres &centres = work.centres;
    int64_t query = thread_index() % work.queries.count,
            first = thread_index() / work.queries.count * MATRIX_STRETCH;
    for (int64_t centre = first; centre < smaller(first + MATRIX_STRETCH, centres.count); ++centre)
        work.out[centre * work.queries.count + query] =
            radial_between(&centres, work.queries.points + query * centres.width,
                           centre_at(&centres, centre)) +
            (work.smooths && centre == query ? centres.smoothing_scale * centres.smoothing[centre] : 0);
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

EACH_KERNEL(radial_search, RadialSearch)

static __global__ __launch_bounds__(BLOCK) void local(const __grid_constant__ RadialLocal work) {
    if (thread_index() / WARP < work.slots) solve_patches(&work, thread_index() / WARP, work.slots);
}

void radial_local(Stream *stream, const RadialLocal *work) {
    launch_each(stream, local, smaller(work->slots, work->search.count) * WARP, *work);
}
