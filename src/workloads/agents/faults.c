#include "workloads/agents/faults.h"
#include <inttypes.h>

static Status agree(Team *team, ModelFaults *faults) {
    int64_t own = faults->halted, marks[3] = {faults->lost, faults->coarse, own};
    TRY(team_reduce(team, marks, 3, MPI_INT64_T, MPI_MAX));
    int teller = own == marks[2] ? team->comm->rank : 0;
    TRY(team_reduce(team, &teller, 1, MPI_INT, MPI_MAX));
    TRY(comm_broadcast(team->comm, faults, sizeof *faults, teller));
    faults->lost = marks[0];
    faults->coarse = marks[1];
    return OK;
}

Status faults_explain(const AgentModel *model, Team *team, const ModelCall *call, Occasion occasion) {
    ModelFaults faults = *call->faults;
    TRY(agree(team, &faults));
    if (faults.halted)
        return FAIL(faults.misuse || occasion != IN_STEP ? BAD_INPUT : FAILED,
                    "%s%s: %s (agent %" PRId64 ", step %" PRId64 ")", model->source.name,
                    faults.line ? label_print(":%d", faults.line).text : "", faults.message,
                    INT64_MAX - faults.halted, call->step);
    int64_t reached = call->step + (occasion == IN_STEP);
    if (faults.lost)
        return FAIL(occasion == IN_INPUT ? BAD_INPUT : FAILED,
                    "the position of agent %" PRId64 " is NaN or infinite at step %" PRId64 "; %s",
                    INT64_MAX - faults.lost, reached,
                    occasion == IN_INPUT ? "use precision=f64" : "look in the model for a division by zero");
    bool single = model->layout.precision == F32;
    return FAIL(occasion >= IN_STEP ? FAILED : BAD_INPUT,
                "agent %" PRId64 " is beyond %.3g at step %" PRId64
                ", where positions in %s have too few digits for the model's %s; %skeep agents nearer the "
                "origin, as in a smaller box",
                INT64_MAX - faults.coarse, call->limit, reached, single ? "f32" : "f64",
                call->limit < call->move_limit ? "radius" : "moves", single ? "use precision=f64, or " : "");
}
