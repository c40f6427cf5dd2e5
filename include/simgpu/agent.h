/* The language of agent models; docs/agents.md is its manual. A model defines DIM and its lists, includes
 * this, and then gives INIT and a PHASE for each of PHASES. The same text compiles as C and as CUDA. */
#pragma once
#include "model/debug.h"
#include "model/grids.h"
#include "model/links.h"
#ifdef __CUDACC__
#include "model/neighbours.cuh"
#else
#include "model/neighbours.h"
#endif

#include "model/generic_math.h"

/* The C library has taken these, which a model may want for its helpers. */
#define gamma(...) simgpu_user_gamma(__VA_ARGS__)
#define random(...) simgpu_user_random(__VA_ARGS__)

/* A helper. With CONTEXT as its first parameter, called with PASS, it can use all that a phase can but `me`.
 */
#define FN static inline __attribute__((unused))
#define CONTEXT                                                                                             \
    SimgpuContext *context_ SIMGPU_UNUSED, const Params param SIMGPU_UNUSED, const real *box SIMGPU_UNUSED, \
        const int64_t step SIMGPU_UNUSED, const int64_t population SIMGPU_UNUSED,                           \
        const Totals total SIMGPU_UNUSED, const Tables table SIMGPU_UNUSED
#define PASS context_, param, box, step, population, total, table

/* A block that a model may leave out. C++ prefers a model's own functions to these templates, and in C a
 * pointer that is given no value is NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Subject is a type */
#ifdef __CUDACC__
#define SIMGPU_OPTIONAL(name, Subject)                                               \
    template <class... Ignored> SIMGPU_INLINE void simgpu_user_##name(Ignored...) {} \
    template <class Ignored> SIMGPU_INLINE bool simgpu_has_##name(Ignored) {         \
        return false;                                                                \
    }
#define SIMGPU_HAS(name) simgpu_has_##name(0)
#define SIMGPU_GIVE(name, Subject)              \
    SIMGPU_INLINE bool simgpu_has_##name(int) { \
        return true;                            \
    }                                           \
    SIMGPU_INLINE void simgpu_user_##name(CONTEXT, Subject *me SIMGPU_UNUSED)
#else
#define SIMGPU_OPTIONAL(name, Subject) static void (*const simgpu_user_##name)(CONTEXT, Subject * me);
#define SIMGPU_HAS(name) (simgpu_user_##name != NULL)
#define SIMGPU_GIVE(name, Subject)                                                        \
    static void simgpu_given_##name(CONTEXT, Subject *me);                                \
    static void (*const simgpu_user_##name)(CONTEXT, Subject * me) = simgpu_given_##name; \
    static void simgpu_given_##name(CONTEXT, Subject *me SIMGPU_UNUSED)
#endif

/* A phase has a function for agents and one for cells, of which one is idle. The enum makes a phase that
 * PHASES leaves out an error. */
#define SIMGPU_PHASE(name, of_cells, idle, Other, function, Subject)                             \
    enum { SIMGPU_GIVEN_##name = SIMGPU_IN_PHASES_##name, SIMGPU_OF_CELLS_##name = (of_cells) }; \
    SIMGPU_INLINE void idle(CONTEXT, Other *me SIMGPU_UNUSED) {}                                 \
    SIMGPU_INLINE void function(CONTEXT, Subject *me SIMGPU_UNUSED)
/* NOLINTEND(bugprone-macro-parentheses) */

SIMGPU_OPTIONAL(init, Agent)
SIMGPU_OPTIONAL(observe, const Agent)
SIMGPU_OPTIONAL(init_cells, SimgpuCell)
SIMGPU_OPTIONAL(observe_cells, const SimgpuCell)
SIMGPU_OPTIONAL(stop, bool)

#define INIT SIMGPU_GIVE(init, Agent)
#define OBSERVE SIMGPU_GIVE(observe, const Agent)
#define PHASE(name) \
    SIMGPU_PHASE(name, false, simgpu_cell_phase_##name, SimgpuCell, simgpu_user_phase_##name, Agent)
#define STOP_WHEN(condition)  \
    SIMGPU_GIVE(stop, bool) { \
        *me = (condition);    \
    }                         \
    enum { SIMGPU_STOPS }

#define FOR_NEAR(other) SIMGPU_FOR_NEAR(other, scan_##other)

#define uniform() simgpu_uniform(context_)
#define normal() simgpu_normal(context_)
#define below(n) simgpu_below(context_, __LINE__, n)

/* The build sets SIMGPU_DYNAMIC if the text calls any of these. Other models keep their agents in fixed rows.
 */
#if SIMGPU_DYNAMIC
#define spawn(...) simgpu_spawn(context_, __VA_ARGS__)
#define die() (void)(context_->dead = true)
#define claim(slot, key, priority) \
    simgpu_claim(context_, simgpu_slot(context_, __LINE__, slot), (uint64_t)(int64_t)(key), priority)
#endif
#define won(slot) simgpu_won(context_, __LINE__, slot)

/* It returns at once, so that it can guard the code after it. The run is lost, so a helper needs no value. */
/* clang-format off */
#ifdef __CUDACC__
#define SIMGPU_LEAVE return;
#else
#define SIMGPU_LEAVE                                                                             \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wpragmas\"")               \
    _Pragma("GCC diagnostic ignored \"-Wunknown-warning-option\"")                               \
    _Pragma("GCC diagnostic ignored \"-Wreturn-type\"")                                          \
    _Pragma("GCC diagnostic ignored \"-Wreturn-mismatch\"") return; _Pragma("GCC diagnostic pop")
#endif
#define REQUIRE(condition, message)                              \
    do {                                                         \
        if (!(condition)) {                                      \
            simgpu_halt(context_, __LINE__, false, "" message);  \
            SIMGPU_LEAVE                                         \
        }                                                        \
    } while (0)
/* clang-format on */

#define SIMGPU_IS_INT(value) (sizeof(1 ? 0 : (value)) == sizeof(int) && (1 ? -1 : (value) + 0) / 2 == 0)
#define tally(name, value)                                                                \
    simgpu_tally_##name(context_, param, box, population, __LINE__, SIMGPU_IS_INT(value), \
                        SIMGPU_CHECKED(__LINE__, (double)(value)))

/* clang-format off */
#define SIMGPU_WALK(name, lists)                                                                       \
    for (SimgpuWalk walk_##name = simgpu_walk_begin(context_, __LINE__, context_->call->lists);        \
         walk_##name.fresh; walk_##name.fresh = false)
#define FOR_LINKED(other)                                                                              \
    SIMGPU_WALK(other, links)                                                                          \
        for (const Neighbour *other SIMGPU_UNUSED = &walk_##other.neighbour;                           \
             simgpu_next_link(&walk_##other, context_);)

/* The rest comes with its list, so that other models are free to use the names. */
#if SIMGPU_HAS_MAIL
typedef SimgpuMessage Message;
#define send(to, ...) simgpu_send(context_, __LINE__, to, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name */
#define FOR_MAIL(message)                                                                              \
    SIMGPU_WALK(message, mail)                                                                         \
        for (const Message *message SIMGPU_UNUSED; (message = simgpu_next_letter(&walk_##message, context_));)
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

#if SIMGPU_HAS_KINDS
#define FOR_NEAR_OF(wanted, other) FOR_NEAR(other) if ((other)->kind != (wanted)) continue; else
#define PHASE_OF(wanted, name)                                                                         \
    SIMGPU_INLINE void simgpu_of_kind_##name(CONTEXT, Agent *me);                                      \
    PHASE(name) { if (me->kind == (wanted)) simgpu_of_kind_##name(PASS, me); }                         \
    SIMGPU_INLINE void simgpu_of_kind_##name(CONTEXT, Agent *me SIMGPU_UNUSED)
#endif
/* clang-format on */

#if SIMGPU_HAS_GRIDS
typedef SimgpuCell Cell;
#define CELL_INIT SIMGPU_GIVE(init_cells, Cell)
#define CELL_OBSERVE SIMGPU_GIVE(observe_cells, const Cell)
#define CELL_PHASE(name) \
    SIMGPU_PHASE(name, true, simgpu_user_phase_##name, Agent, simgpu_cell_phase_##name, Cell)

/* Offsets that are left out are 0. */
#define SIMGPU_CELL(name, dx, dy, dz, ...) simgpu_cell_##name(context_, __LINE__, SIMGPU_REACH, dx, dy, dz)
#define SIMGPU_CELL_ID(dx, dy, dz, ...) simgpu_cell_id(context_, __LINE__, SIMGPU_REACH, dx + 0, dy, dz)
#define cell(...) SIMGPU_CELL(__VA_ARGS__, 0, 0, 0, 0)
#define cell_id(...) SIMGPU_CELL_ID(__VA_ARGS__, 0, 0, 0)
#define deposit(name, value) simgpu_deposit_##name(context_, __LINE__, value)
#define is_given(name) (context_->call->given >> SIMGPU_GRID_##name & 1)
#endif

#if SIMGPU_HAS_REPEATS
#define passes() (context_->call->pass)
#endif
