/* The part of a field that one rank has on its device in one round: where it lies in the files, and its
 * memory. */
#pragma once
#include "engine/fourier/problem.h"
#include "engine/fourier/transform.h"

typedef struct {
    const Problem *problem;
    Pencils pencils;
    bool at_once; /* the library transforms all axes in one call, with other bits than the passes give */
    Slice outer, inner;
} Part;

/* Its grids are [planar fields, outer, inner]. */
static inline int64_t part_grids(const Part *part) {
    return part->problem->planar * part->outer.count * part->inner.count;
}
static inline int64_t part_items(const Part *part) {
    return part->outer.count * part->inner.count / part->problem->interleaved;
}
static inline bool part_is_folded(const Part *part) {
    return part->pencils.grid.folded;
}
/* Whether a folded line's modes are put in their natural order. */
static inline bool part_unfolds(const Part *part) {
    return part_is_folded(part) && operation_is_plain(part->problem->operation);
}

/* The layouts that the field is read into, and the result is written from. Neither takes an exchange. */
static inline Layout part_first_layout(const Part *part) {
    return part_is_folded(part) || !problem_is_forward(part->problem) ? IN_COLUMNS : IN_PLANES;
}
static inline Layout part_last_layout(const Part *part) {
    return operation_is_plain(part->problem->operation) ? other_layout(part_first_layout(part))
                                                        : grid_space(&part->pencils.grid);
}

/* Whether the values, as they lie in the field or the result, are in another order than in their layout. They
 * then pass through the scratch. */
LOCAL bool part_rearranges_field(const Part *part);
LOCAL bool part_rearranges_result(const Part *part);

/* The box of an item that the field has. A real inverse may have fewer modes than its layout. */
LOCAL GridBox part_given_box(const Part *part);

/* These go through the part's values, as they lie in one planar field or in the result. `place` counts those
 * before. */
typedef Status RunsUse(void *context, Runs runs, int64_t place);
LOCAL Status part_field_runs(const Part *part, RunsUse *use, void *context);
LOCAL Status part_result_runs(const Part *part, RunsUse *use, void *context);

/* How many shells are summed at once. */
LOCAL int64_t part_shell_window(const Part *part);

/* One block of device memory, in bytes: [grids, scratch, sums]. */
typedef struct {
    PencilRoom grids;
    double scratch, sums;
} Arena;

LOCAL Arena part_arena(const Part *part);
static inline double arena_bytes(Arena arena) {
    return arena.grids.bytes + arena.scratch + arena.sums;
}

/* Where the sums of the means and the shells lie in a block, and how many words they take. */
typedef struct {
    ScaledSums means, shells;
    double *counts;
    int64_t mean_words, words;
} Sums;
LOCAL Sums part_sums(const Part *part, void *block);

/* The one call, where there is one. */
LOCAL FftShape part_shape(const Part *part);
/* Plans the part's transforms, and gives the largest work area. */
LOCAL double part_work_bytes(const Part *part, Device *device);
