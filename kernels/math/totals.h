/* From a phase's counts to a model's totals. */
#pragma once
#include "api/model.h"
#include "math/exact.h"

/* A number as a word that orders as it does. NaN is above all, and 0 is left for none. */
FORMULA uint64_t ordered_bits(double value) {
    uint64_t bits = bits_of(value);
    return value != value ? UINT64_MAX : bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

FORMULA double ordered_value(uint64_t word) {
    double value;
    word = word >> 63 ? word << 1 >> 1 : ~word;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* The words after the sums, from slot `sums` on: a bin's count, or the ordered bits of the greatest value, or
 * of minus the least. */
FORMULA int64_t *counts_marks(PhaseCounts *counts, int sums) {
    return (int64_t *)((char *)counts->tallies + sums * sizeof(ExactSum));
}

FORMULA int64_t counts_words(TotalSlots slots) {
    return (int64_t)(sizeof(PhaseCounts) / 8) - (int64_t)(MODEL_LIST_LIMIT - slots.sums) * EXACT_WORDS -
           MODEL_BIN_LIMIT + slots.all - slots.sums;
}

/* What a total is when nothing has been tallied. */
FORMULA double total_blank(TotalSlots slots, int slot) {
    return slot < slots.sums || slot >= slots.maxima ? 0 : slot < slots.minima ? HUGE_VAL : -HUGE_VAL;
}

FORMULA double total_value(PhaseCounts *counts, TotalSlots slots, int slot) {
    if (slot < slots.sums) return exact_value(&counts->tallies[slot]);
    int64_t mark = counts_marks(counts, slots.sums)[slot - slots.sums];
    if (!mark) return total_blank(slots, slot);
    if (slot >= slots.maxima) return (double)mark;
    return slot < slots.minima ? -ordered_value((uint64_t)mark) : ordered_value((uint64_t)mark);
}
