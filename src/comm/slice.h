/* Cutting a range of items among ranks. */
#pragma once
#include "api/types.h"
#include "base/status.h"
#include "math/portable.h"

/* Counts differ by one at most. */
LOCAL Slice slice_even(int64_t total, int ranks, int rank);

/* Counts follow `shares`, which need not add up to 1. Equal shares give slice_even's slices. */
LOCAL Slice slice_by_share(int64_t total, const double *shares, int ranks, int rank);

/* Where the last of so many slices ends. */
static inline int64_t slices_end(const Slice *slices, int count) {
    return slices[count - 1].first + slices[count - 1].count;
}

/* Makes slice r start where the one before it ends. */
static inline void slices_append(Slice *slices, int r, int64_t count) {
    slices[r] = (Slice){r ? slices_end(slices, r) : 0, count};
}

/* How many items lie in the slices of all ranks but one. */
static inline double slices_for_others(const Slice *slices, int ranks, int rank) {
    double count = 0;
    for (int r = 0; r < ranks; ++r) count += r == rank ? 0 : (double)slices[r].count;
    return count;
}

/* What two slices share. It may be empty. */
static inline Slice slice_common(Slice a, Slice b) {
    int64_t first = larger(a.first, b.first);
    return (Slice){first, larger(smaller(a.first + a.count, b.first + b.count) - first, 0)};
}

/* The least slice that holds all the items of both. */
static inline Slice slice_hull(Slice a, Slice b) {
    if (!a.count || !b.count) return a.count ? a : b.count ? b : (Slice){0};
    int64_t first = smaller(a.first, b.first);
    return (Slice){first, larger(a.first + a.count, b.first + b.count) - first};
}

/* The part of `slice` that starts `done` items in and has at most `limit`. It may be empty. */
LOCAL Slice slice_piece(Slice slice, int64_t done, int64_t limit);
