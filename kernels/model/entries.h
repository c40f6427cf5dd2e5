/* The functions of api/model.h. This comes after the model's own text. */
#pragma once
#include "model/context.h"

/* With no neighbours to read the old state, and nobody coming or going, an agent can change where it lies. */
#define SIMGPU_IN_PLACE(radius) (!SIMGPU_DYNAMIC && sizeof(#radius) == 2 && #radius[0] == '0')
#define SIMGPU_IS_INTEGER(type) ((type)1 / 2 == 0)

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

SIMGPU_INLINE Params simgpu_params(const ModelCall *call SIMGPU_UNUSED) {
    Params param = {0};
    int k SIMGPU_UNUSED = 0;
#define SIMGPU_GET_PARAM(type, name, fallback, help)                                                     \
    param.name = SIMGPU_IS_INTEGER(type) ? (type)call->params[k].integer : (type)call->params[k].number; \
    ++k;
    PARAMS(SIMGPU_GET_PARAM)
    return param;
}

/* Runs the model's own code on one agent. */
SIMGPU_INLINE void simgpu_act(const ModelCall *call, int phase, int64_t row, Agent *me,
                              SimgpuContext *context_) {
    const SimgpuContext fresh = {call, me->id, (int)row, (uint32_t)phase};
    *context_ = fresh;
#define SIMGPU_OR_BLIND(name, radius) || (phase == SIMGPU_IN_PHASES_##name && SIMGPU_IS_ZERO(radius))
    context_->blind = DIM == 0 || phase >= SIMGPU_PHASES PHASES(SIMGPU_OR_BLIND);
    if (SIMGPU_DYNAMIC && phase > 0 && phase < SIMGPU_PHASES) context_->won = SIMGPU_WON(call->from)[row];
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        context_->position[d] = me->position[d];
        if (!call->cell_start) continue;
        context_->span[d] = span_along(&call->grid, d, me->position[d]);
        context_->cell[d] = cell_of_span(&call->grid, d, context_->span[d]);
    }
#endif
    const Params param = simgpu_params(call);
    const real box[3] = {(real)call->box[0], (real)call->box[1], (real)call->box[2]};
    const int64_t step = call->step, population = call->population;
    Totals total = {0};
    Tables table = {0};
    const ModelTable *next SIMGPU_UNUSED = call->tables;
#define SIMGPU_GET_TOTAL(name) total.name = call->totals[SIMGPU_TALLY_##name];
#define SIMGPU_GET_TABLE(name) \
    table.name = next->values; \
    table.name##_shape = next++->shape;
#define SIMGPU_CALL_PHASE(name, radius) \
    if (phase == SIMGPU_IN_PHASES_##name) simgpu_user_phase_##name(PASS, me);
    TALLIES(SIMGPU_GET_TOTAL)
    TABLES(SIMGPU_GET_TABLE)
    PHASES(SIMGPU_CALL_PHASE)
#ifndef SIMGPU_NO_INIT /* agents are read, so the model need have none */
    if (phase == SIMGPU_INIT_PHASE) simgpu_user_init(PASS, me);
#endif
    if (phase == SIMGPU_OBSERVE_PHASE && SIMGPU_OBSERVES) {
        simgpu_user_observe(PASS, (const Agent *)me);
        if (context_->dead || context_->children || context_->claimed)
            simgpu_halt(context_, 0, true, "OBSERVE only looks, and may not spawn, die or claim");
    }
    if (context_->fault) simgpu_report(context_);
}

SIMGPU_INLINE bool simgpu_differ(const void *a, const void *b, size_t bytes) {
    uint64_t first = 0, second = 0;
    memcpy(&first, a, bytes);
    memcpy(&second, b, bytes);
    return first != second;
}

/* Writes only what changed, so that a column which the phase never sets costs no store, and no load unless
 * read. */
SIMGPU_INLINE void simgpu_update(const ModelCall *call SIMGPU_UNUSED, int64_t row SIMGPU_UNUSED,
                                 const Agent *old SIMGPU_UNUSED, const Agent *me SIMGPU_UNUSED) {
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        if (!simgpu_differ(&me->position[d], &old->position[d], sizeof(real))) continue;
        real position = me->position[d];
        bool plain = SIMGPU_PERIODIC(call) ? position >= 0 && position < (real)call->plain[d]
                                           : fabs(position) < (real)call->limit;
        SIMGPU_AXIS(call->from, d)
        [row] = plain ? position
                      : simgpu_confine(call, SIMGPU_COLUMN(int64_t, call->from, RECORD_ID)[row], d, position);
    }
#endif
#define SIMGPU_UPDATE(type, name)                           \
    if (simgpu_differ(&me->name, &old->name, sizeof(type))) \
        SIMGPU_COLUMN(type, call->from, SIMGPU_OFFSET(name))[row] = me->name;
    FIELDS(SIMGPU_UPDATE)
}

/* The agent that a call's item k starts as. */
SIMGPU_INLINE Agent simgpu_start(const ModelCall *call, int phase, int64_t k) {
    Agent fresh = {call->first_id + k};
    return phase == SIMGPU_INIT_PHASE ? fresh : simgpu_load(call->from, call->own.first + k);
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
#define SIMGPU_ENTRY(name) \
    extern "C" __global__ __launch_bounds__(MODEL_BLOCK) void name(const __grid_constant__ ModelCall call_)
#define SIMGPU_CALL (&call_)
#define SIMGPU_RUN_PHASE(phase, in_place) \
    simgpu_run<in_place ? MODEL_IN_PLACE_EACH : 1>(&call_, phase, in_place)

/* A thread in place takes several agents, and loads them all first, to keep enough loads in flight. */
template <int SIMGPU_EACH> SIMGPU_INLINE void simgpu_run(const ModelCall *call, int phase, bool in_place) {
    int64_t first = (int64_t)blockIdx.x * (MODEL_BLOCK * SIMGPU_EACH) + threadIdx.x;
    Agent old[SIMGPU_EACH];
    SIMGPU_UNROLL for (int turn = 0; turn < SIMGPU_EACH; ++turn) old[turn] =
        simgpu_start(call, phase, smaller(first + turn * MODEL_BLOCK, call->own.count - 1));
    SIMGPU_UNROLL for (int turn = 0; turn < SIMGPU_EACH; ++turn) {
        int64_t k = first + turn * MODEL_BLOCK;
        SimgpuContext context = {};
        if (k < call->own.count) {
            Agent me = old[turn];
            simgpu_act(call, phase, call->own.first + k, &me, &context);
            if (in_place)
                simgpu_update(call, k, &old[turn], &me);
            else
                simgpu_finish(call,
                              SIMGPU_DYNAMIC && !context.dead ? atomic_add(&call->counts->agents, 1) : k, &me,
                              &context);
        }
        SIMGPU_UNROLL for (int t = 0; t < SIMGPU_TALLIES; ++t)
            warp_add_exact(&call->counts->tallies[t], context.tallies[t]);
    }
}
#else
#define SIMGPU_ENTRY(name)                                                                                 \
    __attribute__((visibility("default"))) void name(const ModelCall *call_, int64_t first_ SIMGPU_UNUSED, \
                                                     int64_t end_ SIMGPU_UNUSED)
#define SIMGPU_CALL call_
#define SIMGPU_RUN_PHASE(phase, in_place) simgpu_run(*call_, phase, in_place, first_, end_)

/* `copy` is the call, where no store can alias it. Survivors take their rows a group at a time, as threads
 * would fight over the counter. */
SIMGPU_INLINE void simgpu_run(const ModelCall copy, int phase, bool in_place, int64_t first, int64_t end) {
    enum { SIMGPU_GROUP = SIMGPU_DYNAMIC ? 64 : 1 };
    const ModelCall *call = &copy;
    ExactSum sums[SIMGPU_TALLIES + 1] = {0};
    for (; first < end; first += SIMGPU_GROUP) {
        Agent me[SIMGPU_GROUP];
        SimgpuContext context[SIMGPU_GROUP];
        int count = (int)smaller(SIMGPU_GROUP, end - first), alive = 0;
        for (int k = 0; k < count; ++k) {
            const Agent old = me[k] = simgpu_start(call, phase, first + k);
            simgpu_act(call, phase, call->own.first + first + k, &me[k], &context[k]);
            if (in_place) simgpu_update(call, first + k, &old, &me[k]);
            alive += !context[k].dead;
            for (int t = 0; t < SIMGPU_TALLIES; ++t)
                if (context[k].tallies[t] != 0) exact_add(&sums[t], context[k].tallies[t]);
        }
        int64_t row = SIMGPU_DYNAMIC ? atomic_add(&call->counts->agents, alive) : first;
        for (int k = 0; !in_place && k < count; row += !context[k++].dead)
            simgpu_finish(call, row, &me[k], &context[k]);
    }
    for (int t = 0; t < SIMGPU_TALLIES; ++t) {
        for (int d = 0; d < EXACT_DIGITS; ++d)
            if (sums[t].digit[d]) atomic_add(&call->counts->tallies[t].digit[d], sums[t].digit[d]);
        atomic_add(&call->counts->tallies[t].invalid, sums[t].invalid);
    }
}
#endif

SIMGPU_ENTRY(simgpu_create) {
    SIMGPU_RUN_PHASE(SIMGPU_INIT_PHASE, false);
}
SIMGPU_ENTRY(simgpu_settle) {
    SIMGPU_RUN_PHASE(SIMGPU_SETTLE_PHASE, false);
}
SIMGPU_ENTRY(simgpu_observe) {
    if (SIMGPU_OBSERVES) SIMGPU_RUN_PHASE(SIMGPU_OBSERVE_PHASE, true);
}
#define SIMGPU_PHASE_ENTRY(name, radius)                                      \
    SIMGPU_ENTRY(simgpu_phase_##name) {                                       \
        SIMGPU_RUN_PHASE(SIMGPU_IN_PHASES_##name, (SIMGPU_IN_PLACE(radius))); \
    }
PHASES(SIMGPU_PHASE_ENTRY)

#include "model/describe.h"
