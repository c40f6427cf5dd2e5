/* Kernels on a rank's rows of any field. */
#pragma once
#include "api/types.h"

#define ROW_KERNELS(K) \
    K(rows_pick, RowsPick) K(rows_copy, RowsCopy) K(rows_add, RowsAdd) K(rows_survey, RowsSurvey)

/* rows_pick: copies the vectors of those `wanted` rows, in rising order, that this rank has. */
enum { PICK_LIMIT = 64 };
typedef struct {
    int64_t count; /* of this rank's rows if they are listed, and else of those wanted */
    Slice held;    /* unless they are listed */
    const int64_t *listed;
    const double *vectors; /* [rows, 3] */
    int wanted_count;
    int64_t wanted[PICK_LIMIT];
    double *picked; /* [wanted_count, 3] */
} RowsPick;

/* rows_copy: to[to_rows[k]] = from[from_rows[k]], for rows of so many 8-byte words. */
typedef struct {
    int64_t count;
    const int32_t *limit; /* or NULL; it may lower the count */
    int words;
    const int64_t *from;
    int64_t *to;
    const int32_t *from_rows, *to_rows; /* the second may be NULL, for 0, 1, 2 and so on */
} RowsCopy;

/* rows_add: to[k] += from[k]. */
typedef struct {
    int64_t count;
    const int64_t *from;
    int64_t *to;
} RowsAdd;

/* What some reals are like. */
typedef struct {
    int64_t positive, not_finite, changed; /* how many are */
    double least, most, second; /* the last is the most among the others; infinite where there are none */
    int64_t positive_before;    /* the first that is the most */
} Survey;

/* rows_survey: surveys the values in `count` consecutive parts of `span`. */
typedef struct {
    int64_t count, span, total;
    const double *values, *before; /* the second is what changes are from, or NULL */
    Survey *parts;
} RowsSurvey;
