/* What one agent or cell can do in a phase. */
#pragma once
#include "model/lists.h"

typedef struct {
    const ModelCall *call;
    int64_t id;
    int row; /* in call->from */
    uint32_t phase;
    int64_t *marks;    /* as counts_marks */
    const char *fault; /* the first, with `fault_line` and `misuse` */
    const void *read;  /* in INIT or CELL_INIT: what it started as */
    int64_t on_grid;   /* its cell, as an item of the grids' columns */
    uint64_t key[2];
    int64_t counted[SIMGPU_SUMS + 1]; /* a cell's tallies of type int, which need no exact sum */
    double priority[2], tallies[SIMGPU_SUMS + 1];
    real position[SIMGPU_AXES]; /* when the phase began */
    uint32_t drawn;
    int span[SIMGPU_AXES], cell[SIMGPU_AXES], grid_cell[SIMGPU_AXES];
    int won, claimed; /* a bit for each slot */
    int children, sent, fault_line, restored;
    bool dead, misuse, of_cell, off_grid;
    bool blind; /* it can never have neighbours here */
} SimgpuContext;

enum {
    SIMGPU_CENSUS_PHASE = 58,
    SIMGPU_OBSERVE_CELLS_PHASE,
    SIMGPU_INIT_CELLS_PHASE,
    SIMGPU_OBSERVE_PHASE,
    SIMGPU_SETTLE_PHASE,
    SIMGPU_INIT_PHASE
};
enum { SIMGPU_LOT_DRAW = (1 << 26) - 2 };

SIMGPU_INLINE void simgpu_halt(SimgpuContext *context, int line, bool misuse, const char *message) {
    if (context->fault) return;
    context->fault = message;
    context->fault_line = line;
    context->misuse = misuse;
}

/* A loop that draws until a given value suits it would never end. */
SIMGPU_INLINE bool simgpu_restores(SimgpuContext *context, int line) {
    if (context->call->given && ++context->restored > 1 << 22)
        simgpu_halt(context, line, false,
                    "this loop does not end, as it cannot change a value that is given");
    return context->call->given && !context->fault;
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
        faults->of_cell = context->of_cell;
        for (int k = 0; k < (int)sizeof faults->message - 1 && (faults->message[k] = context->fault[k]);) ++k;
    }
    atomic_fence();
    atomic_swap_if(&shared->lock, 1, 0);
}

SIMGPU_INLINE Philox simgpu_bits(const SimgpuContext *context, uint32_t draw) {
    uint64_t id = (uint64_t)context->id, step = (uint64_t)context->call->step;
    Philox counter = {{(uint32_t)id, (uint32_t)(id >> 32), (uint32_t)step, context->phase << 26 | draw}};
    uint64_t round = (step >> 32) + (SIMGPU_HAS_REPEATS ? (uint64_t)context->call->pass << 32 : 0);
    return philox(counter, context->call->seed ^ round * UINT64_C(0x9E3779B97F4A7C15));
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

SIMGPU_INLINE int64_t simgpu_below(SimgpuContext *context, int line SIMGPU_UNUSED, int64_t count) {
#ifdef SIMGPU_DEBUG
    if (count < 1) simgpu_halt(context, line, false, "below needs a bound of 1 or more");
#endif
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

/* A value beyond either end counts in the bin there. */
SIMGPU_INLINE void simgpu_count_in_bin(SimgpuContext *context, int line, int slot, int bins, double low,
                                       double high, double value) {
    if (!(low < high)) simgpu_halt(context, line, true, "a histogram's low end must be below its high one");
    if (value != value) simgpu_halt(context, line, false, "NaN is tallied in a histogram");
    double place = (value - low) * bins / (high - low);
    int mark = slot - SIMGPU_SUMS + (place >= bins ? bins - 1 : place > 0 ? (int)place : 0);
#if !defined(__CUDACC__)
    ++context->marks[mark];
#elif __CUDA_ARCH__ >= 700
    unsigned alike = __match_any_sync(__activemask(), mark);
    if (__ffs(alike) - 1 == threadIdx.x % WARP) atomic_add(&context->marks[mark], __popc(alike));
#else
    atomic_add(&context->marks[mark], 1);
#endif
}

/* A function simgpu_tally_NAME for each total. */
#define SIMGPU_TALLIER(name)                                                                                \
    SIMGPU_INLINE void simgpu_tally_##name(SimgpuContext *context_, const Params param SIMGPU_UNUSED,       \
                                           const real *box SIMGPU_UNUSED,                                   \
                                           const int64_t population SIMGPU_UNUSED, int line_ SIMGPU_UNUSED, \
                                           bool counts_ SIMGPU_UNUSED, double value_)
#define SIMGPU_SUM(name)                                           \
    SIMGPU_TALLIER(name) {                                         \
        if (counts_ && context_->of_cell)                          \
            context_->counted[SIMGPU_TALLY_##name] += (int)value_; \
        else                                                       \
            context_->tallies[SIMGPU_TALLY_##name] += value_;      \
    }
#define SIMGPU_EXTREME(name)                                                                \
    SIMGPU_TALLIER(name) {                                                                  \
        atomic_raise_unsigned(                                                              \
            (uint64_t *)&context_->marks[(int)SIMGPU_TALLY_##name - SIMGPU_SUMS],           \
            ordered_bits((int)SIMGPU_TALLY_##name < SIMGPU_MINIMA_END ? -value_ : value_)); \
    }
#define SIMGPU_HISTOGRAM(name, bins, low, high)                                             \
    SIMGPU_TALLIER(name) {                                                                  \
        simgpu_count_in_bin(context_, line_, SIMGPU_TALLY_##name, bins, low, high, value_); \
    }
TALLIES(SIMGPU_SUM)
SIMGPU_MINIMA(SIMGPU_EXTREME)
SIMGPU_MAXIMA(SIMGPU_EXTREME)
SIMGPU_HISTOGRAMS(SIMGPU_HISTOGRAM)

/* An agent's or a cell's own sums go into the counts: by warp on a GPU, and by chunk on a CPU. */
#ifndef __CUDACC__
typedef struct {
    ExactSum sums[SIMGPU_SUMS + 1];
    int64_t marks[SIMGPU_SLOTS - (int)SIMGPU_SUMS + 1];
} SimgpuChunk;

SIMGPU_INLINE void simgpu_hand_in(const SimgpuChunk *chunk, PhaseCounts *counts) {
    for (int t = 0; t < SIMGPU_SUMS; ++t) {
        for (int d = 0; d < EXACT_DIGITS; ++d)
            if (chunk->sums[t].digit[d]) atomic_add(&counts->tallies[t].digit[d], chunk->sums[t].digit[d]);
        atomic_add(&counts->tallies[t].invalid, chunk->sums[t].invalid);
    }
    int64_t *marks = counts_marks(counts, SIMGPU_SUMS);
    for (int k = 0; k < SIMGPU_SLOTS - (int)SIMGPU_SUMS; ++k)
        if (SIMGPU_SUMS + k < SIMGPU_MAXIMA_END)
            atomic_raise_unsigned((uint64_t *)&marks[k], (uint64_t)chunk->marks[k]);
        else if (chunk->marks[k])
            atomic_add(&marks[k], chunk->marks[k]);
}
#endif
