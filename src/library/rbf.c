#include "library/call.h"
#include "math/portable.h"
#include "workloads/rbf/estimator.h"
#include <inttypes.h>
#include <stdlib.h>

enum { BATCH_QUERIES = 1 << 18 };

struct simgpu_rbf {
    simgpu *context;
    Job job; /* its pool holds the samples */
    RbfConfig config;
    Array arrays[RBF_ARRAYS];
    Inputs inputs;
    Samples samples;

    Device device;
    Team team;
    Method method;
    Fit fit;
    Estimator estimator;
    bool fitted;
};

typedef struct {
    simgpu_rbf *self;
    const char *settings;
    int dimensions, columns;
    simgpu_array points, values, smoothing;
} Fitting;

static Status take_rows(Call *call, simgpu_rbf *self, int which, simgpu_array array, int64_t rows,
                        int columns) {
    Field *spec = &self->inputs.specs[which];
    double *values = NULL;
    *spec = rbf_arrays[which];
    spec->columns = columns;
    TRY(array_require(array, spec->name, SIMGPU_F64, (double)rows * columns));
    TRY(call_take_on_host(call, array, &values));
    return array_of_rows(&self->arrays[which], spec, values, rows);
}

static Status take_samples(Call *call, const Fitting *fitting) {
    simgpu_rbf *self = fitting->self;
    if (fitting->dimensions < 1 || fitting->dimensions > RADIAL_DIMENSION_LIMIT || fitting->columns < 1)
        return FAIL(BAD_INPUT, "dimensions must be from 1 to %d, and columns 1 or more",
                    RADIAL_DIMENSION_LIMIT);
    int64_t count = fitting->points.count / fitting->dimensions;
    if (count > INT32_MAX) return FAIL(BAD_INPUT, "points has more than 2^31 - 1 rows");
    job_close(&self->job);
    self->job = (Job){0};
    self->inputs = (Inputs){self->arrays, .dimensions = fitting->dimensions, .columns = fitting->columns};
    TRY(call_settings(&self->job, fitting->settings, rbf_parameters,
                      "grid|bounds|fit|generate|count|dimensions|query_count|seed|smoothing", &self->config));
    TRY(rbf_settle_kernel(&self->config, &self->job));
    TRY(take_rows(call, self, RBF_POINTS, fitting->points, count, fitting->dimensions));
    TRY(take_rows(call, self, RBF_VALUES, fitting->values, count, fitting->columns));
    if (!array_left_out(fitting->smoothing))
        TRY(take_rows(call, self, RBF_SMOOTHING, fitting->smoothing, fitting->smoothing.count, 1));
    TRY(array_match(&self->arrays[RBF_SMOOTHING], &self->arrays[RBF_POINTS]));
    return samples_read(&self->samples, &self->job.pool, &self->inputs, &self->config);
}

static Status solve(Call *call, simgpu_rbf *self, bool collective) {
    RbfConfig given = self->config;
    TRY(call_team(call, collective, &self->device, &self->team));
    TRY(method_choose(&self->method, &self->config, &self->inputs, self->samples.count,
                      BATCH_QUERIES * (int64_t)self->team.comm->size, self->team.comm, &self->device));
    TRY(trend_check(&self->samples, (int)self->config.degree, "points"));
    TRY(fit_create(&self->fit, &self->method, &self->config, &self->samples, &self->inputs, &self->team));
    TRY(call_start_clock(call));
    for (bool done = false; !done;) TRY(fit_advance(&self->fit, &done));
    TRY(estimator_create(&self->estimator, &self->fit));
    TRY(team_wait(&self->team));
    self->team.link = NULL; /* evaluating is not collective */
    self->config.solver = given.solver;
    return OK;
}

/* The fit's memory is its own, so the call has to be told if that ran out. */
static Status fit_afresh(Call *call, simgpu_rbf *self, bool collective) {
    team_close(&self->team);
    Status status = self->samples.count ? solve(call, self, collective) : OK;
    call->device.refused |= self->device.refused || self->device.over_budget;
    self->fitted = status == OK;
    return status;
}

/* Ranks with different samples would make different exchanges, and wait for each other for ever. */
static Status check_alike(Call *call, const Samples *samples) {
    int64_t sizes[] = {samples->count,  samples->dimensions,  samples->columns,
                       -samples->count, -samples->dimensions, -samples->columns};
    TRY(comm_reduce(call->team.comm, sizes, 6, MPI_INT64_T, MPI_MAX));
    for (int k = 0; k < 3; ++k)
        if (sizes[k] != -sizes[k + 3])
            return FAIL(BAD_INPUT, "every rank must pass the same points and values");
    return OK;
}

static Status fit_first(Call *call, void *given) {
    const Fitting *fitting = given;
    if (!fitting->self) return FAIL(FAILED, "the host is out of memory");
    TRY(take_samples(call, fitting));
    TRY(check_alike(call, &fitting->self->samples));
    return fit_afresh(call, fitting->self, true);
}

simgpu_status simgpu_rbf_fit(simgpu *context, const char *settings, int dimensions, int columns,
                             simgpu_array points, simgpu_array values, simgpu_array smoothing,
                             simgpu_rbf **fit) {
    if (!fit) return refuse_null("the place for the fit");
    *fit = calloc(1, sizeof **fit);
    if (*fit) (*fit)->context = context;
    Fitting fitting = {*fit, settings, dimensions, columns, points, values, smoothing};
    simgpu_status status = call_collective(context, REQUEST(fit_first, &fitting, points, values, smoothing));
    if (status == SIMGPU_OK) return status;
    simgpu_rbf_destroy(*fit);
    *fit = NULL;
    return status;
}

typedef struct {
    simgpu_rbf *self;
    simgpu_array queries, estimate, variance;
} Evaluating;

/* The search for neighbours relies on finite distances. */
static Status read_queries(Call *call, const Estimator *estimator, Slice rows, int dimensions) {
    double *queries = estimator->host_queries;
    TRY(team_copy(&call->team, queries, estimator->queries, rows.count * dimensions * sizeof *queries));
    for (int64_t k = 0; k < rows.count * dimensions; ++k)
        if (!(fabs(queries[k]) <= 1e100))
            return FAIL(BAD_INPUT, "queries has %g in row %" PRId64 "; it must be in [-1e100, 1e100]",
                        queries[k], rows.first + k / dimensions);
    return OK;
}

/* A copy of the estimator works straight on the caller's arrays. */
static Status evaluate_some(Call *call, const simgpu_rbf *self, Slice rows, double *queries, double *estimate,
                            double *variance) {
    Estimator estimator = self->estimator;
    estimator.queries = queries + rows.first * self->samples.dimensions;
    estimator.estimate = estimate + rows.first * self->samples.columns;
    if (self->method.kind == FIT_LOCAL)
        device_fill(&call->device, estimator.local.faults, 0, sizeof(LocalFaults));
    if (self->method.kind == FIT_LOCAL || self->method.with_variance)
        TRY(read_queries(call, &estimator, rows, self->samples.dimensions));
    TRY(estimator_evaluate(&estimator, rows));
    if (!variance) return OK;
    return team_copy(&call->team, variance + rows.first,
                     estimator.local.variance ? estimator.local.variance : estimator.host_variance,
                     rows.count * sizeof *variance);
}

static Status evaluate(Call *call, void *given) {
    const Evaluating *evaluating = given;
    simgpu_rbf *self = evaluating->self;
    Slice all = {0, evaluating->queries.count / self->samples.dimensions};
    double *queries = NULL, *estimate = NULL, *variance = NULL, count = (double)all.count;
    TRY(call_take(call, evaluating->queries, "queries", SIMGPU_F64, count * self->samples.dimensions, READS,
                  &queries));
    TRY(call_take(call, evaluating->estimate, "estimate", SIMGPU_F64, count * self->samples.columns, WRITES,
                  &estimate));
    TRY(call_take(call, evaluating->variance, "variance", SIMGPU_F64, count, WRITES | OPTIONAL, &variance));
    if (evaluating->variance.count && !(self->config.with_variance && self->samples.count))
        return FAIL(BAD_INPUT, "variance needs a fit of some points with the setting with_variance=true");
    if (!self->samples.count) {
        device_fill(&call->device, estimate, 0, evaluating->estimate.count * sizeof *estimate);
        return OK;
    }
    if (!self->fitted || self->device.stream != call->device.stream)
        TRY(fit_afresh(call, self, false)); /* its GPU has failed */
    TRY(call_start_clock(call));
    for (int64_t done = 0; done < all.count; done += self->fit.allowance.batch)
        TRY(evaluate_some(call, self, slice_piece(all, done, self->fit.allowance.batch), queries, estimate,
                          variance));
    return OK;
}

simgpu_status simgpu_rbf_evaluate(simgpu_rbf *fit, simgpu_array queries, simgpu_array estimate,
                                  simgpu_array variance) {
    if (!fit) return (simgpu_status)FAIL(BAD_INPUT, "the fit is NULL; make one with simgpu_rbf_fit");
    Evaluating evaluating = {fit, queries, estimate, variance};
    return call_local(fit->context, REQUEST(evaluate, &evaluating, queries, estimate, variance));
}

void simgpu_rbf_destroy(simgpu_rbf *fit) {
    if (!fit) return;
    if (fit->context) context_enter(fit->context);
    team_close(&fit->team);
    job_close(&fit->job);
    free(fit);
}
