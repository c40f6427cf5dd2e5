/* The agents workload: a user's model, or a raw kernel (raw.c), stepped on every rank. */
#include "io/arrays/sequence.h"
#include "math/cells.h"
#include "workloads/agents/frames.h"
#include "workloads/agents/raw.h"
#include "workloads/agents/state.h"
#include "workloads/agents/totals.h"

typedef struct {
    AgentsConfig config;
    const Job *job;
    Device *device;
    Array *arrays;
    int64_t count; /* at the start */
    Tables tables;
    AgentModel model;
    World world;
    AgentFrames frames;
    FirstTotals totals;
} Agents;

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
    return model_settle_radii(&self->model, self->device, call);
}

static Status count_agents(Agents *self, Job *job) {
    static const Sequence numbers = {0, 1};
    const AgentModel *model = &self->model;
    Array *arrays = self->arrays, *longest = NULL;
    for (int k = model->state_arrays; model->arrays[k].name; ++k)
        if (!array_given(&arrays[k])) return resolve_missing(job, &model->arrays[k], "");
    for (int k = 0; k < model->state_arrays; ++k)
        if (array_given(&arrays[k]) && (!longest || (longest->rows == 1 && longest->spec->one_for_all)))
            longest = &arrays[k];
    self->count = longest ? longest->rows : self->config.count;
    if (longest && self->config.count != NO_INTEGER)
        return FAIL(BAD_INPUT, "count and %s both give the agents; keep one", longest->origin);
    if (!longest && self->count == NO_INTEGER)
        return FAIL(BAD_INPUT, "the job has no agents; give count, or datasets such as %s",
                    model->arrays[0].name);
    if (!longest) return OK;
    if (model->info.dimensions && !array_given(&arrays[0]))
        return resolve_missing(job, &model->arrays[0], "");
    for (int k = 0; k < model->state_arrays; ++k) TRY(array_match(&arrays[k], longest));
    for (int k = model->id_array + 1; k < model->state_arrays; ++k)
        if (!array_given(&arrays[k]))
            TRY(job_remark(job, "The field %s is not given, and starts at 0.", model->arrays[k].name));
    if (!array_given(&arrays[model->id_array]))
        arrays[model->id_array] = array_of_sequence(&model->arrays[model->id_array], self->count, &numbers);
    return OK;
}

typedef struct {
    const double *box;
    int dimensions;
    int64_t strays;
    double ends[2][3]; /* the greatest coordinates, and those of their negatives */
} Bounds;

static Status widen(void *context, Slice rows, const void *values) {
    Bounds *bounds = context;
    const double *position = values;
    for (int64_t i = 0; i < rows.count; ++i) {
        bool outside = false;
        for (int d = 0; d < bounds->dimensions; ++d, ++position) {
            outside |= *position < 0 || *position > bounds->box[d];
            if (*position > bounds->ends[0][d]) bounds->ends[0][d] = *position;
            if (-*position > bounds->ends[1][d]) bounds->ends[1][d] = -*position;
        }
        bounds->strays += outside;
    }
    return OK;
}

/* Wrapping only shifts agents that are centred on 0, but it would pile up those in other units. */
static Status check_bounds(const Agents *self, Job *job, Comm *comm) {
    const Array *position = &self->arrays[0];
    const double *box = self->world.call.box;
    Bounds bounds = {.box = box,
                     .dimensions = self->model.info.dimensions,
                     .ends = {{-INFINITY, -INFINITY, -INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}};
    if (!bounds.dimensions || !self->world.call.periodic || !array_given(position)) return OK;
    if (job->ours && !job_has_argument(job, "box") && !job_has_argument(job, "position") &&
        !job_has_argument(job, "boundary"))
        return OK;
    TRY(array_scan(position, slice_even(position->rows, comm->size, comm->rank), widen, &bounds));
    TRY(comm_reduce(comm, bounds.ends, 6, MPI_DOUBLE, MPI_MAX));
    TRY(comm_reduce(comm, &bounds.strays, 1, MPI_INT64_T, MPI_SUM));
    for (int d = 0; d < bounds.dimensions; ++d) {
        double low = -bounds.ends[1][d], high = bounds.ends[0][d];
        if (high - low > 2 * box[d])
            return FAIL(BAD_INPUT,
                        "%s runs from %g to %g on axis %d, over twice the periodic box of %g; give a larger "
                        "box or boundary=open, or wrap the positions first",
                        position->origin, low, high, d, box[d]);
    }
    if (!bounds.strays) return OK;
    return job_warn(job, "%s has %s outside the box, which starts at 0; positions wrap unless boundary=open",
                    position->origin, label_count(bounds.strays, "agent").text);
}

/* As if agents were spread evenly. */
static void estimate(const Agents *self, int ranks, Plan *plan) {
    const AgentModel *model = &self->model;
    double agents = (double)plan->items;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        Search search = world_search(&self->world, k);
        plan->effort += agents;
        if (search.radius == 0) continue;
        CellGrid grid = cells_grid(&model->layout, &search, plan->items);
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
    TRY(count_agents(self, job));
    plan->items = self->count;
    TRY(check_bounds(self, job, comm));
    if (config->schedule.frame_every)
        TRY(agent_frames_plan(&self->frames, config, &self->model, self->world.call.box));
    estimate(self, comm->size, plan);
    plan->item_name = "agents";
    plan->chosen = self->model.built_in ? "source" : NULL;
    plan->kept_for_input = config->count != NO_INTEGER ? "count" : NULL;
    plan->schedule = &config->schedule;
    plan->series = self->model.series;
    plan->state = &self->world.agents;
    plan->shown = self->model.info.dimensions ? self->model.state_arrays : 0;
    snprintf(plan->summary, sizeof plan->summary, "%s of %s in f%d", label_count(plan->items, "agent").text,
             self->model.source.name, 8 * real_bytes(self->model.layout.precision));
    return plan_check_memory(plan, "the job", self->model.layout.record_bytes, given->budget);
}

static bool is_made(const Agents *self) {
    return self->config.count != NO_INTEGER;
}

static Status allocate(void *state, Team *team) {
    Agents *self = state;
    const AgentModel *model = &self->model;
    TRY(world_allocate(&self->world, team, self->count, is_made(self)));
    TRY(tables_allocate(&self->tables, team, self->arrays + model->state_arrays,
                        model_count(model, MODEL_TABLES)));
    self->world.call.tables = self->tables.device;
    return self->config.schedule.frame_every ? agent_frames_allocate(&self->frames, &self->world.agents) : OK;
}

static Status load(void *state) {
    Agents *self = state;
    const FieldSet *agents = &self->world.agents;
    TRY(tables_load(&self->tables, agents->team, self->arrays + agents->field_count));
    if (is_made(self)) return OK;
    TRY(fields_load(agents, self->arrays));
    return state_check_ids(agents, self->arrays[agents->id].origin, &self->config.next_id);
}

static Status prepare(void *state) {
    Agents *self = state;
    if (self->frames.image.team) image_clear(&self->frames.image);
    world_reset(&self->world);
    TRY(is_made(self) ? world_populate(&self->world) : world_adopt(&self->world, IN_INPUT));
    TRY(totals_settle(&self->totals, &self->world, is_made(self), self->config.totals, self->job));
    TRY(world_limit(&self->world, IN_INPUT));
    return world_warm_up(&self->world);
}

static Status before_write(void *state) {
    Agents *self = state;
    return totals_before_write(&self->totals, &self->world);
}

static Status renew(void *state, UNUSED uint64_t written) {
    Agents *self = state;
    world_reset(&self->world);
    TRY(world_adopt(&self->world, IN_INPUT));
    TRY(totals_renew(&self->totals, &self->world));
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
    if (steps) memset(self->totals.unknown, 0, sizeof self->totals.unknown);
    if (!row) return OK;
    row[0] = (double)call->population;
    memcpy(row + 1, call->totals, model_count(&self->model, MODEL_TALLIES) * sizeof *row);
    return OK;
}

static Status save(void *state, Output *output) {
    Agents *self = state;
    const AgentModel *model = &self->model;
    TRY(totals_save(&self->totals, &self->world, &self->config, output));
    TRY(fields_save(&self->world.agents, output));
    if (model->info.dimensions == 1) TRY(state_save_line(&self->world.agents, output));
    for (int k = model->state_arrays; model->arrays[k].name; ++k)
        TRY(output_copy(output, model->arrays[k].name, &self->arrays[k]));
    return OK;
}

static Status draw(void *state, Picture *frame) {
    Agents *self = state;
    return agent_frames_draw(&self->frames, &self->world.agents, frame);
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
    .measure = agents_measure,
    .allocate = allocate,
    .load = load,
    .prepare = prepare,
    .save = save,
    .stepping =
        &(const Stepping){.advance = advance, .draw = draw, .before_write = before_write, .renew = renew},
};
