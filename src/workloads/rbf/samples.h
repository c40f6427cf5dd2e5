/* The measurements on the hosts, in the input's order: a slice on each rank, or all on every one. */
#pragma once
#include "comm/team.h"
#include "workloads/rbf/inputs.h"

typedef struct {
    int64_t total, first, count;
    int dimensions, width, given_width, columns;
    double *points; /* [count, width]: where distances are plain, and then any drifts */
    double
        *given; /* [count, given_width]: the same in the user's coordinates, which may be the same memory */
    double *smoothing; /* [count], before the config's scale */
    double *values;    /* [columns, count], like every vector over the points */
    Buffer *memory;
} Samples;

static inline const double *samples_point(const Samples *samples, int64_t row) {
    return samples->points + row * samples->width;
}

/* Makes room for so many rows of the shape that `samples` has, and so many columns. The device owns it. */
LOCAL Status samples_allocate(Samples *copy, Device *device, const Samples *samples, int64_t count,
                              int columns);
/* Reads a slice. Rows with a gap are counted and left out, and points at one place become one. */
COLLECTIVE Status samples_read(Samples *samples, Team *team, const Inputs *inputs, const RbfConfig *config,
                               int64_t *gaps);
/* Gives every rank about so many of the rows, at random; or all, if there are no more. */
COLLECTIVE Status samples_gather(Samples *all, Device *device, Comm *comm, const Samples *samples,
                                 int64_t most);
/* Copies rows to those from `first` on. With rising rows, the two may share their memory. */
LOCAL void samples_copy(Samples *to, int64_t first, const Samples *from, const int32_t *rows, int64_t count);

/* The rows that this rank answers for, among those that it has. */
static inline Slice samples_own(const Samples *samples, const Comm *comm, bool sliced) {
    return sliced ? (Slice){0, samples->count} : slice_even(samples->count, comm->size, comm->rank);
}

/* repeats.c. A row that has been merged into an earlier one gets a smoothing of NaN, as one with a gap has.
 */
COLLECTIVE Status samples_merge(Samples *samples, Comm *comm, bool keeps_smoothed, const char *origin);

/* Fills [count, 2] with the least and the greatest of the first so many numbers in rows of `width`; and the
 * same over all ranks. */
LOCAL void rows_bounds(const double *rows, int64_t row_count, int width, int count, double *bounds);
COLLECTIVE Status rows_bounds_of_all(Comm *comm, const double *rows, int64_t row_count, int width, int count,
                                     double *bounds);

/* `to` is [columns, rows] where `from` is [rows, columns]. */
static inline void transpose(const double *from, int64_t rows, int64_t columns, double *to) {
    for (int64_t i = 0; i < rows; ++i)
        for (int64_t c = 0; c < columns; ++c) to[c * rows + i] = from[i * columns + c];
}
