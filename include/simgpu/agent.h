/* The language of agent models; docs/agents.md is its manual. A model defines DIM and its lists, includes
 * this, and then gives INIT and a PHASE for each of PHASES. The same text compiles as C and as CUDA. */
#pragma once
#include "model/context.h"
#include "model/neighbours.h"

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

#define INIT SIMGPU_INLINE void simgpu_user_init(CONTEXT, Agent *me SIMGPU_UNUSED)

/* OBSERVE is optional. C++ prefers a model's own functions to these templates, and in C a pointer that is
 * given no value is NULL. */
#ifdef __CUDACC__
template <class... Ignored> SIMGPU_INLINE void simgpu_user_observe(Ignored...) {}
template <class Ignored> SIMGPU_INLINE bool simgpu_has_observe(Ignored) {
    return false;
}
#define SIMGPU_OBSERVES simgpu_has_observe(0)
#define OBSERVE                                  \
    SIMGPU_INLINE bool simgpu_has_observe(int) { \
        return true;                             \
    }                                            \
    SIMGPU_INLINE void simgpu_user_observe(CONTEXT, const Agent *me SIMGPU_UNUSED)
#else
typedef void SimgpuObserve(CONTEXT, const Agent *me);
static SimgpuObserve *const simgpu_user_observe;
#define SIMGPU_OBSERVES (simgpu_user_observe != NULL)
#define OBSERVE                                                             \
    static SimgpuObserve simgpu_given_observe;                              \
    static SimgpuObserve *const simgpu_user_observe = simgpu_given_observe; \
    static void simgpu_given_observe(CONTEXT, const Agent *me SIMGPU_UNUSED)
#endif

/* The enum makes a phase that PHASES leaves out an error. */
#define PHASE(name)                                         \
    enum { SIMGPU_GIVEN_##name = SIMGPU_IN_PHASES_##name }; \
    SIMGPU_INLINE void simgpu_user_phase_##name(CONTEXT, Agent *me SIMGPU_UNUSED)

/* Over stretches of cells, runs of candidates, and the agents of a run. A break leaves `busy` set, which ends
 * all three. */
/* clang-format off */
#define FOR_NEAR(other)                                                                    \
    for (SimgpuScan scan_##other = simgpu_scan_begin(context_, __LINE__);                  \
         simgpu_scan_stretch(&scan_##other, context_);)                                    \
        while (simgpu_scan_run(&scan_##other, context_))                                   \
            SIMGPU_SCAN_UNROLL                                                             \
            for (const Neighbour *other SIMGPU_UNUSED = &scan_##other.neighbour;           \
                 (scan_##other.busy = simgpu_scan_more(&scan_##other));)                   \
                if (!simgpu_scan_take(&scan_##other, context_)) {} else
/* clang-format on */

#define uniform() simgpu_uniform(context_)
#define normal() simgpu_normal(context_)
#define below(n) simgpu_below(context_, n)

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

#define tally(name, value) (void)(context_->tallies[SIMGPU_TALLY_##name] += (double)(value))
