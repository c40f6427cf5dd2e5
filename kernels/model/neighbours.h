/* The search behind FOR_NEAR on a CPU. A run is tested by a vector loop, into a mask, and the model's code
 * then runs only on the hits. */
#pragma once
#include "model/stretches.h"

typedef struct {
    SimgpuStretch stretch;
    uint32_t hits;
    bool busy;
    Neighbour neighbour;
} SimgpuScan;

/* Fills the position and offset of the agent in row j, and returns its squared distance. */
SIMGPU_INLINE real simgpu_measure(const SimgpuScan *scan, const SimgpuContext *context, int64_t j,
                                  real *position, real *offset) {
    real distance2 = 0;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        position[d] = SIMGPU_AXIS(context->call->from, d)[j];
        offset[d] = position[d] - context->position[d] + scan->stretch.shift[d];
        distance2 += offset[d] * offset[d];
    }
    return distance2;
}

SIMGPU_INLINE SimgpuScan simgpu_scan_begin(SimgpuContext *context, int line) {
    SimgpuScan scan = {simgpu_first_stretch(context, line)};
    return scan;
}

/* Tests the next run. It may read past the run's end, for which the columns have room. */
SIMGPU_INLINE bool simgpu_scan_run(SimgpuScan *scan, const SimgpuContext *context) {
    SimgpuStretch *stretch = &scan->stretch;
    if (stretch->next >= stretch->end) return false;
    int count = stretch->end - stretch->next < SIMGPU_RUN ? stretch->end - stretch->next : SIMGPU_RUN;
    real radius = (real)context->call->radius, position[SIMGPU_AXES], offset[SIMGPU_AXES];
    int64_t first = stretch->next;
    stretch->next += SIMGPU_RUN;
    uint32_t hits = 0;
#ifdef __AVX2__
    for (uint32_t k = 0; k < SIMGPU_RUN; ++k)
#else
    for (int k = 0; k < count; ++k)
#endif
        hits |= (uint32_t)(simgpu_measure(scan, context, first + k, position, offset) < radius * radius) << k;
    uint32_t self = (uint32_t)(context->row - first);
    scan->hits = hits & ~0U >> (SIMGPU_RUN - count) & ~(self < SIMGPU_RUN ? 1U << self : 0);
    return true;
}

SIMGPU_INLINE bool simgpu_scan_take(SimgpuScan *scan, const SimgpuContext *context) {
    Neighbour *other = &scan->neighbour;
    int row = scan->stretch.next - SIMGPU_RUN + __builtin_ctz(scan->hits);
    scan->hits &= scan->hits - 1;
    other->distance2 = simgpu_measure(scan, context, row, other->position, other->offset);
    simgpu_load_other(other, context->call->from, row);
    return true;
}

/* Over stretches, their runs, and the hits of a run. A break leaves `busy` set, which ends all three. */
/* clang-format off */
#define SIMGPU_FOR_NEAR(other, scan)                                                \
    for (SimgpuScan scan = simgpu_scan_begin(context_, __LINE__);                   \
         !(scan).busy && simgpu_next_stretch(&(scan).stretch, context_);)           \
        while (!(scan).busy && simgpu_scan_run(&(scan), context_))                  \
            for (const Neighbour *other SIMGPU_UNUSED = &(scan).neighbour;          \
                 ((scan).busy = (scan).hits != 0);)                                 \
                if (!simgpu_scan_take(&(scan), context_)) {} else
/* clang-format on */
