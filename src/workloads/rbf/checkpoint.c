/* A fit's part of a checkpoint. Its vectors are [rows, columns], in the input's order. */
#include "base/clock.h"
#include "io/hdf5/dataset.h"
#include "workloads/rbf/fit.h"

static const char *const vector_names[] = {"_row_weights", "_row_residual", "_row_direction"};

static double *vector_of(const Iterative *iterative, int which) {
    return which == 0 ? iterative->weights : which == 1 ? iterative->residual : iterative->direction;
}

static Status make_rows(const Fit *fit, Pool *pool, double **rows) {
    return POOL_ALLOCATE(pool, *rows, fit->method->samples->count * fit->method->columns);
}

static Status write_rows(const Fit *fit, Output *checkpoint, const char *name, const double *rows) {
    const Samples *samples = fit->method->samples;
    Slice own = samples_own(samples, checkpoint->comm, method_is_split(fit->method));
    OutputArray array;
    TRY(output_matrix(checkpoint, name, ELEMENT_F64, samples->total, fit->method->columns, &array));
    return output_rows(&array, (Slice){samples->first + own.first, own.count},
                       rows + own.first * fit->method->columns);
}

static Status read_rows(const Fit *fit, Job *checkpoint, const char *name, double *rows) {
    static const Field spec = {FIELD("a vector", FLAT), .unchecked = true};
    const Samples *samples = fit->method->samples;
    int64_t columns = fit->method->columns;
    Array array;
    TRY(dataset_open_path(&checkpoint->pool, checkpoint->file, checkpoint->path, name, &array));
    TRY(array_conform(&array, &spec));
    if (array.rows != samples->total * columns)
        return FAIL(BAD_INPUT, "%s does not match the job's points", array.origin);
    return array_read(&array, (Slice){samples->first * columns, samples->count * columns}, rows);
}

static Status remember_iteration(Fit *fit, Output *checkpoint, double *rows) {
    const Iterative *self = &fit->iterative;
    int columns = fit->method->columns;
    for (int which = 0; which < 3; ++which) {
        for (int c = 0; c < columns; ++c)
            TRY(kdtree_to_rows(&fit->cloud.tree, vector_of(self, which) + c * fit->cloud.count, 1, rows + c,
                               columns));
        TRY(write_rows(fit, checkpoint, vector_names[which], rows));
    }
    TRY(output_shared(checkpoint, "_energies", ELEMENT_F64, columns, self->energies));
    TRY(output_integer(checkpoint, "/", "_last_gain", self->last_gain));
    TRY(output_real(checkpoint, "/", "_estimate", self->estimate));
    return output_real(checkpoint, "/", "_best", fmin(self->best, 1e300));
}

Status fit_remember(Fit *fit, Output *checkpoint) {
    SCOPED_POOL pool = {0};
    double *rows = NULL, residual = fit->residual; /* of local fits, each rank knows only its own */
    int order = fit->iterative.product.order;
    TRY(make_rows(fit, &pool, &rows));
    TRY(output_real(checkpoint, "/", "_smoothing_scale", fit->config->smoothing_scale));
    TRY(output_integer(checkpoint, "/", "_iterations", fit->iterative.iterations));
    TRY(output_integer(checkpoint, "/", "_order", order || !fit->iterative.product.fast.cloud ? order : -1));
    if (!fit->finished) return remember_iteration(fit, checkpoint, rows);
    TRY(comm_reduce(checkpoint->comm, &residual, 1, MPI_DOUBLE, MPI_MAX));
    TRY(output_real(checkpoint, "/", "_fit_residual", residual));
    if (fit->method->kind == FIT_LOCAL) return OK;
    TRY(fit_get_weights(fit, rows));
    TRY(write_rows(fit, checkpoint, "_fit_weights", rows));
    return output_shared(checkpoint, "_fit_polynomial", ELEMENT_F64, fit_coefficients(fit),
                         fit->coefficients);
}

static Status recall_finished(Fit *fit, Job *checkpoint, double *rows) {
    TRY(job_real(checkpoint, "_fit_residual", &fit->residual));
    TRY(job_integer(checkpoint, "_iterations", &fit->iterative.iterations));
    fit->recalled = true;
    if (fit->method->kind == FIT_LOCAL) return OK;
    TRY(read_rows(fit, checkpoint, "_fit_weights", rows));
    TRY(fit_set_weights(fit, rows, fit->config->earlier_order));
    const char *solver = NULL;
    const Entry *entry = job_find(checkpoint, "solver");
    if (entry) TRY(job_text(checkpoint, entry, &solver));
    if (entry) TRY(parameter_parse(parameter_find(rbf_parameters, "solver"), solver, fit->config));
    return job_read_dataset(checkpoint, "_fit_polynomial", ELEMENT_F64, fit_coefficients(fit),
                            fit->coefficients);
}

/* Format 1 had another preconditioner, so only its weights serve. It may also have more of them, as it kept
 * repeats apart; then the fit starts afresh. */
static Status recall_format_1(Fit *fit, Job *checkpoint, double *rows) {
    if (dataset_count(checkpoint->file, "_weights") != fit->method->samples->total * fit->method->columns)
        return OK;
    TRY(format_1_weights(fit, checkpoint, rows));
    TRY(fit_set_weights(fit, rows, 0));
    TRY(job_integer(checkpoint, "_iterations", &fit->iterative.iterations));
    fit->iterative.best = INFINITY;
    return iterative_restart(&fit->iterative, fit->coefficients);
}

static Status recall_iteration(Fit *fit, Job *checkpoint, double *rows) {
    Iterative *self = &fit->iterative;
    int columns = fit->method->columns;
    TRY(fit_begin(fit));
    if (!job_find(checkpoint, "_estimate")) return recall_format_1(fit, checkpoint, rows);
    for (int which = 0; which < 3; ++which) {
        TRY(read_rows(fit, checkpoint, vector_names[which], rows));
        for (int c = 0; c < columns; ++c)
            TRY(kdtree_to_places(&fit->cloud.tree, rows + c, columns, 1,
                                 vector_of(self, which) + c * fit->cloud.count));
    }
    TRY(job_read_dataset(checkpoint, "_energies", ELEMENT_F64, columns, self->energies));
    TRY(job_integer(checkpoint, "_iterations", &self->iterations));
    TRY(job_integer(checkpoint, "_last_gain", &self->last_gain));
    TRY(job_real(checkpoint, "_estimate", &self->estimate));
    return job_real(checkpoint, "_best", &self->best);
}

Status fit_recall(Fit *fit, Job *checkpoint) {
    SCOPED_POOL pool = {0};
    double *rows = NULL, start = clock_now();
    int64_t order = 0;
    TRY(make_rows(fit, &pool, &rows));
    TRY(job_real(checkpoint, "epsilon", &fit->config->epsilon));
    if (job_find(checkpoint, "_order")) {
        TRY(job_integer(checkpoint, "_order", &order));
        TRY(job_real(checkpoint, "_smoothing_scale", &fit->config->smoothing_scale));
        fit->config->earlier_order = (int)order;
    }
    if (job_find(checkpoint, "_fit_residual")) return recall_finished(fit, checkpoint, rows);
    if (fit->method->kind == FIT_ITERATIVE) TRY(recall_iteration(fit, checkpoint, rows));
    fit->seconds += clock_now() - start;
    return OK;
}
