#include "library/live/live.h"
#include "math/digest.h"
#include "simulation/report.h"
#include "simulation/setup.h"

typedef struct {
    simgpu_simulation *self;
    SimulationWork *work;
    void *arguments;
} LiveCall;

void live_clear_scratch(simgpu_simulation *self) {
    pool_clear(&self->scratch);
    device_release_all(&self->card_scratch);
    self->card_scratch = device_unplanned(&self->context->machine.first);
}

static Status perform(Simulation *simulation, void *given) {
    const LiveCall *call = given;
    call->self->context->used = simulation->device.backend->name;
    if (call->self->now.broken)
        return FAIL(FAILED,
                    "this simulation failed in an earlier call, and its state is lost; create another");
    return call->work(simulation, call->arguments);
}

/* A failed attempt can close the simulation, and ranks that sit the job out do not follow it. */
simgpu_status live_call(const char *name, simgpu_simulation *self, SimulationWork *work, void *arguments) {
    if (!self) return refuse_null("the simulation");
    Simulation *simulation = &self->simulation;
    Status alike = live_check_alike(self, digest_word(live_text_checksum(name), self->number),
                                    "simulation to the same call");
    self->context->machine.world.verdict = OK;
    if (alike != OK) return (simgpu_status)alike;
    context_enter(self->context);
    live_clear_scratch(self);
    Hdf5Printer printer = hdf5_hush();
    Status status = simulation_attempt(simulation, perform,
                                       &(LiveCall){.self = self, .work = work, .arguments = arguments});
    hdf5_restore(printer);
    const Plan *plan = &simulation->task.plan;
    if (plan->schedule) {
        self->now.step = plan->schedule->step;
        self->now.time = plan->time ? *plan->time : (double)self->now.step;
    }
    Status shared = comm_broadcast(simulation->world, &self->now, sizeof self->now, simulation->leader);
    return (simgpu_status)(shared == OK ? status : shared);
}

uint64_t live_text_checksum(const char *text) {
    uint64_t sum = 0;
    for (int64_t k = 0; text && text[k]; ++k) sum += digest_word((unsigned char)text[k], k);
    return sum;
}

Status live_check_alike(const simgpu_simulation *self, uint64_t checksum, const char *what) {
    uint64_t first = checksum;
    Comm *world = &self->context->machine.world;
    TRY(comm_broadcast(world, &first, sizeof first, 0));
    return comm_agree(world,
                      first == checksum ? OK : FAIL(BAD_INPUT, "every rank must pass the same %s", what));
}

static Status renew(Simulation *simulation, void *given) {
    const simgpu_simulation *self = given;
    const Stepping *stepping = simulation->task.workload->stepping;
    if (stepping->renew) TRY(stepping->renew(simulation->task.self, self->written));
    return simulation_examine(simulation);
}

/* If the new state is refused, it is examined again once it has been mended. */
Status live_renew(simgpu_simulation *self) {
    if (!self->written) return OK;
    TRY(comm_agree(self->simulation.world, simulation_on_team(&self->simulation, renew, self)));
    self->written = 0;
    return OK;
}

Status live_write_result(simgpu_simulation *self, Output *output, bool full) {
    Simulation *simulation = &self->simulation;
    if (simulation->task.workload->stepping)
        TRY(full ? simulation_save_state(simulation, output) : series_save(&simulation->series, output));
    TRY(task_describe(&simulation->task, output));
    return report_run(simulation, output);
}

static Status fill_result(Simulation *simulation, void *given) {
    simgpu_simulation *self = given;
    Output output;
    Status status = output_open(&output, simulation->team.comm, NULL);
    output.outline = self->detail == OUTLINE;
    return result_take(&self->result, &output,
                       status == OK ? live_write_result(self, &output, self->detail > BRIEF) : status);
}

Status live_make_result(simgpu_simulation *self, Detail detail) {
    TRY(live_renew(self));
    if (self->now.finished || (self->result.shared && self->detail >= detail)) return OK;
    result_close(&self->result);
    self->detail = detail;
    TRY(simulation_on_team(&self->simulation, fill_result, self));
    return result_share(&self->result, self->simulation.world, self->simulation.leader);
}

int64_t simgpu_step(const simgpu_simulation *simulation) {
    return simulation ? simulation->now.step : 0;
}

double simgpu_time(const simgpu_simulation *simulation) {
    return simulation ? simulation->now.time : 0;
}
