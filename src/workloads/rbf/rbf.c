/* The rbf workload: a surface through scattered measurements. */
#include "workloads/rbf/rbf.h"
#include "engine/convert.h"
#include "engine/trial.h"
#include "math/philox.h"
#include <float.h>

/* To plan for, in a job whose queries come later. A small fit must not pay for clearing large buffers. */
static int64_t later_queries(const Team *team, int64_t points) {
    return team->comm->size > 1 || device_is_gpu(team->device) || points > 1024
               ? (int64_t)team->comm->size << 18
               : 1 << 12;
}

static const char *const fit_names[] = {"a dense fit", "an iterative fit", "local fits", "an earlier fit"};

/* In kernel values, of the work that ranks share. */
static double effort_of(const Method *method) {
    double count = (double)method->samples->count, queries = (double)method->queries,
           trials = method->chooses_epsilon ? 34 : 0;
    if (method->kind == FIT_LOCAL) return queries * pow(method->neighbors, 2) * (4 + method->neighbors / 8.0);
    if (method->kind == FIT_ITERATIVE) queries += 20 * count;
    return count * (queries + (method->with_variance ? queries * count / 32 : 0) +
                    trials * count * (1 + count / 100));
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *resources, Plan *plan) {
    Rbf *self = state;
    RbfConfig *config = &self->config;
    const Method *method = &self->method;
    TRY(inputs_open(&self->inputs, config, job, arrays));
    TRY(rbf_settle_kernel(config, job));
    TRY(inputs_find_targets(&self->inputs, config, job));
    int64_t given = arrays[RBF_POINTS].rows, gaps = 0;
    double queries = (double)self->inputs.targets.rows,
           row = 8.0 * (self->inputs.dimensions + 2 * self->inputs.columns + 1);
    plan->result_bytes = (double)given * row + queries * 8 * (self->inputs.columns + config->with_variance);
    plan->items = given;
    plan->item_name = "points";
    TRY(plan_check_disk(plan, resources->disk));
    /* Every rank holds them all. */
    TRY(plan_check_memory(plan, arrays[RBF_POINTS].origin, row * resources->team->comm->size,
                          fmin(resources->budget, resources->host_memory)));
    TRY(samples_read(&self->samples, resources->team, &self->inputs, config, &gaps));
    plan->items = self->samples.count;
    if (gaps)
        TRY(job_warn(job, "left out %s of %" PRId64 ", whose value or place is missing",
                     label_count(gaps, "row").text, given));
    given -= gaps;
    if (plan->items < given)
        TRY(job_remark(job, "Merged %s into earlier ones at the same places, which leaves %s.",
                       label_count(given - plan->items, "repeated row").text,
                       label_count(plan->items, "point").text));
    TRY(method_choose(&self->method, config, &self->inputs, &self->samples,
                      resources->open_ended && !queries ? later_queries(resources->team, plan->items)
                                                        : self->inputs.targets.rows));
    double count = (double)plan->items;
    TRY(trend_check(&self->samples, (int)config->degree, arrays[RBF_POINTS].origin));
    if (config->grid.count && !config->bounds.count) {
        config->bounds.count = 2 * self->samples.dimensions;
        samples_bounds(&self->samples, config->bounds.values);
    }

    if (config->grid.count == 1 || self->inputs.targets.table) plan->views = "estimate.csv";
    if (config->grid.count == 2) plan->views = "estimate.csv|estimate.png";
    if (method->kind != FIT_ITERATIVE) {
        plan->items = method->queries;
        plan->item_name = "queries";
    }
    plan->work = queries * (method->neighbors ? method->neighbors : count);
    plan->effort = effort_of(method);
    plan->exchange_bytes = count * 8 * method->samples->columns * (method->kind == FIT_ITERATIVE ? 60 : 1);
    snprintf(plan->summary, sizeof plan->summary, "%s of %s in %d-D, %s of degree %d, for %.0f %s",
             fit_names[method->kind], label_count(method->samples->count, "point").text,
             method->samples->dimensions, choice_name(RADIALS, config->kernel).text, method->degree, queries,
             queries == 1 ? "query" : "queries");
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
        .centres = {.radial = (Radial)self->config.kernel, .epsilon = 1, .dimensions = 2, .count = count},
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

static Status load(void *state) {
    return fit_load(&((Rbf *)state)->fit);
}

static Status prepare(void *state) {
    const Dense *dense = &((Rbf *)state)->fit.dense;
    return dense->system ? dense_warm_up(dense) : OK;
}

static Status solve(void *state, bool *done, bool *gained) {
    Fit *fit = &((Rbf *)state)->fit;
    int64_t iterations = fit->iterative.iterations;
    bool known = fit->recalled || fit->method->kind == FIT_GIVEN, chooses = fit->system.centres.epsilon == 0;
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
    double count = (double)fit->method->samples->count,
           pace = device_scale(fit->system.team->device, 1e9, 1e12);
    double each = fit->method->with_variance ? count * count / 32 : count;
    if (fit->method->neighbors) each = pow(fit->method->neighbors, 3) / 8;
    return (int64_t)fmin((double)fit->sizes.batch, fmax(pace / each, 1024));
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Rbf *self = state;
    TRY(estimator_load(&self->fit));
    Slice all = {0, self->inputs.targets.rows};
    TRY(batches_plan(&self->batches, self->fit.system.team, all, batch_capacity(&self->fit)));
    TRY(export_begin(self, output));
    batches_skip(&self->batches, self->skipped);
    rounds->count = self->batches.rounds;
    return OK;
}

static Status load_queries(void *state, int64_t round) {
    Rbf *self = state;
    return array_load(self->fit.system.team, &self->inputs.targets, batches_own(&self->batches, round),
                      self->fit.estimator.queries);
}

static Status compute(void *state, int64_t round) {
    Rbf *self = state;
    return estimator_evaluate(&self->fit, batches_own(&self->batches, round), self->fit.estimator.queries,
                              self->fit.estimator.estimate);
}

static Status store(void *state, int64_t round) {
    Rbf *self = state;
    const Estimator *estimator = &self->fit.estimator;
    Team *team = self->fit.system.team;
    Slice rows = batches_own(&self->batches, round);
    int64_t bad = -1;
    TRY(estimator_check(&self->fit, rows, estimator->estimate, self->samples.columns, DBL_MAX, &bad,
                        &(double){0}));
    if (bad >= 0)
        return FAIL(FAILED, "the estimate overflows at %s; it is too far from the points",
                    estimator_query_label(&self->fit, rows, bad).text);
    TRY(output_from_device(team, &self->estimate, rows, estimator->estimate));
    return self->method.with_variance ? output_from_device(team, &self->variance, rows, estimator->variance)
                                      : OK;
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
                                    .view = export_views},
};
