/* How far from the origin a model's positions still have the digits that it needs. */
#include "math/cells.h"
#include "workloads/agents/world.h"

enum { SAMPLE_AGENTS = 128, SAMPLE_ROWS = 2 * SAMPLE_AGENTS + 64 }; /* with room for their children */

Status world_allocate_scratch(World *world) {
    return DEVICE_ALLOCATE(world->agents.team->device, world->scratch,
                           2 * (int64_t)SAMPLE_ROWS * world->agents.record_bytes);
}

void world_set_limits(World *world, double move, double radius) {
    ModelCall *call = &world->call;
    double lengths = lengths_within_digits(world->model->layout.precision);
    call->move_limit = lengths * move;
    call->limit = lengths * fmin(move, radius);
    for (int d = 0; d < 3; ++d) call->plain[d] = fmin(call->box[d], call->limit);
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
    call.count = smaller(agents->rows.count, SAMPLE_AGENTS);
    call.rehearsal = true;
    double sums[2] = {0};
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        bool in_place = model->info.items[MODEL_PHASES][k].in_place;
        device_fill(device, world->scratch, 0, 2 * bytes);
        device_fill(device, call.counts, 0, offsetof(PhaseCounts, tallies));
        for (int m = 0; m < model->layout.members; ++m)
            if (m == 0 || m > model->layout.dimensions) /* all but the position */
                device_copy(device, agent_column(call.from, member[m].offset),
                            agent_column(agents->now, member[m].offset), call.count * member[m].bytes);
        model_launch(device, model->phases[k], &call, in_place);
        TRY(add_moves(agents, in_place ? call.from : call.to, sums));
    }
    TRY(team_reduce(agents->team, sums, 2, MPI_DOUBLE, MPI_SUM));
    *move = sums[0] > 0 ? sqrt(sums[0] / sums[1]) : INFINITY;
    return OK;
}

/* In f64 only a vast box is worth a dry run, in which a model's printf would be heard. A model cannot be
 * taken away from its grids, links or mail. */
bool world_rehearses(const World *world) {
    const AgentModel *model = world->model;
    const double *box = world->call.box;
    return model->info.dimensions && !model_count(model, MODEL_GRIDS) && !model->info.linked &&
           !model->info.letter_bytes &&
           (model->layout.precision == F32 || fmax(fmax(box[0], box[1]), box[2]) > 0x1p32);
}

Status world_limit(World *world, FaultSite site) {
    const AgentModel *model = world->model;
    ModelCall *call = &world->call;
    double move = INFINITY, radius = INFINITY;
    if (!model->info.dimensions || isfinite(call->move_limit)) return OK;
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        if (world->searches[k].radius > 0) radius = fmin(radius, world->searches[k].radius);
    for (int d = 0; world_has_grids(world) && d < model->info.dimensions; ++d)
        radius = fmin(radius, 1 / world->grids.window.lattice.per_length[d]);
    if (world_rehearses(world)) {
        TRY(measure_moves(world, &move));
        TRY(world_fetch_counts(world));
        memset(call->faults, 0, sizeof *call->faults);
    }
    double limit = call->limit;
    world_set_limits(world, move, radius);
    return call->limit < limit || isfinite(move) ? world_adopt(world, site) : OK;
}
