// The kernels of api/hermite.h on a GPU.
#include "cuda/pair_law.cuh"
#include "cuda/stream.cuh"
#include "math/hermite_groups.h"

EACH_KERNEL(hermite_external, HermiteExternal)
EACH_KERNEL(hermite_search, HermiteSearch)
EACH_KERNEL(hermite_change, HermiteChanges)

static __global__ void predict(const __grid_constant__ HermiteStep step) {
    if (thread_index() < step.bodies.count + HERMITE_PADDING) hermite_predict_one(&step, thread_index());
}

void hermite_predict(Stream *stream, const HermiteStep *step) {
    launch_each(stream, predict, step->bodies.count + HERMITE_PADDING, *step);
}

constexpr int TARGETS = 4, FORCE_WARPS = 4;

// Each exchange halves the sums that a lane holds, until it has one: that of its own number.
template <int HALF, class Real> __device__ inline void halve(Real (&held)[WARP], int lane) {
    bool upper = lane & HALF;
#pragma unroll
    for (int k = 0; k < HALF; ++k) {
        Real low = held[k], high = held[k + HALF];
        held[k] = (upper ? high : low) + __shfl_xor_sync(ALL_LANES, upper ? low : high, HALF);
    }
    if constexpr (HALF > 1) halve<HALF / 2>(held, lane);
}

// A warp's lanes share a segment of the sources for a few targets. So the order of a sum does not depend on
// how many bodies are active, and even a few make enough warps. A block's warps take the same segment, which
// the cache then serves.
template <class Real, bool BY_TYPE>
static __global__ __launch_bounds__(FORCE_WARPS *WARP,
                                    2) void sum_segments(const __grid_constant__ HermiteStep step,
                                                         Slice batch, int across) {
    constexpr int ROWS = BY_TYPE ? PACKED_ROWS : sizeof(Real) == 4 ? PACKED_SIZE : PACKED_LOW;
    bool spline = BY_TYPE && step.softening.kernel == KERNEL_SPLINE;
    int lane = threadIdx.x % WARP, segment = blockIdx.x / across,
        first = (blockIdx.x % across * FORCE_WARPS + threadIdx.x / WARP) * TARGETS;
    if (first >= batch.count) return;
    Real targets[TARGETS][ROWS], sums[TARGETS][HERMITE_SUMS] = {},
                                 size2 = softening_size2(&step.softening, 0, step.length_shift);
    int selves[TARGETS];
#pragma unroll
    for (int t = 0; t < TARGETS; ++t) {
        int64_t place = batch.first + smaller(first + t, batch.count - 1);
        for (int row = 0; row < ROWS; ++row)
            targets[t][row] = static_cast<const Real *>(step.targets)[place * PACKED_ROWS + row];
        selves[t] = step.states[step.forces[step.own.first + place].body].source;
    }
    int64_t stride = hermite_stride(step.sources);
    int length = hermite_segment(step.sources), end = smaller((int64_t)(segment + 1) * length, stride);
    Real source[ROWS], next[ROWS]; // loaded a turn ahead
    auto load = [&](int j) {
        for (int row = 0; row < ROWS; ++row)
            next[row] = __ldg(static_cast<const Real *>(step.packed) + row * stride + j);
    };
    load(segment * length + lane);
#pragma unroll 2
    for (int j = segment * length + lane; j < end; j += WARP) {
        for (int row = 0; row < ROWS; ++row) source[row] = next[row];
        load(j + WARP < end ? j + WARP : j);
#pragma unroll
        for (int t = 0; t < TARGETS; ++t) {
            Real d[3], w[3];
            for (int c = 0; c < 3; ++c) {
                d[c] = source[c] - targets[t][c];
                if constexpr (sizeof(Real) == 4) d[c] += source[PACKED_LOW + c] - targets[t][PACKED_LOW + c];
                w[c] = source[PACKED_VELOCITY + c] - targets[t][PACKED_VELOCITY + c];
            }
            Real y, parts[SPLINE_PARTS] = {1, 1, 1, 1};
            if constexpr (BY_TYPE) size2 = fmax(source[PACKED_SIZE], targets[t][PACKED_SIZE]);
            soften(d, size2, spline, OF_THIRD, &y, parts);
            add_force_and_jerk(sums[t], d, w, j == selves[t] ? 0 : y, source[PACKED_MASS],
                               BY_TYPE ? parts : nullptr);
        }
    }

    static_assert(TARGETS * HERMITE_SUMS == WARP);
    Real held[WARP];
#pragma unroll
    for (int k = 0; k < WARP; ++k) held[k] = sums[k / HERMITE_SUMS][k % HERMITE_SUMS];
    halve<WARP / 2>(held, lane);
    int target = first + lane / HERMITE_SUMS;
    if (target < batch.count)
        step.partials[(target * hermite_segments(step.sources) + segment) * HERMITE_SUMS +
                      lane % HERMITE_SUMS] = held[0];
}

// A warp a target: four lanes share each sum.
static __global__ void add_segments(const __grid_constant__ HermiteStep step, Slice batch) {
    int64_t target = thread_index() / WARP, values = hermite_segments(step.sources) * HERMITE_SUMS;
    if (target >= batch.count) return;
    int lane = threadIdx.x % WARP;
    double sum = 0;
    for (int64_t k = lane; k < values; k += WARP) sum += step.partials[target * values + k];
    for (int reach = WARP / 2; reach >= HERMITE_SUMS; reach /= 2)
        sum += __shfl_xor_sync(ALL_LANES, sum, reach);
    HermiteForce *force = &step.forces[step.own.first + batch.first + target];
    double tide = __shfl_sync(ALL_LANES, sum, SUM_TIDE);
    if (lane < HERMITE_SUMS) hermite_add_sum(&step, force, lane, sum);
    if (lane == SUM_POTENTIAL) hermite_add_noise(&step, force, sum, tide);
}

void hermite_direct(Stream *stream, const HermiteStep *step) {
    bool by_type = pair_law_of(&step->softening) != ONE_PLUMMER;
    auto kernel = step->precision == F32
                      ? (by_type ? sum_segments<float, true> : sum_segments<float, false>)
                      : (by_type ? sum_segments<double, true> : sum_segments<double, false>);
    for (int64_t done = 0; done < step->own.count; done += step->batch) {
        Slice batch = {done, smaller(step->batch, step->own.count - done)};
        int across = divide_up(batch.count, TARGETS * FORCE_WARPS);
        launch(stream, kernel, across * hermite_segments(step->sources), FORCE_WARPS * WARP, *step, batch,
               across);
        launch_each(stream, add_segments, batch.count * WARP, *step, batch);
    }
}

static __global__ void correct(const __grid_constant__ HermiteStep step) {
    if (thread_index() < step.active) hermite_correct_one(&step, thread_index());
}

void hermite_correct(Stream *stream, const HermiteStep *step) {
    launch_each(stream, correct, step->active, *step);
}
