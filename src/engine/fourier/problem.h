/* A transform, a power spectrum or Poisson's equation, whatever the ranks. */
#pragma once
#include "io/arrays/array.h"

typedef enum { FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE, SPECTRUM, POISSON } Operation;

/* The field is [outer, the transformed axes, inner], and so holds outer × inner items. */
typedef struct {
    Operation operation;
    Precision precision;
    bool real; /* in space, so that half of the last axis's modes are enough */
    int64_t outer, inner;

    /* Axes of length 1 are left out where that changes nothing. */
    int rank;
    int64_t length[3], points; /* in space */
    int64_t given, made;       /* an item's values in the field, and in the result */
    double factor;             /* that normalises the result */

    double wave[3]; /* each axis's lowest wave number, in widths of a shell */
    double shell_width, volume;
    int64_t shells;

    int result_rank;
    int64_t result_shape[ARRAY_RANK_LIMIT];
} Problem;

static inline int64_t problem_last_length(const Problem *problem) {
    return problem->length[problem->rank - 1];
}
static inline int64_t problem_items(const Problem *problem) {
    return problem->outer * problem->inner;
}
static inline bool problem_is_forward(const Problem *problem) {
    return problem->operation != INVERSE && problem->operation != REAL_INVERSE;
}
static inline bool problem_result_is_complex(const Problem *problem) {
    return !problem->real || problem->operation == REAL_FORWARD;
}
