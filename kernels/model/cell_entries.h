/* The loops over a rank's cells, whose items are in rows along the first axis. entries.h includes this. */
#pragma once
#include "model/grids.h"

#if SIMGPU_HAS_GRIDS
/* A row of the rank's cells. */
typedef struct {
    int along[3];
    int64_t on_grid, id; /* of its cell at x = 0 */
} SimgpuRow;

SIMGPU_INLINE SimgpuRow simgpu_row(const GridWindow *grids, int row) {
    const CellBox *own = &grids->own;
    int z = DIM > 2 ? own->low[2] + row / own->size[1] : 0,
        y = own->low[1] + (DIM > 2 ? row % own->size[1] : row);
    SimgpuRow found = {{0, y, z},
                       grids->origin + y * grids->pitch[1] + z * grids->pitch[2],
                       ((int64_t)z * grids->lattice.cells[1] + y) * grids->lattice.cells[0]};
    return found;
}

SIMGPU_INLINE SimgpuCell simgpu_load_cell(const GridWindow *grids, SimgpuRow row, int x) {
    SimgpuCell loaded;
#define SIMGPU_LOAD_GRID(type, name) loaded.name = SIMGPU_GRID(type, grids->from, name)[row.on_grid + x];
    GRIDS(SIMGPU_LOAD_GRID)
    loaded.id = row.id + x;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) loaded.position[d] =
        (real)(((d ? row.along[d] : x) + 0.5) / grids->lattice.per_length[d]);
    return loaded;
}

#define SIMGPU_CALL_CELL_PHASE(name, radius) \
    if (phase == SIMGPU_IN_PHASES_##name) simgpu_cell_phase_##name(PASS, me);

SIMGPU_INLINE void simgpu_update_cell(CONTEXT, int phase, SimgpuCell *me) {
    PHASES(SIMGPU_CALL_CELL_PHASE)
    if (phase == SIMGPU_INIT_CELLS_PHASE && SIMGPU_HAS(init_cells)) simgpu_user_init_cells(PASS, me);
    if (phase == SIMGPU_OBSERVE_CELLS_PHASE && SIMGPU_HAS(observe_cells))
        simgpu_user_observe_cells(PASS, (const SimgpuCell *)me);
    if (context_->dead || context_->children || context_->claimed)
        simgpu_halt(context_, 0, true, "a cell may not spawn, die or claim");
}

/* Runs the model's own code on one cell, and stores it. The context has its call and marks. */
SIMGPU_INLINE void simgpu_act_on_cell(CONTEXT, int phase, SimgpuRow row, int x, const SimgpuCell old) {
    const ModelCall *call = context_->call;
    SimgpuCell me = old;
    context_->id = old.id;
    if (phase == SIMGPU_INIT_CELLS_PHASE) context_->read = &old, context_->restored = 0;
    context_->phase = (uint32_t)phase;
    context_->of_cell = context_->blind = true;
    context_->on_grid = row.on_grid + x;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) context_->grid_cell[d] = d ? row.along[d] : x;
    SIMGPU_WATCH(context_, simgpu_update_cell(PASS, phase, &me););
    if (context_->fault) simgpu_report(context_);
#define SIMGPU_STORE_GRID(type, name)       \
    SIMGPU_GRID(type, call->grids.to, name) \
    [row.on_grid + x] =                     \
        phase == SIMGPU_INIT_CELLS_PHASE && call->given >> SIMGPU_GRID_##name & 1 ? old.name : me.name;
    if (phase != SIMGPU_OBSERVE_CELLS_PHASE) {
        GRIDS(SIMGPU_STORE_GRID)
    }
}

/* Whole numbers below 2⁴⁰, as counts are, add up exactly by themselves. This sum has them in its low bits. */
#define SIMGPU_ROUNDER 0x1.8p52
SIMGPU_INLINE bool simgpu_is_count(double value) {
    return (value + SIMGPU_ROUNDER - SIMGPU_ROUNDER == value) & (fabs(value) < 0x1p40);
}

#ifdef __CUDACC__
#define SIMGPU_RUN_CELLS(phase) simgpu_run_cells(&call_, phase)

/* A thread goes down several rows, and loads its own cells first, which brings their neighbours to the cache.
 */
SIMGPU_INLINE void simgpu_run_cells(const ModelCall *call, int phase) {
    const CellBox *own = &call->grids.own;
    unsigned across = (own->size[0] + MODEL_BLOCK - 1) / MODEL_BLOCK;
    int within = blockIdx.x % across * MODEL_BLOCK + threadIdx.x,
        first = blockIdx.x / across * MODEL_ROWS_EACH, rows = own->size[1] * own->size[2],
        x = own->low[0] + (within < own->size[0] ? within : 0);
    SIMGPU_ENTER(call);
    SimgpuCell old[MODEL_ROWS_EACH];
    double counts[SIMGPU_SUMS + 1] = {};
    SIMGPU_UNROLL for (int turn = 0; turn < MODEL_ROWS_EACH; ++turn) old[turn] = simgpu_load_cell(
        &call->grids, simgpu_row(&call->grids, first + turn < rows ? first + turn : first), x);
    SIMGPU_UNROLL for (int turn = 0; turn < MODEL_ROWS_EACH; ++turn) {
        SimgpuContext context = {call, 0, 0, 0, counts_marks(call->counts, SIMGPU_SUMS)},
                      *context_ = &context;
        if (within < own->size[0] && first + turn < rows)
            simgpu_act_on_cell(PASS, phase, simgpu_row(&call->grids, first + turn), x, old[turn]);
        SIMGPU_UNROLL for (int t = 0; t < SIMGPU_OWN_SUMS; ++t) {
            bool whole = simgpu_is_count(context.tallies[t]);
            counts[t] += (double)context.counted[t] + (whole ? context.tallies[t] : 0);
            if (!__all_sync(ALL_LANES, whole))
                warp_add_exact(&call->counts->tallies[t], whole ? 0 : context.tallies[t]);
        }
    }
    SIMGPU_UNROLL for (int t = 0; t < SIMGPU_OWN_SUMS; ++t)
        warp_add_exact(&call->counts->tallies[t], counts[t]);
}
#else
#define SIMGPU_RUN_CELLS(phase) simgpu_run_cells(*call_, phase, first_, end_)
#ifdef __clang__
#define SIMGPU_INDEPENDENT
#else
#define SIMGPU_INDEPENDENT _Pragma("GCC ivdep")
#endif

SIMGPU_INLINE void simgpu_add_many(ExactSum *sum, const double *values, int count) {
    uint64_t whole = 0, others = 0;
    for (int k = 0; k < count; ++k) {
        whole += bits_of(values[k] + SIMGPU_ROUNDER) - bits_of(SIMGPU_ROUNDER);
        others += !simgpu_is_count(values[k]);
    }
    if (!others) exact_add(sum, (double)(int64_t)whole);
    for (int k = 0; others && k < count; ++k) exact_add(sum, values[k]);
}

/* The tallies of a stretch are kept until its end, so that a plain stencil is a vector loop. */
SIMGPU_INLINE void simgpu_run_cells(const ModelCall copy, int phase, int64_t first, int64_t end) {
    enum { SIMGPU_STRETCH = 512 };
    const ModelCall *call = &copy;
    const CellBox *own = &call->grids.own;
    SimgpuChunk chunk = {0};
    SIMGPU_ENTER(call);
    for (int count = 0; first < end; first += count) {
        SimgpuRow row = simgpu_row(&call->grids, (int)(first / own->size[0]));
        int within = (int)(first % own->size[0]), x = own->low[0] + within;
        double tallies[SIMGPU_OWN_SUMS + 1][SIMGPU_STRETCH];
        int64_t counted[SIMGPU_OWN_SUMS + 1] = {0};
        int others[SIMGPU_OWN_SUMS + 1] = {0};
        count = (int)smaller(smaller(own->size[0] - within, end - first), SIMGPU_STRETCH);
        SIMGPU_INDEPENDENT for (int k = 0; k < count; ++k) {
            SimgpuContext context = {call, 0, 0, 0, chunk.marks}, *context_ = &context;
            simgpu_act_on_cell(PASS, phase, row, x + k, simgpu_load_cell(&call->grids, row, x + k));
            for (int t = 0; t < SIMGPU_OWN_SUMS; ++t) {
                counted[t] += context.counted[t];
                others[t] |= (tallies[t][k] = context.tallies[t]) != 0;
            }
        }
        for (int t = 0; t < SIMGPU_OWN_SUMS; ++t) {
            exact_add(&chunk.sums[t], (double)counted[t]);
            if (others[t]) simgpu_add_many(&chunk.sums[t], tallies[t], count);
        }
    }
    simgpu_hand_in(&chunk, call->counts);
}
#endif

SIMGPU_ENTRY(simgpu_create_cells) {
    if (SIMGPU_HAS(init_cells)) SIMGPU_RUN_CELLS(SIMGPU_INIT_CELLS_PHASE);
}
SIMGPU_ENTRY(simgpu_observe_cells) {
    if (SIMGPU_HAS(observe_cells)) SIMGPU_RUN_CELLS(SIMGPU_OBSERVE_CELLS_PHASE);
}
#else
#define SIMGPU_RUN_CELLS(phase) (void)0
#endif
