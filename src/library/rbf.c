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
    Array arrays[RBF_DRIFT + 1];
    int dimensions, columns, drifts;
    int estimates; /* of a query: its columns, and any realisations */
    /* What all ranks have found together, for each to evaluate by itself. */
    Array weights, polynomial;
    RbfConfig found;
    bool apart; /* that is still to be set up */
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

/* The setting `drifts` is this call's own. */
static Status split_drift(simgpu_rbf *self) {
    char **words = (char **)self->source.assignments;
    Array *points = &self->arrays[RBF_POINTS];
    int64_t drifts = 0, rows = points->shape[0], width = self->dimensions;
    for (int k = self->source.assignment_count - 1; k >= 0; --k) {
        if (strncmp(words[k], "drifts=", strlen("drifts=")) != 0) continue;
        if (!text_to_integer(words[k] + strlen("drifts="), &drifts) || drifts < 0 || drifts >= width)
            return FAIL(BAD_INPUT, "%s: it must be from 0 to %d, as the points need a coordinate", words[k],
                        self->dimensions - 1);
        words[k] = words[--self->source.assignment_count];
    }
    if (!(self->drifts = (int)drifts)) return OK;
    const double *both = points->source;
    double *apart = NULL;
    TRY(POOL_ALLOCATE(&self->pool, apart, rows * width));
    double *drift = apart + rows * (width - drifts);
    for (int64_t row = 0; row < rows; ++row) {
        memcpy(apart + row * (width - drifts), both + row * width, (width - drifts) * sizeof *both);
        memcpy(drift + row * drifts, both + (row + 1) * width - drifts, drifts * sizeof *both);
    }
    *points = array_of_matrix(points->origin, apart, rows, width - drifts);
    self->arrays[self->source.array_count++] =
        array_of_matrix(rbf_arrays[RBF_DRIFT].name, drift, rows, drifts);
    return OK;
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
    TRY(call_split_settings(&self->pool, self->settings,
                            "workload|grid|cell|bounds|fit|generate|count|dimensions|query_count|points|"
                            "values|drift|queries|query_drift",
                            &self->source));
    for (int k = 0; k < self->source.assignment_count; ++k) {
        const char *word = self->source.assignments[k];
        if (strncmp(word, "smoothing=", strlen("smoothing=")) == 0 &&
            (!same_name(word, "smoothing=auto") || !array_left_out(arrays[RBF_SMOOTHING])))
            return FAIL(BAD_INPUT,
                        "smoothing is not a setting of this call, but for auto with no array of it");
    }
    ((char **)self->source.assignments)[self->source.assignment_count++] = "workload=rbf";
    self->source.arrays = self->arrays;
    TRY(copy_rows(call, self, RBF_POINTS, count, self->dimensions));
    TRY(copy_rows(call, self, RBF_VALUES, count, self->columns));
    if (!array_left_out(arrays[RBF_SMOOTHING]))
        TRY(copy_rows(call, self, RBF_SMOOTHING, arrays[RBF_SMOOTHING].count, 1));
    TRY(split_drift(self));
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

/* Evaluating is not collective, so each rank needs all of a fit that is split. */
static Status share_weights(simgpu_rbf *self, Fit *fit) {
    const Samples *samples = fit->method->samples;
    Comm *comm = fit->team->comm;
    int64_t columns = fit->method->columns;
    Slice *slices = NULL;
    double *weights = NULL, *coefficients = NULL;
    TRY(POOL_ALLOCATE(&self->pool, slices, comm->size));
    TRY(POOL_ALLOCATE(&self->pool, weights, samples->total * columns));
    TRY(POOL_ALLOCATE(&self->pool, coefficients, fit_coefficients(fit)));
    TRY(comm_gather(comm, &(Slice){samples->first, samples->count}, slices, sizeof *slices));
    TRY(fit_get_weights(fit, weights + samples->first * columns));
    TRY(comm_gather_slices(comm, weights, columns * sizeof *weights, slices));
    memcpy(coefficients, fit->coefficients, fit_coefficients(fit) * sizeof *coefficients);
    self->weights = array_of_matrix("weights", weights, samples->total, columns);
    self->polynomial = array_of_matrix("polynomial", coefficients, fit_centres(fit)->monomials, columns);
    self->found = *fit->config;
    self->found.earlier_residual = fit->residual;
    self->found.earlier_order = fit->iterative.product.order ? fit->iterative.product.order : -1;
    self->apart = true;
    TRY(array_conform(&self->weights, &rbf_arrays[RBF_WEIGHTS]));
    return array_conform(&self->polynomial, &rbf_arrays[RBF_POLYNOMIAL]);
}

/* A dense fit's ranks share its errors. */
static Status share_errors(Fit *fit) {
    Validation *found = &fit->validation;
    Comm *comm = fit->team->comm;
    int64_t columns = fit->method->samples->columns, total = fit->method->samples->total;
    Slice *slices = NULL;
    double *errors = NULL;
    TRY(POOL_ALLOCATE(&fit->team->pool, slices, comm->size));
    TRY(POOL_ALLOCATE(&fit->team->pool, errors, total * columns));
    TRY(comm_gather(comm, &found->rows, slices, sizeof *slices));
    memcpy(errors + found->rows.first * columns, found->errors, found->rows.count * columns * sizeof *errors);
    found->errors = errors;
    found->rows = (Slice){0, total};
    return comm_gather_slices(comm, errors, columns * sizeof *errors, slices);
}

static Status solve(Simulation *simulation, void *given) {
    simgpu_rbf *self = given;
    Fit *fit = &((Rbf *)simulation->task.self)->fit;
    TRY(simulation_load(simulation));
    TRY(simulation_solve(simulation, &(Monitor){.context = self, .pause = pause_at}));
    if (method_is_split(fit->method) && fit->team->comm->size > 1) return share_weights(self, fit);
    if (fit->config->cross_validate) TRY(share_errors(fit));
    TRY(estimator_load(fit));
    simulation->team.link = NULL; /* evaluating is not collective */
    self->fit = fit;
    self->estimates = fit->method->columns;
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
    Rbf *job = simulation->task.self;
    if (array_given(&self->weights)) {
        simulation->task.arrays[RBF_WEIGHTS] = self->weights;
        simulation->task.arrays[RBF_POLYNOMIAL] = self->polynomial;
        job->config.solver = SOLVER_ITERATIVE;
    }
    TRY(simulation_plan(simulation));
    if (array_given(&self->weights)) {
        job->config.epsilon = self->found.epsilon;
        job->config.smoothing_scale = self->found.smoothing_scale;
        job->config.earlier_residual = self->found.earlier_residual;
        job->config.earlier_order = self->found.earlier_order;
    }
    if ((self->apart = job->method.kind == FIT_LOCAL && simulation->world->size > 1)) return OK;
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
        **fit = (simgpu_rbf){.context = context,
                             .settings = settings,
                             .dimensions = dimensions,
                             .columns = columns,
                             .estimates = columns};
    simgpu_status status = call_collective(context, REQUEST(take_samples, *fit, points, values, smoothing));
    bool pinned = status == SIMGPU_OK && context_card_holding(context, points.data) != NO_CARD;
    if (status == SIMGPU_OK && *fit) status = (simgpu_status)fit_afresh(*fit, false, pinned);
    if (status == SIMGPU_OK && *fit && (*fit)->apart) status = (simgpu_status)fit_afresh(*fit, true, pinned);
    if (status == SIMGPU_OK) return status;
    simgpu_rbf_destroy(*fit);
    *fit = NULL;
    return status;
}

/* Works straight on the caller's arrays. The search for neighbours relies on finite distances. */
static Status evaluate_some(Call *call, Fit *fit, Slice rows, double *queries, double *estimate,
                            double *variance) {
    const Estimator *estimator = &fit->estimator;
    int64_t dimensions = fit->method->samples->given_width;
    bool local = fit->method->kind == FIT_LOCAL;
    queries += rows.first * dimensions;
    if (local) device_fill(call->device, fit->neighbours.work.faults, 0, sizeof(LocalFaults));
    int64_t bad = -1;
    double value = 0;
    if (method_is_split(fit->method) || fit->method->with_variance || estimator->placed)
        TRY(estimator_check(fit, rows, queries, (int)dimensions, 1e100, &bad, &value));
    if (bad >= 0)
        return FAIL(BAD_INPUT, "queries has %g in row %" PRId64 "; it must be in [-1e100, 1e100]", value,
                    rows.first + bad);
    KrigingPlace place = {.points = queries,
                          .drift = queries + fit->config->geometry.given,
                          .point_step = dimensions,
                          .drift_step = dimensions};
    TRY(estimator_evaluate(fit, rows, place, true, variance, estimate + rows.first * fit->method->columns));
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
    TRY(call_take(call, arrays[ESTIMATE], "estimate", SIMGPU_F64, count * self->estimates, WRITES,
                  &estimate));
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

simgpu_status simgpu_rbf_read(simgpu_rbf *fit, const char *name, simgpu_array out, int64_t *count) {
    if (!fit || !name) return refuse_null(fit ? "the name" : "the fit");
    if (!fit->fit) return (simgpu_status)FAIL(BAD_INPUT, "the fit has no points, or its GPU has failed");
    const Rbf *job = fit->simulation.task.self;
    const RbfConfig *config = &job->config;
    const Validation *found = &job->fit.validation;
    double pairs[BIN_LIMIT], order = job->fit.iterative.product.order;
    for (int bin = 0; bin < job->variogram.bins; ++bin) pairs[bin] = (double)job->variogram.pairs[bin];
    int64_t kriging = rbf_is_kriging(config), columns = config->cross_validate ? job->samples.columns : 0,
            bins = job->variogram.bins, curve = bins ? CURVE_POINTS : 0;
    double distances[CURVE_POINTS], model[CURVE_POINTS];
    if (curve) variogram_curve(&job->variogram, config, distances, model);
    const struct {
        const double *values;
        int64_t count;
    } results[] = {{&config->epsilon, 1},
                   {&config->smoothing_scale, config->smooths_evenly},
                   {&job->fit.residual, 1},
                   {&order, 1},
                   {&config->sill, kriging},
                   {&config->range, kriging},
                   {&config->nugget, kriging},
                   {job->variogram.distance, bins},
                   {job->variogram.gamma, bins},
                   {pairs, bins},
                   {distances, curve},
                   {model, curve},
                   {found->errors, found->rows.count * columns},
                   {found->rmse, columns},
                   {found->mean_squared_z, columns * kriging}};
    static const char names[] =
        "epsilon|smoothing|residual|order|sill|range|nugget|distance|gamma|pairs|model_distance|model|"
        "error|rmse|mean_squared_z";
    int which = choice_index(names, name);
    if (which == NO_CHOICE)
        return (simgpu_status)FAIL(BAD_INPUT, "a fit has no %.60s; it has %s", name, names);
    if (count) *count = results[which].count;
    if (array_left_out(out)) return SIMGPU_OK;
    Status status = array_require(out, name, SIMGPU_F64, (double)results[which].count);
    if (status == OK) context_enter(fit->context);
    if (status == OK)
        status = team_copy(job->fit.team, out.data, results[which].values, out.count * sizeof(double));
    return (simgpu_status)status;
}

void simgpu_rbf_destroy(simgpu_rbf *fit) {
    if (!fit) return;
    if (fit->context) context_enter(fit->context);
    simulation_close(&fit->simulation);
    pool_clear(&fit->pool);
    free(fit);
}
