/* The rbf workload: a surface through scattered measurements. */
#include "engine/trial.h"
#include "math/philox.h"
#include "workloads/rbf/export.h"
#include "workloads/workload.h"

typedef struct {
    RbfConfig config;
    Inputs inputs;
    Targets targets;
    Method method;
    Samples samples;
    Fit fit;
    Estimator estimator;
    int64_t skipped; /* queries that an earlier run has stored */
} Rbf;

static double rank_bytes(const Plan *plan, double share, double budget) {
    return method_allowance(&((const Rbf *)plan->self)->method, share, budget).bytes;
}

/* In kernel values, of the work that ranks share. */
static double effort_of(const Method *method) {
    double count = (double)method->shape.count, queries = (double)method->queries,
           trials = method->chooses_epsilon ? 34 : 0;
    if (method->kind == FIT_LOCAL) return queries * pow(method->neighbors, 2) * (4 + method->neighbors / 8.0);
    if (method->kind == FIT_ITERATIVE) queries += 20 * count;
    return count * (queries + (method->with_variance ? queries * count / 32 : 0) +
                    trials * count * (1 + count / 100));
}

static Status plan_job(void *state, Job *job, Array *arrays, Comm *comm, Plan *plan) {
    Rbf *self = state;
    RbfConfig *config = &self->config;
    const Method *method = &self->method;
    TRY(inputs_open(&self->inputs, config, job, arrays));
    TRY(rbf_settle_kernel(config, job));
    TRY(targets_open(&self->targets, config, job, &self->inputs));
    int64_t given = arrays[RBF_POINTS].rows;
    double queries = (double)self->targets.places.rows,
           row = 8.0 * (self->inputs.dimensions + 2 * self->inputs.columns + 1);
    plan->result_bytes = (double)given * row + queries * 8 * (self->inputs.columns + config->with_variance);
    plan->items = given;
    plan->item_name = "points";
    plan->item_bytes = row * comm->size; /* every rank holds them all */
    TRY(plan_check_disk(plan));
    TRY(plan_check_memory(plan, arrays[RBF_POINTS].origin, fmin(plan->budget, plan->host_memory)));
    TRY(samples_read(&self->samples, &job->pool, &self->inputs, config));
    plan->items = self->samples.count;
    if (self->samples.gaps)
        TRY(job_warn(job, "left out %s of %" PRId64 ", whose value or place is missing",
                     label_count(self->samples.gaps, "row").text, given));
    given -= self->samples.gaps;
    if (plan->items < given)
        TRY(job_remark(job, "Merged %s into earlier ones at the same places, which leaves %s.",
                       label_count(given - plan->items, "repeated row").text,
                       label_count(plan->items, "point").text));
    TRY(method_choose(&self->method, config, &self->inputs, plan->items, self->targets.places.rows, comm,
                      plan->device));
    double count = (double)plan->items;
    TRY(trend_check(&self->samples, (int)config->degree, arrays[RBF_POINTS].origin));
    targets_bound(config, &self->samples);

    plan->bytes = rank_bytes;
    plan->views = export_names(&self->targets);
    if (method->kind != FIT_ITERATIVE) {
        plan->items = method->queries;
        plan->item_name = "queries";
    }
    plan->work = queries * (method->neighbors ? method->neighbors : count);
    plan->effort = effort_of(method);
    plan->exchange_bytes = count * 8 * method->columns * (method->kind == FIT_ITERATIVE ? 60 : 1);
    snprintf(plan->summary, sizeof plan->summary, "%s of %s in %d-D, %s of degree %d, for %.0f %s",
             method_name(method), label_count(method->shape.count, "point").text, method->shape.dimensions,
             choice_name(RADIALS, config->kernel).text, method->shape.degree, queries,
             queries == 1 ? "query" : "queries");
    return OK;
}

static Status measure(const void *state, Team *alone, double *speed) {
    const Rbf *self = state;
    int64_t count = alone->device->backend->host_memory ? 1024 : 1 << 15,
            queries = alone->device->backend->host_memory ? 1024 * alone->device->threads : 1 << 15;
    int64_t values = 2 * larger(count, queries);
    double *host = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, host, values));
    Draws draws = {0};
    for (int64_t k = 0; k < values; ++k) host[k] = draw_uniform(&draws);
    RadialSum sum = {{(Radial)self->config.kernel, 1, 2, .count = count},
                     {queries},
                     .out_step = 1,
                     .work_values = 32 * queries};
    TRY(TEAM_UPLOAD(alone, sum.weights, host, values));
    TRY(DEVICE_ALLOCATE(alone->device, sum.out, queries));
    TRY(DEVICE_ALLOCATE(alone->device, sum.work, sum.work_values));
    sum.centres.points = sum.queries.points = sum.weights;
    Trial trial = {alone};
    while (trial_again(&trial)) LAUNCH(alone->device, radial_sum, &sum);
    *speed = (double)(count * queries) / trial.seconds;
    return trial.status;
}

static Status create(void *state, Team *team) {
    Rbf *self = state;
    return fit_create(&self->fit, &self->method, &self->config, &self->samples, &self->inputs, team);
}

static Status prepare(void *state) {
    const Dense *dense = &((Rbf *)state)->fit.dense;
    return dense->system ? dense_warm_up(dense) : OK;
}

static Status solve(void *state, Solving *solving) {
    Fit *fit = &((Rbf *)state)->fit;
    int64_t iterations = fit->iterative.iterations;
    bool known = fit->recalled || fit->method->kind == FIT_GIVEN, chooses = fit->system.centres.epsilon == 0;
    TRY(fit_advance(fit, &solving->done));
    solving->gained = chooses || fit->iterative.iterations > iterations ||
                      (solving->done && !known && fit->method->kind != FIT_LOCAL);
    return OK;
}

static Status remember(void *state, Output *checkpoint, int64_t rounds) {
    Rbf *self = state;
    TRY(output_integer(checkpoint, "/", "_done",
                       rounds ? batches_end(&self->estimator.batches, rounds) : self->skipped));
    return fit_remember(&self->fit, checkpoint);
}

static Status recall(void *state, Job *checkpoint, Plan *plan) {
    Rbf *self = state;
    TRY(plan_recall(plan, checkpoint, self->method.queries, &self->skipped));
    return fit_recall(&self->fit, checkpoint);
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Rbf *self = state;
    TRY(estimator_create(&self->estimator, &self->fit));
    TRY(estimator_begin(&self->estimator, &self->targets, output, self->inputs.has_column_axis));
    batches_skip(&self->estimator.batches, self->skipped);
    rounds->count = self->estimator.batches.rounds;
    return OK;
}

static Status load(void *state, int64_t round) {
    return estimator_load(&((Rbf *)state)->estimator, round);
}

static Status compute(void *state, int64_t round) {
    return estimator_compute(&((Rbf *)state)->estimator, round);
}

static Status store(void *state, int64_t round) {
    return estimator_store(&((Rbf *)state)->estimator, round);
}

static Status save(void *state, Output *output) {
    Rbf *self = state;
    return export_fit(&self->fit, &self->samples, &self->inputs, &self->targets, output);
}

static Status illustrate(void *state, const Folder *folder) {
    const Rbf *self = state;
    return export_views(&self->estimator, &self->inputs, folder);
}

const Workload rbf_workload = {
    .name = "rbf",
    .summary = "Radial basis interpolation and kriging of scattered measurements.",
    .rate_unit = "pairs/s",
    .file_use = "points=FILE:x,y values=FILE:z",
    .example = "workload=rbf points=wells.csv:x,y values=wells.csv:depth grid=400",
    .parameters = rbf_parameters,
    .arrays = rbf_arrays,
    .size = sizeof(Rbf),
    .plan = plan_job,
    .measure = measure,
    .create = create,
    .prepare = prepare,
    .solve = solve,
    .begin = begin,
    .load = load,
    .compute = compute,
    .store = store,
    .remember = remember,
    .recall = recall,
    .save = save,
    .illustrate = illustrate,
};
