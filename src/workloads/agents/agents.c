/* The agents workload: a user's model, or a raw kernel (raw.c), stepped on every rank. */
#include "workloads/agents/agents.h"
#include "engine/trial.h"
#include "math/cells.h"
#include "workloads/agents/raw.h"

enum { STEPS_BETWEEN_LIMITS = 64 };

/* A model's own come from `describe`. */
static const Field usual_arrays[] = {
    {FIELD("position", ANY_SHAPE), .role = ROLE_STATE,
     .help = "[n,DIM]. With it, agents are read and INIT does not run."},
    {FIELD("id", 1), .element = ELEMENT_I64,
     .help = "Default: 0 to n-1. A model adds an array for each field and table, and its own parameters."},
    {0},
};

static Status describe(void *state, Job *job, Device *device, Workload *workload) {
    Agents *self = state;
    const AgentsConfig *config = &self->config;
    if (config->kernel || config->cpu_kernel || config->kernel_source || config->cpu_kernel_source)
        return raw_describe(state, job, device, workload);
    if (job->only_help && !config->model && !config->source) return OK;
    self->device = device;
    return model_open(&self->model, config, job, device, workload);
}

/* Outputs hold the source, and never its path. */
static void settle_source(AgentsConfig *config, const AgentModel *model) {
    const char *slash = strrchr(model->source.name, '/');
    config->model = model->built_in ? model->source.name : NULL;
    config->source = model->source.text;
    config->block_size = NO_INTEGER;
    config->source_name = model->built_in ? NULL : slash ? slash + 1 : model->source.name;
    config->precision = (int)model->layout.precision;
}

static Status fill_call(Agents *self, Job *job) {
    const AgentsConfig *config = &self->config;
    ModelCall *call = &self->world.call;
    int dimensions = self->model.info.dimensions;
    if (dimensions && config->box.count != 1 && config->box.count != dimensions)
        return FAIL(BAD_INPUT, "%s has DIM %d, so it needs box: one length, or one an axis",
                    self->model.source.name, dimensions);
    if (!dimensions && job_has_argument(job, "box"))
        TRY(job_warn(job, "box is ignored; it is used only with a model whose DIM is above 0"));
    for (int d = 0; d < dimensions; ++d) {
        double length = config->box.values[config->box.count > 1 ? d : 0];
        call->box[d] = config->precision == F32 ? (float)length : length;
        if (call->box[d] < 1e-18) return FAIL(BAD_INPUT, "box=%g is too small; choose other units", length);
    }
    memcpy(call->params, config->params, sizeof call->params);
    call->seed = (uint64_t)config->seed;
    call->step = config->schedule.step;
    call->periodic = config->boundary == PERIODIC;
    return model_settle_radii(&self->model, self->device, call, self->world.searches);
}

/* As if agents were spread evenly. */
static void estimate(const Agents *self, int ranks, Plan *plan) {
    const AgentModel *model = &self->model;
    double agents = (double)plan->items;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        plan->effort += agents;
        if (self->world.searches[k].radius == 0) continue;
        CellGrid grid = cells_grid(&model->layout, &self->world.searches[k], plan->items);
        double cells = (double)cell_layers(&grid) * cells_in_layer(&grid);
        plan->effort += agents * (15 + pow(3, grid.dimensions) * agents / cells / 2);
        plan->exchange_bytes += 1e5 + 2 * agents / cell_layers(&grid) * model->layout.record_bytes;
        if (ranks > 1) plan->memory_varies = "agents move between ranks";
    }
    if (model->info.dynamic) plan->memory_varies = "births, deaths and claims depend on the run";
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Agents *self = state;
    Comm *comm = given->team->comm;
    AgentsConfig *config = &self->config;
    self->job = job;
    self->arrays = arrays;
    self->world.model = &self->model;
    self->world.next_id = &config->next_id;
    settle_source(config, &self->model);
    TRY(schedule_settle(&config->schedule));
    TRY(fill_call(self, job));
    TRY(state_plan(self, job, given->team));
    plan->items = self->count;
    if (config->schedule.frame_every) TRY(agent_frames_plan(self));
    estimate(self, comm->size, plan);
    plan->item_name = "agents";
    snprintf(plan->chosen, sizeof plan->chosen, "%s", self->model.built_in ? "source" : "");
    plan->kept_for_input = agents_are_made(self) ? "count" : NULL;
    plan->schedule = &config->schedule;
    plan->series = self->model.series;
    plan->state = &self->world.agents;
    plan->shown = self->model.info.dimensions ? self->model.state_arrays : 0;
    snprintf(plan->summary, sizeof plan->summary, "%s of %s in f%d", label_count(plan->items, "agent").text,
             self->model.source.name, 8 * real_bytes(self->model.layout.precision));
    return plan_check_memory(plan, "the job", self->model.layout.record_bytes, given->budget);
}

/* A made-up speed for balancing: records copied a second. */
static Status measure(UNUSED const void *self, UNUSED const Plan *plan, Team *alone, double *speed) {
    AgentUnpack work = {.layout = {.record_bytes = 16, .members = 2, .member = {{0, 8}, {8, 8}}}};
    double seconds = 0;
    for (work.count = 1 << 16; seconds < 1e-3 && work.count <= 1 << 24; work.count *= 4) {
        char *memory = NULL;
        TRY(DEVICE_ALLOCATE(alone->device, memory, 32 * work.count));
        device_fill(alone->device, memory, 1, 32 * work.count);
        work.records = memory;
        work.to = (RecordColumns){memory + 16 * work.count, work.count};
        Trial trial = {.alone = alone};
        while (trial_again(&trial)) LAUNCH(alone->device, agents_unpack, &work);
        TRY(trial.status);
        seconds = trial.seconds;
        *speed = (double)work.count / seconds;
        device_release_all(alone->device);
    }
    return OK;
}

static Status prepare(void *state) {
    Agents *self = state;
    if (self->image.team) image_clear(&self->image);
    world_reset(&self->world);
    TRY(agents_are_made(self) ? world_populate(&self->world) : world_adopt(&self->world, IN_INPUT));
    TRY(totals_settle(self));
    TRY(world_limit(&self->world, IN_INPUT));
    return world_warm_up(&self->world);
}

static Status renew(void *state, UNUSED uint64_t written) {
    Agents *self = state;
    world_reset(&self->world);
    TRY(world_adopt(&self->world, IN_INPUT));
    TRY(totals_renew(self));
    return world_limit(&self->world, IN_INPUT);
}

static Status advance(void *state, int64_t steps, double *row, double *work) {
    Agents *self = state;
    const ModelCall *call = &self->world.call;
    for (int64_t done = 0; done < steps; ++done) {
        *work += (double)call->population;
        TRY(world_step(&self->world));
        if (call->step % STEPS_BETWEEN_LIMITS == 0 || call->step == self->config.schedule.steps)
            TRY(world_limit(&self->world, AFTER_STEP));
    }
    if (steps) memset(self->unknown, 0, sizeof self->unknown);
    if (!row) return OK;
    row[0] = (double)call->population;
    memcpy(row + 1, call->totals, model_count(&self->model, MODEL_TALLIES) * sizeof *row);
    return OK;
}

const Workload agents_workload = {
    .name = "agents",
    .summary = "Agent models, each one C file that runs on GPUs and CPUs.",
    .rate_unit = "agent-steps/s",
    .file_use = "position=FILE:x,y",
    .example = "workload=agents model=boids count=2000 box=50 steps=200 frame_every=10",
    .parameters = agents_parameters,
    .fields = usual_arrays,
    .size = sizeof(union {
        Agents agents;
        Raw raw;
    }),
    .describe = describe,
    .plan = plan_job,
    .measure = measure,
    .allocate = state_allocate,
    .load = state_load,
    .prepare = prepare,
    .save = state_save,
    .stepping = &(const Stepping){.advance = advance,
                                  .draw = agent_frames_draw,
                                  .before_write = totals_before_write,
                                  .renew = renew},
};
