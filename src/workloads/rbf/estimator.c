/* Evaluating a fit, a batch of queries at a time. */
#include "workloads/rbf/fit.h"
#include <inttypes.h>

Status estimator_allocate(Fit *fit) {
    Estimator *self = &fit->estimator;
    const System *system = &fit->system;
    Device *device = system->team->device;
    int64_t batch = fit->sizes.batch, dimensions = system->samples.dimensions;
    int columns = system->samples.columns;
    self->trend.columns = columns;
    TRY(DEVICE_ALLOCATE(device, self->queries, batch * dimensions));
    TRY(DEVICE_ALLOCATE(device, self->estimate, batch * columns));
    TRY(HOST_ALLOCATE(device, self->host_queries, batch * dimensions));
    TRY(HOST_ALLOCATE(device, self->host_estimate, batch * columns));
    if (fit->method->with_variance) TRY(HOST_ALLOCATE(device, self->host_variance, batch));
    if (fit->method->kind != FIT_LOCAL) {
        TRY(DEVICE_ALLOCATE(device, self->trend.frame, 2 * dimensions));
        return DEVICE_ALLOCATE(device, self->trend.coefficients, system_coefficients(system));
    }
    self->local.columns = columns;
    self->local.search.size = self->local.search.pitch = fit->method->neighbors;
    TRY(local_allocate(&self->local, system, batch, fit->sizes.scratch_bytes));
    return fit->method->with_variance ? DEVICE_ALLOCATE(device, self->local.variance, batch) : OK;
}

Status estimator_load(Fit *fit) {
    Estimator *self = &fit->estimator;
    const System *system = &fit->system;
    if (fit->method->kind == FIT_LOCAL) return local_load(&self->local, system, &fit->tree);
    self->trend.centres = system->centres;
    TRY(TEAM_UPLOAD(system->team, self->trend.frame, system->trend.frame,
                    2 * (int64_t)system->samples.dimensions));
    return TEAM_UPLOAD(system->team, self->trend.coefficients, fit->coefficients,
                       system_coefficients(system));
}

Label estimator_query_label(const Fit *fit, Slice rows, int64_t index) {
    int dimensions = fit->method->samples->dimensions;
    Label label = label_print("query %" PRId64 " (counted from 0), at (", rows.first + index);
    for (int axis = 0; axis < dimensions; ++axis)
        text_append(label.text, sizeof label.text, "%.9g%s",
                    fit->estimator.host_queries[index * dimensions + axis],
                    axis + 1 < dimensions ? ", " : ")");
    return label;
}

static Status estimate_locally(Fit *fit, Slice rows, Queries queries) {
    LocalFaults faults;
    local_run(&fit->estimator.local, &fit->system, queries, -1);
    TRY(team_copy(fit->system.team, &faults, fit->estimator.local.faults, sizeof faults));
    if (faults.flat)
        return FAIL(BAD_INPUT,
                    "the %d points nearest %s, do not determine a polynomial of degree %d: they are "
                    "collinear, or on one plane or curve; raise neighbors, or lower degree",
                    fit->method->neighbors, estimator_query_label(fit, rows, rows.count - faults.flat).text,
                    fit->method->degree);
    double residual = 0;
    memcpy(&residual, &faults.residual, sizeof residual);
    fit->residual = fit->recalled ? fmax(fit->residual, residual) : residual;
    return fit->residual > fit->config->tolerance ? fit_refuse(fit, fit->residual) : OK;
}

Status estimator_evaluate(Fit *fit, Slice rows, const double *queries, double *estimate) {
    Estimator *self = &fit->estimator;
    self->trend.queries = (Queries){rows.count, queries};
    self->trend.out = self->local.estimate = estimate;
    if (fit->method->kind == FIT_LOCAL) return estimate_locally(fit, rows, self->trend.queries);
    system_sum(&fit->system, self->trend.queries, estimate);
    LAUNCH(fit->system.team->device, radial_trend, &self->trend);
    if (fit->method->with_variance)
        TRY(dense_variance(&fit->dense, self->trend.queries, self->host_queries, self->host_variance));
    return team_wait(fit->system.team);
}
