#include "workloads/agents/world.h"
#include "math/cells.h"
#include "math/exact.h"
#include "workloads/agents/source_text.h"
#include <inttypes.h>

enum { SAMPLE_AGENTS = 128, SAMPLE_ROWS = 2 * SAMPLE_AGENTS + 64 }; /* with room for their children */

static size_t counts_bytes(const World *world) {
    return offsetof(PhaseCounts, tallies) + model_count(world->model, MODEL_TALLIES) * sizeof(ExactSum);
}

static bool is_in_place(const AgentModel *model) {
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        if (!model->info.items[MODEL_PHASES][k].in_place) return false;
    return true;
}

Status world_allocate(World *world, Team *team, int64_t count, bool made) {
    const AgentModel *model = world->model;
    FieldSet *agents = &world->agents;
    ModelCall *call = &world->call;
    *agents = (FieldSet){.fields = model->arrays,
                         .field_count = model->state_arrays,
                         .placement = ROWS_BY_ID,
                         .layout = &model->layout,
                         .id = model->id_array};
    TRY(fields_allocate(agents, team, count));
    int64_t rows = agents->rows.count + (model->info.dynamic ? agents->rows.count / 8 : 0);
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        if (world->searches[k].radius > 0)
            TRY(cells_allocate(&world->cells, agents, &world->searches[k], rows));
    TRY(fields_grow(agents, rows));
    if (!made || model->info.dimensions || !is_in_place(model)) TRY(fields_reserve_next(agents, rows));
    if (model->info.dynamic)
        TRY(events_allocate(&world->events, team, rows, source_slots_claimed(model->stripped)));
    if (model->info.dimensions)
        TRY(DEVICE_ALLOCATE(team->device, world->scratch, 2 * (int64_t)SAMPLE_ROWS * agents->record_bytes));
    world->counts = device_allocate(team->device, 1, sizeof *world->counts, MEMORY_PINNED);
    /* Faults are rare, so a model writes them straight to the host. */
    call->faults = device_allocate(team->device, 1, sizeof *call->faults, MEMORY_PINNED);
    call->counts = device_allocate(team->device, 1, counts_bytes(world), MEMORY_DEVICE);
    return world->counts && call->faults && call->counts ? OK : FAILED;
}

/* How far out agents can be, given one length each of the moves and the radii, which may be infinite. At the
 * limit, numbers are 1/256 of the length apart, so that rounding is about 1e-3 of it. */
static void set_limits(ModelCall *call, Precision precision, double move, double radius) {
    double reach = precision == F32 ? 0x1p15 : 0x1p44;
    call->move_limit = reach * move;
    call->limit = reach * fmin(move, radius);
    for (int d = 0; d < 3; ++d) call->plain[d] = fmin(call->box[d], call->limit);
}

void world_reset(World *world) {
    ModelCall *call = &world->call;
    *world->counts = world->sum = (PhaseCounts){0};
    *call->faults = (ModelFaults){0};
    device_fill(world->agents.team->device, call->counts, 0, counts_bytes(world));
    set_limits(call, world->model->layout.precision, INFINITY, INFINITY);
}

/* Fetches the device's counts, and clears them for the next phase. */
static Status fetch_counts(World *world) {
    Team *team = world->agents.team;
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
    FieldSet *agents = &world->agents;
    PhaseCounts *counts = world->counts;
    counts->agents = call->own.count;
    counts->births = counts->claims = 0;
    do {
        TRY(fields_reserve_next(agents, counts->agents));
        TRY(events_reserve(&world->events, agents->team, counts->births, counts->claims, call));
        call->to = agents->next;
        model_launch(agents->team->device, function, call, false);
        TRY(fetch_counts(world));
    } while (counts->agents > call->to.capacity || counts->births > call->birth_capacity ||
             counts->claims > call->claim_capacity);
    keep_counts(world);
    fields_swap(agents);
    agents->rows.count = counts->agents;
    return events_settle(&world->events, agents, counts, world->next_id);
}

static Status run(World *world, void *function, ModelCall *call, bool in_place) {
    FieldSet *agents = &world->agents;
    call->from = agents->now;
    if (world->model->info.dynamic) return run_dynamic(world, function, call);
    if (!in_place) TRY(fields_reserve_next(agents, call->own.count));
    call->to = agents->next;
    model_launch(agents->team->device, function, call, in_place);
    if (!in_place) fields_swap(agents);
    agents->rows.count = call->own.count;
    return OK;
}

/* Every rank calls it if any has a fault. It fails for the agent with the lowest id. */
static Status explain_faults(const World *world, FaultSite site) {
    const AgentModel *model = world->model;
    const ModelCall *call = &world->call;
    Team *team = world->agents.team;
    ModelFaults faults = *call->faults;
    int64_t worst[3] = {faults.lost, faults.coarse, faults.halted};
    TRY(team_reduce(team, worst, 3, MPI_INT64_T, MPI_MAX));
    int root = faults.halted == worst[2] ? team->comm->rank : 0;
    TRY(team_reduce(team, &root, 1, MPI_INT, MPI_MAX));
    TRY(comm_broadcast(team->comm, &faults, sizeof faults, root));
    faults.lost = worst[0];
    faults.coarse = worst[1];
    if (faults.halted)
        return FAIL(faults.misuse || site != IN_STEP ? BAD_INPUT : FAILED,
                    "%s%s: %s (agent %" PRId64 ", step %" PRId64 ")", model->source.name,
                    faults.line ? label_print(":%d", faults.line).text : "", faults.message,
                    INT64_MAX - faults.halted, call->step);
    int64_t reached = call->step + (site == IN_STEP);
    if (faults.lost)
        return FAIL(site == IN_INPUT ? BAD_INPUT : FAILED,
                    "the position of agent %" PRId64 " is NaN or infinite at step %" PRId64 "; %s",
                    INT64_MAX - faults.lost, reached,
                    site == IN_INPUT ? "use precision=f64" : "look in the model for a division by zero");
    bool single = model->layout.precision == F32;
    return FAIL(site >= IN_STEP ? FAILED : BAD_INPUT,
                "agent %" PRId64 " is beyond %.3g at step %" PRId64
                ", where positions in %s have too few digits for the model's %s; %skeep agents nearer the "
                "origin, as in a smaller box",
                INT64_MAX - faults.coarse, call->limit, reached, single ? "f32" : "f64",
                call->limit < call->move_limit ? "radius" : "moves", single ? "use precision=f64, or " : "");
}

/* Adds up what has run since the last call over the ranks, into the population and any `totals`. */
static Status sum_up(World *world, FaultSite site, double *totals) {
    Team *team = world->agents.team;
    PhaseCounts *sum = &world->sum;
    const ModelFaults *faults = world->call.faults;
    if (!world->model->info.dynamic) {
        TRY(fetch_counts(world));
        keep_counts(world);
    }
    sum->faulty = faults->lost || faults->coarse || faults->halted;
    sum->agents = world->agents.rows.count;
    TRY(team_reduce(team, sum, (int)(counts_bytes(world) / sizeof(int64_t)), MPI_INT64_T, MPI_SUM));
    if (sum->faulty) return explain_faults(world, site);
    world->agents.total = world->call.population = sum->agents;
    for (int t = 0; totals && t < model_count(world->model, MODEL_TALLIES); ++t)
        totals[t] = exact_value(&sum->tallies[t]);
    memset(sum, 0, counts_bytes(world));
    return OK;
}

Status world_populate(World *world) {
    *world->next_id = world->call.population = world->agents.total;
    ModelCall call = world->call;
    call.first_id = world->agents.rows.first;
    call.own.count = world->agents.rows.count;
    fields_swap(&world->agents); /* INIT writes the next columns, and there may be no others. */
    TRY(run(world, world->model->create, &call, false));
    return sum_up(world, AT_START, world->call.totals);
}

Status world_adopt(World *world, FaultSite site) {
    ModelCall call = world->call;
    call.own.count = world->agents.rows.count;
    TRY(run(world, world->model->settle, &call, false));
    return sum_up(world, site, NULL);
}

Status world_observe(World *world, double *totals) {
    ModelCall call = world->call;
    call.own.count = world->agents.rows.count;
    call.from = world->agents.now;
    model_launch(world->agents.team->device, world->model->observe, &call, true);
    TRY(fetch_counts(world));
    keep_counts(world);
    return sum_up(world, AT_START, totals);
}

/* `sums` has the squares of the coordinates that are not 0, and how many there are. */
static Status add_moves(const FieldSet *agents, RecordColumns moved, double sums[2]) {
    const RecordLayout *layout = agents->layout;
    union {
        double wide[3 * SAMPLE_ROWS];
        float single[3 * SAMPLE_ROWS];
    } positions;
    int count = layout->dimensions * SAMPLE_ROWS;
    TRY(team_copy(agents->team, &positions, agent_column(moved, RECORD_POSITION),
                  (size_t)count * real_bytes(layout->precision)));
    for (int k = 0; k < count; ++k) {
        double move = real_at(layout->precision, &positions, k);
        if (move == 0 || !isfinite(move)) continue;
        sums[0] += move * move;
        ++sums[1];
    }
    return OK;
}

/* A move that is rounded away leaves no trace. So this runs each phase on copies of a few agents that stand
 * at the origin, with no neighbours, and gives the root mean square of their moves along an axis; infinite if
 * they make none. It spoils the call's counts and faults. */
static Status measure_moves(const World *world, double *move) {
    const AgentModel *model = world->model;
    const FieldSet *agents = &world->agents;
    const RecordMember *member = model->layout.member;
    Device *device = agents->team->device;
    size_t bytes = (size_t)SAMPLE_ROWS * model->layout.record_bytes;
    ModelCall call = world->call;
    call.from = (RecordColumns){world->scratch, SAMPLE_ROWS};
    call.to = (RecordColumns){world->scratch + bytes, SAMPLE_ROWS};
    call.own = (Slice){0, smaller(agents->rows.count, SAMPLE_AGENTS)};
    call.rehearsal = true;
    double sums[2] = {0};
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        bool in_place = model->info.items[MODEL_PHASES][k].in_place;
        device_fill(device, world->scratch, 0, 2 * bytes);
        device_fill(device, call.counts, 0, offsetof(PhaseCounts, tallies));
        for (int m = 0; m < model->layout.members; ++m)
            if (m == 0 || m > model->layout.dimensions) /* all but the position */
                device_copy(device, agent_column(call.from, member[m].offset),
                            agent_column(agents->now, member[m].offset), call.own.count * member[m].bytes);
        model_launch(device, model->phases[k], &call, in_place);
        TRY(add_moves(agents, in_place ? call.from : call.to, sums));
    }
    TRY(team_reduce(agents->team, sums, 2, MPI_DOUBLE, MPI_SUM));
    *move = sums[0] > 0 ? sqrt(sums[0] / sums[1]) : INFINITY;
    return OK;
}

/* In f64 only a vast box is worth a dry run, in which a model's printf would be heard. */
Status world_limit(World *world, FaultSite site) {
    const AgentModel *model = world->model;
    ModelCall *call = &world->call;
    double move = INFINITY, radius = INFINITY;
    if (!model->info.dimensions || isfinite(call->move_limit)) return OK;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        if (world->searches[k].radius > 0) radius = fmin(radius, world->searches[k].radius);
    if (model->layout.precision == F32 || fmax(fmax(call->box[0], call->box[1]), call->box[2]) > 0x1p32) {
        TRY(measure_moves(world, &move));
        TRY(fetch_counts(world));
        memset(call->faults, 0, sizeof *call->faults);
    }
    double limit = call->limit;
    set_limits(call, model->layout.precision, move, radius);
    return call->limit < limit || isfinite(move) ? world_adopt(world, site) : OK;
}

/* Gets the agents ready for a phase, and runs `function` on them. */
static Status take_phase(World *world, int k, void *function) {
    const ModelItem *phase = &world->model->info.items[MODEL_PHASES][k];
    ModelCall call = world->call;
    call.own.count = world->agents.rows.count;
    call.radius = phase->value.number;
    if (call.radius > 0) {
        AgentSort sort;
        TRY(cells_sort(&world->cells, &world->agents, &world->searches[k], &sort, &call.own));
        call.grid = sort.grid;
        call.cell_start = sort.cell_start;
        call.packed = sort.packed;
    }
    return run(world, function, &call, phase->in_place);
}

Status world_warm_up(World *world) {
    for (int k = 0; k < model_count(world->model, MODEL_PHASES); ++k)
        if (world->searches[k].radius > 0) TRY(take_phase(world, k, world->model->settle));
    return is_in_place(world->model) ? fields_release_next(&world->agents) : team_wait(world->agents.team);
}

Status world_step(World *world) {
    for (int k = 0; k < model_count(world->model, MODEL_PHASES); ++k)
        TRY(take_phase(world, k, world->model->phases[k]));
    TRY(sum_up(world, IN_STEP, world->call.totals));
    ++world->call.step;
    return OK;
}
