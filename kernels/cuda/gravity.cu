// The kernels of api/gravity.h that work body by body. The pairs are in gravity_pairs.cu.
#include "cuda/force_sum.cuh"
#include "cuda/stream.cuh"

EACH_KERNEL(gravity_sort_out, GravitySorting)

static __global__ void publish(const __grid_constant__ GravityProblem problem) {
    if (thread_index() < problem.own_sources.count) gravity_publish_one(&problem, thread_index());
}

void gravity_publish(Stream *stream, const GravityProblem *problem) {
    launch_each(stream, publish, problem->own_sources.count, *problem);
}

// Each of WARP blocks bounds a part of the sources, so that nothing needs clearing between steps.
struct Scratch {
    GravityFrame frame;
    double low[3][WARP], high[3][WARP];
};
static_assert(sizeof(Scratch) <= GRAVITY_SCRATCH);

__device__ inline void warp_bounds(double &low, double &high) {
    for (int reach = WARP / 2; reach; reach /= 2) {
        low = fmin(low, __shfl_xor_sync(ALL_LANES, low, reach));
        high = fmax(high, __shfl_xor_sync(ALL_LANES, high, reach));
    }
}

// Warp w takes axis w % 3.
constexpr int BOUND_WARPS = 24;
static __global__ void bound(const double *points, int64_t count, Scratch *scratch) {
    __shared__ double lows[BOUND_WARPS], highs[BOUND_WARPS];
    int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, axis = warp % 3;
    constexpr int PER_BLOCK = BOUND_WARPS / 3 * WARP;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = blockIdx.x * PER_BLOCK + warp / 3 * WARP + lane; i < count; i += WARP * PER_BLOCK) {
        double x = points[3 * i + axis];
        low = fmin(low, x), high = fmax(high, x);
    }
    warp_bounds(low, high);
    if (lane == 0) lows[warp] = low, highs[warp] = high;
    __syncthreads();
    if (warp >= 3 || lane) return;
    for (int other = warp; other < BOUND_WARPS; other += 3)
        low = fmin(low, lows[other]), high = fmax(high, highs[other]);
    scratch->low[axis][blockIdx.x] = low, scratch->high[axis][blockIdx.x] = high;
}

// A warp for each axis.
static __global__ void outline(const __grid_constant__ GravityProblem problem) {
    const auto *scratch = static_cast<const Scratch *>(problem.scratch);
    int axis = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    double low = scratch->low[axis][lane], high = scratch->high[axis][lane];
    warp_bounds(low, high);
    if (lane == 0) gravity_outline_axis(&problem, axis, low, high);
}

void gravity_outline(Stream *stream, const GravityProblem *problem) {
    launch(stream, bound, WARP, BOUND_WARPS * WARP, problem->source_position + 3 * problem->own_sources.first,
           problem->own_sources.count, static_cast<Scratch *>(problem->scratch));
    launch(stream, outline, 1, 3 * WARP, *problem);
}

// Every block works the frame out for itself, which is quicker than one more launch.
__device__ inline GravityFrame block_frame(const GravityProblem &problem) {
    __shared__ double sample[3][WARP], centre[3], side[3];
    int axis = threadIdx.x / WARP, lane = threadIdx.x % WARP, size = frame_sample_size(problem.sources);
    if (axis < 3) {
        const auto *scratch = static_cast<const Scratch *>(problem.scratch);
        double low = scratch->low[axis][lane], high = scratch->high[axis][lane];
        if (lane < size) sample[axis][lane] = frame_sample(&problem, lane, axis);
        warp_bounds(low, high);
        __syncwarp();
        unsigned medians = __ballot_sync(ALL_LANES, lane < size && frame_is_median(sample[axis], size, lane));
        if (lane == 0) side[axis] = high - low, centre[axis] = medians ? sample[axis][__ffs(medians) - 1] : 0;
    }
    __syncthreads();
    return frame_choose(&problem, centre, fmax(side[0], fmax(side[1], side[2])));
}

template <class Real> static __global__ void pack(const __grid_constant__ GravityProblem problem) {
    int64_t stride = gravity_stride(problem.sources),
            words = problem.clears ? gravity_words(problem.sources, problem.with_potential) : 0,
            index = problem.packing.first + thread_index();
    for (int64_t word = thread_index(); word < words; word += thread_count()) problem.sums[word] = 0;
    GravityFrame frame = block_frame(problem);
    if (thread_index() == 0) *frame_of(problem) = frame;
    if (thread_index() >= problem.packing.count) return;
    double source[4];
    frame_source(&problem, &frame, index, source);
    source[3] *= MASS_FACTOR<Real>;
    for (int c = 0; c < 4; ++c) static_cast<Real *>(problem.packed)[c * stride + index] = (Real)source[c];
}

void gravity_pack(Stream *stream, const GravityProblem *problem) {
    launch(stream, bound, WARP, BOUND_WARPS * WARP, problem->outline, problem->outline_count,
           static_cast<Scratch *>(problem->scratch));
    launch_each(stream, problem->precision == F32 ? pack<float> : pack<double>, problem->packing.count,
                *problem);
}

__device__ inline void report(const GravityProblem &problem, uint64_t fault) {
    if (fault != GRAVITY_NO_FAULT) atomicMin(reinterpret_cast<unsigned long long *>(problem.fault), fault);
}

static __global__ void collect(const __grid_constant__ GravityProblem problem) {
    if (thread_index() < problem.own_sources.count)
        report(problem, gravity_collect_one(&problem, frame_of(problem), thread_index()));
}

void gravity_collect(Stream *stream, const GravityProblem *problem) {
    launch_each(stream, collect, problem->own_sources.count, *problem);
}

// LANES threads share a tracer. Sums move to f64 after every run of sources, so f32's error does not grow.
template <class Real, int LANES>
static __global__ void tracers(const __grid_constant__ GravityProblem problem) {
    int64_t k = problem.own_sources.count + thread_index() / LANES;
    if (k >= problem.bodies.count) return;
    const GravityFrame *frame = frame_of(problem);
    GravityTracer tracer = frame_tracer(&problem, frame, k);
    Real x = tracer.position[0], y = tracer.position[1], z = tracer.position[2];
    Real shrink = tracer.shrink, softening2 = tracer.softening2;
    int sources = (int)problem.sources, lane = threadIdx.x % LANES;
    double total[4] = {};
    for (int first = 0; first < sources; first += GRAVITY_RUN * LANES) {
        ForceSum<Real> force = {};
        int end = min(first + GRAVITY_RUN * LANES, sources);
#pragma unroll 4
        for (int j = first + lane; j < end; j += LANES) {
            Source<Real> source = load_source<Real>(problem, j);
            Real dx = fma(source.x, shrink, -x), dy = fma(source.y, shrink, -y),
                 dz = fma(source.z, shrink, -z);
            Real r2 = fma(dz, dz, fma(dy, dy, fma(dx, dx, softening2)));
            force_sum_add<true>(force, source.mass * inverse_cube(r2), dx, dy, dz, r2);
        }
        total[0] += force.x, total[1] += force.y, total[2] += force.z, total[3] += force.potential;
    }
    if (LANES > 1)
        for (double &sum : total) sum = warp_sum(sum);
    if (lane == 0) report(problem, gravity_store(&problem, k, total, tracer.shift));
}

template <class Real> static void launch_tracers(Stream *stream, const GravityProblem *problem) {
    int64_t own = problem->bodies.count - problem->own_sources.count;
    // The choice changes the order of the sums, so it follows from the whole problem and not from this slice.
    bool too_few_to_fill_a_card = problem->tracers < 65536 && problem->sources >= 2 * WARP;
    if (too_few_to_fill_a_card)
        launch_each(stream, tracers<Real, WARP>, own * WARP, *problem);
    else
        launch_each(stream, tracers<Real, 1>, own, *problem);
}

void gravity_tracers(Stream *stream, const GravityProblem *problem) {
    (problem->precision == F32 ? launch_tracers<float> : launch_tracers<double>)(stream, problem);
}
