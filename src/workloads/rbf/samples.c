#include "workloads/rbf/samples.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Status allocate(Samples *samples, Pool *pool) {
    TRY(POOL_ALLOCATE(pool, samples->points, samples->count * samples->dimensions));
    TRY(POOL_ALLOCATE(pool, samples->smoothing, samples->count));
    return POOL_ALLOCATE(pool, samples->values, samples->count * samples->columns);
}

/* With rising rows, both may be in the same memory. */
static void copy_rows(Samples *to, const Samples *from, const int32_t *rows) {
    int64_t dimensions = from->dimensions;
    for (int64_t k = 0; k < to->count; ++k) {
        memmove(to->points + k * dimensions, from->points + rows[k] * dimensions,
                dimensions * sizeof(double));
        to->smoothing[k] = from->smoothing[rows[k]];
    }
    for (int c = 0; c < from->columns; ++c)
        for (int64_t k = 0; k < to->count; ++k)
            to->values[c * to->count + k] = from->values[c * from->count + rows[k]];
}

static int compare_places(const Samples *samples, int64_t a, int64_t b) {
    const double *first = samples->points + a * samples->dimensions,
                 *second = samples->points + b * samples->dimensions;
    for (int axis = 0; axis < samples->dimensions; ++axis)
        if (first[axis] != second[axis]) return first[axis] < second[axis] ? -1 : 1;
    return 0;
}

static int by_place_and_row(const void *a, const void *b, void *samples) {
    int32_t first = *(const int32_t *)a, second = *(const int32_t *)b,
            order = compare_places(samples, first, second);
    return order ? order : first - second;
}

/* Repeats are one measurement: their mean, weighted by 1 / smoothing, with a smoothing of 1 / Σ weights. That
 * leaves the surface as it is, and the matrix well conditioned. Unsmoothed ones outweigh all others. */
static Status merge(Samples *samples, const int32_t *rows, int32_t count, const char *origin) {
    double *smoothing = samples->smoothing, weights = 0;
    int32_t best = rows[0];
    for (int32_t k = 1; k < count; ++k) best = smoothing[rows[k]] < smoothing[best] ? rows[k] : best;
    for (int32_t k = 0; k < count; ++k)
        weights += smoothing[best] > 0 ? smoothing[best] / smoothing[rows[k]] : 0;
    for (double *values = samples->values; values < samples->values + samples->count * samples->columns;
         values += samples->count) {
        double shift = 0;
        for (int32_t k = 0; k < count; ++k) {
            double apart = values[rows[k]] - values[best];
            if (smoothing[rows[k]] == 0 && apart != 0)
                return FAIL(BAD_INPUT,
                            "%s has the same point in rows %d and %d (counted from 0), with different "
                            "values; remove one, or set smoothing above 0",
                            origin, best, rows[k]);
            if (weights > 0) shift += smoothing[best] / smoothing[rows[k]] * apart / weights;
        }
        values[rows[0]] = values[best] + shift;
    }
    smoothing[rows[0]] = weights > 0 ? smoothing[best] / weights : 0;
    for (int32_t k = 1; k < count; ++k) smoothing[rows[k]] = NAN;
    return OK;
}

/* Each keeps the place in the order of its first row. */
static Status merge_repeats(Samples *samples, Pool *scratch, const char *origin) {
    int32_t *rows = NULL, count = (int32_t)samples->count, complete = 0, kept = 0;
    TRY(POOL_ALLOCATE(scratch, rows, count));
    for (int32_t row = 0; row < count; ++row)
        if (!isnan(samples->smoothing[row])) rows[complete++] = row;
    qsort_r(rows, complete, sizeof *rows, by_place_and_row, samples);
    for (int32_t first = 0, end = 0; first < complete; first = end) {
        while (end < complete && compare_places(samples, rows[first], rows[end]) == 0) ++end;
        if (end - first > 1) TRY(merge(samples, rows + first, end - first, origin));
    }
    for (int32_t row = 0; row < count; ++row)
        if (!isnan(samples->smoothing[row])) rows[kept++] = row;
    Samples all = *samples;
    samples->count = kept;
    if (kept < count) copy_rows(samples, &all, rows);
    return OK;
}

/* As with a repeat, a smoothing of NaN marks a row that is left out. */
static Status mark_gaps(Samples *samples, const Array *arrays) {
    for (int64_t row = 0; row < samples->count; ++row) {
        bool gap = false;
        for (int axis = 0; axis < samples->dimensions; ++axis)
            gap |= isnan(samples->points[row * samples->dimensions + axis]);
        for (int c = 0; c < samples->columns; ++c) gap |= isnan(samples->values[c * samples->count + row]);
        if (!gap && isnan(samples->smoothing[row]))
            return FAIL(BAD_INPUT,
                        "%s has a gap in row %" PRId64
                        " (counted from 0), whose point has a value; fill it in",
                        arrays[RBF_SMOOTHING].origin, row);
        if (gap) samples->smoothing[row] = NAN;
        samples->gaps += gap;
    }
    if (samples->gaps < samples->count) return OK;
    return FAIL(BAD_INPUT, "every row of %s or of %s has a gap; select other columns",
                arrays[RBF_VALUES].origin, arrays[RBF_POINTS].origin);
}

static Status read_all(Samples *samples, Pool *scratch, const Array *arrays, bool weighted) {
    Slice all = {0, samples->count};
    double *values = NULL;
    TRY(POOL_ALLOCATE(scratch, values, samples->count * samples->columns));
    TRY(array_read(&arrays[RBF_POINTS], all, samples->points));
    TRY(array_read(&arrays[RBF_VALUES], all, values));
    transpose(values, samples->count, samples->columns, samples->values);
    if (array_given(&arrays[RBF_SMOOTHING])) TRY(array_read(&arrays[RBF_SMOOTHING], all, samples->smoothing));
    TRY(mark_gaps(samples, arrays));
    if (weighted && samples->gaps)
        return FAIL(BAD_INPUT, "%s is damaged: it has gaps", arrays[RBF_POINTS].origin);
    /* An earlier fit has a weight for each of its rows. */
    return weighted ? OK : merge_repeats(samples, scratch, arrays[RBF_POINTS].origin);
}

Status samples_read(Samples *samples, Pool *pool, const Inputs *inputs, const RbfConfig *config) {
    *samples = (Samples){inputs->arrays[RBF_POINTS].rows, inputs->dimensions, inputs->columns};
    TRY(allocate(samples, pool));
    Pool scratch = {0};
    Status status = read_all(samples, &scratch, inputs->arrays, inputs_have_weights(inputs, config));
    pool_clear(&scratch);
    return status;
}

Status samples_select(Samples *chosen, Pool *pool, const Samples *samples, const int32_t *rows,
                      int64_t count) {
    *chosen = (Samples){count, samples->dimensions, samples->columns};
    TRY(allocate(chosen, pool));
    copy_rows(chosen, samples, rows);
    return OK;
}

void samples_bounds(const Samples *samples, double *bounds) {
    for (int64_t axis = 0; axis < samples->dimensions; ++axis) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t k = axis; k < samples->count * samples->dimensions; k += samples->dimensions) {
            low = samples->points[k] < low ? samples->points[k] : low;
            high = samples->points[k] > high ? samples->points[k] : high;
        }
        bounds[2 * axis] = low;
        bounds[2 * axis + 1] = high;
    }
}
