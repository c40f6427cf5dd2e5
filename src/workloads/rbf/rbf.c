/* The rbf workload: a surface through scattered measurements. */
#include "workloads/rbf/rbf.h"
#include "engine/convert.h"
#include "engine/trial.h"
#include "math/philox.h"
#include <float.h>

/* The kernel values that a fast sum costs; and the points up to which kriging gives its variance unasked, and
 * to which a plan checks their polynomial for a split fit. */
enum { FAST_EFFORT = 4000, VARIANCE_POINTS = 5000, CHECKED_POINTS = 1 << 16 };

/* To plan for, in a job whose queries come later. A small fit must not pay for clearing large buffers. */
static int64_t later_queries(const Team *team, int64_t points) {
    return team->comm->size > 1 || device_is_gpu(team->device) || points > 1024
               ? (int64_t)team->comm->size << 18
               : 1 << 12;
}

/* In kernel values, of the work that ranks share. */
static double effort_of(const Method *method) {
    double count = (double)method->samples->total, queries = (double)method->queries,
           trials = method->tunes ? 34 : 0;
    if (method->kind == FIT_LOCAL) return queries * pow(method->neighbors, 2) * (4 + method->neighbors / 8.0);
    if (method->kind == FIT_ITERATIVE && !method->given) queries += 20 * count;
    if (method->kind == FIT_ITERATIVE) return queries * (method->fast ? fmin(count, FAST_EFFORT) : count);
    return count * (queries + (method->with_variance ? queries * count / 32 : 0) +
                    trials * count * (1 + count / 100));
}

static Status read_samples(Rbf *self, Job *job, const Resources *resources, Plan *plan) {
    const Inputs *inputs = &self->inputs;
    int64_t given = inputs->arrays[RBF_POINTS].rows, gaps = 0;
    plan->items = given;
    plan->item_name = "points";
    TRY(plan_check_disk(plan, resources->disk));
    TRY(plan_check_memory(plan, inputs->arrays[RBF_POINTS].origin,
                          8.0 * (inputs->dimensions + 2 * inputs->columns + 1),
                          fmin(resources->budget, resources->host_memory)));
    TRY(samples_read(&self->samples, resources->team, inputs, &self->config, &gaps));
    self->readers = resources->team->comm->size;
    plan->items = self->samples.total;
    if (gaps)
        TRY(job_warn(job, "left out %s of %" PRId64 ", whose value%s is missing",
                     label_count(gaps, "row").text, given,
                     inputs->drifts ? ", drift or place" : " or place"));
    double ends[2];
    TRY(rows_bounds_of_all(resources->team->comm, self->samples.smoothing, self->samples.count, 1, 1, ends));
    self->config.is_smoothed = ends[1] > 0;
    if (plan->items == given - gaps) return OK;
    return job_remark(job, "Merged %s into earlier ones at the same places, which leaves %s.",
                      label_count(given - gaps - plan->items, "repeated row").text,
                      label_count(plan->items, "point").text);
}

static Status plan_kriging(Rbf *self, Job *job, Team *team) {
    RbfConfig *config = &self->config;
    if (config->kernel == RADIAL_MATERN) TRY(kriging_tabulate_matern(config, &job->pool));
    if (!rbf_is_kriging(config) || trend_monomials(self->samples.dimensions, config->degree) > MONOMIAL_LIMIT)
        return OK;
    TRY(variogram_measure(&self->variogram, team, &self->samples, config));
    TRY(variogram_fit(&self->variogram, config, job));
    kriging_apply(config);
    if (!config->fit && !job_find(job, "with_variance"))
        config->with_variance = rbf_is_local(config) || (self->samples.total <= VARIANCE_POINTS &&
                                                         config->solver != SOLVER_ITERATIVE);
    return OK;
}

static double result_bytes(const Rbf *self) {
    const Inputs *inputs = &self->inputs;
    return 8.0 * (double)inputs->arrays[RBF_POINTS].rows * (inputs->dimensions + 2 * inputs->columns + 1) +
           8.0 * (double)inputs->targets.rows *
               (double)(inputs->columns + self->config.with_variance + larger(self->config.realisations, 0));
}

static void describe_plan(const Rbf *self, Plan *plan) {
    const Method *method = &self->method;
    double count = (double)self->samples.total, queries = (double)self->inputs.targets.rows;
    plan->result_bytes = result_bytes(self);
    plan->views = views_list(self);
    if (method->kind != FIT_ITERATIVE || method->given) {
        plan->items = method->queries;
        plan->item_name = "queries";
    }
    plan->work = queries * (method->neighbors ? method->neighbors : count);
    plan->effort = effort_of(method);
    plan->exchange_bytes = count * 8 * method->columns * (method->kind == FIT_ITERATIVE ? 60 : 1);
    if (method_is_split(method)) plan->memory_varies = "the tree depends on how the points lie";
    snprintf(plan->summary, sizeof plan->summary, "%s of %s in %d-D%s, %s of degree %d, for %.0f %s",
             method->given ? "an earlier fit"
                           : choice_name("a dense fit|an iterative fit|local fits", method->kind).text,
             label_count(self->samples.total, "point").text, self->inputs.dimensions,
             method->fast ? " by the fast product" : "", choice_name(RADIALS, self->config.kernel).text,
             method->degree, queries, queries == 1 ? "query" : "queries");
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *resources, Plan *plan) {
    Rbf *self = state;
    RbfConfig *config = &self->config;
    Samples *samples = &self->samples;
    Team *team = resources->team;
    double bounds[2 * ARRAY_RANK_LIMIT];
    config->reports = !resources->open_ended;
    TRY(inputs_open(&self->inputs, config, job, arrays));
    TRY(geometry_settle(config, &self->inputs));
    TRY(kriging_settle(config, job, &self->inputs));
    TRY(rbf_settle_kernel(config, job));
    TRY(grid_check(&self->inputs, config, job));
    plan->result_bytes = result_bytes(self);
    TRY(read_samples(self, job, resources, plan));
    TRY(rows_bounds_of_all(team->comm, samples->given, samples->count, samples->given_width,
                           config->grid.count, bounds));
    TRY(grid_lay(&self->inputs, config, bounds));
    TRY(plan_kriging(self, job, team));
    int64_t queries = self->inputs.targets.rows;
    TRY(method_choose(&self->method, team, config, &self->inputs, samples,
                      resources->open_ended && !queries ? later_queries(team, samples->total) : queries));
    if (!method_is_split(&self->method) && team->comm->size > 1) {
        Samples slice = *samples;
        TRY(samples_gather(samples, team->device, team->comm, &slice, slice.total));
        buffer_release(slice.memory);
    }
    if (!method_is_split(&self->method) || (team->comm->size == 1 && samples->total <= CHECKED_POINTS))
        TRY(trend_check(samples, (int)config->degree, arrays[RBF_POINTS].origin));
    describe_plan(self, plan);
    return OK;
}

static Status measure(const void *state, UNUSED const Plan *plan, Team *alone, double *speed) {
    const Rbf *self = state;
    int64_t count = device_is_gpu(alone->device) ? 1 << 15 : 1024,
            queries = (int64_t)device_scale(alone->device, 1024, 1 << 15);
    int64_t values = 2 * larger(count, queries);
    double *host = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, host, values));
    Draws draws = {0};
    for (int64_t k = 0; k < values; ++k) host[k] = draw_uniform(&draws);
    RadialSum sum = {
        .centres = {.radial = self->config.matern ? RADIAL_EXPONENTIAL : (Radial)self->config.kernel,
                    .epsilon = 1,
                    .dimensions = 2,
                    .width = 2,
                    .count = count},
        .columns = 1,
        .queries = {queries},
        .out_step = 1,
        .work_values = 32 * queries};
    TRY(DEVICE_ALLOCATE(alone->device, sum.weights, values));
    TRY(TEAM_UPLOAD(alone, sum.weights, host, values));
    TRY(DEVICE_ALLOCATE(alone->device, sum.out, queries));
    TRY(DEVICE_ALLOCATE(alone->device, sum.work, sum.work_values));
    sum.centres.points = sum.queries.points = sum.weights;
    Trial trial = {.alone = alone};
    while (trial_again(&trial)) LAUNCH(alone->device, radial_sum, &sum);
    *speed = (double)(count * queries) / trial.seconds;
    return trial.status;
}

static Status allocate(void *state, Team *team) {
    Rbf *self = state;
    return method_allocate(&self->method, &self->fit, team);
}

/* Some of the ranks that planned may have no share. */
static Status load(void *state) {
    Rbf *self = state;
    Team *team = self->fit.team;
    if (method_is_split(&self->method) && team->comm->size < self->readers) {
        buffer_release(self->samples.memory);
        TRY(samples_read(&self->samples, team, &self->inputs, &self->config, &(int64_t){0}));
    }
    return fit_load(&self->fit);
}

static Status prepare(void *state) {
    const Dense *dense = &((Rbf *)state)->fit.dense;
    return dense->system ? dense_warm_up(dense) : OK;
}

static Status solve(void *state, bool *done, bool *gained) {
    Fit *fit = &((Rbf *)state)->fit;
    int64_t iterations = fit->iterative.iterations;
    bool known = fit->recalled || fit->method->given, chooses = rbf_is_untuned(fit->config);
    TRY(fit_advance(fit, done));
    *gained = chooses || fit->iterative.iterations > iterations ||
              (*done && !known && fit->method->kind != FIT_LOCAL);
    return OK;
}

static Status remember(void *state, Output *checkpoint, int64_t rounds) {
    Rbf *self = state;
    TRY(output_integer(checkpoint, "/", "_done",
                       rounds ? batches_end(&self->batches, rounds) : self->skipped));
    return fit_remember(&self->fit, checkpoint);
}

static Status recall(void *state, Job *checkpoint, Plan *plan) {
    Rbf *self = state;
    TRY(plan_recall(plan, checkpoint, self->method.queries, &self->skipped));
    return fit_recall(&self->fit, checkpoint);
}

/* As many queries as fit, and take a second or so. */
static int64_t batch_capacity(const Fit *fit) {
    double count = (double)fit->method->samples->total, pace = device_scale(fit->team->device, 1e9, 1e12);
    double each = fit->method->with_variance ? count * count / 32 : count;
    if (fit->method->neighbors) each = pow(fit->method->neighbors, 3) / 8;
    /* Each batch of the fast product goes through the whole tree again. */
    if (fit->iterative.product.order) each = fmin(FAST_EFFORT, pace / count * fit->team->comm->size);
    each += 4.0 * WAVE_COUNT * (double)larger(fit->config->realisations, 0);
    return (int64_t)fmin((double)fit->sizes.batch, fmax(pace / each, 1024));
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Rbf *self = state;
    TRY(estimator_load(&self->fit));
    Slice all = {0, self->inputs.targets.rows};
    TRY(batches_plan(&self->batches, self->fit.team, all, batch_capacity(&self->fit)));
    TRY(export_begin(self, output));
    batches_skip(&self->batches, self->skipped);
    rounds->count = self->batches.rounds;
    return OK;
}

static Status load_queries(void *state, int64_t round) {
    Rbf *self = state;
    Slice rows = batches_own(&self->batches, round);
    int64_t drifts = self->inputs.drifts;
    if (drifts)
        TRY(array_load(self->fit.team, &self->inputs.arrays[RBF_QUERY_DRIFT],
                       (Slice){rows.first * drifts, rows.count * drifts}, self->fit.estimator.drift));
    return array_load(self->fit.team, &self->inputs.targets, rows, self->fit.estimator.queries);
}

static Status compute(void *state, int64_t round) {
    Rbf *self = state;
    const Estimator *estimator = &self->fit.estimator;
    KrigingPlace queries = {.points = estimator->queries,
                            .drift = estimator->drift,
                            .point_step = self->inputs.dimensions,
                            .drift_step = self->inputs.drifts};
    return estimator_evaluate(&self->fit, batches_own(&self->batches, round), queries,
                              self->method.queries >= FAST_QUERIES, self->method.with_variance,
                              estimator->estimate);
}

static Status store(void *state, int64_t round) {
    Rbf *self = state;
    Slice rows = batches_own(&self->batches, round);
    int64_t bad = -1;
    TRY(estimator_check(&self->fit, rows, self->fit.estimator.estimate, self->method.columns, DBL_MAX, &bad,
                        &(double){0}));
    if (bad < 0) return export_batch(self, rows);
    return FAIL(FAILED, "the estimate overflows at %s; it is too far from the points",
                estimator_query_label(&self->fit, rows, bad).text);
}

const Workload rbf_workload = {
    .name = "rbf",
    .summary = "Radial basis interpolation and kriging of scattered measurements.",
    .rate_unit = "pairs/s",
    .file_use = "points=FILE:x,y values=FILE:z",
    .example = "workload=rbf points=wells.csv:x,y values=wells.csv:depth grid=400",
    .parameters = rbf_parameters,
    .fields = rbf_arrays,
    .size = sizeof(Rbf),
    .plan = plan_job,
    .measure = measure,
    .allocate = allocate,
    .load = load,
    .prepare = prepare,
    .save = export_fit,
    .streaming = &(const Streaming){.solve = solve,
                                    .begin = begin,
                                    .load = load_queries,
                                    .compute = compute,
                                    .store = store,
                                    .remember = remember,
                                    .recall = recall,
                                    .view = views_find,
                                    .print_view = views_print_raster},
};
