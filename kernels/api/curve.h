/* Ordering points along Hilbert's curve, and by their rows where keys are equal. A point's place is its
 * number in that order. */
#pragma once
#include "api/types.h"

#define CURVE_KERNELS(K)     \
    K(curve_keys, CurveKeys) \
    K(curve_merge, CurveMerge) K(curve_count, CurveCount) K(curve_compact, CurveCompact)

/* A key has an octal digit for each level. Ranks hold whole blocks of places. */
enum { CURVE_DEPTH = 21, CURVE_BLOCK = 256 };

typedef struct {
    double origin[3];
    double squeeze; /* in the frame: farther out, keys tell places apart less and less */
    int shift;      /* a length in the frame is the real one times 2^shift */
    double box;     /* or 0; in a periodic box the keys are even, and the others are not used */
} CurveFrame;

/* Keys, and the index of the point that has each among its rank's. */
typedef struct {
    int64_t *keys;
    int32_t *order;
} CurveList;

/* curve_keys: fills `count` entries of the list from `first` on, each for the point of the same index. */
typedef struct {
    int64_t count, first;
    CurveFrame frame;
    const double *position; /* or NULL, to take the rows as keys */
    RowNumbers rows;
    int64_t *listing; /* or NULL; it gets the rows */
    CurveList list;
} CurveKeys;

/* curve_merge: puts two runs in order of key and row. Each is in order of key, and the second starts at
 * `split`. */
typedef struct {
    int64_t count, split;
    const int64_t *rows;
    CurveList from, to;
} CurveMerge;

typedef struct {
    int64_t key, row;
} CurvePoint;

/* curve_count: finds how many entries of the list come before each probe. */
typedef struct {
    int64_t count;
    const CurvePoint *probes;
    int64_t *before;
    int64_t entries;
    const int64_t *rows;
    CurveList list;
} CurveCount;

/* curve_compact: plans how the points that stay on a rank close up, to the indices below their count. It runs
 * first on the entries that leave, to list their indices in that range as `holes`. It then runs on those that
 * stay, to give each of the other indices a hole, and writes their new list. */
typedef struct {
    int64_t count;
    Slice staying; /* entries */
    bool fills;    /* in the second run */
    CurveList from, to;
    int32_t *holes, *movers, *tallies; /* the last counts the first two */
} CurveCompact;
