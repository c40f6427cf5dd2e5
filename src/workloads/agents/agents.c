/* One run of a model, stepped on every rank. */
#include "workloads/agents/agents.h"
#include "math/cells.h"

enum { STEPS_BETWEEN_LIMITS = 64 };

/* Outputs hold the source, and never its path. */
static void settle_source(AgentsConfig *config, const AgentModel *model) {
    const char *slash = strrchr(model->source.name, '/');
    config->model = model->built_in ? model->source.name : NULL;
    config->source = model->source.text;
    config->block_size = NO_INTEGER;
    config->source_name = model->built_in ? NULL : slash ? slash + 1 : model->source.name;
    config->precision = (int)model->layout.precision;
}

Status agents_configure(Agents *self) {
    const AgentsConfig *config = &self->config;
    ModelCall *call = &self->world.call;
    int dimensions = self->model.info.dimensions;
    self->world.model = &self->model;
    self->world.next_id = &self->config.next_id;
    if (dimensions && config->box.count != 1 && config->box.count != dimensions)
        return FAIL(BAD_INPUT, "%s has DIM %d, so it needs box: one length, or one an axis",
                    self->model.source.name, dimensions);
    for (int d = 0; d < dimensions; ++d) {
        double length = config->box.values[config->box.count > 1 ? d : 0];
        call->box[d] = config->precision == F32 ? (float)length : length;
        if (call->box[d] < 1e-18) return FAIL(BAD_INPUT, "box=%g is too small; choose other units", length);
    }
    memcpy(call->params, config->params, sizeof call->params);
    call->seed = (uint64_t)config->seed;
    call->step = config->schedule.step;
    call->periodic = self->model.periodic;
    TRY(start_count(self));
    return model_count(&self->model, MODEL_GRIDS) ? landscape_configure(self) : OK;
}

static double cell_count(const Agents *self) {
    return (double)tile_volume(&self->world.grids.window.lattice.held);
}

/* As if agents were spread evenly. */
static void estimate(const Agents *self, int ranks, Plan *plan) {
    const AgentModel *model = &self->model;
    double agents = (double)self->count, dimensions = model->info.dimensions,
           links = model->info.linked ? 2 * (double)self->arrays[model->edges_array].rows : 0;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        bool of_cells = model_item(model, MODEL_PHASES, k)->of_cells;
        plan->effort +=
            of_cells ? cell_count(self) / 2 : agents + links + (model->info.letter_bytes ? 10 * agents : 0);
        if (model_count(model, MODEL_GRIDS) || model->info.linked || model->info.letter_bytes)
            plan->exchange_bytes +=
                5e4 + (fmin(links, agents) * model->layout.record_bytes + agents * model->info.letter_bytes) /
                          ranks;
        if (self->world.searches[k].radius == 0) continue;
        CellGrid grid = cells_grid(&model->layout, &self->world.searches[k], self->count);
        double cells = (double)tile_volume(&grid.held);
        plan->effort += agents * (15 + pow(3, dimensions) * agents / cells / 2);
        plan->exchange_bytes += 1e5 + 2 * agents / pow(cells, 1 / dimensions) * model->layout.record_bytes;
        if (ranks > 1) plan->memory_varies = "agents move between ranks";
    }
    if (model->info.linked && ranks > 1) plan->memory_varies = "links reach other ranks";
    if (model_has_events(model) && model_has_agents(model))
        plan->memory_varies = model->info.dynamic ? "births, deaths and claims depend on the run"
                                                  : "deposits and mail depend on the run";
}

Status agents_plan(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Agents *self = state;
    AgentsConfig *config = &self->config;
    AgentModel *model = &self->model;
    self->job = job;
    self->arrays = arrays;
    settle_source(config, model);
    TRY(schedule_settle(&config->schedule));
    TRY(config_boundaries(config, &job->pool, model->info.dimensions, &model->periodic));
    if (!model->info.dimensions && job_has_argument(job, "box"))
        TRY(job_warn(job, "box is ignored; it is used only with a model whose DIM is above 0"));
    TRY(landscape_plan(self));
    TRY(agents_configure(self));
    TRY(model_settle_radii(model, self->device, &self->world.call, self->world.searches));
    TRY(start_plan(self, given->team, plan));
    bool agents = model_has_agents(model);
    plan->items = agents ? self->count : (int64_t)cell_count(self);
    plan->item_name = agents ? "agents" : "cells";
    if (!agents) plan->rate_unit = "cell-steps/s";
    if (config->schedule.frame_every) TRY(agent_frames_plan(self));
    estimate(self, given->team->comm->size, plan);
    snprintf(plan->chosen, sizeof plan->chosen, "%s", model->built_in ? "source" : "");
    plan->schedule = &config->schedule;
    plan->series = model->series;
    plan->state = &self->world.agents;
    plan->shown = model->info.dimensions && agents ? model->state_arrays : 0;
    snprintf(plan->summary, sizeof plan->summary, "%s%s of %s in f%d",
             label_count(plan->items, agents ? "agent" : "cell").text,
             agents && cell_count(self) > 0
                 ? label_print(" on %s", label_count((int64_t)cell_count(self), "cell").text).text
                 : "",
             model->source.name, 8 * real_bytes(model->layout.precision));
    return plan_check_memory(plan, "the job", agents ? model->layout.record_bytes : 8, given->budget);
}

/* Links to agents that have since died stay in our own files. */
Status agents_prepare(void *state) {
    Agents *self = state;
    World *world = &self->world;
    bool kept = false;
    int64_t unknown = 0;
    if (self->image.team) image_clear(&self->image);
    world_reset(world);
    TRY(world_publish(world));
    TRY(self->creates ? world_populate(world, self->reads ? NULL : world->totals)
                      : world_adopt(world, IN_INPUT));
    TRY(landscape_fill(self));
    TRY(totals_settle(self, &kept));
    if (kept && world->call.step) TRY(world_stops(world, &self->stopped));
    TRY(world_limit(world, IN_INPUT));
    TRY(world_warm_up(world, &unknown));
    if (unknown < 0 || (self->config.totals && !job_has_argument(self->job, "edges"))) return OK;
    return FAIL(BAD_INPUT,
                "%s has the id %" PRId64
                ", which no agent has; ids count from 0, unless the array id gives them",
                self->arrays[self->model.edges_array].origin, unknown);
}

Status agents_renew(void *state, UNUSED uint64_t written) {
    Agents *self = state;
    self->stopped = false;
    world_reset(&self->world);
    TRY(world_adopt(&self->world, IN_INPUT));
    TRY(totals_renew(self));
    return world_limit(&self->world, IN_INPUT);
}

Status agents_advance(void *state, int64_t steps, double *row, double *work) {
    Agents *self = state;
    World *world = &self->world;
    const ModelCall *call = &world->call;
    bool agents = model_has_agents(&self->model);
    for (int64_t done = 0; done < steps && !self->stopped; ++done) {
        *work += agents ? (double)call->population : cell_count(self);
        TRY(world_step(world));
        TRY(world_stops(world, &self->stopped));
        memset(self->unknown, 0, self->model.info.slots.all);
        if (call->step % STEPS_BETWEEN_LIMITS == 0 || call->step == self->config.schedule.steps ||
            self->stopped)
            TRY(world_limit(world, AFTER_STEP));
    }
    if (self->stopped) self->config.schedule.steps = call->step;
    if (!row) return OK;
    if (agents) *row++ = (double)call->population;
    memcpy(row, world->totals, self->model.info.slots.all * sizeof *row);
    return OK;
}
