#include "workloads/rbf/samples.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void find_columns(Samples *samples) {
    samples->count = samples->set.total;
    samples->points = fields_column(&samples->set, RBF_POINTS);
    samples->values = fields_column(&samples->set, RBF_VALUES);
    samples->smoothing = fields_column(&samples->set, RBF_SMOOTHING);
}

Status samples_allocate(Samples *samples, Team *team, const Field *fields, int64_t count) {
    *samples = (Samples){.set = {.fields = fields,
                                 .field_count = RBF_SMOOTHING + 1,
                                 .placement = ROWS_REPLICATED,
                                 .kind = MEMORY_HOST},
                         .dimensions = fields[RBF_POINTS].columns,
                         .columns = fields[RBF_VALUES].columns};
    TRY(fields_allocate(&samples->set, team, count));
    find_columns(samples);
    return OK;
}

void samples_select(Samples *chosen, const Samples *samples, const int32_t *rows, int64_t count) {
    fields_select(&chosen->set, &samples->set, rows, count);
    find_columns(chosen);
}

static int compare_places(const Samples *samples, int64_t a, int64_t b) {
    const double *first = samples_point(samples, a), *second = samples_point(samples, b);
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
static Status merge_repeats(Samples *samples, Pool *scratch, bool keeps, const char *origin) {
    int32_t *rows = NULL, count = (int32_t)samples->count, complete = 0, kept = 0;
    TRY(POOL_ALLOCATE(scratch, rows, count));
    for (int32_t row = 0; row < count; ++row)
        if (!isnan(samples->smoothing[row])) rows[complete++] = row;
    qsort_r(rows, complete, sizeof *rows, by_place_and_row, samples);
    for (int32_t first = 0, end = 0; first < complete; first = end) {
        bool kept_apart = keeps;
        for (; end < complete && compare_places(samples, rows[first], rows[end]) == 0; ++end)
            kept_apart &= samples->smoothing[rows[end]] > 0;
        if (end - first > 1 && !kept_apart) TRY(merge(samples, rows + first, end - first, origin));
    }
    for (int32_t row = 0; row < count; ++row)
        if (!isnan(samples->smoothing[row])) rows[kept++] = row;
    if (kept < count) samples_select(samples, samples, rows, kept);
    return OK;
}

/* As with a repeat, a smoothing of NaN marks a row that is left out. */
static Status mark_gaps(Samples *samples, const Array *arrays, int64_t *gaps) {
    for (int64_t row = 0; row < samples->count; ++row) {
        bool gap = false;
        for (int axis = 0; axis < samples->dimensions; ++axis)
            gap |= isnan(samples_point(samples, row)[axis]);
        for (int c = 0; c < samples->columns; ++c) gap |= isnan(samples->values[c * samples->count + row]);
        if (!gap && isnan(samples->smoothing[row]))
            return FAIL(BAD_INPUT,
                        "%s has a gap in row %" PRId64
                        " (counted from 0), whose point has a value; fill it in",
                        arrays[RBF_SMOOTHING].origin, row);
        if (gap) samples->smoothing[row] = NAN;
        *gaps += gap;
    }
    if (!*gaps || *gaps < samples->count) return OK;
    return FAIL(BAD_INPUT, "every row of %s or of %s has a gap; select other columns",
                arrays[RBF_VALUES].origin, arrays[RBF_POINTS].origin);
}

Status samples_read(Samples *samples, Team *team, const Inputs *inputs, const RbfConfig *config,
                    int64_t *gaps) {
    const Array *points = &inputs->arrays[RBF_POINTS];
    TRY(samples_allocate(samples, team, inputs->specs, points->rows));
    TRY(fields_load(&samples->set, inputs->arrays));
    TRY(mark_gaps(samples, inputs->arrays, gaps));
    /* An earlier fit has a weight for each of its rows. */
    if (inputs_have_weights(inputs, config))
        return *gaps ? FAIL(BAD_INPUT, "%s is damaged: it has gaps", points->origin) : OK;
    SCOPED_POOL scratch = {0};
    return merge_repeats(samples, &scratch, config->keeps_repeats, points->origin);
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
