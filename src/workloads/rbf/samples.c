#include "workloads/rbf/samples.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Status allocate(Samples *samples, Pool *pool) {
    TRY(POOL_ALLOCATE(pool, samples->points, samples->count * samples->dimensions));
    TRY(POOL_ALLOCATE(pool, samples->smoothing, samples->count));
    return POOL_ALLOCATE(pool, samples->values, samples->count * samples->columns);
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

static Status refuse_twins(Samples *samples, Pool *scratch, const char *origin) {
    int32_t *rows = NULL, count = 0;
    TRY(POOL_ALLOCATE(scratch, rows, samples->count));
    for (int32_t row = 0; row < samples->count; ++row)
        if (samples->smoothing[row] == 0) rows[count++] = row;
    qsort_r(rows, count, sizeof *rows, by_place_and_row, samples);
    for (int32_t k = 1; k < count; ++k)
        if (compare_places(samples, rows[k - 1], rows[k]) == 0)
            return FAIL(BAD_INPUT,
                        "%s has the same point in rows %d and %d (counted from 0); remove one, or set "
                        "smoothing above 0",
                        origin, rows[k - 1], rows[k]);
    return OK;
}

static Status read_all(Samples *samples, Pool *scratch, const Array *arrays) {
    Slice all = {0, samples->count};
    double *values = NULL;
    TRY(POOL_ALLOCATE(scratch, values, samples->count * samples->columns));
    TRY(array_read(&arrays[RBF_POINTS], all, samples->points));
    TRY(array_read(&arrays[RBF_VALUES], all, values));
    transpose(values, samples->count, samples->columns, samples->values);
    if (array_given(&arrays[RBF_SMOOTHING])) TRY(array_read(&arrays[RBF_SMOOTHING], all, samples->smoothing));
    return refuse_twins(samples, scratch, arrays[RBF_POINTS].origin);
}

Status samples_read(Samples *samples, Pool *pool, const Inputs *inputs) {
    *samples = (Samples){inputs->arrays[RBF_POINTS].rows, inputs->dimensions, inputs->columns};
    TRY(allocate(samples, pool));
    Pool scratch = {0};
    Status status = read_all(samples, &scratch, inputs->arrays);
    pool_clear(&scratch);
    return status;
}

Status samples_select(Samples *chosen, Pool *pool, const Samples *samples, const int32_t *rows,
                      int64_t count) {
    int64_t dimensions = samples->dimensions;
    *chosen = (Samples){count, samples->dimensions, samples->columns};
    TRY(allocate(chosen, pool));
    for (int64_t k = 0; k < count; ++k) {
        memcpy(chosen->points + k * dimensions, samples->points + rows[k] * dimensions,
               dimensions * sizeof(double));
        chosen->smoothing[k] = samples->smoothing[rows[k]];
        for (int c = 0; c < samples->columns; ++c)
            chosen->values[c * count + k] = samples->values[c * samples->count + rows[k]];
    }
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
