/* A transform, a spectrum, Poisson's equation or a random field, whatever the ranks. */
#pragma once
#include "io/arrays/array.h"
#include "math/spectra.h"

typedef enum {
    FORWARD,
    INVERSE,
    REAL_FORWARD,
    REAL_INVERSE,
    SPECTRUM,
    POISSON,
    ENERGY_SPECTRUM,
    CROSS_SPECTRUM,
    RANDOM_FIELD
} Operation;

/* Where an item's values lie in the field or the result, in steps of the flat index. */
typedef struct {
    int64_t last, values; /* how many an item has: along the last axis, and in all */
    int64_t step[3];      /* along the grid's axes */
    int64_t outer_step[3];
} Strides;

/* The field is [outer, the grid, inner], where outer axes may also lie between the grid's. */
typedef struct {
    Operation operation;
    Grid grid; /* which is never folded; axes of length 1 come first */
    int64_t outer_shape[3], outer, inner;
    Strides given, made;
    double factor; /* that normalises the result */

    /* An item of a spectrum has `planar` × `interleaved` fields: the first `field_step` apart or in arrays of
     * their own, and the second in the last of the inner axes. */
    int planar, interleaved, along[3];
    int64_t field_step;
    bool windowed;
    double shell_width, volume;
    int64_t shells;

    FftDraw draw; /* but for its modes, and with its knots on the host */

    int result_rank;
    int64_t result_shape[ARRAY_RANK_LIMIT];
} Problem;

/* Out to the corner. */
static inline double grid_shells(const Grid *grid) {
    return shell_of(wave_at(grid, (int64_t[]){grid->length[0] / 2, grid->length[1] / 2, grid->length[2] / 2})
                        .squared) +
           1;
}

static inline bool operation_is_plain(Operation operation) {
    return operation < SPECTRUM;
}
static inline bool operation_has_shells(Operation operation) {
    return operation == SPECTRUM || operation == ENERGY_SPECTRUM || operation == CROSS_SPECTRUM;
}

static inline bool problem_is_line(const Problem *problem) {
    return problem->grid.length[0] == 1;
}
static inline int64_t problem_items(const Problem *problem) {
    return problem->outer * problem->inner / problem->interleaved;
}
static inline bool problem_is_forward(const Problem *problem) {
    return problem->operation != INVERSE && problem->operation != REAL_INVERSE &&
           problem->operation != RANDOM_FIELD;
}
static inline bool problem_result_is_complex(const Problem *problem) {
    return !problem->grid.real || problem->operation == REAL_FORWARD;
}
static inline BinKind problem_bin_kind(const Problem *problem) {
    return problem->operation == ENERGY_SPECTRUM  ? BIN_ENERGY
           : problem->operation == CROSS_SPECTRUM ? BIN_CROSS
                                                  : BIN_POWER;
}
