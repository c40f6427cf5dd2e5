#include "workloads/rbf/estimator.h"
#include "math/portable.h"
#include <inttypes.h>

Status estimator_allocate(Estimator *self, Fit *fit) {
    const System *system = &fit->system;
    Device *device = system->team->device;
    int64_t batch = fit->sizes.batch, dimensions = system->samples.dimensions;
    int columns = system->samples.columns;
    *self = (Estimator){.fit = fit, .trend = {.columns = columns}};
    TRY(DEVICE_ALLOCATE(device, self->queries, batch * dimensions));
    TRY(DEVICE_ALLOCATE(device, self->estimate, batch * columns));
    TRY(HOST_ALLOCATE(device, self->host_queries, batch * dimensions));
    TRY(HOST_ALLOCATE(device, self->host_estimate, batch * columns));
    if (fit->method->with_variance) TRY(HOST_ALLOCATE(device, self->host_variance, batch));
    if (fit->method->kind != FIT_LOCAL) {
        TRY(DEVICE_ALLOCATE(device, self->trend.frame, 2 * dimensions));
        return DEVICE_ALLOCATE(device, self->trend.coefficients, system_coefficients(system));
    }
    LocalSizes sizes = {.size = fit->method->neighbors,
                        .pitch = fit->method->neighbors,
                        .columns = columns,
                        .capacity = batch};
    TRY(local_allocate(&self->local, system, sizes, fit->sizes.scratch_bytes));
    return fit->method->with_variance ? DEVICE_ALLOCATE(device, self->local.variance, batch) : OK;
}

Status estimator_take_fit(Estimator *self) {
    const Fit *fit = self->fit;
    const System *system = &fit->system;
    if (fit->method->kind == FIT_LOCAL) return local_load(&self->local, system, &fit->tree);
    self->trend.centres = system->centres;
    TRY(TEAM_UPLOAD(system->team, self->trend.frame, system->trend.frame,
                    2 * (int64_t)system->samples.dimensions));
    return TEAM_UPLOAD(system->team, self->trend.coefficients, fit->coefficients,
                       system_coefficients(system));
}

Label estimator_query_label(const Estimator *self, Slice rows, int64_t index) {
    int dimensions = self->fit->method->samples->dimensions;
    Label label = label_print("query %" PRId64 " (counted from 0), at (", rows.first + index);
    for (int axis = 0; axis < dimensions; ++axis)
        text_append(label.text, sizeof label.text, "%.9g%s", self->host_queries[index * dimensions + axis],
                    axis + 1 < dimensions ? ", " : ")");
    return label;
}

static Status estimate_locally(Estimator *self, Slice rows) {
    Fit *fit = self->fit;
    LocalFaults faults;
    local_run(&self->local, &fit->system, (Queries){rows.count, self->queries}, -1);
    TRY(team_copy(fit->system.team, &faults, self->local.faults, sizeof faults));
    if (faults.flat)
        return FAIL(BAD_INPUT,
                    "the %d points nearest %s, do not determine a polynomial of degree %d: they are "
                    "collinear, or on one plane or curve; raise neighbors, or lower degree",
                    fit->method->neighbors, estimator_query_label(self, rows, rows.count - faults.flat).text,
                    fit->method->degree);
    double residual = 0;
    memcpy(&residual, &faults.residual, sizeof residual);
    fit->residual = fit->recalled ? fmax(fit->residual, residual) : residual;
    return fit->residual > fit->config->tolerance ? fit_refuse(fit, fit->residual) : OK;
}

Status estimator_evaluate(Estimator *self, Slice rows) {
    const Fit *fit = self->fit;
    self->trend.out = self->local.estimate = self->estimate;
    if (fit->method->kind == FIT_LOCAL) return estimate_locally(self, rows);
    self->trend.queries = (Queries){rows.count, self->queries};
    system_sum(&fit->system, self->trend.queries, self->estimate);
    LAUNCH(fit->system.team->device, radial_trend, &self->trend);
    if (fit->method->with_variance)
        TRY(dense_variance(&fit->dense, self->trend.queries, self->host_queries, self->host_variance));
    return team_wait(fit->system.team);
}
