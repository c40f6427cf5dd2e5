/* The search behind FOR_NEAR. The three cells in a row along the first axis are one stretch of agents. A run
 * of up to 32 of them is tested without a branch, into a mask, and the model's code then runs only on the
 * hits. On a GPU that keeps the lanes of a warp together; on a CPU the test is a vector loop. */
#pragma once
#include "model/records.h"

enum { SIMGPU_RUN = 32, SIMGPU_ROWS = DIM == 3 ? 9 : DIM == 2 ? 3 : 1 };

typedef struct {
    int row, part; /* the next stretch: a row's middle, then its cells across the low and the high edge */
    int next, end; /* what is left of this one, after the run */
    uint32_t hits;
    real shift[SIMGPU_AXES]; /* to the periodic image that the stretch stands for */
    bool busy;
    Neighbour neighbour;
} SimgpuScan;

#ifdef __CUDACC__
struct alignas(sizeof(real) * (DIM == 3 ? 4 : SIMGPU_AXES) > 16
                   ? 16
                   : sizeof(real) * (DIM == 3 ? 4 : SIMGPU_AXES)) SimgpuPacked {
    real position[DIM == 3 ? 4 : SIMGPU_AXES];
};
#endif

/* Fills the position and offset of the agent in row j, and returns its squared distance. */
SIMGPU_INLINE real simgpu_measure(const SimgpuScan *scan, const SimgpuContext *context, int64_t j,
                                  real *position, real *offset) {
    real distance2 = 0;
#ifdef __CUDACC__
    SimgpuPacked packed = ((const SimgpuPacked *)context->call->packed)[j];
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        position[d] = packed.position[d];
        offset[d] = position[d] - context->position[d];
        if (SIMGPU_PERIODIC(context->call, d)) offset[d] += scan->shift[d];
        distance2 = d ? fma(offset[d], offset[d], distance2) : offset[d] * offset[d];
    }
#else
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        position[d] = SIMGPU_AXIS(context->call->from, d)[j];
        offset[d] = position[d] - context->position[d] + scan->shift[d];
        distance2 += offset[d] * offset[d];
    }
#endif
    return distance2;
}

/* Takes a cell's index round an axis that wraps. False if there is no such cell. */
SIMGPU_INLINE bool simgpu_wrap(SimgpuScan *scan, const SimgpuContext *context, int axis, int *cell) {
    const ModelCall *call = context->call;
    int cells = call->grid.cells[axis], turns = *cell < 0 ? -1 : *cell >= cells;
    *cell -= turns * cells;
    if (!SIMGPU_PERIODIC(call, axis)) return !turns || call->grid.wraps[axis];
    bool leaves_box = context->span[axis] == (turns < 0 ? 0 : call->grid.spans[axis] - 1);
    scan->shift[axis] = leaves_box ? (real)turns * (real)call->box[axis] : 0;
    return true;
}

SIMGPU_INLINE SimgpuScan simgpu_scan_begin(SimgpuContext *context, int line) {
    if (context->blind)
        simgpu_halt(context, line, true,
                    "FOR_NEAR can find nobody in INIT, in OBSERVE or in a phase whose radius is 0; give the "
                    "phase a radius in PHASES");
    SimgpuScan scan = {0};
    return scan;
}

/* Moves on to the next stretch, which may be empty. */
SIMGPU_INLINE bool simgpu_scan_stretch(SimgpuScan *scan, const SimgpuContext *context) {
    if (scan->busy || scan->row == SIMGPU_ROWS || DIM == 0 || !context->call->cell_start) return false;
    const ModelCall *call = context->call;
    const CellGrid *grid = &call->grid;
    int row = scan->row, part = scan->part, x = context->cell[0], last = grid->cells[0] - 1;
    /* In one dimension the row is cut into its cells, which come from left to right even round the edge. */
    int low = DIM == 1 ? x + part - 1 : part == 0 ? x - (x > 0) : part == 1 ? -1 : last + 1;
    int length = DIM == 1 || part ? 1 : x + (x < last) - low + 1;
    scan->part = DIM == 1                ? (part + 1) % 3
                 : !grid->wraps[0]       ? 0
                 : part == 0 && x == 0   ? 1
                 : part < 2 && x == last ? 2
                                         : 0;
    scan->row += scan->part == 0;

    int cell = 0;
    SIMGPU_UNROLL for (int d = DIM - 1; d >= 0; --d) {
        int along = d == 0 ? low : context->cell[d] - 1 + (d == 1 ? row % 3 : row / 3);
        if (!simgpu_wrap(scan, context, d, &along)) return true;
        cell = cell * grid->held.size[d] + cell_held(grid, d, along);
    }
    scan->next = call->cell_start[cell];
    scan->end = call->cell_start[cell + length];
    return true;
}

SIMGPU_INLINE void simgpu_meet(SimgpuScan *scan, const SimgpuContext *context, int64_t row) {
    Neighbour *other = &scan->neighbour;
    other->distance2 = simgpu_measure(scan, context, row, other->position, other->offset);
    simgpu_load_other(other, context->call->from, row);
}

#ifdef SIMGPU_FAST_MATH
/* With approximate functions, a model's work on a neighbour costs less than finding it a second time would.
 * So a run is the whole stretch, and each candidate is tested as it comes. */
#define SIMGPU_SCAN_UNROLL _Pragma("unroll 4")

SIMGPU_INLINE bool simgpu_scan_more(const SimgpuScan *scan) {
    return scan->next < scan->end;
}

SIMGPU_INLINE bool simgpu_scan_run(const SimgpuScan *scan, const SimgpuContext *) {
    return !scan->busy && simgpu_scan_more(scan);
}

SIMGPU_INLINE bool simgpu_scan_take(SimgpuScan *scan, const SimgpuContext *context) {
    int row = scan->next++;
    real radius = (real)context->call->radius;
    simgpu_meet(scan, context, row);
    return (scan->neighbour.distance2 < radius * radius) & (row != context->row);
}
#else
#define SIMGPU_SCAN_UNROLL

/* The bit of a run's candidate k. A GPU finds the highest bit in one instruction, and a CPU the lowest. */
#ifdef __CUDACC__
#define SIMGPU_BIT(k) (0x80000000U >> (k))
#define SIMGPU_FIRST_BITS(count) (~0U << (SIMGPU_RUN - (count)))
#else
#define SIMGPU_BIT(k) (1U << (k))
#define SIMGPU_FIRST_BITS(count) (~0U >> (SIMGPU_RUN - (count)))
#endif

/* Tests the next run. It may read past the run's end, for which the columns have room. */
SIMGPU_INLINE bool simgpu_scan_run(SimgpuScan *scan, const SimgpuContext *context) {
    if (scan->busy || scan->next >= scan->end) return false;
    int count = scan->end - scan->next < SIMGPU_RUN ? scan->end - scan->next : SIMGPU_RUN;
    real radius = (real)context->call->radius, position[SIMGPU_AXES], offset[SIMGPU_AXES];
    int64_t first = scan->next;
    scan->next += SIMGPU_RUN;
    uint32_t hits = 0;
#ifdef __CUDACC__
    SIMGPU_UNROLL for (int k = 0; k < SIMGPU_RUN; ++k) {
        if (k % 4 == 0 && k >= count) break;
        if (simgpu_measure(scan, context, first + k, position, offset) < radius * radius)
            hits |= SIMGPU_BIT(k);
    }
#elif defined(__AVX2__)
    for (uint32_t k = 0; k < SIMGPU_RUN; ++k)
        hits |= (uint32_t)(simgpu_measure(scan, context, first + k, position, offset) < radius * radius) << k;
#else
    for (int k = 0; k < count; ++k)
        hits |= (uint32_t)(simgpu_measure(scan, context, first + k, position, offset) < radius * radius) << k;
#endif
    uint32_t self = (uint32_t)(context->row - first);
    scan->hits = hits & SIMGPU_FIRST_BITS(count) & ~(self < SIMGPU_RUN ? SIMGPU_BIT(self) : 0);
    return true;
}

SIMGPU_INLINE bool simgpu_scan_more(const SimgpuScan *scan) {
    return scan->hits != 0;
}

SIMGPU_INLINE bool simgpu_scan_take(SimgpuScan *scan, const SimgpuContext *context) {
#ifdef __CUDACC__
    int bit = 31 - __clz((int)scan->hits), row = scan->next - 1 - bit;
    scan->hits ^= 1U << bit;
#else
    int row = scan->next - SIMGPU_RUN + __builtin_ctz(scan->hits);
    scan->hits &= scan->hits - 1;
#endif
    simgpu_meet(scan, context, row);
    return true;
}
#endif
