/* Kernels on a rank's rows of any field. */
#pragma once
#include "api/types.h"

#define ROW_KERNELS(K)     \
    K(rows_pick, RowsPick) \
    K(rows_copy, RowsCopy) K(rows_add, RowsAdd) K(rows_survey, RowsSurvey) K(rows_convert, RowsConvert)

/* rows_pick: copies the vectors of those `wanted` rows, in rising order, that this rank has. */
enum { PICK_LIMIT = 64 };
typedef struct {
    int64_t count; /* of this rank's rows if they are listed, and else of those wanted */
    Slice held;    /* unless they are listed */
    const int64_t *listed;
    const double *vectors; /* [rows, width] */
    int width;
    int wanted_count;
    int64_t wanted[PICK_LIMIT];
    double *picked; /* [wanted_count, width] */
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

/* Numbers of any type, as rows and columns. Steps count numbers. */
typedef struct {
    void *base;
    Element element;
    int64_t row_step, column_step;
    const int32_t *rows; /* where each row is; or NULL, for 0, 1, 2 and so on */
} RowsView;

/* A number is refused if it is out of the range, or if its new type would change it by more than rounding. */
enum { FOUND_REFUSED, FOUND_CHANGED, FOUND_UNCHANGED, FINDINGS };

/* rows_convert: to = (from − origin) × factor, for `count` numbers. With no `to`, it only checks them. */
typedef struct {
    int64_t count, columns;
    RowsView from, to;
    bool compares;            /* with what `to` has, in place of writing there */
    bool checks;              /* the range */
    double low, high;         /* which is that of the results */
    double origin[3], factor; /* a factor of 0 stands for 1 */
    int32_t *findings;        /* each is set to 1 if it holds for any number */
} RowsConvert;

/* What some reals are like. */
typedef struct {
    int64_t positive, not_finite; /* how many are */
    double least_size;            /* of those that are not 0 */
    double least, most, second;   /* the last is the most among the others; infinite where there are none */
    int64_t positive_before;      /* the first that is the most */
} Survey;

/* rows_survey: surveys the values in `count` consecutive parts of `span`. */
typedef struct {
    int64_t count, span, total;
    RowsView values; /* its first column */
    Survey *parts;
} RowsSurvey;
