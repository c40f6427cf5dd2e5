/* An interpolant is a job of rbf that stays open, with copies of the caller's samples as its arrays. */
#include "workloads/rbf/rbf.h"
#include "library/call.h"
#include "library/live/callbacks.h"
#include "simulation/setup.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct simgpu_rbf {
    simgpu *context;
    Pool pool;
    const char *settings; /* until the source has them */
    JobSource source;
    Array arrays[RBF_SMOOTHING + 1];
    int dimensions, columns;
    Simulation simulation;
    Fit *fit; /* once it is fitted; NULL with no points */
};

static Status copy_rows(Call *call, simgpu_rbf *self, int which, int64_t rows, int columns) {
    simgpu_array array = call->request->arrays[which];
    const char *name = rbf_arrays[which].name;
    double *values = NULL;
    TRY(array_require(array, name, SIMGPU_F64, (double)rows * columns));
    TRY(POOL_ALLOCATE(&self->pool, values, array.count));
    self->arrays[self->source.array_count++] = array_of_matrix(name, values, rows, columns);
    return team_copy(call->team, values, array.data, array.count * sizeof *values);
}

/* Ranks with different samples would make different exchanges, and wait for each other for ever. */
static Status take_samples(Call *call, void *given) {
    simgpu_rbf *self = given;
    const simgpu_array *arrays = call->request->arrays;
    if (!self) return FAIL(FAILED, "the host is out of memory");
    if (self->dimensions < 1 || self->dimensions > RADIAL_DIMENSION_LIMIT || self->columns < 1)
        return FAIL(BAD_INPUT, "dimensions must be from 1 to %d, and columns 1 or more",
                    RADIAL_DIMENSION_LIMIT);
    int64_t count = arrays[RBF_POINTS].count / self->dimensions,
            sizes[] = {count, self->dimensions, self->columns, -count, -self->dimensions, -self->columns};
    if (count > INT32_MAX) return FAIL(BAD_INPUT, "points has more than 2^31 - 1 rows");
    TRY(call_split_settings(
        &self->pool, self->settings,
        "workload|grid|bounds|fit|generate|count|dimensions|query_count|seed|points|values|smoothing|queries",
        &self->source));
    ((char **)self->source.assignments)[self->source.assignment_count++] = "workload=rbf";
    self->source.arrays = self->arrays;
    TRY(copy_rows(call, self, RBF_POINTS, count, self->dimensions));
    TRY(copy_rows(call, self, RBF_VALUES, count, self->columns));
    if (!array_left_out(arrays[RBF_SMOOTHING]))
        TRY(copy_rows(call, self, RBF_SMOOTHING, arrays[RBF_SMOOTHING].count, 1));
    TRY(comm_reduce(call->team->comm, sizes, 6, MPI_INT64_T, MPI_MAX));
    for (int k = 0; k < 3; ++k)
        if (sizes[k] != -sizes[k + 3])
            return FAIL(BAD_INPUT, "every rank must pass the same points and values");
    return OK;
}

static Status pause_at(void *given, SafePoint point) {
    const simgpu_rbf *self = given;
    return callbacks_agree(self->context, self->simulation.team.comm, point);
}

static Status solve(Simulation *simulation, void *given) {
    simgpu_rbf *self = given;
    Fit *fit = &((Rbf *)simulation->task.self)->fit;
    TRY(simulation_load(simulation));
    TRY(simulation_solve(simulation, &(Monitor){.context = self, .pause = pause_at}));
    TRY(estimator_load(fit));
    simulation->team.link = NULL; /* evaluating is not collective */
    self->fit = fit;
    self->context->seconds = simulation->timing.seconds[PHASE_COMPUTE];
    job_print_warnings(&simulation->task.job);
    return OK;
}

static Status fit_job(Simulation *simulation, void *given) {
    simgpu_rbf *self = given;
    self->fit = NULL;
    self->context->used = simulation->device.backend->name;
    TRY(simulation_open_job(simulation, &self->source));
    if (!self->arrays[RBF_POINTS].shape[0]) return OK;
    simulation->resources.open_ended = true;
    TRY(simulation_plan(simulation));
    TRY(simulation_divide(simulation));
    return simulation_on_team(simulation, solve, self);
}

static Status fit_afresh(simgpu_rbf *self, bool local, bool pinned) {
    simulation_close(&self->simulation);
    self->simulation.placement = (Placement){
        .machine = &self->context->machine, .local = local, .pinned = pinned, .settings = {.even = true}};
    return simulation_attempt(&self->simulation, fit_job, self);
}

simgpu_status simgpu_rbf_fit(simgpu *context, const char *settings, int dimensions, int columns,
                             simgpu_array points, simgpu_array values, simgpu_array smoothing,
                             simgpu_rbf **fit) {
    if (!fit) return refuse_null("the place for the fit");
    *fit = calloc(1, sizeof **fit);
    if (*fit)
        **fit = (simgpu_rbf){
            .context = context, .settings = settings, .dimensions = dimensions, .columns = columns};
    simgpu_status status = call_collective(context, REQUEST(take_samples, *fit, points, values, smoothing));
    if (status == SIMGPU_OK && *fit)
        status =
            (simgpu_status)fit_afresh(*fit, false, context_card_holding(context, points.data) != NO_CARD);
    if (status == SIMGPU_OK) return status;
    simgpu_rbf_destroy(*fit);
    *fit = NULL;
    return status;
}

/* Works straight on the caller's arrays. The search for neighbours relies on finite distances. */
static Status evaluate_some(Call *call, Fit *fit, Slice rows, double *queries, double *estimate,
                            double *variance) {
    const Estimator *estimator = &fit->estimator;
    int64_t dimensions = fit->system.samples.dimensions;
    bool local = fit->method->kind == FIT_LOCAL;
    queries += rows.first * dimensions;
    if (local) device_fill(call->device, estimator->local.faults, 0, sizeof(LocalFaults));
    int64_t bad = -1;
    double value = 0;
    if (local || fit->method->with_variance)
        TRY(estimator_check(fit, rows, queries, (int)dimensions, 1e100, &bad, &value));
    if (bad >= 0)
        return FAIL(BAD_INPUT, "queries has %g in row %" PRId64 "; it must be in [-1e100, 1e100]", value,
                    rows.first + bad);
    TRY(estimator_evaluate(fit, rows, queries, estimate + rows.first * fit->system.samples.columns));
    return variance ? team_copy(call->team, variance + rows.first, estimator->variance,
                                rows.count * sizeof *variance)
                    : OK;
}

static Status evaluate(Call *call, void *given) {
    enum { QUERIES, ESTIMATE, VARIANCE };
    const simgpu_array *arrays = call->request->arrays;
    simgpu_rbf *self = given;
    Slice all = {0, arrays[QUERIES].count / self->dimensions};
    double *queries = NULL, *estimate = NULL, *variance = NULL, count = (double)all.count;
    TRY(call_take(call, arrays[QUERIES], "queries", SIMGPU_F64, count * self->dimensions, READS, &queries));
    TRY(call_take(call, arrays[ESTIMATE], "estimate", SIMGPU_F64, count * self->columns, WRITES, &estimate));
    TRY(call_take(call, arrays[VARIANCE], "variance", SIMGPU_F64, count, WRITES | OPTIONAL, &variance));
    bool empty = !self->arrays[RBF_POINTS].shape[0];
    /* Its GPU has failed, or was too full for a call since. */
    if (!empty && (!self->fit || self->simulation.device.stream != call->device->stream))
        TRY(fit_afresh(self, true, device_is_gpu(call->device)));
    if (arrays[VARIANCE].count && (empty || !self->fit->method->with_variance))
        return FAIL(BAD_INPUT, "variance needs a fit of some points with the setting with_variance=true");
    if (empty) device_fill(call->device, estimate, 0, arrays[ESTIMATE].count * sizeof *estimate);
    TRY(call_start_clock(call));
    for (int64_t done = 0; !empty && done < all.count; done += self->fit->sizes.batch)
        TRY(evaluate_some(call, self->fit, slice_piece(all, done, self->fit->sizes.batch), queries, estimate,
                          variance));
    return OK;
}

simgpu_status simgpu_rbf_evaluate(simgpu_rbf *fit, simgpu_array queries, simgpu_array estimate,
                                  simgpu_array variance) {
    if (!fit) return (simgpu_status)FAIL(BAD_INPUT, "the fit is NULL; make one with simgpu_rbf_fit");
    return call_local(fit->context, REQUEST(evaluate, fit, queries, estimate, variance));
}

void simgpu_rbf_destroy(simgpu_rbf *fit) {
    if (!fit) return;
    if (fit->context) context_enter(fit->context);
    simulation_close(&fit->simulation);
    pool_clear(&fit->pool);
    free(fit);
}
