#include "workloads/agents/world.h"
#include "math/totals.h"
#include "workloads/agents/source_text.h"
#include <inttypes.h>

static bool is_in_place(const AgentModel *model) {
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        if (!model->info.items[MODEL_PHASES][k].in_place) return false;
    return true;
}

static Status allocate_events(World *world, Team *team, int64_t rows, int64_t edges) {
    const AgentModel *model = world->model;
    int letter_bytes = world->events.letter_bytes = model->info.letter_bytes;
    PhaseCounts *usual = &world->sum;
    usual->births = model->info.dynamic ? rows / 8 : 0;
    usual->claims = rows * source_slots_claimed(model->stripped);
    usual->deposits = world_has_grids(world) ? rows : 0;
    usual->letters = letter_bytes ? rows : 0;
    if (model_has_events(model)) TRY(events_allocate(&world->events, team, usual));
    if (model->info.linked) {
        world->links.edges = (FieldSet){.fields = &model->arrays[model->edges_array], .field_count = 1};
        TRY(links_allocate(&world->links, team, edges, rows));
    }
    if (!model->info.linked && !letter_bytes) return OK;
    return post_allocate(&world->post, team, rows, larger(usual->letters, 2 * world->links.edges.rows.count),
                         model->info.linked ? (int)sizeof(Letter) : letter_bytes);
}

Status world_allocate(World *world, Team *team, int64_t count, int64_t edges, bool made) {
    const AgentModel *model = world->model;
    TotalSlots slots = model->info.slots;
    FieldSet *agents = &world->agents;
    ModelCall *call = &world->call;
    *agents = (FieldSet){.fields = model->arrays,
                         .field_count = model->state_arrays,
                         .placement = ROWS_BY_ID,
                         .layout = &model->layout,
                         .id = model->id_array};
    TRY(fields_allocate(agents, team, count));
    int64_t rows = agents->rows.count + (model->info.dynamic ? agents->rows.count / 8 : 0);
    world->grids.fields = &model->arrays[model->grid_arrays];
    world->grids.count = model_count(model, MODEL_GRIDS);
    world->grids.window.reach = (int)model->info.reach;
    if (world_has_grids(world)) TRY(grids_allocate(&world->grids, team, model->info.cell_bytes, rows));
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        if (world_has_grids(world)) world->searches[k].tiling = &world->grids.tiling;
        if (world->searches[k].radius > 0 ||
            (world_has_grids(world) && !model_item(model, MODEL_PHASES, k)->of_cells))
            TRY(cells_allocate(&world->cells, agents, &world->searches[k], rows));
    }
    TRY(fields_grow(agents, rows));
    if (!made || model->info.dimensions || !is_in_place(model)) TRY(fields_reserve_next(agents, rows));
    TRY(allocate_events(world, team, rows, edges));
    if (model->info.dimensions) TRY(world_allocate_scratch(world));
    if (slots.all > slots.maxima) TRY(DEVICE_ALLOCATE(team->device, call->bins, slots.all - slots.maxima));
    world->counts = device_allocate(team->device, 1, sizeof *world->counts, MEMORY_PINNED);
    /* Faults are rare, so a model writes them straight to the host. */
    call->faults = device_allocate(team->device, 1, sizeof *call->faults, MEMORY_PINNED);
    call->counts = device_allocate(team->device, counts_words(slots), sizeof(int64_t), MEMORY_DEVICE);
    return world->counts && call->faults && call->counts ? OK : FAILED;
}

Status world_populate(World *world, double *totals) {
    world->call.population = world->agents.total;
    ModelCall call = world->call;
    call.first_id = world->agents.rows.first;
    if (!call.reads) {
        *world->next_id = world->agents.total;
        fields_swap(&world->agents); /* INIT writes the next columns, and there may be no others. */
    }
    TRY(phase_run(world, world->model->create, call));
    return world_sum_up(world, AT_START, totals);
}

Status world_fill_cells(World *world, uint64_t given) {
    ModelCall call = world->call;
    call.given = given;
    TRY(phase_run_cells(world, world->model->create_cells, call, true));
    return world_sum_up(world, AT_START, NULL);
}

Status world_adopt(World *world, FaultSite site) {
    TRY(phase_run(world, world->model->settle, world->call));
    return world_sum_up(world, site, NULL);
}

/* For a function that only looks. */
static void visit_agents(World *world, void *function) {
    ModelCall call = world->call;
    call.count = world->agents.rows.count;
    call.from = world->agents.now;
    model_launch(world->agents.team->device, function, &call, true);
    world->uncollected = true;
}

Status world_observe(World *world, double *totals) {
    const AgentModel *model = world->model;
    if (model->info.observes) visit_agents(world, model->observe);
    if (model_count(model, MODEL_KINDS)) visit_agents(world, model->census);
    if (model->info.observes_cells) TRY(phase_run_cells(world, model->observe_cells, world->call, false));
    return world_sum_up(world, AT_START, totals);
}

Status world_warm_up(World *world, int64_t *unknown) {
    const AgentModel *model = world->model;
    bool first = model->info.linked || world_has_grids(world);
    *unknown = -1;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        if (model_item(model, MODEL_PHASES, k)->of_cells || !(first || world->searches[k].radius > 0))
            continue;
        TRY(phase_take(world, k, model->settle, unknown));
        first = false;
    }
    return is_in_place(model) ? fields_release_next(&world->agents) : team_wait(world->agents.team);
}

static Status take_phases(World *world, int first, int last) {
    for (int k = first; k <= last; ++k) {
        void *function = world->model->phases[k];
        TRY(model_item(world->model, MODEL_PHASES, k)->of_cells
                ? phase_run_cells(world, function, world->call, true)
                : phase_take(world, k, function, NULL));
    }
    return OK;
}

static Status take_repeat(World *world, const ModelItem *repeat) {
    ModelCall *call = &world->call;
    for (bool again = true; again; call->pass = again ? call->pass + 1 : 0) {
        if (call->pass == MODEL_PASS_LIMIT)
            return FAIL(FAILED, "%s: the tally %s is not 0 after %d passes of its repeat, in step %" PRId64,
                        world->model->source.name, repeat->name, MODEL_PASS_LIMIT, call->step);
        TRY(world_collect(world));
        ExactSum before = world->sum.tallies[repeat->offset];
        TRY(take_phases(world, repeat->first, repeat->last));
        TRY(world_tally_changed(world, repeat->offset, &before, &again));
    }
    return OK;
}

Status world_step(World *world) {
    const AgentModel *model = world->model;
    int next = 0;
    for (int k = 0; k < model_count(model, MODEL_REPEATS); ++k) {
        const ModelItem *repeat = model_item(model, MODEL_REPEATS, k);
        TRY(take_phases(world, next, repeat->first - 1));
        TRY(take_repeat(world, repeat));
        next = repeat->last + 1;
    }
    TRY(take_phases(world, next, model_count(model, MODEL_PHASES) - 1));
    if (model_count(model, MODEL_KINDS)) visit_agents(world, model->census);
    TRY(world_sum_up(world, IN_STEP, world->totals));
    if (world->sender)
        return FAIL(
            BAD_INPUT,
            "%s: phase %s sends mail, but no phase of agents follows it in the step; add one that reads it",
            model->source.name, world->sender);
    ++world->call.step;
    return world_publish(world);
}

Status world_stops(World *world, bool *stops) {
    Team *team = world->agents.team;
    ModelCall call = world->call;
    *stops = false;
    if (!world->model->info.stops) return OK;
    call.count = 1;
    model_launch(team->device, world->model->judge, &call, false);
    TRY(team_wait(team));
    *stops = call.faults->stops;
    return team_reduce(team, stops, 1, MPI_C_BOOL, MPI_LOR);
}
