#include "workloads/rbf/estimator.h"
#include "math/portable.h"
#include <inttypes.h>

/* As many queries as fit, and take a second or so. */
static Status plan_rounds(Estimator *self) {
    const Method *method = self->fit->method;
    Team *team = self->fit->system.team;
    double count = (double)method->shape.count, each = method->neighbors       ? pow(method->neighbors, 3) / 8
                                                       : method->with_variance ? count * count / 32
                                                                               : count;
    double pace = device_scale(team->device, 1e9, 1e12);
    double capacity = fmin((double)self->fit->allowance.batch, fmax(pace / each, 1024));
    return batches_plan(&self->batches, team, (Slice){0, self->targets->places.rows}, (int64_t)capacity);
}

Status estimator_allocate(Estimator *self, Fit *fit) {
    const System *system = &fit->system;
    Device *device = system->team->device;
    int64_t batch = fit->allowance.batch, dimensions = system->samples.dimensions;
    int columns = system->samples.columns;
    *self = (Estimator){.fit = fit, .trend = {.columns = columns}};
    TRY(DEVICE_ALLOCATE(device, self->queries, batch * dimensions));
    TRY(DEVICE_ALLOCATE(device, self->estimate, batch * columns));
    TRY(HOST_ALLOCATE(device, self->host_queries, batch * dimensions));
    TRY(HOST_ALLOCATE(device, self->host_estimate, batch * columns));
    if (fit->method->with_variance) TRY(HOST_ALLOCATE(device, self->host_variance, batch));
    if (fit->method->kind != FIT_LOCAL) {
        TRY(DEVICE_ALLOCATE(device, self->trend.frame, 2 * dimensions));
        return DEVICE_ALLOCATE(device, self->trend.coefficients,
                               (int64_t)system->centres.monomials * columns);
    }
    LocalSizes sizes = {.size = fit->method->neighbors,
                        .pitch = fit->method->neighbors,
                        .columns = columns,
                        .capacity = batch};
    sizes.slots = local_slots(&system->centres, sizes, device, fit->allowance.scratch_bytes);
    TRY(local_allocate(&self->local, system, sizes));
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
                       (int64_t)system->centres.monomials * system->samples.columns);
}

Status estimator_begin(Estimator *self, const Targets *targets, Output *output) {
    self->targets = targets;
    TRY(plan_rounds(self));
    int64_t shape[ARRAY_RANK_LIMIT];
    memcpy(shape, targets->shape, sizeof shape);
    shape[targets->rank] = self->fit->method->columns;
    TRY(output_flat(output, rbf_arrays[RBF_ESTIMATE].name, ELEMENT_F64, false,
                    targets->rank + self->fit->method->inputs->specs[RBF_VALUES].matrix, shape,
                    &self->estimate_output));
    self->estimate_output.columns = self->fit->method->columns;
    if (!self->fit->method->with_variance) return OK;
    return output_flat(output, rbf_arrays[RBF_VARIANCE].name, ELEMENT_F64, false, targets->rank, shape,
                       &self->variance_output);
}

Status estimator_load(Estimator *self, int64_t round) {
    Slice rows = batches_own(&self->batches, round);
    TRY(array_read(&self->targets->places, rows, self->host_queries));
    return team_copy(self->fit->system.team, self->queries, self->host_queries,
                     rows.count * self->fit->method->shape.dimensions * sizeof(double));
}

static Label query_label(const Estimator *self, Slice rows, int64_t index) {
    int dimensions = self->fit->method->shape.dimensions;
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
                    fit->method->neighbors, query_label(self, rows, rows.count - faults.flat).text,
                    fit->method->shape.degree);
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

Status estimator_compute(Estimator *self, int64_t round) {
    return estimator_evaluate(self, batches_own(&self->batches, round));
}

Status estimator_store(Estimator *self, int64_t round) {
    Team *team = self->fit->system.team;
    Slice rows = batches_own(&self->batches, round);
    int columns = self->fit->method->columns;
    TRY(team_copy(team, self->host_estimate, self->estimate, rows.count * columns * sizeof(double)));
    for (int64_t k = 0; k < rows.count * columns; ++k)
        if (!isfinite(self->host_estimate[k]))
            return FAIL(FAILED, "the estimate overflows at %s; it is too far from the points",
                        query_label(self, rows, k / columns).text);
    TRY(output_rows(&self->estimate_output, rows, self->host_estimate));
    if (self->local.variance)
        TRY(team_copy(team, self->host_variance, self->local.variance, rows.count * sizeof(double)));
    return self->fit->method->with_variance ? output_rows(&self->variance_output, rows, self->host_variance)
                                            : OK;
}
