/* Taking a live simulation forward. */
#include "library/live/callbacks.h"
#include "library/live/create.h"
#include "math/digest.h"
#include "simulation/setup.h"
#include <math.h>

static const int64_t last_step = INT64_C(1000000000000000);

typedef struct {
    simgpu_simulation *self;
    int64_t step;
    double time; /* NaN, if the step counts */
    bool by_time;
} Goal;

static Status pause_at(void *context, SafePoint point) {
    const simgpu_simulation *self = context;
    return callbacks_agree(self->context, self->simulation.team.comm, point);
}

static void report_end(const simgpu_simulation *self, int64_t done) {
    const simgpu_callbacks *callbacks = &self->context->callbacks;
    if (callbacks->progress) callbacks->progress(callbacks->data, done, done);
}

static Status set_end(Simulation *simulation, int64_t step, double time) {
    const Task *task = &simulation->task;
    task->plan.schedule->steps = step;
    return task->workload->stepping->set_end ? task->workload->stepping->set_end(task->self, time) : OK;
}

/* However it ends, unless a step has failed, the simulation is left as a job that ends there would be. */
static Status take_steps(Simulation *simulation, void *given) {
    const Goal *goal = given;
    const Schedule *schedule = simulation->task.plan.schedule;
    Status status = set_end(simulation, goal->step, goal->time);
    if (status == OK) {
        TRY(simulation_note_row(simulation));
        simulation->ruined = false;
        status = simulation_step(simulation, &(Monitor){.context = goal->self, .pause = pause_at});
        goal->self->now.broken = status != OK && status != STOPPED && !simulation->ruined;
    }
    if (status == OK) report_end(goal->self, schedule->step);
    if (status == OK || goal->self->now.broken) return status;
    TRY(set_end(simulation, schedule->step, NAN));
    TRY(simulation_note_row(simulation));
    return status;
}

/* Books the call's own seconds. */
static Status on_team(simgpu_simulation *self, SimulationWork *work, void *context) {
    Simulation *simulation = &self->simulation;
    double before = simulation->stepped || !simulation->task.plan.schedule
                        ? simulation->timing.seconds[PHASE_COMPUTE]
                        : 0;
    Status status = simulation_on_team(simulation, work, context);
    self->context->seconds = simulation->timing.seconds[PHASE_COMPUTE] - before;
    return status;
}

static Status reach(Simulation *simulation, void *given) {
    Goal *goal = given;
    simgpu_simulation *self = goal->self;
    const Workload *workload = simulation->task.workload;
    if (!workload->stepping) return FAIL(BAD_INPUT, "%s takes no steps; finish it instead", workload->name);
    if (goal->by_time && !isfinite(goal->time))
        return FAIL(BAD_INPUT, "the time to advance to must be finite");
    if (goal->by_time && !simulation->task.plan.time) {
        if (!real_is_integer(goal->time))
            return FAIL(BAD_INPUT, "the time of %s is its step, so it must be a whole number",
                        workload->name);
        *goal = (Goal){.self = self, .step = (int64_t)goal->time, .time = NAN};
    }
    if (goal->step < self->now.step || goal->step > last_step)
        return FAIL(BAD_INPUT,
                    "the simulation is at step %" PRId64 ", and can only go forward, up to step 1e15",
                    self->now.step);
    TRY(live_check_alike(self, digest_word(bits_of(goal->time), goal->step), "step or time"));
    TRY(live_renew(self));
    result_close(&self->result);
    return on_team(self, take_steps, goal);
}

simgpu_status simgpu_advance_to_step(simgpu_simulation *simulation, int64_t step) {
    return live_call(__func__, simulation, reach, &(Goal){.self = simulation, .step = step, .time = NAN});
}

simgpu_status simgpu_advance(simgpu_simulation *simulation, int64_t steps) {
    return simgpu_advance_to_step(simulation, simgpu_step(simulation) + smaller(steps, last_step + 1));
}

simgpu_status simgpu_advance_to_time(simgpu_simulation *simulation, double time) {
    return live_call(
        __func__, simulation, reach,
        &(Goal){.self = simulation, .step = simgpu_step(simulation), .time = time, .by_time = true});
}

static Status stream(Simulation *simulation, void *given) {
    simgpu_simulation *self = given;
    Monitor monitor = {.context = self, .pause = pause_at};
    TRY(simulation_solve(simulation, &monitor));
    if (!self->streaming) {
        self->streaming = true;
        TRY(output_open(&self->output, simulation->team.comm, NULL));
        device_release_all(&self->card_results);
        self->card_results = device_unplanned(&simulation->device);
        if (self->results_on_card && device_is_gpu(&simulation->device))
            self->output.card = &self->card_results;
        TRY(simulation_begin_result(simulation, &self->output));
    }
    TRY(simulation_stream(simulation, &monitor));
    report_end(self, simulation->rounds.count);
    self->streaming = false;
    return result_take(&self->result, &self->output, live_write_result(self, &self->output, true));
}

/* After its GPU has failed, the job is made again from its inputs. */
static Status finish_streaming(Simulation *simulation, void *given) {
    simgpu_simulation *self = given;
    if (self->now.finished) return OK;
    self->attempted = true;
    if (!simulation->task.workload) TRY(live_build(simulation, self));
    result_close(&self->result);
    Status status = on_team(self, stream, self);
    if (self->streaming && status != STOPPED) output_discard(&self->output);
    self->streaming &= status == STOPPED;
    TRY(status);
    TRY(result_share(&self->result, simulation->world, simulation->leader));
    self->now.finished = true;
    return OK;
}

simgpu_status simgpu_finish(simgpu_simulation *simulation) {
    simgpu_simulation *self = simulation;
    if (!self) return refuse_null("the simulation");
    const Workload *workload = self->simulation.task.workload;
    if (workload && workload->stepping)
        return isnan(self->end_time) ? simgpu_advance_to_step(self, larger(self->end_step, self->now.step))
                                     : simgpu_advance_to_time(self, fmax(self->end_time, self->now.time));
    self->simulation.placement.pinned = self->inputs_on_card;
    self->attempted = false;
    simgpu_status status = live_call(__func__, self, finish_streaming, self);
    self->simulation.placement.pinned = true;
    self->now.broken |= self->attempted && status != SIMGPU_OK && status != SIMGPU_STOPPED;
    return status;
}
