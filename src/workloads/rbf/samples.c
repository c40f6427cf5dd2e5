#include "workloads/rbf/samples.h"
#include "math/kriging.h"
#include <inttypes.h>

Status samples_allocate(Samples *copy, Device *device, const Samples *samples, int64_t count, int columns) {
    bool apart = samples->given != samples->points;
    *copy = *samples;
    copy->total = copy->count = count;
    copy->first = 0;
    copy->columns = columns;
    TRY(POOL_ALLOCATE(&device->buffers, copy->memory, 1));
    copy->memory->kind = MEMORY_HOST;
    TRY(buffer_replace(copy->memory, device,
                       (count * (copy->width + apart * copy->given_width + 1 + columns) + 1) *
                           sizeof(double)));
    if (device->counting) return OK;
    copy->points = copy->memory->memory;
    copy->given = copy->points + (apart ? count * copy->width + 1 : 0);
    copy->smoothing = copy->given + count * copy->given_width;
    copy->values = copy->smoothing + count;
    return OK;
}

void samples_copy(Samples *to, int64_t first, const Samples *from, const int32_t *rows, int64_t count) {
    for (int64_t k = 0; k < count; ++k) {
        int64_t row = rows ? rows[k] : k;
        memmove(to->points + (first + k) * to->width, samples_point(from, row),
                to->width * sizeof *to->points);
        if (to->given != to->points)
            memmove(to->given + (first + k) * to->given_width, from->given + row * to->given_width,
                    to->given_width * sizeof *to->given);
        to->smoothing[first + k] = from->smoothing[row];
    }
    for (int c = 0; c < smaller(to->columns, from->columns); ++c)
        for (int64_t k = 0; k < count; ++k)
            to->values[c * to->count + first + k] = from->values[c * from->count + (rows ? rows[k] : k)];
}

Status samples_gather(Samples *all, Device *device, Comm *comm, const Samples *samples, int64_t most) {
    SCOPED_POOL pool = {0};
    Slice *slices = NULL, own = {0};
    int32_t *rows = NULL;
    TRY(POOL_ALLOCATE(&pool, slices, comm->size));
    TRY(POOL_ALLOCATE(&pool, rows, samples->count));
    for (int32_t row = 0; row < samples->count; ++row) {
        Draws draws = {.item = (uint64_t)(samples->first + row)};
        if (samples->total <= most || draw_uniform(&draws) * (double)samples->total < (double)most)
            rows[own.count++] = row;
    }
    TRY(comm_gather(comm, &own, slices, sizeof own));
    for (int r = 0; r < comm->size; ++r) slices_append(slices, r, slices[r].count);
    TRY(samples_allocate(all, device, samples, slices_end(slices, comm->size), samples->columns));
    samples_copy(all, slices[comm->rank].first, samples, rows, own.count);
    TRY(comm_gather_slices(comm, all->points, all->width * sizeof(double), slices));
    if (all->given != all->points)
        TRY(comm_gather_slices(comm, all->given, all->given_width * sizeof(double), slices));
    for (int c = 0; c < all->columns; ++c)
        TRY(comm_gather_slices(comm, all->values + c * all->count, sizeof(double), slices));
    return comm_gather_slices(comm, all->smoothing, sizeof(double), slices);
}

typedef struct {
    double *to;
    int64_t first, row_step, column_step, columns;
} Reading;

static Status put_piece(void *context, Slice rows, const void *values) {
    const Reading *reading = context;
    const double *value = values;
    for (int64_t row = rows.first - reading->first; row < rows.first - reading->first + rows.count; ++row)
        for (int64_t c = 0; c < reading->columns; ++c)
            reading->to[row * reading->row_step + c * reading->column_step] = *value++;
    return OK;
}

static Status read_into(const Samples *samples, const Array *array, double *to, int64_t row_step,
                        int64_t column_step) {
    Reading reading = {to, samples->first, row_step, column_step, array->columns};
    return array_given(array)
               ? array_scan(array, (Slice){samples->first, samples->count}, put_piece, &reading)
               : OK;
}

static Status place_rows(Samples *samples, const Array *arrays, const Geometry *geometry, int64_t *gaps) {
    for (int64_t row = 0; row < samples->count; ++row) {
        const double *given = samples->given + row * samples->given_width;
        bool gap = false;
        for (int k = 0; k < samples->given_width; ++k) gap |= isnan(given[k]);
        for (int c = 0; c < samples->columns; ++c) gap |= isnan(samples->values[c * samples->count + row]);
        if (!gap && isnan(samples->smoothing[row]))
            return FAIL(BAD_INPUT,
                        "%s has a gap in row %" PRId64
                        " (counted from 0), whose point has a value; fill it in",
                        arrays[RBF_SMOOTHING].origin, samples->first + row);
        if (gap) samples->smoothing[row] = NAN;
        *gaps += gap;
        if (gap || samples->given == samples->points) continue;
        int64_t stray = 0;
        kriging_place_one(&(KrigingPlace){.count = 1,
                                          .geometry = *geometry,
                                          .points = given,
                                          .drift = given + geometry->given,
                                          .out = samples->points + row * samples->width,
                                          .stray = &stray},
                          0);
        if (stray) return geometry_refuse(arrays[RBF_POINTS].origin, samples->first + row);
    }
    return OK;
}

static Status drop_marked(Samples *samples, Comm *comm) {
    SCOPED_POOL pool = {0};
    int32_t *rows = NULL;
    const Samples all = *samples;
    TRY(POOL_ALLOCATE(&pool, rows, all.count));
    samples->count = 0;
    for (int32_t row = 0; row < all.count; ++row)
        if (!isnan(all.smoothing[row])) rows[samples->count++] = row;
    if (samples->count < all.count) samples_copy(samples, 0, &all, rows, samples->count);
    samples->total = samples->count;
    return comm_offsets(comm, &samples->total, &samples->first, 1);
}

Status samples_read(Samples *samples, Team *team, const Inputs *inputs, const RbfConfig *config,
                    int64_t *gaps) {
    const Array *arrays = inputs->arrays, *points = &arrays[RBF_POINTS];
    const Geometry *geometry = &config->geometry;
    Slice rows = team_slice(team, points->rows);
    Samples shape = {.dimensions = geometry->dimensions,
                     .width = geometry->dimensions + geometry->drifts,
                     .given_width = geometry->given + geometry->drifts,
                     .given = geometry->sphere || geometry->stretched ? &(double){0} : NULL};
    TRY(samples_allocate(samples, team->device, &shape, rows.count, inputs->columns));
    samples->first = rows.first;
    for (int64_t row = 0; config->smooths_evenly && row < rows.count; ++row) samples->smoothing[row] = 1;
    TRY(read_into(samples, points, samples->given, samples->given_width, 1));
    TRY(read_into(samples, &arrays[RBF_DRIFT], samples->given + geometry->given, samples->given_width, 1));
    TRY(read_into(samples, &arrays[RBF_VALUES], samples->values, 1, rows.count));
    if (!config->smooths_evenly) TRY(read_into(samples, &arrays[RBF_SMOOTHING], samples->smoothing, 1, 1));
    *gaps = 0;
    TRY(place_rows(samples, arrays, geometry, gaps));
    TRY(comm_reduce(team->comm, gaps, 1, MPI_INT64_T, MPI_SUM));
    if (*gaps == points->rows)
        return FAIL(BAD_INPUT, "every row of %s or of %s has a gap; select other columns",
                    arrays[RBF_VALUES].origin, points->origin);
    /* An earlier fit has a weight for each of its rows. */
    bool whole = config->fit && array_given(&arrays[RBF_WEIGHTS]);
    if (whole && *gaps) return FAIL(BAD_INPUT, "%s is damaged: it has gaps", points->origin);
    if (!whole) TRY(samples_merge(samples, team->comm, config->keeps_repeats, points->origin));
    return drop_marked(samples, team->comm);
}

void rows_bounds(const double *rows, int64_t row_count, int width, int count, double *bounds) {
    for (int64_t axis = 0; axis < count; ++axis) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t k = axis; k < row_count * width; k += width) {
            low = rows[k] < low ? rows[k] : low;
            high = rows[k] > high ? rows[k] : high;
        }
        bounds[2 * axis] = low + 0.0;
        bounds[2 * axis + 1] = high + 0.0;
    }
}

Status rows_bounds_of_all(Comm *comm, const double *rows, int64_t row_count, int width, int count,
                          double *bounds) {
    rows_bounds(rows, row_count, width, count, bounds);
    for (int k = 0; k < 2 * count; k += 2) bounds[k] = 0 - bounds[k];
    TRY(comm_reduce(comm, bounds, 2 * count, MPI_DOUBLE, MPI_MAX));
    for (int k = 0; k < 2 * count; k += 2) bounds[k] = 0 - bounds[k];
    return OK;
}
