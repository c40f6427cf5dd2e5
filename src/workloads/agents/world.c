#include "workloads/agents/world.h"
#include "math/exact.h"
#include "workloads/agents/precision.h"

static size_t counts_bytes(const World *world) {
    return offsetof(PhaseCounts, tallies) + model_count(world->model, MODEL_TALLIES) * sizeof(ExactSum);
}

Status world_create(World *world, Team *team) {
    world->herd = (Herd){.team = team, .layout = &world->model->layout};
    ModelCall *call = &world->call;
    world->counts = device_allocate(team->device, 1, sizeof *world->counts, MEMORY_PINNED);
    /* Faults are rare, so a model writes them straight to the host. */
    call->faults = device_allocate(team->device, 1, sizeof *call->faults, MEMORY_PINNED);
    call->counts = device_allocate(team->device, 1, counts_bytes(world), MEMORY_DEVICE);
    if (!world->counts || !call->faults || !call->counts) return FAILED;
    memset(world->counts, 0, sizeof *world->counts);
    memset(call->faults, 0, sizeof *call->faults);
    device_fill(team->device, call->counts, 0, counts_bytes(world));
    precision_set_limits(call, world->model->layout.precision, INFINITY, INFINITY);
    TRY(space_create(&world->space, &world->herd));
    return events_create(&world->events, team);
}

/* Fetches the device's counts, and clears them for the next phase. */
static Status fetch_counts(World *world) {
    Team *team = world->herd.team;
    if (!world->model->info.dynamic && !model_count(world->model, MODEL_TALLIES)) return team_wait(team);
    device_copy(team->device, world->counts, world->call.counts, counts_bytes(world));
    device_fill(team->device, world->call.counts, 0, counts_bytes(world));
    return team_wait(team);
}

static void keep_counts(World *world) {
    for (int t = 0; t < model_count(world->model, MODEL_TALLIES); ++t)
        exact_merge(&world->sum.tallies[t], &world->counts->tallies[t]);
}

/* A phase reads only `from`, so one that runs out of room is simply run again with more. */
static Status run_dynamic(World *world, void *function, ModelCall *call) {
    Herd *herd = &world->herd;
    PhaseCounts *counts = world->counts;
    counts->agents = call->own.count;
    counts->births = counts->claims = 0;
    do {
        TRY(herd_reserve_next(herd, counts->agents));
        TRY(events_reserve(&world->events, herd->team, counts->births, counts->claims, call));
        call->to = herd->next;
        model_launch(herd->team->device, function, call, false);
        TRY(fetch_counts(world));
    } while (counts->agents > call->to.capacity || counts->births > call->birth_capacity ||
             counts->claims > call->claim_capacity);
    keep_counts(world);
    herd_swap(herd);
    herd->count = counts->agents;
    return events_settle(&world->events, herd, counts, world->next_id);
}

static Status run(World *world, void *function, ModelCall *call, bool in_place) {
    Herd *herd = &world->herd;
    call->from = herd->now;
    if (world->model->info.dynamic) return run_dynamic(world, function, call);
    if (!in_place) TRY(herd_reserve_next(herd, call->own.count));
    call->to = herd->next;
    model_launch(herd->team->device, function, call, in_place);
    if (!in_place) herd_swap(herd);
    herd->count = call->own.count;
    return OK;
}

/* Adds up what has run since the last call over the ranks, into the population and any `totals`. */
static Status sum_up(World *world, Occasion occasion, double *totals) {
    Team *team = world->herd.team;
    PhaseCounts *sum = &world->sum;
    if (!world->model->info.dynamic) {
        TRY(fetch_counts(world));
        keep_counts(world);
    }
    sum->faulty = faults_found(world->call.faults);
    sum->agents = world->herd.count;
    TRY(team_reduce(team, sum, (int)(counts_bytes(world) / sizeof(int64_t)), MPI_INT64_T, MPI_SUM));
    if (sum->faulty) return faults_explain(world->model, team, &world->call, occasion);
    world->call.population = sum->agents;
    for (int t = 0; totals && t < model_count(world->model, MODEL_TALLIES); ++t)
        totals[t] = exact_value(&sum->tallies[t]);
    memset(sum, 0, counts_bytes(world));
    return OK;
}

Status world_populate(World *world, int64_t count) {
    Slice rows = team_slice(world->herd.team, count);
    *world->next_id = world->call.population = count;
    ModelCall call = world->call;
    call.first_id = rows.first;
    call.own.count = rows.count;
    TRY(run(world, world->model->create, &call, false));
    return sum_up(world, AT_START, world->call.totals);
}

Status world_adopt(World *world, Occasion occasion) {
    ModelCall call = world->call;
    call.own.count = world->herd.count;
    TRY(run(world, world->model->settle, &call, false));
    return sum_up(world, occasion, NULL);
}

Status world_observe(World *world, double *totals) {
    ModelCall call = world->call;
    call.own.count = world->herd.count;
    call.from = world->herd.now;
    model_launch(world->herd.team->device, world->model->observe, &call, true);
    TRY(fetch_counts(world));
    keep_counts(world);
    return sum_up(world, AT_START, totals);
}

/* In f64 only a vast box is worth a rehearsal, in which a model's printf would be heard. */
Status world_limit(World *world, Occasion occasion) {
    const AgentModel *model = world->model;
    ModelCall *call = &world->call;
    double move = INFINITY, radius = INFINITY;
    if (!model->info.dimensions || isfinite(call->move_limit)) return OK;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        if (model->info.items[MODEL_PHASES][k].value.number > 0)
            radius = fmin(radius, model->info.items[MODEL_PHASES][k].value.number);
    if (model->layout.precision == F32 || fmax(fmax(call->box[0], call->box[1]), call->box[2]) > 0x1p32) {
        TRY(precision_rehearse(model, &world->herd, *call, &world->stage, &move));
        TRY(fetch_counts(world));
        memset(call->faults, 0, sizeof *call->faults);
    }
    double limit = call->limit;
    precision_set_limits(call, model->layout.precision, move, radius);
    return call->limit < limit || isfinite(move) ? world_adopt(world, occasion) : OK;
}

/* Gets the agents ready for a phase, and runs `function` on them. */
static Status take_phase(World *world, int k, void *function) {
    const ModelItem *phase = &world->model->info.items[MODEL_PHASES][k];
    ModelCall call = world->call;
    call.own.count = world->herd.count;
    call.radius = phase->value.number;
    if (call.radius > 0) TRY(space_arrange(&world->space, &world->herd, k, &call));
    return run(world, function, &call, phase->in_place);
}

Status world_warm_up(World *world) {
    const ModelItem *phases = world->model->info.items[MODEL_PHASES];
    bool in_place = true;
    for (int k = 0; k < model_count(world->model, MODEL_PHASES); ++k) {
        in_place &= phases[k].in_place;
        if (phases[k].value.number > 0) TRY(take_phase(world, k, world->model->settle));
    }
    return in_place ? herd_drop_next(&world->herd) : team_wait(world->herd.team);
}

Status world_step(World *world) {
    for (int k = 0; k < model_count(world->model, MODEL_PHASES); ++k)
        TRY(take_phase(world, k, world->model->phases[k]));
    TRY(sum_up(world, IN_STEP, world->call.totals));
    ++world->call.step;
    return OK;
}
