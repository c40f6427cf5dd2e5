/* The paths workload: fractional noise, the processes built on it, and their statistics. */
#include "workloads/paths/paths.h"
#include "base/log.h"
#include "engine/trial.h"
#include "math/paths.h"

/* A checkpoint's sums serve only the method that made them. One that names no method has other sums for fou
 * and for prices. */
enum { METHOD = 2 };

/* Samples that take some tenths of a second. */
static double pace_of(const Device *device) {
    return device_scale(device, 0x1p25, 0x1p35);
}

/* A result that is run again keeps its ring, unless its steps change or rbergomi needs another. A job's
 * identity leaves the ring to `follow`, as older ones do not name it. */
static Status settle_ring(Paths *self, const Job *job, Plan *plan) {
    PathsConfig *config = &self->config;
    snprintf(plan->chosen, sizeof plan->chosen, "ring");
    if (job->ours && !job_has_argument(job, "ring")) {
        if (job_stored_number(job, "steps") != (double)config->steps ||
            (config->process == RBERGOMI && job_has_argument(job, "process")))
            config->ring = NO_INTEGER;
        else if (config->ring == NO_INTEGER)
            config->ring = model_ring_of_format_1(*config);
    }
    self->ring_is_given = config->ring != NO_INTEGER;
    return model_choose_ring(config);
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Paths *self = state;
    PathsConfig *config = &self->config;
    PathModel *model = &self->batch.model;
    self->xi = &arrays[PATHS_XI];
    TRY(paths_settle(config, job, self->xi));
    TRY(settle_ring(self, job, plan));
    TRY(model_settle(model, config));
    plan->result_bytes = (double)path_columns(model) *
                         ((double)config->keep * real_bytes(model->precision) + 8.0 * (4 + model->barriers));
    if (plan->result_bytes > given->disk && config->keep)
        return FAIL(BAD_INPUT,
                    "%s to store need %s, but the disk has %s free; lower keep, or choose "
                    "another disk with -o",
                    label_count(config->keep, "path").text, label_bytes(plan->result_bytes).text,
                    label_bytes(given->disk).text);

    plan->items = config->count;
    plan->item_name = "paths";
    plan->views = config->strike.count ? "smile.csv" : NULL;
    plan->work = (double)config->count * (double)config->steps;
    plan->effort = (double)config->count * (double)path_ring(model) * (model->kind == PATH_BERGOMI ? 3 : 1);
    plan->exchange_bytes = (double)sums_words(model) * sizeof(int64_t);
    snprintf(plan->summary, sizeof plan->summary, "%s of %s with H = %g, %s each to t = %g, in %s; %s stored",
             label_count(config->count, "path").text, choice_name(PROCESSES, config->process).text,
             config->hurst, label_count(config->steps, "step").text, config->t_end,
             config->precision == F32 ? "f32" : "f64",
             config->keep == config->count ? "all" : label_number((double)config->keep).text);
    return OK;
}

static Status load(void *state) {
    Paths *self = state;
    sums_clear(&self->batch, self->team->device);
    return model_upload_tables(&self->batch.model, &self->config, self->xi, self->team);
}

static Status draw(Paths *self, Slice chunks) {
    self->batch.chunks = chunks;
    LAUNCH(self->team->device, paths_draw, &self->batch);
    if (self->batch.model.strikes) LAUNCH(self->team->device, paths_price, &self->batch);
    return team_wait(self->team);
}

static Status measure(const void *state, UNUSED const Plan *plan, Team *alone, double *speed) {
    Paths sample = {.team = alone,
                    .config = {.process = FGN,
                               .precision = ((const Paths *)state)->config.precision,
                               .hurst = 0.7,
                               .t_end = 1,
                               .steps = 1024,
                               .ring = 2048}};
    sample.config.count = (int64_t)(pace_of(alone->device) / 64) / sample.config.steps;
    TRY(model_settle(&sample.batch.model, &sample.config));
    TRY(batch_allocate(&sample.batch, alone, 0, pace_of(alone->device), &sample.room));
    TRY(load(&sample));
    Trial trial = {.alone = alone};
    while (trial_again(&trial))
        TRY(draw(&sample, (Slice){0, chunks_holding(&sample.batch.model, sample.config.count)}));
    *speed = (double)(sample.config.count * path_ring(&sample.batch.model)) / trial.seconds;
    return trial.status;
}

static Status allocate(void *state, Team *team) {
    Paths *self = state;
    self->team = team;
    TRY(POOL_ALLOCATE(&team->pool, self->quotes,
                      (int64_t)self->config.maturity.count * self->config.strike.count));
    self->totals.model = self->batch.model;
    TRY(sums_allocate(&self->totals, team->device, MEMORY_HOST));
    TRY(batch_allocate(&self->batch, team, self->config.keep, pace_of(team->device), &self->room));
    TRY(staging_create(&self->staging, team, self->batch.model.precision, 1));
    int64_t stored = chunks_holding(&self->batch.model, self->config.keep),
            all = chunks_holding(&self->batch.model, self->config.count);
    TRY(batches_plan(&self->storing, team, (Slice){0, stored}, self->room.storing));
    return batches_plan(&self->summing, team, (Slice){stored, all - stored}, self->room.summing);
}

static Status prepare(void *state) {
    Paths *self = state;
    PathModel *model = &self->batch.model;
    model->count = 1;
    TRY(draw(self, (Slice){0, 1}));
    model->count = self->config.count;
    self->batch.keep = self->config.keep;
    sums_clear(&self->batch, self->team->device);
    return team_wait(self->team);
}

static int64_t round_count(const Paths *self) {
    return self->storing.rounds + self->summing.rounds;
}

static Slice own_chunks(const Paths *self, int64_t round) {
    return round < self->summing.rounds ? batches_own(&self->summing, round)
                                        : batches_own(&self->storing, round - self->summing.rounds);
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Paths *self = state;
    *rounds = (Rounds){round_count(self), self->room.buffers > 1};
    int64_t shape[] = {self->config.keep, path_columns(&self->batch.model)};
    return output_flat(output, paths_arrays[PATHS_PATHS].name, element_of(self->batch.model.precision), false,
                       2, shape, &self->output);
}

static Status add_piece(void *moments, Slice piece, const void *totals) {
    for (int64_t k = 0; k < piece.count; ++k)
        ((int64_t *)moments)[piece.first + k] += ((const int64_t *)totals)[k];
    return OK;
}

/* Moves what all ranks' devices have summed into every host's totals. Collective. */
static Status collect(Paths *self) {
    int64_t words = sums_words(&self->batch.model);
    TRY(team_sum_pieces(self->team, self->batch.moments, words, MPI_INT64_T, add_piece,
                        self->totals.moments));
    sums_clear(&self->batch, self->team->device);
    return OK;
}

static Status compute(void *state, int64_t round) {
    Paths *self = state;
    self->batch.stored = self->room.stored[round % self->room.buffers];
    TRY(draw(self, own_chunks(self, round)));
    return round + 1 == round_count(self) ? collect(self) : OK;
}

/* Chunks are counted from the first that is not stored, and then from the first that is. */
static Status remember(void *state, Output *checkpoint, int64_t rounds) {
    Paths *self = state;
    int64_t stored = chunks_holding(&self->batch.model, self->config.keep);
    TRY(collect(self));
    TRY(output_integer(checkpoint, "/", "_method", METHOD));
    TRY(output_integer(checkpoint, "/", "_chunks",
                       batches_end(&self->summing, rounds) - stored +
                           batches_end(&self->storing, larger(rounds - self->summing.rounds, 0))));
    return output_shared(checkpoint, "_sums", ELEMENT_I64, sums_words(&self->batch.model),
                         self->totals.moments);
}

static Status follow(void *state, Job *checkpoint) {
    Paths *self = state;
    int64_t ring = model_ring_of_format_1(self->config);
    if (job_find(checkpoint, "ring")) TRY(job_integer(checkpoint, "ring", &ring));
    if (self->ring_is_given && ring != self->config.ring)
        return FAIL(BAD_INPUT,
                    "%s is from a different job: ring is %" PRId64 " there, and %" PRId64
                    " here; give the same job, choose another folder, or use --overwrite",
                    checkpoint->path, ring, self->config.ring);
    self->config.ring = ring;
    TRY(model_choose_ring(&self->config));
    return model_settle(&self->batch.model, &self->config);
}

static Status recall(void *state, Job *checkpoint, Plan *plan) {
    Paths *self = state;
    const PathModel *model = &self->batch.model;
    if (!job_find(checkpoint, "_method") && (model->strikes || self->config.process == FOU)) {
        log_info("Its sums are from a less exact method, so all paths are drawn again.");
        return OK;
    }
    int64_t chunks = 0, summed = self->summing.items.count;
    TRY(job_integer(checkpoint, "_chunks", &chunks));
    batches_skip(&self->summing, smaller(chunks, summed));
    batches_skip(&self->storing, larger(chunks - summed, 0));
    plan->work = fmax(plan->work - (double)chunk_first_path(model, chunks) * (double)model->steps, 0);
    return job_read_dataset(checkpoint, "_sums", ELEMENT_I64, sums_words(model), self->totals.moments);
}

static Status store(void *state, int64_t round) {
    const Paths *self = state;
    const PathModel *model = &self->totals.model;
    Slice chunks = own_chunks(self, round);
    Slice paths = slice_piece((Slice){0, self->config.keep}, chunk_first_path(model, chunks.first),
                              chunk_first_path(model, chunks.count));
    Runs values = {
        .first = paths.first * path_columns(model), .length = paths.count * path_columns(model), .count = 1};
    return staging_store(&self->staging, &self->output, values, self->room.stored[round % self->room.buffers],
                         1);
}

const Workload paths_workload = {
    .name = "paths",
    .summary = "Fractional noise and its processes, with first passage and option prices.",
    .rate_unit = "samples/s",
    .file_use = "xi=FILE:COLUMN",
    .example = "workload=paths process=fbm hurst=0.7 steps=1024 count=1e6 barrier=1 keep=10",
    .parameters = paths_parameters,
    .fields = paths_arrays,
    .size = sizeof(Paths),
    .plan = plan_job,
    .measure = measure,
    .allocate = allocate,
    .load = load,
    .prepare = prepare,
    .save = results_save,
    .streaming = &(const Streaming){.begin = begin,
                                    .compute = compute,
                                    .store = store,
                                    .remember = remember,
                                    .follow = follow,
                                    .recall = recall,
                                    .view = results_view},
};
