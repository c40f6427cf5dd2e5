/* What a model's phases count and report, added up over phases and ranks. */
#include "math/totals.h"
#include "workloads/agents/world.h"
#include <inttypes.h>

static size_t counts_bytes(const World *world) {
    return counts_words(world->model->info.slots) * sizeof(int64_t);
}

void world_reset(World *world) {
    ModelCall *call = &world->call;
    *world->counts = world->sum = (PhaseCounts){0};
    *call->faults = (ModelFaults){0};
    device_fill(world->agents.team->device, call->counts, 0, counts_bytes(world));
    world_set_limits(world, INFINITY, INFINITY);
}

Status world_fetch_counts(World *world) {
    Team *team = world->agents.team;
    world->uncollected = false;
    if (!model_has_events(world->model) && !world->model->info.slots.all) return team_wait(team);
    device_copy(team->device, world->counts, world->call.counts, counts_bytes(world));
    device_fill(team->device, world->call.counts, 0, counts_bytes(world));
    return team_wait(team);
}

void world_keep_counts(World *world) {
    TotalSlots slots = world->model->info.slots;
    uint64_t *kept = (uint64_t *)counts_marks(&world->sum, slots.sums),
             *marks = (uint64_t *)counts_marks(world->counts, slots.sums);
    for (int t = 0; t < slots.sums; ++t) exact_merge(&world->sum.tallies[t], &world->counts->tallies[t]);
    for (int k = 0; k < slots.all - slots.sums; ++k)
        kept[k] = slots.sums + k >= slots.maxima ? kept[k] + marks[k]
                  : marks[k] > kept[k]           ? marks[k]
                                                 : kept[k];
}

Status world_collect(World *world) {
    if (!world->uncollected) return OK;
    TRY(world_fetch_counts(world));
    world_keep_counts(world);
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
                    "%s%s: %s (%s %" PRId64 ", step %" PRId64 ")", model->source.name,
                    faults.line ? label_print(":%d", faults.line).text : "", faults.message,
                    faults.of_cell ? "cell" : "agent", INT64_MAX - faults.halted, call->step);
    int64_t reached = call->step + (site == IN_STEP);
    if (faults.lost)
        return FAIL(site == IN_INPUT ? BAD_INPUT : FAILED,
                    "the position of agent %" PRId64 " is NaN or infinite at step %" PRId64 "; %s",
                    INT64_MAX - faults.lost, reached,
                    site == IN_INPUT ? "use precision=f64"
                                     : "look in the model for a division by zero, with --debug-model");
    bool single = model->layout.precision == F32;
    return FAIL(site >= IN_STEP ? FAILED : BAD_INPUT,
                "agent %" PRId64 " is beyond %.3g at step %" PRId64
                ", where positions in %s have too few digits for the model's %s; %skeep agents nearer the "
                "origin, as in a smaller box",
                INT64_MAX - faults.coarse, call->limit, reached, single ? "f32" : "f64",
                call->limit < call->move_limit ? "radius" : "moves", single ? "use precision=f64, or " : "");
}

static bool has_fault(const World *world) {
    const ModelFaults *faults = world->call.faults;
    return faults->lost || faults->coarse || faults->halted;
}

/* Minima and maxima go by themselves, with their top bits turned so that they compare as signed numbers. */
static Status reduce_sum(World *world) {
    TotalSlots slots = world->model->info.slots;
    int count = slots.maxima - slots.sums;
    int64_t extremes[MODEL_LIST_LIMIT], *marks = counts_marks(&world->sum, slots.sums);
    for (int k = 0; k < count; marks[k++] = 0) extremes[k] = marks[k] ^ INT64_MIN;
    TRY(team_reduce(world->agents.team, &world->sum, (int)counts_words(slots), MPI_INT64_T, MPI_SUM));
    if (count) TRY(team_reduce(world->agents.team, extremes, count, MPI_INT64_T, MPI_MAX));
    for (int k = 0; k < count; ++k) marks[k] = extremes[k] ^ INT64_MIN;
    return OK;
}

Status world_sum_up(World *world, FaultSite site, double *totals) {
    PhaseCounts *sum = &world->sum;
    TotalSlots slots = world->model->info.slots;
    TRY(world_collect(world));
    sum->faulty = has_fault(world);
    sum->agents = world->agents.rows.count;
    TRY(reduce_sum(world));
    if (sum->faulty) return explain_faults(world, site);
    world->agents.total = world->call.population = sum->agents;
    for (int slot = 0; totals && slot < slots.all; ++slot) totals[slot] = total_value(sum, slots, slot);
    memset(sum, 0, counts_bytes(world));
    return OK;
}

Status world_tally_changed(World *world, int slot, const ExactSum *before, bool *changed) {
    TRY(world_collect(world));
    struct {
        ExactSum change;
        int64_t faulty;
    } pass = {world->sum.tallies[slot], has_fault(world)};
    for (int k = 0; k < EXACT_DIGITS; ++k) pass.change.digit[k] -= before->digit[k];
    TRY(team_reduce(world->agents.team, &pass, EXACT_WORDS + 1, MPI_INT64_T, MPI_SUM));
    *changed = exact_value(&pass.change) != 0;
    return pass.faulty ? explain_faults(world, IN_STEP) : OK;
}

Status world_publish(World *world) {
    TotalSlots slots = world->model->info.slots;
    memcpy(world->call.totals, world->totals, slots.maxima * sizeof *world->totals);
    if (slots.all == slots.maxima) return OK;
    return TEAM_UPLOAD(world->agents.team, world->call.bins, world->totals + slots.maxima,
                       slots.all - slots.maxima);
}
