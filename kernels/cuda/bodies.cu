// The kernels of api/bodies.h on a GPU.
#include "cuda/exact.cuh"
#include "cuda/stream.cuh"
#include "math/bodies.h"

static __global__ void advance(const __grid_constant__ BodiesAdvance step) {
    if (thread_index() < step.bodies.count) body_advance(&step, thread_index());
}

void bodies_advance(Stream *stream, const BodiesAdvance *step) {
    launch_each(stream, advance, step->bodies.count, *step);
}

static __global__ void totals(const __grid_constant__ BodiesTotals sum) {
    double terms[TOTALS] = {};
    if (thread_index() < sum.bodies.count) body_totals(&sum.bodies, thread_index(), terms);
#pragma unroll
    for (int k = 0; k < TOTALS; ++k) warp_add_exact(&sum.totals[k], terms[k]);
}

void bodies_totals(Stream *stream, const BodiesTotals *sum) {
    launch_each(stream, totals, sum->bodies.count, *sum);
}
