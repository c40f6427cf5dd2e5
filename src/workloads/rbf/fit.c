#include "workloads/rbf/fit.h"
#include "base/clock.h"
#include "base/log.h"
#include <math.h>

static int leading_rank(const Team *team) {
    int leader = 0;
    for (int r = 1; r < team->comm->size; ++r) leader = team->shares[r] > team->shares[leader] ? r : leader;
    return leader;
}

/* One rank's factors are enough, unless all need them for variances. */
static bool factors_here(const Fit *fit) {
    return fit->method->with_variance || fit->system.team->comm->rank == leading_rank(fit->system.team);
}

static Status read_earlier(Fit *fit, const Inputs *inputs) {
    const Array *weights = &inputs->arrays[RBF_WEIGHTS], *polynomial = &inputs->arrays[RBF_POLYNOMIAL];
    const Samples *samples = &fit->system.samples;
    if (weights->rows != system_length(&fit->system) || polynomial->rows != system_coefficients(&fit->system))
        return FAIL(BAD_INPUT, "fit: %s is damaged: its weights or its polynomial do not match its points",
                    fit->config->fit);
    TRY(array_read(weights, (Slice){0, weights->rows}, fit->scratch));
    transpose(fit->scratch, samples->count, samples->columns, fit->weights);
    fit->residual = inputs->earlier_residual;
    return array_read(polynomial, (Slice){0, polynomial->rows}, fit->coefficients);
}

Status fit_allocate(Fit *fit, const Method *method, FitSizes sizes, Team *team) {
    *fit = (Fit){.method = method, .config = method->config, .sizes = sizes};
    const Samples *samples = method->samples;
    bool ordered = method->kind == FIT_ITERATIVE || method->kind == FIT_LOCAL;
    if (ordered) TRY(tree_allocate(&fit->tree, team->device, samples->count));
    TRY(system_allocate(&fit->system, team, samples, ordered ? samples->count : 0, method->degree,
                        sizes.tile_values));
    TRY(HOST_ALLOCATE(team->device, fit->weights, system_length(&fit->system)));
    TRY(HOST_ALLOCATE(team->device, fit->scratch, system_length(&fit->system)));
    TRY(HOST_ALLOCATE(team->device, fit->coefficients, system_coefficients(&fit->system)));
    for (int k = 0; k < method->patches; ++k) {
        TRY(system_allocate(&fit->patches[k], team, samples, method->patch, method->degree, 0));
        TRY(dense_allocate(&fit->patch_solvers[k], &fit->patches[k], true));
    }
    TRY(estimator_allocate(fit));
    if (method->kind == FIT_ITERATIVE) return iterative_allocate(fit);
    if (method->kind != FIT_DENSE || !(factors_here(fit) || method->chooses_epsilon)) return OK;
    return dense_allocate(&fit->dense, &fit->system, method->with_variance || method->chooses_epsilon);
}

Status fit_load(Fit *fit) {
    const Samples *samples = fit->method->samples;
    if (fit->tree.rows) {
        double start = clock_now();
        tree_build(&fit->tree, samples, fit->system.team->device->threads);
        samples_select(&fit->system.samples, samples, fit->tree.rows, samples->count);
        fit->seconds = clock_now() - start;
    }
    TRY(system_load(&fit->system, fit->config));
    if (fit->method->kind == FIT_GIVEN) return read_earlier(fit, fit->method->inputs);
    return fit->dense.system ? dense_load(&fit->dense) : OK;
}

Status fit_refuse(const Fit *fit, double residual) {
    const RbfConfig *config = fit->config;
    Label miss = isfinite(residual) ? label_print("misses its own data by %.3g of their size", residual)
                                    : label_print("has no solution");
    const char *remedy = radial_is_scale_free(config->kernel)
                             ? "remove points that nearly coincide, use neighbors, or raise tolerance"
                         : fit->method->chooses_epsilon
                             ? "give a larger epsilon, or use kernel=thin_plate_spline"
                             : "raise epsilon or use epsilon=auto, or use kernel=thin_plate_spline";
    return FAIL(
        FAILED, "the fit %s, and tolerance is %g: the system is %s %s, %s", miss.text, config->tolerance,
        fit->method->kind == FIT_ITERATIVE ? "too ill-conditioned for the iterative solver; use solver=dense,"
                                           : "ill-conditioned;",
        fit->system.samples.smoothing[0] > 0 ? "raise smoothing" : "set smoothing above 0", remedy);
}

static Status fit_densely(Fit *fit) {
    const System *system = &fit->system;
    Comm *comm = system->team->comm;
    if (factors_here(fit)) {
        TRY(dense_fit(&fit->dense, false, fit->weights, fit->scratch, fit->coefficients, &fit->residual));
        if (isinf(fit->residual))
            TRY(dense_fit(&fit->dense, true, fit->weights, fit->scratch, fit->coefficients, &fit->residual));
        if (fit->residual > fit->config->tolerance) return fit_refuse(fit, fit->residual);
    }
    int leader = leading_rank(system->team);
    bool pivoted = fit->dense.factored.pivots;
    TRY(comm_broadcast(comm, &pivoted, sizeof pivoted, leader));
    TRY(comm_broadcast(comm, &fit->residual, sizeof fit->residual, leader));
    TRY(comm_broadcast(comm, fit->coefficients, system_coefficients(system) * sizeof(double), leader));
    for (int64_t first = 0; first < system_length(system); first += system->samples.count)
        TRY(comm_broadcast(comm, fit->weights + first, system->samples.count * sizeof(double), leader));
    if (pivoted)
        log_warning("Cholesky's method broke down, as the matrix is not numerically definite; the fit used "
                    "LU instead");
    return OK;
}

static Status begin(Fit *fit) {
    const Method *method = fit->method;
    if (fit->system.centres.epsilon == 0) TRY(epsilon_choose(fit));
    fit->config->epsilon = fit->system.centres.epsilon;
    if (method->kind == FIT_DENSE) return fit_densely(fit);
    return method->kind == FIT_ITERATIVE ? iterative_begin(fit) : OK;
}

static int64_t ordered_place(const Fit *fit, int64_t k) {
    const Samples *samples = &fit->system.samples;
    int64_t row = k % samples->count;
    return (fit->tree.rows ? fit->tree.rows[row] : row) * samples->columns + k / samples->count;
}

void fit_order_weights(Fit *fit) {
    for (int64_t k = 0; k < system_length(&fit->system); ++k)
        fit->scratch[ordered_place(fit, k)] = fit->weights[k];
}

Status fit_remember(Fit *fit, Output *checkpoint) {
    if (!fit->finished) return iterative_remember(fit, checkpoint);
    double residual = fit->residual; /* of local fits, each rank knows only its own */
    TRY(comm_reduce(checkpoint->comm, &residual, 1, MPI_DOUBLE, MPI_MAX));
    TRY(output_real(checkpoint, "/", "_fit_residual", residual));
    TRY(output_integer(checkpoint, "/", "_iterations", fit->iterative.iterations));
    fit_order_weights(fit);
    TRY(output_shared(checkpoint, "_fit_weights", ELEMENT_F64, system_length(&fit->system), fit->scratch));
    return output_shared(checkpoint, "_fit_polynomial", ELEMENT_F64, system_coefficients(&fit->system),
                         fit->coefficients);
}

static Status recall_finished(Fit *fit, Job *checkpoint) {
    TRY(job_real(checkpoint, "_fit_residual", &fit->residual));
    TRY(job_integer(checkpoint, "_iterations", &fit->iterative.iterations));
    TRY(job_read_dataset(checkpoint, "_fit_weights", ELEMENT_F64, system_length(&fit->system), fit->scratch));
    for (int64_t k = 0; k < system_length(&fit->system); ++k)
        fit->weights[k] = fit->scratch[ordered_place(fit, k)];
    fit->recalled = true;
    const char *solver = NULL;
    const Entry *entry = job_find(checkpoint, "solver");
    if (entry) TRY(job_text(checkpoint, entry, &solver));
    if (entry) TRY(parameter_parse(parameter_find(rbf_parameters, "solver"), solver, fit->config));
    return job_read_dataset(checkpoint, "_fit_polynomial", ELEMENT_F64, system_coefficients(&fit->system),
                            fit->coefficients);
}

Status fit_recall(Fit *fit, Job *checkpoint) {
    TRY(job_real(checkpoint, "epsilon", &fit->system.centres.epsilon));
    fit->config->epsilon = fit->system.centres.epsilon;
    if (job_find(checkpoint, "_fit_residual")) return recall_finished(fit, checkpoint);
    if (fit->method->kind != FIT_ITERATIVE) return OK;
    double start = clock_now();
    TRY(begin(fit));
    fit->begun = true;
    fit->seconds += clock_now() - start;
    return iterative_recall(fit, checkpoint);
}

/* A variance needs the factors, which no checkpoint holds. */
Status fit_advance(Fit *fit, bool *done) {
    double start = clock_now();
    bool known = fit->recalled && !(fit->method->kind == FIT_DENSE && fit->method->with_variance);
    *done = known || fit->method->kind != FIT_ITERATIVE;
    if (!known) TRY(fit->begun ? iterative_advance(fit, done) : begin(fit));
    fit->finished = *done;
    fit->begun = true;
    fit->seconds += clock_now() - start;
    if (!*done || fit->method->kind == FIT_LOCAL) return OK;
    if (fit->method->kind != FIT_GIVEN && !known)
        log_info("Fitted in %s, with a residual of %.2g.", label_duration(fit->seconds).text, fit->residual);
    return team_copy(fit->system.team, fit->system.weights, fit->weights,
                     system_length(&fit->system) * sizeof(double));
}
