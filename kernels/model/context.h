/* A model's types, made from its lists, and what one agent can do in a phase. The build defines SIMGPU_REAL
 * and SIMGPU_DYNAMIC.
 */
#pragma once
#include "math/atomic.h"
#include "math/cells.h"
#include "math/exact.h"
#include "math/philox.h"
#include <stdio.h>
#ifdef __CUDACC__
#include "cuda/exact.cuh"
#endif

#if !defined(DIM) || DIM < 0 || DIM > 3
#error "define DIM as 0, 1, 2 or 3 before including simgpu/agent.h"
#endif
#ifndef FIELDS
#define FIELDS(F)
#endif
#ifndef PARAMS
#define PARAMS(P)
#endif
#ifndef TALLIES
#define TALLIES(T)
#endif
#ifndef TABLES
#define TABLES(T)
#endif
#ifndef PHASES
#define PHASES(X)
#endif

#define SIMGPU_UNUSED __attribute__((unused))
#ifdef __CUDACC__
#define SIMGPU_INLINE static __device__ __forceinline__
#define SIMGPU_UNROLL _Pragma("unroll")
#else
#define SIMGPU_INLINE static inline __attribute__((always_inline, unused))
#define SIMGPU_UNROLL _Pragma("GCC unroll 4")
#endif

/* For a GPU the boundary is known when the model is compiled. */
#ifndef SIMGPU_PERIODIC
#define SIMGPU_PERIODIC(call) ((call)->periodic)
#endif

typedef SIMGPU_REAL real;

#if DIM > 0
#define SIMGPU_POSITION real position[DIM];
#else
#define SIMGPU_POSITION
#endif
enum { SIMGPU_AXES = DIM > 0 ? DIM : 1 };

#define SIMGPU_MEMBER(type, name) type name;
typedef struct {
    int64_t id;
    SIMGPU_POSITION
    FIELDS(SIMGPU_MEMBER)
} Agent;

typedef struct {
    int64_t id;
    real position[SIMGPU_AXES], offset[SIMGPU_AXES], distance2;
    FIELDS(SIMGPU_MEMBER)
} Neighbour;

/* Each has a last member of ours, since C has no empty structs. */
#define SIMGPU_PARAM(type, name, fallback, help) type name;
#define SIMGPU_TOTAL(name) double name;
#define SIMGPU_TABLE(name) \
    const double *name;    \
    const int64_t *name##_shape;
typedef struct {
    PARAMS(SIMGPU_PARAM) char end_;
} Params;
typedef struct {
    TALLIES(SIMGPU_TOTAL) char end_;
} Totals;
typedef struct {
    TABLES(SIMGPU_TABLE) char end_;
} Tables;

#define SIMGPU_TALLY_INDEX(name) SIMGPU_TALLY_##name,
enum { TALLIES(SIMGPU_TALLY_INDEX) SIMGPU_TALLIES };
#define SIMGPU_PHASE_INDEX(name, radius) SIMGPU_IN_PHASES_##name,
enum { PHASES(SIMGPU_PHASE_INDEX) SIMGPU_PHASES };

#ifdef __CUDACC__
#define SIMGPU_OFFSET(member) ((int64_t) & ((Agent *)0)->member)
#else
#define SIMGPU_OFFSET(member) ((int64_t)offsetof(Agent, member))
#endif
#define SIMGPU_COLUMN(type, columns, offset) ((type *)agent_column(columns, offset))
#define SIMGPU_AXIS(columns, d) SIMGPU_COLUMN(real, columns, RECORD_POSITION + (d) * (int)sizeof(real))
#define SIMGPU_WON(columns) SIMGPU_COLUMN(int32_t, columns, sizeof(Agent))

typedef struct {
    const ModelCall *call;
    int64_t id;
    int row; /* in call->from */
    uint32_t phase;
    const char *fault; /* the first, with `fault_line` and `misuse` */
    uint64_t key[2];
    double priority[2], tallies[SIMGPU_TALLIES + 1];
    real position[SIMGPU_AXES]; /* when the phase began */
    uint32_t drawn;
    int span[SIMGPU_AXES], cell[SIMGPU_AXES];
    int won, claimed; /* a bit for each slot */
    int children, fault_line;
    bool dead, misuse;
    bool blind; /* it can never have neighbours here */
} SimgpuContext;

enum { SIMGPU_OBSERVE_PHASE = 61, SIMGPU_SETTLE_PHASE, SIMGPU_INIT_PHASE };
enum { SIMGPU_LOT_DRAW = (1 << 26) - 2 };

SIMGPU_INLINE void simgpu_halt(SimgpuContext *context, int line, bool misuse, const char *message) {
    if (context->fault) return;
    context->fault = message;
    context->fault_line = line;
    context->misuse = misuse;
}

/* Only an agent with the lowest id so far takes the lock. */
SIMGPU_INLINE void simgpu_report(const SimgpuContext *context) {
    ModelFaults *shared = context->call->faults;
    volatile ModelFaults *faults = shared;
    int64_t mark = INT64_MAX - context->id;
    if (faults->halted >= mark || atomic_raise(&shared->halted, mark) >= mark) return;
    while (atomic_swap_if(&shared->lock, 0, 1)) continue;
    atomic_fence();
    if (faults->halted == mark) {
        faults->line = context->fault_line;
        faults->misuse = context->misuse;
        for (int k = 0; k < (int)sizeof faults->message - 1 && (faults->message[k] = context->fault[k]);) ++k;
    }
    atomic_fence();
    atomic_swap_if(&shared->lock, 1, 0);
}

SIMGPU_INLINE Philox simgpu_bits(const SimgpuContext *context, uint32_t draw) {
    uint64_t id = (uint64_t)context->id, step = (uint64_t)context->call->step;
    Philox counter = {{(uint32_t)id, (uint32_t)(id >> 32), (uint32_t)step, context->phase << 26 | draw}};
    return philox(counter, context->call->seed ^ (step >> 32) * UINT64_C(0x9E3779B97F4A7C15));
}

SIMGPU_INLINE uint64_t simgpu_word(Philox bits, int half) {
    return (uint64_t)bits.word[2 * half] << 32 | bits.word[2 * half + 1];
}

SIMGPU_INLINE real simgpu_fraction(Philox bits, int half) {
    return sizeof(real) == 4 ? (real)(bits.word[2 * half] >> 8) * (real)0x1p-24
                             : (real)(simgpu_word(bits, half) >> 11) * (real)0x1p-53;
}

SIMGPU_INLINE real simgpu_uniform(SimgpuContext *context) {
    return simgpu_fraction(simgpu_bits(context, context->drawn++), 0);
}

SIMGPU_INLINE real simgpu_normal(SimgpuContext *context) {
    Philox bits = simgpu_bits(context, context->drawn++);
    real depth = 1 - simgpu_fraction(bits, 0),
         angle = (real)(2 * M_PI) * (simgpu_fraction(bits, 1) - (real)0.5);
    return sizeof(real) == 4 ? sqrtf(-2 * logf((float)depth)) * cosf((float)angle)
                             : (real)(sqrt(-2 * log((double)depth)) * cos((double)angle));
}

SIMGPU_INLINE int64_t simgpu_below(SimgpuContext *context, int64_t count) {
    uint64_t word = simgpu_word(simgpu_bits(context, context->drawn++), 0),
             range = count > 0 ? (uint64_t)count : 0;
#ifdef __CUDACC__
    return (int64_t)__umul64hi(word, range);
#else
    return (int64_t)((unsigned __int128)word * range >> 64);
#endif
}

SIMGPU_INLINE int simgpu_slot(SimgpuContext *context, int line, int64_t slot) {
    if (slot != 0 && slot != 1) simgpu_halt(context, line, true, "a claim's slot must be 0 or 1");
    return slot != 0;
}

SIMGPU_INLINE bool simgpu_won(SimgpuContext *context, int line, int64_t slot) {
    if (context->phase == 0 || context->phase >= (uint32_t)SIMGPU_PHASES)
        simgpu_halt(context, line, true,
                    "won tells of the claims of the phase before, so it has no meaning in a step's first "
                    "phase, INIT or OBSERVE");
    return context->won >> simgpu_slot(context, line, slot) & 1;
}

SIMGPU_INLINE void simgpu_claim(SimgpuContext *context, int slot, uint64_t key, double priority) {
    context->claimed |= 1 << slot;
    context->key[slot] = key;
    context->priority[slot] = isnan(priority) ? -HUGE_VAL : priority;
}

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
    if (SIMGPU_PERIODIC(call)) position = simgpu_wrap_round(position, (real)call->box[axis]);
    if (simgpu_is_coarse(call, position)) atomic_raise(&call->faults->coarse, INT64_MAX - id);
    /* A tiny negative one rounds up to the length itself. */
    return SIMGPU_PERIODIC(call) && position >= (real)call->box[axis] ? 0 : position;
}

SIMGPU_INLINE Agent simgpu_load(RecordColumns from, int64_t row) {
    Agent agent;
    agent.id = SIMGPU_COLUMN(int64_t, from, RECORD_ID)[row];
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) agent.position[d] = SIMGPU_AXIS(from, d)[row];
#endif
#define SIMGPU_LOAD(type, name) agent.name = SIMGPU_COLUMN(type, from, SIMGPU_OFFSET(name))[row];
    FIELDS(SIMGPU_LOAD)
    return agent;
}

/* Into call->to. `id` counts, whatever the model did to the agent's own. */
SIMGPU_INLINE void simgpu_store(const ModelCall *call, int64_t row, int64_t id,
                                const Agent *agent SIMGPU_UNUSED) {
    SIMGPU_COLUMN(int64_t, call->to, RECORD_ID)[row] = id;
#if DIM > 0
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) SIMGPU_AXIS(call->to, d)[row] =
        simgpu_confine(call, id, d, agent->position[d]);
#endif
#define SIMGPU_STORE(type, name) SIMGPU_COLUMN(type, call->to, SIMGPU_OFFSET(name))[row] = agent->name;
    FIELDS(SIMGPU_STORE)
}

/* The child has its parent's id until the births are numbered. */
SIMGPU_INLINE void simgpu_spawn(SimgpuContext *context, Agent child) {
    const ModelCall *call = context->call;
    AgentBirth birth = {atomic_add(&call->counts->agents, 1), context->id, context->children++};
    int64_t place = atomic_add(&call->counts->births, 1);
    if (birth.row >= call->to.capacity || place >= call->birth_capacity) return;
    call->births[place] = birth;
    simgpu_store(call, birth.row, context->id, &child);
    SIMGPU_WON(call->to)[birth.row] = 0;
}
