#include "workloads/rbf/fit.h"
#include "base/clock.h"
#include "base/log.h"
#include "workloads/rbf/epsilon.h"
#include <inttypes.h>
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
    if (weights->rows != system_length(&fit->system) ||
        polynomial->rows != (int64_t)fit->system.centres.monomials * samples->columns)
        return FAIL(BAD_INPUT, "fit: %s is damaged: its weights or its polynomial do not match its points",
                    fit->config->fit);
    TRY(array_read(weights, (Slice){0, weights->rows}, fit->scratch));
    transpose(fit->scratch, samples->count, samples->columns, fit->weights);
    fit->residual = inputs->earlier_residual;
    return array_read(polynomial, (Slice){0, polynomial->rows}, fit->coefficients);
}

/* Loads the libraries and their kernels, which takes longer than most fits. */
static Status rehearse_dense(Fit *fit) {
    enum { COUNT = 512 };
    System few = fit->system;
    Dense dense = fit->dense;
    if (few.samples.count < 4 * (int64_t)COUNT || few.team->device->backend->host_memory) return OK;
    dense.system = &few;
    dense.factored.order = few.centres.count = few.samples.count = COUNT;
    bool sound = false;
    TRY(dense_factor(&dense, false, &sound));
    dense.factored.columns = 1;
    LAUNCH(few.team->device, matrix_solve, &dense.factored);
    return team_wait(few.team);
}

Status fit_create(Fit *fit, const Method *method, RbfConfig *config, const Samples *samples,
                  const Inputs *inputs, Team *team) {
    *fit = (Fit){method, config,
                 method_allowance(method, team->shares[team->comm->rank],
                                  (double)(team->device->budget - team->device->used))};
    Samples ordered = *samples;
    if (method->kind == FIT_ITERATIVE || method->kind == FIT_LOCAL) {
        double start = clock_now();
        TRY(tree_build(&fit->tree, &team->pool, samples, team->device->threads));
        TRY(samples_select(&ordered, &team->pool, samples, fit->tree.rows, samples->count));
        fit->seconds = clock_now() - start;
    }
    TRY(system_create(&fit->system, team, &ordered, config, fit->allowance.tile_values));
    TRY(POOL_ALLOCATE(&team->pool, fit->weights, system_length(&fit->system)));
    TRY(POOL_ALLOCATE(&team->pool, fit->scratch, system_length(&fit->system)));
    TRY(POOL_ALLOCATE(&team->pool, fit->coefficients, (int64_t)method->shape.monomials * method->columns));
    if (method->kind == FIT_GIVEN) return read_earlier(fit, inputs);
    if (method->kind != FIT_DENSE || !(factors_here(fit) || method->chooses_epsilon)) return OK;
    TRY(dense_create(&fit->dense, &fit->system, method->with_variance || method->chooses_epsilon));
    return rehearse_dense(fit);
}

static Status choose_on_patch(Fit *fit) {
    Team *team = fit->system.team;
    Samples samples;
    System patch;
    Dense dense;
    TRY(epsilon_patch(&samples, &team->pool, &fit->system.samples, fit->method->patch));
    TRY(system_create(&patch, team, &samples, fit->config, 1 << 10));
    if (!patch.trend.determined)
        return FAIL(BAD_INPUT, "epsilon=auto tries the points near the middle, which do not determine the "
                               "polynomial; give epsilon");
    TRY(dense_create(&dense, &patch, true));
    TRY(epsilon_choose(&patch, &dense, fit->config->tolerance));
    fit->system.centres.epsilon = patch.centres.epsilon;
    return OK;
}

Status fit_refuse(const Fit *fit, double residual) {
    const RbfConfig *config = fit->config;
    Label miss = isfinite(residual) ? label_print("misses its own data by %.2g of their size", residual)
                                    : label_print("has no solution");
    return FAIL(
        FAILED, "the fit %s, and tolerance is %g: %s; %s", miss.text, config->tolerance,
        fit->method->kind == FIT_ITERATIVE ? "the system is too ill-conditioned for the iterative solver"
                                           : "the system is ill-conditioned",
        radial_is_scale_free(config->kernel)
            ? "set smoothing above 0, remove points that nearly coincide, use neighbors, or raise tolerance"
            : "raise epsilon or use epsilon=auto, set smoothing above 0, or use kernel=thin_plate_spline");
}

static Status solve_by(Fit *fit, bool pivoting) {
    bool sound = false;
    fit->residual = INFINITY;
    TRY(dense_factor(&fit->dense, pivoting, &sound));
    return sound ? dense_fit(&fit->dense, fit->weights, fit->scratch, fit->coefficients, &fit->residual) : OK;
}

static Status fit_densely(Fit *fit) {
    const System *system = &fit->system;
    Comm *comm = system->team->comm;
    if (factors_here(fit)) {
        TRY(solve_by(fit, false));
        if (isinf(fit->residual)) TRY(solve_by(fit, true));
        if (fit->residual > fit->config->tolerance) return fit_refuse(fit, fit->residual);
    }
    int leader = leading_rank(system->team);
    bool pivoted = fit->dense.factored.pivots;
    TRY(comm_broadcast(comm, &pivoted, sizeof pivoted, leader));
    TRY(comm_broadcast(comm, &fit->residual, sizeof fit->residual, leader));
    TRY(comm_broadcast(comm, fit->coefficients,
                       (size_t)system->centres.monomials * system->samples.columns * sizeof(double), leader));
    for (int64_t first = 0; first < system_length(system); first += system->samples.count)
        TRY(comm_broadcast(comm, fit->weights + first, system->samples.count * sizeof(double), leader));
    if (pivoted)
        log_warning("Cholesky's method broke down, as the matrix is not numerically definite; the fit used "
                    "LU instead");
    return OK;
}

/* The recurrence drifts from the true residual, so only that can end the fit. */
static Status iterate(Fit *fit, bool *done) {
    Iterative *iterative = &fit->iterative;
    double start = clock_now(), tolerance = fit->config->tolerance;
    if (iterative->estimate > tolerance) TRY(iterative_step(iterative));
    (clock_now() - start > 0.5 ? log_info : log_detail)("Iteration %" PRId64 ": residual %.2g.",
                                                        iterative->iterations, iterative->estimate);
    bool stuck = iterative_is_stuck(iterative);
    if (iterative->estimate > tolerance && !stuck) return OK;
    TRY(system_residual(&fit->system, fit->weights, true, iterative->residual, fit->coefficients,
                        &fit->residual));
    iterative_restart(iterative);
    *done = fit->residual <= tolerance;
    return *done || !stuck ? OK : fit_refuse(fit, fit->residual);
}

static Status begin(Fit *fit) {
    const Method *method = fit->method;
    if (method->chooses_epsilon)
        TRY(method->kind == FIT_DENSE ? epsilon_choose(&fit->system, &fit->dense, fit->config->tolerance)
                                      : choose_on_patch(fit));
    fit->config->epsilon = fit->system.centres.epsilon;
    if (method->kind == FIT_DENSE) return fit_densely(fit);
    if (method->kind != FIT_ITERATIVE) return OK;
    TRY(preconditioner_create(&fit->iterative.preconditioner, &fit->system, &fit->tree, fit->config,
                              fit->allowance.room));
    return iterative_create(&fit->iterative, &fit->system, fit->weights);
}

Status fit_advance(Fit *fit, bool *done) {
    double start = clock_now();
    *done = fit->method->kind != FIT_ITERATIVE;
    TRY(fit->begun ? iterate(fit, done) : begin(fit));
    fit->begun = true;
    fit->seconds += clock_now() - start;
    if (!*done || fit->method->kind == FIT_LOCAL) return OK;
    if (fit->method->kind != FIT_GIVEN)
        log_info("Fitted in %s, with a residual of %.2g.", label_duration(fit->seconds).text, fit->residual);
    return team_copy(fit->system.team, fit->system.weights, fit->weights,
                     system_length(&fit->system) * sizeof(double));
}
