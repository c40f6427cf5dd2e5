/* Evaluating a fit, a batch of queries at a time. */
#include "engine/convert.h"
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
    if (fit->method->with_variance) TRY(DEVICE_ALLOCATE(device, self->variance, batch));
    if (fit->method->kind != FIT_LOCAL) {
        int64_t square = fit->method->with_variance * system->centres.monomials * system->centres.monomials;
        TRY(DEVICE_ALLOCATE(device, self->kriging.basis, 2 * square));
        self->kriging.corner = device->counting ? NULL : self->kriging.basis + square;
        self->kriging.variance = self->variance;
        TRY(DEVICE_ALLOCATE(device, self->trend.frame, 2 * dimensions));
        return DEVICE_ALLOCATE(device, self->trend.coefficients, system_coefficients(system));
    }
    self->local.columns = columns;
    self->local.search.size = self->local.search.pitch = fit->method->neighbors;
    self->local.variance = self->variance;
    return local_allocate(&self->local, system, batch, fit->sizes.scratch_bytes);
}

Status estimator_load(Fit *fit) {
    Estimator *self = &fit->estimator;
    const System *system = &fit->system;
    if (fit->method->kind == FIT_LOCAL) return local_load(&self->local, system, &fit->tree);
    self->trend.centres = system->centres;
    if (fit->method->with_variance) TRY(dense_load_variance(&fit->dense, &self->kriging));
    TRY(TEAM_UPLOAD(system->team, self->trend.frame, system->trend.frame,
                    2 * (int64_t)system->samples.dimensions));
    return TEAM_UPLOAD(system->team, self->trend.coefficients, fit->coefficients,
                       system_coefficients(system));
}

Status estimator_check(const Fit *fit, Slice rows, const double *values, int columns, double limit,
                       int64_t *index, double *value) {
    Team *team = fit->system.team;
    Findings found;
    RowsConvert work = {.count = rows.count * columns,
                        .columns = 1,
                        .from = view_of(values, ELEMENT_F64, 1),
                        .checks = true,
                        .low = -limit,
                        .high = limit};
    *index = -1;
    TRY(convert_run(team, work, &found));
    if (!found.has[FOUND_REFUSED]) return OK;
    SCOPED_POOL pool = {0};
    double *host = NULL;
    int64_t k = 0;
    TRY(POOL_ALLOCATE(&pool, host, work.count));
    TRY(team_copy(team, host, values, work.count * sizeof *host));
    while (fabs(host[k]) <= limit) ++k;
    *index = k / columns;
    *value = host[k];
    return OK;
}

Label estimator_query_label(const Fit *fit, Slice rows, int64_t index) {
    int dimensions = fit->method->samples->dimensions;
    Label label = label_print("query %" PRId64 " (counted from 0), at (", rows.first + index);
    double point[RADIAL_DIMENSION_LIMIT] = {0};
    if (team_copy(fit->system.team, point, fit->estimator.trend.queries.points + index * dimensions,
                  dimensions * sizeof *point) != OK)
        return label_print("query %" PRId64, rows.first + index);
    for (int axis = 0; axis < dimensions; ++axis)
        text_append(label.text, sizeof label.text, "%.9g%s", point[axis], axis + 1 < dimensions ? ", " : ")");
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
    self->kriging.trend = self->trend;
    if (fit->method->with_variance) dense_variance(&fit->dense, self->kriging);
    return team_wait(fit->system.team);
}
