/* How agents and cells read the grids, and add to them. */
#pragma once
#include "model/context.h"

#define SIMGPU_GRID(type, columns, name) SIMGPU_COLUMN(type, columns, SIMGPU_OFFSET_IN(SimgpuCell, name))

/* Notes the cell that an agent is in. */
SIMGPU_INLINE void simgpu_find_cell(SimgpuContext *context) {
    const ModelCall *call = context->call;
    context->on_grid = call->grids.origin;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        context->grid_cell[d] = span_along(&call->grids.lattice, d, context->position[d]);
        context->on_grid += context->grid_cell[d] * call->grids.pitch[d];
        context->off_grid |= context->position[d] < 0 || context->position[d] > (real)call->box[d];
    }
}

/* Whether there is a cell to read at that offset. An agent that has left an open box finds none. */
SIMGPU_INLINE bool simgpu_sees_cell(SimgpuContext *context, int line, int64_t reach, int64_t dx, int64_t dy,
                                    int64_t dz) {
    bool acts = context->of_cell || context->phase < (uint32_t)SIMGPU_PHASES,
         near = dx >= -reach && dx <= reach && (DIM > 1 ? dy >= -reach && dy <= reach : !dy) &&
                (DIM > 2 ? dz >= -reach && dz <= reach : !dz);
    if (!acts) simgpu_halt(context, line, true, "an agent has no cell in INIT or OBSERVE; use a phase");
    if ((DIM < 2 && dy) || (DIM < 3 && dz))
        simgpu_halt(context, line, true, "the index of a cell is on an axis that the grid does not have");
    if (!near)
        simgpu_halt(context, line, true, "the index of a cell is outside GRID_REACH, which is 1 by default");
#ifdef SIMGPU_DEBUG
    if (context->off_grid)
        simgpu_halt(context, line, false, "the agent's index is outside the grid, as it has left the box");
#endif
    return acts && near && !context->off_grid;
}

/* −1 beyond an open edge. */
SIMGPU_INLINE int64_t simgpu_cell_id(SimgpuContext *context, int line, int64_t reach, int64_t dx, int64_t dy,
                                     int64_t dz) {
    const int64_t offset[3] = {dx, dy, dz};
    int64_t id = 0;
    if (!simgpu_sees_cell(context, line, reach, dx, dy, dz)) return -1;
    SIMGPU_UNROLL for (int d = DIM - 1; d >= 0; --d) {
        int cells = context->call->grids.lattice.cells[d], along = context->grid_cell[d] + (int)offset[d];
        if (along < 0 || along >= cells) {
            if (!SIMGPU_PERIODIC(context->call, d)) return -1;
            along = (along % cells + cells) % cells;
        }
        id = id * cells + along;
    }
    return id;
}

SIMGPU_INLINE void simgpu_deposit(SimgpuContext *context, int line, int grid, ModelValue value,
                                  bool integer) {
    const ModelCall *call = context->call;
    if (context->of_cell || context->phase >= (uint32_t)SIMGPU_PHASES)
        simgpu_halt(context, line, true, "only an agent in a phase can deposit; a cell sets its own values");
    if (context->off_grid)
        simgpu_halt(context, line, false, "the agent deposits outside the grid, as it has left the box");
    if (!integer && !isfinite(value.number))
        simgpu_halt(context, line, false, "a deposit is NaN or infinite");
    if (context->fault || (integer ? value.integer == 0 : value.number == 0)) return;
    int64_t place = atomic_add(&call->counts->deposits, 1);
    if (place >= call->deposit_capacity) return;
    call->deposits[place].value = value;
    call->deposits[place].cell = context->on_grid;
    call->deposits[place].grid = grid;
}

/* The functions simgpu_cell_NAME and simgpu_deposit_NAME for each grid. */
#define SIMGPU_GRID_FUNCTIONS(type, name)                                                              \
    SIMGPU_INLINE type simgpu_cell_##name(SimgpuContext *context, int line, int64_t reach, int64_t dx, \
                                          int64_t dy, int64_t dz) {                                    \
        const GridWindow *grids = &context->call->grids;                                               \
        if (!simgpu_sees_cell(context, line, reach, dx, dy, dz)) return 0;                             \
        return SIMGPU_GRID(type, grids->from,                                                          \
                           name)[context->on_grid + dx + dy * grids->pitch[1] + dz * grids->pitch[2]]; \
    }                                                                                                  \
    SIMGPU_INLINE void simgpu_deposit_##name(SimgpuContext *context, int line, type amount) {          \
        ModelValue value;                                                                              \
        if (SIMGPU_IS_INTEGER(type))                                                                   \
            value.integer = (int64_t)amount;                                                           \
        else                                                                                           \
            value.number = (double)amount;                                                             \
        simgpu_deposit(context, line, SIMGPU_GRID_##name, value, SIMGPU_IS_INTEGER(type));             \
    }
SIMGPU_GRIDS(SIMGPU_GRID_FUNCTIONS)

/* As simgpu_agent_as_given, in CELL_INIT. */
#define SIMGPU_RESTORE_GRID(type, name) \
    if (context->call->given >> SIMGPU_GRID_##name & 1) me->name = ((const SimgpuCell *)context->read)->name;
SIMGPU_INLINE SimgpuCell *simgpu_cell_as_given(SimgpuContext *context, int line, SimgpuCell *me) {
    if (!simgpu_restores(context, line)) return me;
    SIMGPU_GRIDS(SIMGPU_RESTORE_GRID)
    return me;
}
