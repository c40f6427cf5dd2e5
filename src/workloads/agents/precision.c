#include "workloads/agents/precision.h"
#include "math/cells.h"

enum { SAMPLE_AGENTS = 128, ROWS = 2 * SAMPLE_AGENTS + 64 }; /* with room for their children */

/* At the limit, numbers are 1/256 of the length apart, so that rounding is about 1e-3 of it. */
void precision_set_limits(ModelCall *call, Precision precision, double move, double radius) {
    double reach = precision == F32 ? 0x1p15 : 0x1p44;
    call->move_limit = reach * move;
    call->limit = reach * fmin(move, radius);
    for (int d = 0; d < 3; ++d) call->plain[d] = fmin(call->box[d], call->limit);
}

static void place_at_origin(const FieldSet *agents, RecordColumns to, int64_t count) {
    const RecordLayout *layout = agents->layout;
    for (int m = 0; m < layout->members; ++m)
        if (m == 0 || m > layout->dimensions)
            device_copy(agents->team->device, agent_column(to, layout->member[m].offset),
                        agent_column(agents->now, layout->member[m].offset), count * layout->member[m].bytes);
}

/* `sums` has the squares of the coordinates that are not 0, and how many there are. */
static Status add_moves(const FieldSet *agents, RecordColumns moved, double sums[2]) {
    const RecordLayout *layout = agents->layout;
    union {
        double wide[3 * ROWS];
        float single[3 * ROWS];
    } positions;
    int count = layout->dimensions * ROWS;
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

Status precision_allocate(const FieldSet *agents, char **scratch) {
    return DEVICE_ALLOCATE(agents->team->device, *scratch, 2 * (int64_t)ROWS * agents->record_bytes);
}

Status precision_measure_moves(const AgentModel *model, const FieldSet *agents, ModelCall call, char *scratch,
                               double *move) {
    Team *team = agents->team;
    size_t bytes = (size_t)ROWS * agents->layout->record_bytes;
    call.from = (RecordColumns){scratch, ROWS};
    call.to = (RecordColumns){scratch + bytes, ROWS};
    call.own = (Slice){0, smaller(agents->rows.count, SAMPLE_AGENTS)};
    call.rehearsal = true;
    double sums[2] = {0};
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        bool in_place = model->info.items[MODEL_PHASES][k].in_place;
        device_fill(team->device, scratch, 0, 2 * bytes);
        device_fill(team->device, call.counts, 0, offsetof(PhaseCounts, tallies));
        place_at_origin(agents, call.from, call.own.count);
        model_launch(team->device, model->phases[k], &call, in_place);
        TRY(add_moves(agents, in_place ? call.from : call.to, sums));
    }
    TRY(team_reduce(team, sums, 2, MPI_DOUBLE, MPI_SUM));
    *move = sums[0] > 0 ? sqrt(sums[0] / sums[1]) : INFINITY;
    return OK;
}
