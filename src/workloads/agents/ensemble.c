#include "workloads/agents/ensemble.h"
#include "base/log.h"
#include "math/portable.h"
#include <inttypes.h>

/* The model itself is asked about the radii of so many rows before the runs start. */
enum { ROWS_ASKED = 256, ROWS_STARTED = 1024, SERIES_BYTES = 1 << 28, BLOCKS_A_CARD = 1024 };

/* Gives the run in hand the settings of another. */
static Status turn_to(Ensemble *self, int64_t run, bool new_row) {
    Agents *one = self->one;
    if (new_row) TRY(sweep_apply(&self->sweep, run / self->sweep.replicates, &one->config));
    one->config.seed = sweep_seed(&self->sweep, run);
    return sweep_blame(&self->sweep, run, agents_configure(one));
}

static Status check_rows(Ensemble *self) {
    Agents *one = memcpy(self->one, &self->base, sizeof *one);
    for (int64_t row = 0; row < self->sweep.rows; ++row) {
        int64_t run = row * self->sweep.replicates;
        TRY(turn_to(self, run, true));
        if (one->reads && one->config.count != NO_INTEGER && one->config.count != one->count)
            return FAIL(BAD_INPUT, "count cannot vary, as the agents are read");
        if (row && row < ROWS_ASKED)
            TRY(sweep_blame(
                &self->sweep, run,
                model_settle_radii(&one->model, one->device, &one->world.call, one->world.searches)));
        self->most_agents = larger(self->most_agents, one->count);
    }
    return OK;
}

static Status plan_ensemble(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Ensemble *self = state;
    Agents *base = &self->base;
    const Schedule *schedule = &base->config.schedule;
    if (schedule->snapshot_every || schedule->frame_every)
        TRY(job_warn(job,
                     "snapshot_every and frame_every are ignored; an ensemble keeps only its runs' series"));
    base->config.schedule.snapshot_every = base->config.schedule.frame_every = 0;
    TRY(sweep_open(&self->sweep, job, &base->config, self->parameters,
                   base->model.sweep_array == NO_ARRAY ? NULL : &arrays[base->model.sweep_array]));
    TRY(sweep_apply(&self->sweep, 0, &base->config));
    TRY(agents_plan(base, job, arrays, given, plan));
    TRY(POOL_ALLOCATE(&job->pool, self->one, 1));
    TRY(check_rows(self));
    int64_t steps = schedule->steps - schedule->step, every = schedule->series_every;
    self->plan = plan;
    self->runs = self->sweep.rows * self->sweep.replicates;
    self->rows = 1 + (!steps ? 0 : every ? divide_up(schedule->steps, every) - schedule->step / every : 1);
    self->width = 1 + model_has_agents(&base->model) + base->model.info.slots.all;
    self->effort = fmax(plan->effort, 1) * (double)larger(steps, 1);
    if ((double)self->rows * self->width * 8 > SERIES_BYTES)
        return FAIL(BAD_INPUT,
                    "a run's series would have %" PRId64 " rows, and pass 256 MiB; raise series_every",
                    self->rows);
    Plan one = *plan;
    *plan = (Plan){.items = self->runs,
                   .item_name = "runs",
                   .memory_varies = one.memory_varies,
                   .kept_for_input = one.kept_for_input,
                   .amendable = self->sweep.columns ? "sweep" : NULL,
                   .rate_unit = one.rate_unit,
                   .work = (double)one.items * (double)steps * (double)self->runs,
                   .effort = self->effort * (double)self->runs,
                   .views = "runs.csv",
                   .result_bytes = 8.0 * (double)self->runs * (double)self->rows * self->width};
    memcpy(plan->chosen, one.chosen, sizeof plan->chosen);
    snprintf(plan->summary, sizeof plan->summary, "%s of %s, the first with %.200s",
             label_count(self->runs, "run").text, label_count(steps, "step").text, one.summary);
    return OK;
}

static void clear_pool(void *pool) {
    pool_clear(pool);
}

/* A round takes about a second, or one run. */
static Status allocate(void *state, Team *team) {
    static const double whole = 1;
    Ensemble *self = state;
    Device *device = team->device;
    self->team = team;
    comm_open(&self->own_comm, MPI_COMM_SELF);
    TRY(team_open(&self->alone, &self->own_comm, device, &whole));
    TRY(pool_defer(&team->pool, clear_pool, &self->alone.pool));
    double own = ceil(team->shares[team->comm->rank] * (double)self->runs),
           most = fmin(own, floor(SERIES_BYTES / (8.0 * (double)self->rows * self->width))),
           steps = (double)larger(self->base.config.schedule.steps - self->base.config.schedule.step, 1),
           together =
               fmax(device_scale(device, 5e7, 2e10) / self->effort, device_scale(device, 1, BLOCKS_A_CARD)),
           alone = fmin(device_scale(device, 5e7, 2e10) / self->effort, fmin(1e4 / steps, 200));
    if (sharing_plan(self, (int64_t)fmin(together, most))) TRY(sharing_allocate(self));
    self->batch_size = self->sharing.room ? self->sharing.room : (int64_t)fmax(fmin(alone, most), 1);
    TRY(POOL_ALLOCATE(&team->pool, self->work, self->batch_size));
    TRY(POOL_ALLOCATE(&team->pool, self->shared, self->batch_size));
    TRY(POOL_ALLOCATE(&team->pool, self->last_row, self->width));
    if (!device->counting)
        return POOL_ALLOCATE(&team->pool, self->series, self->batch_size * self->rows * self->width);
    self->base.count = self->most_agents;
    return state_allocate(&self->base, &self->alone);
}

/* The rows after a stop repeat its last. */
static Status step_alone(Ensemble *self, Team *team, int64_t rows, double *series, double *work) {
    Agents *one = self->one;
    Schedule *schedule = &one->config.schedule;
    SCOPED_POOL pool = {0};
    int arrays = 0;
    while (one->model.arrays[arrays].name) ++arrays;
    TRY(POOL_ALLOCATE(&pool, one->arrays, arrays));
    memcpy(one->arrays, self->base.arrays, arrays * sizeof *one->arrays);
    if (self->sweep.columns)
        TRY(model_settle_radii(&one->model, one->device, &one->world.call, one->world.searches));
    TRY(state_allocate(one, team));
    TRY(state_load(one));
    TRY(agents_prepare(one));
    for (int64_t row = 0; row < rows; ++row, series += self->width) {
        TRY(agents_advance(one, row ? schedule_steps_to_event(schedule) : 0, series + 1, work));
        *series = (double)(schedule->step = one->world.call.step);
    }
    return OK;
}

/* Leaves the run in hand as a fresh copy, with this run's settings. */
static Status run_alone(Ensemble *self, int64_t run, int64_t rows, int64_t place) {
    Device *shared = self->team->device, device = device_view(shared);
    Comm comm = self->own_comm;
    Team team;
    double work = 0;
    memcpy(self->one, &self->base, sizeof *self->one);
    TRY(turn_to(self, run, true));
    device.budget -= shared->used;
    Status status = team_open(&team, &comm, &device, self->alone.shares);
    if (status == OK)
        status = step_alone(self, &team, rows, self->series + place * self->rows * self->width, &work);
    if (world_rehearses(&self->one->world)) {
        self->rehearsed = run / self->sweep.replicates;
        self->move_limit = self->one->world.call.move_limit;
    }
    team_close(&team);
    shared->refused |= device.refused;
    if (shared->used + device.peak > shared->peak) shared->peak = shared->used + device.peak;
    self->work[place] = (int64_t)work;
    TRY(sweep_blame(&self->sweep, run, status));
    memcpy(self->one, &self->base, sizeof *self->one);
    return turn_to(self, run, true);
}

/* Each setting is started once, so that one which the model refuses costs no finished run. */
static Status load(void *state) {
    Ensemble *self = state;
    Slice settings =
        team_slice(self->team, self->sweep.rows > 1 ? smaller(self->sweep.rows, ROWS_STARTED) : 0);
    for (int64_t k = settings.first; k < settings.first + settings.count; ++k)
        TRY(run_alone(self, k * self->sweep.replicates, 1, 0));
    self->rehearsed = -1;
    self->move_limit = INFINITY;
    if (self->sharing.room) TRY(sharing_load(self));
    return batches_plan(&self->batches, self->team, (Slice){0, self->runs}, self->batch_size);
}

/* A run that needs a dry run for its limits goes alone, and its replicates take its word. */
static Status compute(void *state, int64_t round) {
    Ensemble *self = state;
    Slice own = batches_own(&self->batches, round);
    int64_t shared = 0;
    memcpy(self->one, &self->base, sizeof *self->one);
    for (int64_t k = 0, run = own.first; k < own.count; ++k, ++run) {
        TRY(turn_to(self, run, !k || run % self->sweep.replicates == 0));
        bool rehearses = world_rehearses(&self->one->world);
        if (!self->sharing.room || (rehearses && self->rehearsed != run / self->sweep.replicates)) {
            TRY(run_alone(self, run, self->rows, k));
            continue;
        }
        if (!rehearses) self->move_limit = INFINITY;
        sharing_add(self, shared);
        self->shared[shared++] = k;
    }
    if (shared) TRY(sharing_run(self, shared));
    double work = 0;
    for (int64_t k = 0; k < own.count; work += (double)self->work[k++])
        if (self->work[k] < 0) TRY(run_alone(self, own.first + k, self->rows, k));
    TRY(team_reduce(self->team, &work, 1, MPI_DOUBLE, MPI_SUM));
    self->plan->work = (self->work_done += work) * (double)self->batches.rounds / (double)(round + 1);
    return OK;
}

static Status remember(void *state, Output *checkpoint, int64_t rounds) {
    const Ensemble *self = state;
    int64_t done = batches_end(&self->batches, rounds);
    TRY(sweep_remember(&self->sweep, done, checkpoint));
    return output_integer(checkpoint, "/", "_done", done);
}

static Status recall(void *state, Job *checkpoint, Plan *plan) {
    Ensemble *self = state;
    int64_t done = 0;
    TRY(job_integer(checkpoint, "_done", &done));
    TRY(sweep_recall(&self->sweep, checkpoint, &done));
    plan->work *= 1 - (double)done / (double)self->runs;
    batches_skip(&self->batches, done);
    if (done) log_info("%" PRId64 " of %s are done.", done, label_count(self->runs, "run").text);
    return OK;
}

void ensemble_describe(Ensemble *self, const Job *job, Workload *workload) {
    static const Streaming streaming = {.begin = ensemble_begin,
                                        .compute = compute,
                                        .store = ensemble_store,
                                        .remember = remember,
                                        .recall = recall,
                                        .view = ensemble_view};
    const Parameter *replicates = parameter_find(workload->parameters, "replicates");
    if (!(replicates && replicates->yields && job_find(job, "replicates")) &&
        !(self->base.model.sweep_array != NO_ARRAY && job_find(job, "sweep")))
        return;
    self->parameters = workload->parameters;
    workload->plan = plan_ensemble;
    workload->allocate = allocate;
    workload->load = load;
    workload->prepare = NULL;
    workload->save = ensemble_save;
    workload->stepping = NULL;
    workload->streaming = &streaming;
}
