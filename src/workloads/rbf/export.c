/* What a job writes: its estimates, the fit, and the views. */
#include "workloads/rbf/rbf.h"

enum { PIECE_ROWS = 1024, PICTURE_SIDE = 8192 };

Status export_begin(Rbf *self, Output *output) {
    const List *grid = &self->config.grid;
    int rank = grid->count ? grid->count : 1;
    int64_t shape[ARRAY_RANK_LIMIT] = {self->inputs.targets.rows};
    for (int axis = 0; axis < grid->count; ++axis) shape[rank - 1 - axis] = (int64_t)grid->values[axis];
    shape[rank] = self->samples.columns;
    TRY(output_flat(output, rbf_arrays[RBF_ESTIMATE].name, ELEMENT_F64, false,
                    rank + self->inputs.specs[RBF_VALUES].matrix, shape, &self->estimate));
    self->estimate.columns = self->samples.columns;
    if (!self->config.with_variance) return OK;
    return output_flat(output, rbf_arrays[RBF_VARIANCE].name, ELEMENT_F64, false, rank, shape,
                       &self->variance);
}

/* Every rank has all the rows, and writes its share. */
static Status write_rows(Output *output, const char *name, int64_t rows, int columns, bool two_axes,
                         const double *values) {
    OutputArray array;
    TRY((two_axes ? output_matrix : output_array)(output, name, ELEMENT_F64, rows, columns, &array));
    Slice own = slice_even(rows, output->comm->size, output->comm->rank);
    return output_rows(&array, own, values + own.first * columns);
}

static Status write_smoothing(Output *output, const Samples *samples) {
    for (int64_t i = 1; i < samples->count; ++i)
        if (samples->smoothing[i] != samples->smoothing[0])
            return fields_save_one(&samples->set, RBF_SMOOTHING, NULL, output);
    return output_real(output, "/", rbf_arrays[RBF_SMOOTHING].name, samples->smoothing[0]);
}

static Status write_axes(Output *output, const RbfConfig *config) {
    for (int axis = 0; axis < config->grid.count; ++axis) {
        int64_t count = (int64_t)config->grid.values[axis];
        double *nodes = NULL;
        TRY(POOL_ALLOCATE(&output->pool, nodes, count));
        for (int64_t node = 0; node < count; ++node) nodes[node] = grid_node(config, axis, node);
        TRY(output_shared(output, label_print("axis_%d", axis + 1).text, ELEMENT_F64, count, nodes));
    }
    return OK;
}

Status export_fit(void *state, Output *output) {
    Fit *fit = &((Rbf *)state)->fit;
    const Samples *samples = fit->method->samples;
    int columns = samples->columns;
    bool matrix = samples->set.fields[RBF_VALUES].matrix;
    TRY(fields_save_one(&samples->set, RBF_POINTS, NULL, output));
    TRY(fields_save_one(&samples->set, RBF_VALUES, NULL, output));
    TRY(write_smoothing(output, samples));
    if (fit->method->kind != FIT_LOCAL) {
        fit_order_weights(fit);
        TRY(write_rows(output, rbf_arrays[RBF_WEIGHTS].name, samples->count, columns, matrix, fit->scratch));
        TRY(write_rows(output, rbf_arrays[RBF_POLYNOMIAL].name, fit->system.centres.monomials, columns,
                       matrix, fit->coefficients));
    }
    TRY(write_axes(output, fit->config));
    double figures[] = {fit->residual, fit->seconds};
    TRY(comm_reduce(output->comm, figures, 2, MPI_DOUBLE, MPI_MAX));
    TRY(output_group(output, "run"));
    TRY(output_real(output, "run", "residual", figures[0]));
    TRY(output_real(output, "run", "seconds_fit", figures[1]));
    return output_integer(output, "run", "iterations", fit->iterative.iterations);
}

static Label column_name(const void *context, int column) {
    const Samples *samples = &((const Rbf *)context)->samples;
    if (column < samples->dimensions)
        return samples->dimensions > 3 ? label_print("x%d", column + 1) : label_print("%c", 'x' + column);
    column -= samples->dimensions;
    if (column == samples->columns) return label_print("variance");
    return samples->columns > 1 ? label_print("estimate_%d", column + 1) : label_print("estimate");
}

static Status load_rows(const void *context, int64_t row) {
    const Rbf *self = context;
    const Array *targets = &self->inputs.targets;
    if (row % PIECE_ROWS) return OK;
    Slice rows = slice_piece((Slice){0, targets->rows}, row, PIECE_ROWS);
    TRY(array_read(targets, rows, self->csv_places));
    if (self->config.with_variance) TRY(output_read_rows(&self->variance, rows, self->csv_variance));
    return output_read_rows(&self->estimate, rows, self->csv_estimate);
}

static double cell(const void *context, int64_t row, int column) {
    const Rbf *self = context;
    int dimensions = self->samples.dimensions, columns = self->samples.columns;
    row %= PIECE_ROWS;
    if (column < dimensions) return self->csv_places[row * dimensions + column];
    column -= dimensions;
    return column < columns ? self->csv_estimate[row * columns + column] : self->csv_variance[row];
}

/* It shows the first column, with a pixel for each node unless that would be huge. */
static Status make_picture(const Rbf *self, Pool *pool, Picture *picture) {
    const double *grid = self->config.grid.values;
    int64_t across = (int64_t)grid[0], down = (int64_t)grid[1], columns = self->estimate.columns;
    *picture = (Picture){.width = (int)smaller(across, PICTURE_SIDE),
                         .height = (int)smaller(down, PICTURE_SIDE),
                         .low = INFINITY,
                         .high = -INFINITY,
                         .linear = true};
    double *line = NULL, *pixel = NULL;
    TRY(POOL_ALLOCATE(pool, line, across * columns));
    TRY(POOL_ALLOCATE(pool, pixel, (int64_t)picture->width * picture->height));
    picture->values = pixel;
    for (int y = 0; y < picture->height; ++y) {
        TRY(output_read_rows(&self->estimate, (Slice){y * down / picture->height * across, across}, line));
        for (int x = 0; x < picture->width; ++x, ++pixel) {
            *pixel = line[x * across / picture->width * columns];
            picture->low = fmin(picture->low, *pixel);
            picture->high = fmax(picture->high, *pixel);
        }
    }
    return OK;
}

Status export_views(void *state, Csv *table, Picture *picture) {
    Rbf *self = state;
    const Samples *samples = &self->samples;
    Pool *pool = &self->estimate.output->pool;
    *table = (Csv){.rows = self->inputs.targets.rows,
                   .columns = samples->dimensions + samples->columns + self->config.with_variance,
                   .name = column_name,
                   .cell = cell,
                   .context = self,
                   .load = load_rows};
    TRY(POOL_ALLOCATE(pool, self->csv_places, (int64_t)PIECE_ROWS * samples->dimensions));
    TRY(POOL_ALLOCATE(pool, self->csv_estimate, (int64_t)PIECE_ROWS * samples->columns));
    TRY(POOL_ALLOCATE(pool, self->csv_variance, PIECE_ROWS));
    return self->config.grid.count == 2 ? make_picture(self, pool, picture) : OK;
}
