/* The functions of api/model.h. This comes after the model's own text. */
#pragma once
#include "model/records.h"

/* With no neighbours to read the old state, and nobody coming or going, an agent can change where it lies. */
#define SIMGPU_IN_PLACE(radius)                                                                           \
    (!(SIMGPU_DYNAMIC || SIMGPU_LINKED || SIMGPU_HAS_MAIL || SIMGPU_HAS_GRIDS) && sizeof(#radius) == 2 && \
     #radius[0] == '0')

/* Whether a radius is written as 0, 0.0, 0.f, (real)0 or the like. */
SIMGPU_INLINE bool simgpu_spells_zero(const char *text) {
    if (text[0] == '(' && text[1] == 'r' && text[2] == 'e' && text[3] == 'a' && text[4] == 'l' &&
        text[5] == ')')
        text += 6;
    SIMGPU_UNROLL for (int k = 0; k < 4; ++k) {
        if (text[k] != '0' && text[k] != '.' && !(k && (text[k] == 'f' || text[k] == 'F'))) return false;
        if (!text[k + 1]) return true;
    }
    return false;
}
#define SIMGPU_IS_ZERO(radius) simgpu_spells_zero(#radius)

#define SIMGPU_CALL_PHASE(name, radius) \
    if (phase == SIMGPU_IN_PHASES_##name) simgpu_user_phase_##name(PASS, me);

SIMGPU_INLINE void simgpu_behave(int phase, Agent *me, SimgpuContext *context_) {
    SIMGPU_ENTER(context_->call);
    PHASES(SIMGPU_CALL_PHASE)
    if (phase == SIMGPU_INIT_PHASE && SIMGPU_HAS(init)) simgpu_user_init(PASS, me);
    if (phase == SIMGPU_OBSERVE_PHASE && SIMGPU_HAS(observe)) {
        simgpu_user_observe(PASS, (const Agent *)me);
        if (context_->dead || context_->children || context_->claimed)
            simgpu_halt(context_, 0, true, "OBSERVE only looks, and may not spawn, die or claim");
    }
#define SIMGPU_COUNT_KIND(name, list) \
    context_->tallies[SIMGPU_OWN_SUMS + (int)(name)] = phase == SIMGPU_CENSUS_PHASE && me->kind == (name);
    SIMGPU_KINDS(SIMGPU_COUNT_KIND)
}

/* Runs the model's own code on one agent, which starts as `old`. */
SIMGPU_INLINE void simgpu_act(const ModelCall *call, int phase, int64_t row, const Agent *old, Agent *me,
                              SimgpuContext *context, int64_t *marks) {
    const SimgpuContext fresh = {call, old->id, (int)row, (uint32_t)phase, marks};
    *context = fresh;
    *me = *old;
    if (phase == SIMGPU_INIT_PHASE || phase == SIMGPU_SETTLE_PHASE) context->read = old;
#define SIMGPU_OR_BLIND(name, radius) || (phase == SIMGPU_IN_PHASES_##name && SIMGPU_IS_ZERO(radius))
    context->blind = DIM == 0 || phase >= SIMGPU_PHASES PHASES(SIMGPU_OR_BLIND);
    if (SIMGPU_DYNAMIC && phase > 0 && phase < SIMGPU_PHASES) context->won = SIMGPU_WON(call->from)[row];
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        context->position[d] = me->position[d];
        if (!call->cell_start) continue;
        context->span[d] = span_along(&call->grid, d, me->position[d]);
        context->cell[d] = cell_of_span(&call->grid, d, context->span[d]);
    }
#endif
    if (SIMGPU_HAS_GRIDS && phase < SIMGPU_PHASES) simgpu_find_cell(context);
    SIMGPU_WATCH(context, simgpu_behave(phase, me, context););
    if (phase == SIMGPU_INIT_PHASE) simgpu_restore(call->given, old, me);
    simgpu_check_kind(context, me, phase < SIMGPU_PHASES ? old : NULL);
    if (context->fault) simgpu_report(context);
}

/* The row of a call's item k, and the agent that it starts as. */
SIMGPU_INLINE int64_t simgpu_start(const ModelCall *call, int phase, bool in_place, int64_t k, Agent *agent) {
    int64_t row = !in_place && call->rows ? call->rows[k] : k;
    if (phase != SIMGPU_INIT_PHASE || call->reads) {
        simgpu_load(agent, call->from, row);
        return row;
    }
    const Agent fresh = {call->first_id + k};
    *agent = fresh;
#if SIMGPU_HAS_KINDS
    while (agent->id >= call->kind_ends[agent->kind]) ++agent->kind;
#endif
    return row;
}

/* Stores an agent in `row` of call->to unless it died, and hands in its claims. */
SIMGPU_INLINE void simgpu_finish(const ModelCall *call, int64_t row, const Agent *me,
                                 const SimgpuContext *context) {
    if (!context->dead && row < call->to.capacity) {
        simgpu_store(call, row, context->id, me);
        if (SIMGPU_DYNAMIC) SIMGPU_WON(call->to)[row] = 0;
    }
    SIMGPU_UNROLL for (int slot = 0; slot < 2; ++slot) {
        if (!(context->claimed >> slot & 1)) continue;
        uint64_t lot = simgpu_word(simgpu_bits(context, SIMGPU_LOT_DRAW + slot), 0) << 1 | (uint64_t)slot;
        AgentClaim entry = {context->key[slot],
                            lot,
                            context->priority[slot],
                            context->id,
                            context->dead ? -1 : 2 * row + slot,
                            0};
        int64_t place = atomic_add(&call->counts->claims, 1);
        if (place < call->claim_capacity) call->claims[place] = entry;
    }
}

#ifdef __CUDACC__
#define SIMGPU_KERNEL(name, Argument) \
    extern "C" __global__ __launch_bounds__(MODEL_BLOCK) void name(const __grid_constant__ Argument call_)
#define SIMGPU_CALL (&call_)
#define SIMGPU_RUN_PHASE(phase, in_place) \
    simgpu_run<in_place ? MODEL_IN_PLACE_EACH : 1>(&call_, phase, in_place, blockIdx.x)

/* A thread in place takes several agents, and loads them all first, to keep enough loads in flight. */
template <int SIMGPU_EACH>
SIMGPU_INLINE void simgpu_run(const ModelCall *call, int phase, bool in_place, int64_t block) {
    int64_t first = block * (MODEL_BLOCK * SIMGPU_EACH) + threadIdx.x, row[SIMGPU_EACH];
    Agent old[SIMGPU_EACH];
    SIMGPU_UNROLL for (int turn = 0; turn < SIMGPU_EACH; ++turn) row[turn] =
        simgpu_start(call, phase, in_place, smaller(first + turn * MODEL_BLOCK, call->count - 1), &old[turn]);
    SIMGPU_UNROLL for (int turn = 0; turn < SIMGPU_EACH; ++turn) {
        int64_t k = first + turn * MODEL_BLOCK;
        SimgpuContext context = {};
        if (k < call->count) {
            Agent me;
            simgpu_act(call, phase, row[turn], &old[turn], &me, &context,
                       counts_marks(call->counts, SIMGPU_SUMS));
            if (in_place)
                simgpu_update(call, k, &old[turn], &me);
            else
                simgpu_finish(call,
                              SIMGPU_DYNAMIC && !context.dead ? atomic_add(&call->counts->agents, 1)
                                                              : call->to_first + k,
                              &me, &context);
        }
        SIMGPU_UNROLL for (int t = 0; t < SIMGPU_SUMS; ++t)
            warp_add_exact(&call->counts->tallies[t], context.tallies[t]);
    }
}
#else
/* NOLINTBEGIN(bugprone-macro-parentheses): Argument is a type */
#define SIMGPU_KERNEL(name, Argument)                           \
    __attribute__((visibility("default"), noinline)) void name( \
        const Argument *call_, int64_t first_ SIMGPU_UNUSED, int64_t end_ SIMGPU_UNUSED)
/* NOLINTEND(bugprone-macro-parentheses) */
#define SIMGPU_CALL call_
#define SIMGPU_RUN_PHASE(phase, in_place) simgpu_run(*call_, phase, in_place, first_, end_)

/* `copy` is the call, where no store can alias it. Survivors take their rows a group at a time, as threads
 * would fight over the counter. */
SIMGPU_INLINE void simgpu_run(const ModelCall copy, int phase, bool in_place, int64_t first, int64_t end) {
    enum { SIMGPU_GROUP = SIMGPU_DYNAMIC ? 64 : 1 };
    const ModelCall *call = &copy;
    SimgpuChunk chunk = {0};
    for (; first < end; first += SIMGPU_GROUP) {
        Agent me[SIMGPU_GROUP];
        SimgpuContext context[SIMGPU_GROUP];
        int count = (int)smaller(SIMGPU_GROUP, end - first), alive = 0;
        for (int k = 0; k < count; ++k) {
            Agent old;
            int64_t row = simgpu_start(call, phase, in_place, first + k, &old);
            simgpu_act(call, phase, row, &old, &me[k], &context[k], chunk.marks);
            if (in_place) simgpu_update(call, row, &old, &me[k]);
            alive += !context[k].dead;
            for (int t = 0; t < SIMGPU_SUMS; ++t)
                if (context[k].tallies[t] != 0) exact_add(&chunk.sums[t], context[k].tallies[t]);
        }
        int64_t row =
            SIMGPU_DYNAMIC && !in_place ? atomic_add(&call->counts->agents, alive) : call->to_first + first;
        for (int k = 0; !in_place && k < count; row += !context[k++].dead)
            simgpu_finish(call, row, &me[k], &context[k]);
    }
    simgpu_hand_in(&chunk, call->counts);
}
#endif
#define SIMGPU_ENTRY(name) SIMGPU_KERNEL(name, ModelCall)

#include "model/cell_entries.h"

SIMGPU_INLINE bool simgpu_stops(const ModelCall *call) {
    SimgpuContext context = {call, 0, 0, SIMGPU_OBSERVE_PHASE}, *context_ = &context;
    bool stops = false;
    SIMGPU_ENTER(call);
    if (SIMGPU_HAS(stop)) simgpu_user_stop(PASS, &stops);
    return stops;
}

SIMGPU_ENTRY(simgpu_create) {
    if (SIMGPU_HAS(init)) SIMGPU_RUN_PHASE(SIMGPU_INIT_PHASE, false);
}
SIMGPU_ENTRY(simgpu_settle) {
    SIMGPU_RUN_PHASE(SIMGPU_SETTLE_PHASE, false);
}
SIMGPU_ENTRY(simgpu_observe) {
    if (SIMGPU_HAS(observe)) SIMGPU_RUN_PHASE(SIMGPU_OBSERVE_PHASE, true);
}
SIMGPU_ENTRY(simgpu_census) {
    if (SIMGPU_HAS_KINDS) SIMGPU_RUN_PHASE(SIMGPU_CENSUS_PHASE, true);
}
SIMGPU_ENTRY(simgpu_judge) {
    SIMGPU_CALL->faults->stops = simgpu_stops(SIMGPU_CALL);
}
#define SIMGPU_PHASE_ENTRY(name, radius)                                          \
    SIMGPU_ENTRY(simgpu_phase_##name) {                                           \
        if (SIMGPU_OF_CELLS_##name)                                               \
            SIMGPU_RUN_CELLS(SIMGPU_IN_PHASES_##name);                            \
        else                                                                      \
            SIMGPU_RUN_PHASE(SIMGPU_IN_PHASES_##name, (SIMGPU_IN_PLACE(radius))); \
    }
PHASES(SIMGPU_PHASE_ENTRY)

#include "model/describe.h"
#if defined(SIMGPU_ENSEMBLE) && !(SIMGPU_LINKED || SIMGPU_HAS_MAIL || SIMGPU_HAS_GRIDS)
#include "model/shared_runs.h"
#endif
