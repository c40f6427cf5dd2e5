/* What a job writes: its estimates, and the fit. */
#include "workloads/rbf/rbf.h"

Status export_begin(Rbf *self, Output *output) {
    const List *grid = &self->config.grid;
    int rank = grid->count ? grid->count : 1;
    int64_t shape[ARRAY_RANK_LIMIT] = {self->inputs.targets.rows};
    for (int axis = 0; axis < grid->count; ++axis) shape[rank - 1 - axis] = (int64_t)grid->values[axis];
    shape[rank] = self->samples.columns;
    TRY(output_flat(output, rbf_arrays[RBF_ESTIMATE].name, ELEMENT_F64, false,
                    rank + self->inputs.specs[RBF_VALUES].matrix, shape, &self->estimate));
    self->estimate.columns = self->samples.columns;
    if (self->config.realisations > 0) {
        int64_t stacked[ARRAY_RANK_LIMIT + 1] = {self->config.realisations};
        memcpy(stacked + 1, shape, rank * sizeof *shape);
        TRY(output_flat(output, rbf_arrays[RBF_REALISATION].name, ELEMENT_F64, false, rank + 1, stacked,
                        &self->realisation));
    }
    if (!self->config.with_variance) return OK;
    return output_flat(output, rbf_arrays[RBF_VARIANCE].name, ELEMENT_F64, false, rank, shape,
                       &self->variance);
}

Status export_batch(Rbf *self, Slice rows) {
    const Estimator *estimator = &self->fit.estimator;
    Team *team = self->fit.team;
    KrigingPlace mask = estimator->place;
    for (int k = 0; self->inputs.drifts && k <= self->method.with_variance; ++k) {
        mask.out = k ? estimator->variance : estimator->estimate;
        mask.masked = k ? 1 : self->method.columns;
        LAUNCH(team->device, kriging_place, &mask);
    }
    if (self->method.with_variance) TRY(output_from_device(team, &self->variance, rows, estimator->variance));
    if (!self->fit.waves) return output_from_device(team, &self->estimate, rows, estimator->estimate);
    SCOPED_POOL pool = {0};
    double *by_query = NULL, *by_field = NULL;
    int64_t columns = self->method.columns;
    TRY(POOL_ALLOCATE(&pool, by_query, rows.count * columns));
    TRY(POOL_ALLOCATE(&pool, by_field, rows.count * columns));
    TRY(team_copy(team, by_query, estimator->estimate, rows.count * columns * sizeof *by_query));
    transpose(by_query, rows.count, columns, by_field);
    for (int64_t c = 1; c < columns; ++c)
        TRY(output_rows(&self->realisation,
                        (Slice){(c - 1) * self->inputs.targets.rows + rows.first, rows.count},
                        by_field + c * rows.count));
    return output_rows(&self->estimate, rows, by_field);
}

/* Some numbers of each of a rank's rows, and where they go. */
typedef struct {
    const char *name;
    int64_t total, first; /* the dataset's rows, and the first that `values` has */
    Slice own;            /* counted from that */
    int columns;
    bool matrix;
    const double *values;
    int64_t row_step, column_step;
    double factor;
} Block;

static Status write_block(Output *output, Block block) {
    OutputArray array;
    SCOPED_POOL pool = {0};
    double *rows = NULL;
    TRY((block.matrix ? output_matrix : output_array)(output, block.name, ELEMENT_F64, block.total,
                                                      block.columns, &array));
    TRY(POOL_ALLOCATE(&pool, rows, block.own.count * block.columns));
    for (int64_t k = 0; k < block.own.count; ++k)
        for (int64_t c = 0; c < block.columns; ++c)
            rows[k * block.columns + c] =
                block.factor * block.values[(block.own.first + k) * block.row_step + c * block.column_step];
    return output_rows(&array, (Slice){block.first + block.own.first, block.own.count}, rows);
}

static Block sample_block(const Rbf *self, int which, int columns, const double *values, int64_t row_step) {
    const Samples *samples = &self->samples;
    return (Block){.name = rbf_arrays[which].name,
                   .total = samples->total,
                   .first = samples->first,
                   .own = samples_own(samples, self->fit.team->comm, method_is_split(&self->method)),
                   .columns = columns,
                   .matrix = which == RBF_POINTS || (which != RBF_DRIFT && which != RBF_SMOOTHING &&
                                                     self->inputs.specs[RBF_VALUES].matrix),
                   .values = values,
                   .row_step = row_step,
                   .column_step = 1,
                   .factor = 1};
}

static Status write_samples(const Rbf *self, Output *output) {
    const Samples *samples = &self->samples;
    int given = self->inputs.dimensions;
    Block values = sample_block(self, RBF_VALUES, samples->columns, samples->values, 1),
          smoothing = sample_block(self, RBF_SMOOTHING, 1, samples->smoothing, 1);
    double ends[2];
    values.column_step = samples->count;
    smoothing.factor = self->config.smoothing_scale;
    TRY(write_block(output, sample_block(self, RBF_POINTS, given, samples->given, samples->given_width)));
    if (self->inputs.drifts)
        TRY(write_block(output, sample_block(self, RBF_DRIFT, self->inputs.drifts, samples->given + given,
                                             samples->given_width)));
    TRY(write_block(output, values));
    TRY(rows_bounds_of_all(output->comm, samples->smoothing, samples->count, 1, 1, ends));
    return ends[0] * smoothing.factor < ends[1] * smoothing.factor
               ? write_block(output, smoothing)
               : output_real(output, "/", smoothing.name, ends[0] * smoothing.factor);
}

static Status write_weights(Rbf *self, Output *output) {
    Fit *fit = &self->fit;
    SCOPED_POOL pool = {0};
    double *weights = NULL;
    TRY(POOL_ALLOCATE(&pool, weights, self->samples.count * self->method.columns));
    TRY(fit_get_weights(fit, weights));
    TRY(write_block(output,
                    sample_block(self, RBF_WEIGHTS, self->samples.columns, weights, self->method.columns)));
    Block polynomial =
        sample_block(self, RBF_POLYNOMIAL, self->samples.columns, fit->coefficients, self->method.columns);
    polynomial.total = fit_centres(fit)->monomials;
    polynomial.first = 0;
    polynomial.own = slice_even(polynomial.total, output->comm->size, output->comm->rank);
    return write_block(output, polynomial);
}

static Status write_validation(const Rbf *self, Output *output) {
    const Validation *found = &self->fit.validation;
    Block errors =
        sample_block(self, RBF_VALUES, self->samples.columns, found->errors, self->samples.columns);
    int count = errors.matrix ? errors.columns : 0;
    errors.name = "validation/error";
    errors.first = found->rows.first;
    errors.own = (Slice){0, found->rows.count};
    TRY(output_group(output, "validation"));
    TRY(write_block(output, errors));
    if (found->neighbors) TRY(output_integer(output, "validation", "neighbors", found->neighbors));
    if (rbf_is_kriging(&self->config))
        TRY(output_numbers(output, "validation", "mean_squared_z", H5T_NATIVE_DOUBLE, count,
                           found->mean_squared_z));
    return output_numbers(output, "validation", "rmse", H5T_NATIVE_DOUBLE, count, found->rmse);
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
    Rbf *self = state;
    const Fit *fit = &self->fit;
    TRY(write_samples(self, output));
    if (self->method.kind != FIT_LOCAL) TRY(write_weights(self, output));
    if (self->config.cross_validate) TRY(write_validation(self, output));
    if (self->variogram.bins) TRY(variogram_save(&self->variogram, &self->config, output));
    TRY(write_axes(output, fit->config));
    double figures[] = {fit->residual, fit->seconds};
    TRY(comm_reduce(output->comm, figures, 2, MPI_DOUBLE, MPI_MAX));
    TRY(output_group(output, "run"));
    TRY(output_real(output, "run", "residual", figures[0]));
    TRY(output_real(output, "run", "seconds_fit", figures[1]));
    TRY(output_integer(output, "run", "order", fit->iterative.product.order));
    return output_integer(output, "run", "iterations", fit->iterative.iterations);
}
