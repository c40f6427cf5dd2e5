/* Where FOR_NEAR looks. The three cells in a row along the first axis are one stretch of agents, which is
 * searched in runs. */
#pragma once
#include "model/records.h"

enum { SIMGPU_RUN = 32, SIMGPU_ROWS = DIM == 3 ? 9 : DIM == 2 ? 3 : 1 };

typedef struct {
    int row, part; /* the next stretch: a row's middle, then its cells across the low and the high edge */
    int corner;    /* the first of all the cells, if none lies across an edge; or −1 */
    int next, end; /* what is left of this one */
    real shift[SIMGPU_AXES]; /* to the periodic image that it stands for */
} SimgpuStretch;

/* Takes a cell's index round an axis that wraps. False if there is no such cell. */
SIMGPU_INLINE bool simgpu_wrap(SimgpuStretch *stretch, const SimgpuContext *context, int axis, int *cell) {
    const ModelCall *call = context->call;
    int cells = call->grid.cells[axis], turns = *cell < 0 ? -1 : *cell >= cells;
    *cell -= turns * cells;
    if (!SIMGPU_PERIODIC(call, axis)) return !turns || call->grid.wraps[axis];
    bool leaves_box = context->span[axis] == (turns < 0 ? 0 : call->grid.spans[axis] - 1);
    stretch->shift[axis] = leaves_box ? (real)turns * (real)call->box[axis] : 0;
    return true;
}

/* Moves on to the next stretch, which may be empty. */
SIMGPU_INLINE bool simgpu_next_stretch(SimgpuStretch *stretch, const SimgpuContext *context) {
    if (stretch->row == SIMGPU_ROWS || DIM == 0) return false;
    const ModelCall *call = context->call;
    const CellGrid *grid = &call->grid;
    if (stretch->corner >= 0) {
        const int32_t *start = call->cell_start + stretch->corner;
        stretch->next = start[0];
        stretch->end = start[3];
        stretch->corner +=
            grid->held.size[0] * (++stretch->row == 3 || stretch->row == 6 ? grid->held.size[1] - 2 : 1);
        return true;
    }
    int row = stretch->row, part = stretch->part, x = context->cell[0], last = grid->cells[0] - 1;
    /* In one dimension the row is cut into its cells, which come from left to right even round the edge. */
    int low = DIM == 1 ? x + part - 1 : part == 0 ? x - (x > 0) : part == 1 ? -1 : last + 1;
    int length = DIM == 1 || part ? 1 : x + (x < last) - low + 1;
    stretch->part = DIM == 1                ? (part + 1) % 3
                    : !grid->wraps[0]       ? 0
                    : part == 0 && x == 0   ? 1
                    : part < 2 && x == last ? 2
                                            : 0;
    stretch->row += stretch->part == 0;

    int cell = 0;
    SIMGPU_UNROLL for (int d = DIM - 1; d >= 0; --d) {
        int along = d == 0 ? low : context->cell[d] - 1 + (d == 1 ? row % 3 : row / 3);
        if (!simgpu_wrap(stretch, context, d, &along)) return true;
        cell = cell * grid->held.size[d] + cell_held(grid, d, along);
    }
    stretch->next = call->cell_start[cell];
    stretch->end = call->cell_start[cell + length];
    return true;
}

SIMGPU_INLINE SimgpuStretch simgpu_first_stretch(SimgpuContext *context, int line) {
    if (context->blind)
        simgpu_halt(context, line, true,
                    "FOR_NEAR can find nobody in INIT, in OBSERVE or in a phase whose radius is 0; give the "
                    "phase a radius in PHASES");
    const CellGrid *grid = &context->call->grid;
    SimgpuStretch stretch = {context->call->cell_start ? 0 : SIMGPU_ROWS};
    bool inside = true;
    SIMGPU_UNROLL for (int d = DIM - 1; d >= 0; --d) {
        int cell = context->cell[d];
        inside &= (cell > 0) & (cell < grid->cells[d] - 1);
        stretch.corner = stretch.corner * grid->held.size[d] + cell_held(grid, d, cell - 1);
    }
    if (!inside) stretch.corner = -1;
    return stretch;
}
