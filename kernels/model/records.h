/* An agent's way from its columns and back, with the checks on its position. */
#pragma once
#include "model/context.h"

SIMGPU_INLINE real simgpu_wrap_round(real position, real length) {
    if (position < -length || position >= 2 * length) position = (real)fmod((double)position, (double)length);
    return position + (position < 0 ? length : position >= length ? -length : 0);
}

/* Half of all rounded numbers use their last bit, and none on a lattice does. */
SIMGPU_INLINE bool simgpu_is_coarse(const ModelCall *call, real position) {
    if (fabs((double)position) <= call->limit) return false;
    return fabs((double)position) > call->move_limit || bits_of(position) >> (sizeof(real) == 4 ? 29 : 0) & 1;
}

/* Brings a coordinate into a periodic box, and reports one that is not finite or too large. */
SIMGPU_INLINE real simgpu_confine(const ModelCall *call, int64_t id, int axis, real position) {
    if ((position >= 0 && position < (real)call->plain[axis]) || call->rehearsal) return position;
    if (!isfinite(position)) {
        atomic_raise(&call->faults->lost, INT64_MAX - id);
        return 0;
    }
    if (SIMGPU_PERIODIC(call, axis)) position = simgpu_wrap_round(position, (real)call->box[axis]);
    if (simgpu_is_coarse(call, position)) atomic_raise(&call->faults->coarse, INT64_MAX - id);
    /* A tiny negative one rounds up to the length itself. */
    return SIMGPU_PERIODIC(call, axis) && position >= (real)call->box[axis] ? 0 : position;
}

/* Loads that the model does not use are compiled away. */
#define SIMGPU_FIELD(type, name) \
    SIMGPU_EACH_NUMBER(type, name, SIMGPU_NUMBER(agent, name) = SIMGPU_NUMBERS(type, from, name)[row])
SIMGPU_INLINE void simgpu_load(Agent *agent, RecordColumns from, int64_t row) {
    agent->id = SIMGPU_COLUMN(int64_t, from, RECORD_ID)[row];
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) agent->position[d] = SIMGPU_AXIS(from, d)[row];
#endif
    SIMGPU_FIELDS
}

/* All but where it is. */
SIMGPU_INLINE void simgpu_load_other(Neighbour *agent, RecordColumns from, int64_t row) {
    agent->id = SIMGPU_COLUMN(int64_t, from, RECORD_ID)[row];
    SIMGPU_FIELDS
}
#undef SIMGPU_FIELD

/* Sets the fields of other kinds to 0, and says whether any was not. */
SIMGPU_INLINE bool simgpu_keep_to_kind(Agent *agent SIMGPU_UNUSED) {
    bool strayed = false;
#define SIMGPU_FIELD(type, name) \
    SIMGPU_EACH_NUMBER(type, name, strayed |= SIMGPU_NUMBER(agent, name) != 0; SIMGPU_NUMBER(agent, name) = 0)
#define SIMGPU_CLEAR_KIND(name, list) \
    if (agent->kind != (name)) {      \
        list(SIMGPU_FIELD)            \
    }
    SIMGPU_KINDS(SIMGPU_CLEAR_KIND)
#undef SIMGPU_FIELD
    return strayed;
}

/* Only a change of kind may leave another's fields behind. */
SIMGPU_INLINE void simgpu_check_kind(SimgpuContext *context SIMGPU_UNUSED, Agent *agent SIMGPU_UNUSED,
                                     const Agent *old SIMGPU_UNUSED) {
#if SIMGPU_HAS_KINDS
    if (agent->kind < 0 || agent->kind >= SIMGPU_KIND_COUNT)
        simgpu_halt(context, 0, true, "an agent's kind is none of KINDS, which are numbered from 0");
    if (simgpu_keep_to_kind(agent) && old && old->kind == agent->kind)
        simgpu_halt(context, 0, true, "an agent has set a field of another kind");
    if (!context->read) return;
    Agent read = *(const Agent *)context->read;
    read.kind = agent->kind;
    if (simgpu_keep_to_kind(&read))
        simgpu_halt(context, 0, true, "an agent is given a field of another kind; make that 0 in its row");
#endif
}

/* Into call->to. `id` counts, whatever the model did to the agent's own. */
SIMGPU_INLINE void simgpu_store(const ModelCall *call, int64_t row, int64_t id,
                                const Agent *agent SIMGPU_UNUSED) {
    SIMGPU_COLUMN(int64_t, call->to, RECORD_ID)[row] = id;
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) SIMGPU_AXIS(call->to, d)[row] =
        simgpu_confine(call, id, d, agent->position[d]);
#endif
#define SIMGPU_FIELD(type, name) \
    SIMGPU_EACH_NUMBER(type, name, SIMGPU_NUMBERS(type, call->to, name)[row] = SIMGPU_NUMBER(agent, name))
    SIMGPU_FIELDS
#undef SIMGPU_FIELD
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
        bool plain = SIMGPU_PERIODIC(call, d) ? position >= 0 && position < (real)call->plain[d]
                                              : fabs(position) < (real)call->limit;
        SIMGPU_AXIS(call->from, d)
        [row] = plain ? position
                      : simgpu_confine(call, SIMGPU_COLUMN(int64_t, call->from, RECORD_ID)[row], d, position);
    }
#endif
#define SIMGPU_FIELD(type, name)                                                                             \
    SIMGPU_EACH_NUMBER(type, name,                                                                           \
                       if (simgpu_differ(&SIMGPU_NUMBER(me, name), &SIMGPU_NUMBER(old, name), sizeof(type))) \
                           SIMGPU_NUMBERS(type, call->from, name)[row] = SIMGPU_NUMBER(me, name))
    SIMGPU_FIELDS
#undef SIMGPU_FIELD
}

/* After INIT, puts back what was read. */
SIMGPU_INLINE void simgpu_restore(uint64_t given SIMGPU_UNUSED, const Agent *old SIMGPU_UNUSED,
                                  Agent *me SIMGPU_UNUSED) {
#if DIM > 0
    for (int d = 0; d < DIM; ++d) me->position[d] = given & 1 ? old->position[d] : me->position[d];
#endif
#define SIMGPU_FIELD(type, name) \
    given >>= 1;                 \
    SIMGPU_EACH_NUMBER(type, name, if (given & 1) SIMGPU_NUMBER(me, name) = SIMGPU_NUMBER(old, name))
    SIMGPU_FIELDS
#undef SIMGPU_FIELD
}

/* The program puts this in place of `me` in INIT, so that what follows an assignment sees the given value. */
SIMGPU_INLINE Agent *simgpu_agent_as_given(SimgpuContext *context, int line, Agent *me) {
    if (simgpu_restores(context, line))
        simgpu_restore(context->call->given, (const Agent *)context->read, me);
    return me;
}

/* The child has its parent's id until the births are numbered. */
SIMGPU_INLINE void simgpu_spawn(SimgpuContext *context, Agent child) {
    const ModelCall *call = context->call;
    AgentBirth birth = {atomic_add(&call->counts->agents, 1), context->id, context->children++};
    int64_t place = atomic_add(&call->counts->births, 1);
    const void *read = context->read;
    context->read = NULL;
    simgpu_check_kind(context, &child, NULL);
    context->read = read;
    if (birth.row >= call->to.capacity || place >= call->birth_capacity) return;
    call->births[place] = birth;
    simgpu_store(call, birth.row, context->id, &child);
    SIMGPU_WON(call->to)[birth.row] = 0;
}
