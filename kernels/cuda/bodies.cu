// The kernels of api/bodies.h and api/ewald.h on a GPU.
#include "cuda/exact.cuh"
#include "cuda/pair_law.cuh"
#include "cuda/stream.cuh"
#include "math/binaries.h"
#include "math/bodies.h"

EACH_KERNEL(bodies_external, BodiesExternal)
EACH_KERNEL(ewald_waves, EwaldWaves)
EACH_KERNEL(ewald_forces, EwaldForces)
EACH_KERNEL(bodies_partners, BodiesBinaries)
EACH_KERNEL(bodies_binaries, BodiesBinaries)

static __global__ void kick(const __grid_constant__ BodiesKick work) {
    int active = __syncthreads_count(thread_index() < work.count && body_kick(&work, thread_index()));
    if (active && threadIdx.x == 0) atomic_add(work.tallies + KICK_COUNT, active);
}

void bodies_kick_active(Stream *stream, const BodiesKick *work) {
    launch_each(stream, kick, work->count, *work);
}

// A thread takes many bodies, so that few meet at the sums.
static __global__ void sphere(const __grid_constant__ BodiesSphere work) {
    int64_t values[SPHERE_VALUES] = {};
    for (int64_t i = thread_index(); i < work.bodies.count; i += thread_count())
        add_to_sphere(&work, i, values);
#pragma unroll
    for (int k = 0; k < SPHERE_VALUES; ++k) {
        int64_t value = k < SPHERE_FARTHEST ? warp_sum(values[k]) : values[k];
        if (k >= SPHERE_FARTHEST || threadIdx.x % WARP == 0) merge_sphere_value(&work, k, value);
    }
}

void bodies_sphere(Stream *stream, const BodiesSphere *work) {
    launch_each(stream, sphere, smaller(work->bodies.count, 4 * BLOCK * stream->multiprocessors), *work);
}

static __global__ void advance(const __grid_constant__ BodiesAdvance step) {
    if (thread_index() < step.bodies.count) body_advance(&step, thread_index());
}

void bodies_advance(Stream *stream, const BodiesAdvance *step) {
    launch_each(stream, advance, step->bodies.count, *step);
}

static __global__ void totals(const __grid_constant__ BodiesTotals sum) {
    double terms[TOTALS] = {};
    if (thread_index() < sum.bodies.count) body_totals(&sum, thread_index(), terms);
#pragma unroll
    for (int k = 0; k < TOTALS; ++k) warp_add_exact(&sum.totals[k], terms[k]);
}

void bodies_totals(Stream *stream, const BodiesTotals *sum) {
    launch_each(stream, totals, sum->bodies.count, *sum);
}

// In the first pass nearly all bodies fall into a few bins, so there the lanes of a bin share an atomic.
static __global__ void shells(const __grid_constant__ BodiesShells work) {
    int64_t weight = 0;
    int bin = thread_index() < work.bodies.count ? body_shell(&work, thread_index(), &weight) : -1;
    if (work.shift + SHELL_BITS < 63) {
        if (bin >= 0) atomic_add(work.bins + bin, weight);
        return;
    }
    for (unsigned waiting = __ballot_sync(ALL_LANES, bin >= 0); waiting;) {
        int chosen = __shfl_sync(ALL_LANES, bin, __ffs(waiting) - 1);
        int64_t sum = warp_sum(bin == chosen ? weight : 0);
        if (threadIdx.x % WARP == 0) atomic_add(work.bins + chosen, sum);
        waiting &= ~__ballot_sync(ALL_LANES, bin == chosen);
    }
}

void bodies_shells(Stream *stream, const BodiesShells *work) {
    launch_each(stream, shells, work->bodies.count, *work);
}

static __global__ void most_at_risk(const __grid_constant__ BodiesRounding work) {
    if (thread_index() < work.bodies.count) body_bid(&work, thread_index());
}

void bodies_most_at_risk(Stream *stream, const BodiesRounding *work) {
    launch_each(stream, most_at_risk, work->bodies.count, *work);
}

// Neighbouring blocks take the same bodies for different probes, so that they share them in the cache.
static __global__ void probe(const __grid_constant__ BodiesRounding work) {
    int64_t which = blockIdx.x % work.count;
    double sums[PROBE_SUMS] = {};
    probe_sums(&work, which, blockIdx.x / work.count * BLOCK + threadIdx.x, gridDim.x / work.count * BLOCK,
               sums);
#pragma unroll
    for (int k = 0; k < PROBE_SUMS; ++k) {
        double sum = warp_sum(sums[k]);
        if (threadIdx.x % WARP == 0) atomicAdd(work.sums + which * PROBE_SUMS + k, sum);
    }
}

void bodies_probe(Stream *stream, const BodiesRounding *work) {
    launch(stream, probe, work->count * smaller(divide_up(work->bodies.count, 4 * BLOCK), 256), BLOCK, *work);
}
