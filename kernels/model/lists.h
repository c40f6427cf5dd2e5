/* A model's types, made from its lists. The build defines SIMGPU_REAL, SIMGPU_DYNAMIC and SIMGPU_LINKED. */
#pragma once
#include "math/atomic.h"
#include "math/cells.h"
#include "math/philox.h"
#include "math/totals.h"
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

/* A model may have one of these names for a number of its own. A list without its argument counts as 0. */
#if defined(GRIDS) && !(GRIDS + 0)
#define SIMGPU_GRIDS GRIDS
#define SIMGPU_HAS_GRIDS 1
#else
#define SIMGPU_GRIDS(entry)
#define SIMGPU_HAS_GRIDS 0
#endif
#if defined(KINDS) && !(KINDS + 0)
#define SIMGPU_KINDS KINDS
#define SIMGPU_HAS_KINDS 1
#else
#define SIMGPU_KINDS(entry)
#define SIMGPU_HAS_KINDS 0
#endif
#if defined(MAIL) && !(MAIL + 0)
#define SIMGPU_MAIL MAIL
#define SIMGPU_HAS_MAIL 1
#else
#define SIMGPU_MAIL(entry)
#define SIMGPU_HAS_MAIL 0
#endif
#if defined(REPEATS) && !(REPEATS + 0)
#define SIMGPU_REPEATS REPEATS
#define SIMGPU_HAS_REPEATS 1
#else
#define SIMGPU_REPEATS(entry)
#define SIMGPU_HAS_REPEATS 0
#endif
#if defined(MINIMA) && !(MINIMA + 0)
#define SIMGPU_MINIMA MINIMA
#else
#define SIMGPU_MINIMA(entry)
#endif
#if defined(MAXIMA) && !(MAXIMA + 0)
#define SIMGPU_MAXIMA MAXIMA
#else
#define SIMGPU_MAXIMA(entry)
#endif
#if defined(HISTOGRAMS) && !(HISTOGRAMS + 0)
#define SIMGPU_HISTOGRAMS HISTOGRAMS
#else
#define SIMGPU_HISTOGRAMS(entry)
#endif
#if SIMGPU_HAS_GRIDS && DIM == 0
#error "GRIDS needs space, and DIM is 0"
#endif
#if SIMGPU_HAS_GRIDS && defined(GRID_REACH)
#define SIMGPU_REACH (GRID_REACH)
#else
#define SIMGPU_REACH 1
#endif

#define SIMGPU_UNUSED __attribute__((unused))
#ifdef __CUDACC__
#define SIMGPU_INLINE static __device__ __forceinline__
#define SIMGPU_UNROLL _Pragma("unroll")
#elif defined(SIMGPU_DEBUG)
#define SIMGPU_INLINE static inline SIMGPU_UNUSED
#define SIMGPU_UNROLL
#else
#define SIMGPU_INLINE static inline __attribute__((always_inline, unused))
#define SIMGPU_UNROLL _Pragma("GCC unroll 4")
#endif

/* For a GPU the boundaries are known when the model is compiled. */
#ifndef SIMGPU_BOUNDARIES
#define SIMGPU_BOUNDARIES(call) ((call)->periodic)
#endif
#define SIMGPU_PERIODIC(call, axis) (SIMGPU_BOUNDARIES(call) >> (axis)&1)

typedef SIMGPU_REAL real;
#define SIMGPU_IS_INTEGER(type) ((type)1 / 2 == 0)

#if DIM > 0
#define SIMGPU_POSITION real position[DIM];
#else
#define SIMGPU_POSITION
#endif
enum { SIMGPU_AXES = DIM > 0 ? DIM : 1 };

/* Every field, each as the SIMGPU_FIELD that is defined where this is used. */
#define SIMGPU_FIELDS_OF(name, list) list(SIMGPU_FIELD)
#define SIMGPU_KIND_INDEX(name, list) name,
#if SIMGPU_HAS_KINDS
#define NO_FIELDS(F)
#define SIMGPU_FIELDS SIMGPU_FIELD(int, kind) FIELDS(SIMGPU_FIELD) KINDS(SIMGPU_FIELDS_OF)
#else
#define SIMGPU_FIELDS FIELDS(SIMGPU_FIELD)
#endif
enum { SIMGPU_KINDS(SIMGPU_KIND_INDEX) SIMGPU_KIND_COUNT };

/* A compiler checks no index of an array that ends its struct. */
#ifdef SIMGPU_DEBUG
#define SIMGPU_END char end_;
#else
#define SIMGPU_END
#endif

#define SIMGPU_FIELD(type, name) type name;
typedef struct {
    int64_t id;
    SIMGPU_POSITION
    SIMGPU_FIELDS
    SIMGPU_END
} Agent;

typedef struct {
    int64_t id;
    real position[SIMGPU_AXES], offset[SIMGPU_AXES], distance2;
    SIMGPU_FIELDS
    SIMGPU_END
} Neighbour;

/* It starts as a record of the grids does. */
typedef struct {
    SIMGPU_GRIDS(SIMGPU_FIELD)
    int64_t id;
    real position[SIMGPU_AXES];
} SimgpuCell;

typedef struct {
    SIMGPU_MAIL(SIMGPU_FIELD)
    int64_t sender;
} SimgpuMessage;
#undef SIMGPU_FIELD

typedef struct {
    Letter head;
    SimgpuMessage message;
} SimgpuLetter;

/* Each has a last member of ours, since C has no empty structs. */
#define SIMGPU_PARAM(type, name, fallback, help) type name;
#define SIMGPU_TOTAL(name) double name;
#define SIMGPU_KIND_TOTAL(name, list) double count_##name;
#define SIMGPU_BINS_TOTAL(name, bins, low, high) const double *name;
#define SIMGPU_TABLE(name) \
    const double *name;    \
    const int64_t *name##_shape;
typedef struct {
    PARAMS(SIMGPU_PARAM) char end_;
} Params;
typedef struct {
    TALLIES(SIMGPU_TOTAL)
    SIMGPU_KINDS(SIMGPU_KIND_TOTAL)
    SIMGPU_MINIMA(SIMGPU_TOTAL) SIMGPU_MAXIMA(SIMGPU_TOTAL) SIMGPU_HISTOGRAMS(SIMGPU_BINS_TOTAL) char end_;
} Totals;
typedef struct {
    TABLES(SIMGPU_TABLE) char end_;
} Tables;

/* The slots of the totals, as in TotalSlots. */
#define SIMGPU_SLOT(name) SIMGPU_TALLY_##name,
#define SIMGPU_BIN_SLOTS(name, bins, low, high) \
    SIMGPU_TALLY_##name, SIMGPU_LAST_BIN_##name = SIMGPU_TALLY_##name + (bins)-1,
enum { TALLIES(SIMGPU_SLOT) SIMGPU_OWN_SUMS, SIMGPU_SUMS = SIMGPU_OWN_SUMS + (int)SIMGPU_KIND_COUNT };
enum { SIMGPU_LAST_SUM = SIMGPU_SUMS - 1, SIMGPU_MINIMA(SIMGPU_SLOT) SIMGPU_MINIMA_END };
enum { SIMGPU_LAST_MINIMUM = SIMGPU_MINIMA_END - 1, SIMGPU_MAXIMA(SIMGPU_SLOT) SIMGPU_MAXIMA_END };
enum { SIMGPU_LAST_MAXIMUM = SIMGPU_MAXIMA_END - 1, SIMGPU_HISTOGRAMS(SIMGPU_BIN_SLOTS) SIMGPU_SLOTS };

#define SIMGPU_GRID_INDEX(type, name) SIMGPU_GRID_##name,
enum { SIMGPU_GRIDS(SIMGPU_GRID_INDEX) SIMGPU_GRID_COUNT };
#define SIMGPU_PHASE_INDEX(name, radius) SIMGPU_IN_PHASES_##name,
enum { PHASES(SIMGPU_PHASE_INDEX) SIMGPU_PHASES };

#ifdef __CUDACC__
#define SIMGPU_OFFSET_IN(Struct, member) ((int64_t) & ((Struct *)0)->member)
#else
#define SIMGPU_OFFSET_IN(Struct, member) ((int64_t)offsetof(Struct, member))
#endif
#define SIMGPU_COLUMN(type, columns, offset) ((type *)agent_column(columns, offset))
#define SIMGPU_AXIS(columns, d) SIMGPU_COLUMN(real, columns, RECORD_POSITION + (d) * (int)sizeof(real))
#define SIMGPU_WON(columns) SIMGPU_COLUMN(int32_t, columns, sizeof(Agent))

/* A vector's name, such as v[3], is also the place just past it. So its numbers are at shifts from −3 to −1
 * of that, and a plain field's is at 0. This does `action` for each, and the next two are for use in it. */
#define SIMGPU_IS_VECTOR(name) (#name[sizeof #name - 2] == ']')
#define SIMGPU_EACH_NUMBER(type, name, action)                                                    \
    {                                                                                             \
        struct SimgpuField {                                                                      \
            type name;                                                                            \
        };                                                                                        \
        const int width_ = sizeof(struct SimgpuField) / (sizeof(type)),                           \
                  first_shift_ = SIMGPU_IS_VECTOR(name) ? -width_ : 0;                            \
        SIMGPU_UNROLL for (int shift_ = first_shift_; shift_ < first_shift_ + width_; ++shift_) { \
            action;                                                                               \
        }                                                                                         \
    }
#define SIMGPU_NUMBER(agent, name) (&(agent)->name)[shift_]
#define SIMGPU_NUMBERS(type, columns, name) \
    SIMGPU_COLUMN(type, columns, SIMGPU_OFFSET_IN(Agent, name) + shift_ * (int)sizeof(type))

SIMGPU_INLINE TotalSlots simgpu_slots(void) {
    TotalSlots slots = {SIMGPU_OWN_SUMS, SIMGPU_SUMS, SIMGPU_MINIMA_END, SIMGPU_MAXIMA_END, SIMGPU_SLOTS};
    return slots;
}

SIMGPU_INLINE Params simgpu_params(const ModelCall *call SIMGPU_UNUSED) {
    Params param = {0};
    int k SIMGPU_UNUSED = 0;
#define SIMGPU_GET_PARAM(type, name, fallback, help)                                                     \
    param.name = SIMGPU_IS_INTEGER(type) ? (type)call->params[k].integer : (type)call->params[k].number; \
    ++k;
    PARAMS(SIMGPU_GET_PARAM)
    return param;
}

SIMGPU_INLINE Totals simgpu_totals(const ModelCall *call SIMGPU_UNUSED) {
    Totals total = {0};
#define SIMGPU_GET_TOTAL(name) total.name = call->totals[SIMGPU_TALLY_##name];
#define SIMGPU_GET_COUNT(name, list) total.count_##name = call->totals[SIMGPU_OWN_SUMS + (int)(name)];
#define SIMGPU_GET_BINS(name, count, low, high) \
    total.name = call->bins + ((int)SIMGPU_TALLY_##name - SIMGPU_MAXIMA_END);
    TALLIES(SIMGPU_GET_TOTAL)
    SIMGPU_KINDS(SIMGPU_GET_COUNT)
    SIMGPU_MINIMA(SIMGPU_GET_TOTAL)
    SIMGPU_MAXIMA(SIMGPU_GET_TOTAL)
    SIMGPU_HISTOGRAMS(SIMGPU_GET_BINS)
    return total;
}

SIMGPU_INLINE Tables simgpu_tables(const ModelCall *call) {
    Tables table = {0};
    const ModelTable *next SIMGPU_UNUSED = call->tables;
#define SIMGPU_GET_TABLE(name) \
    table.name = next->values; \
    table.name##_shape = next++->shape;
    TABLES(SIMGPU_GET_TABLE)
    return table;
}

/* Declares all that PASS names, but for the context. */
#define SIMGPU_ENTER(call)                                                                                \
    const Params param SIMGPU_UNUSED = simgpu_params(call);                                               \
    const real box[3] SIMGPU_UNUSED = {(real)(call)->box[0], (real)(call)->box[1], (real)(call)->box[2]}; \
    const int64_t step SIMGPU_UNUSED = (call)->step, population SIMGPU_UNUSED = (call)->population;       \
    const Totals total SIMGPU_UNUSED = simgpu_totals(call);                                               \
    const Tables table SIMGPU_UNUSED = simgpu_tables(call)
