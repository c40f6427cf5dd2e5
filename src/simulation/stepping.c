/* The loop of a workload that takes steps. */
#include "base/clock.h"
#include "math/portable.h"
#include "simulation/advance.h"

/* Steps are queued in bursts of about this long, with a safe point after each. */
static const double burst_seconds = 0.25;
enum { BURST_LIMIT = 1 << 20 };

/* Also sizes the next burst, alike on all ranks. The first state counts only in a run that takes no steps. */
static Status take_burst(Simulation *self, int64_t steps, bool recording) {
    const Task *task = &self->task;
    Timing *timing = &self->timing;
    if (steps && !self->stepped)
        *timing = (Timing){.seconds = {[PHASE_FILES] = timing->seconds[PHASE_FILES]}};
    self->stepped |= steps > 0;
    TRY(comm_agree(self->team.comm, OK)); /* so that waiting for a rank's files is not timed as stepping */
    Span span = span_begin(self, steps ? "steps" : "first state");
    double done = (double)larger(steps, 1), work = done * task->plan.work;
    self->ready = false;
    Status status = task->workload->stepping->advance(task->self, steps, recording ? self->row : NULL, &work);
    double seconds = clock_now() - span.start;
    if (status == OK) status = team_reduce(&self->team, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    TRY(span_end(self, span, PHASE_COMPUTE, status));
    /* A step can cost far more than the first state did. */
    self->burst = steps ? (int64_t)fmax(fmin(done * burst_seconds / seconds, BURST_LIMIT), 1) : 1;
    self->ready = recording;
    timing->work += work;
    task->plan.schedule->step = smaller(task->plan.schedule->step + steps, task->plan.schedule->steps);
    return OK;
}

static Status make_ready(Simulation *self) {
    if (!self->ready)
        TRY(self->task.workload->stepping->advance(self->task.self, 0, self->row, &(double){0}));
    self->ready = true;
    return OK;
}

Status simulation_note_row(Simulation *self) {
    const Schedule *schedule = self->task.plan.schedule;
    series_forget(&self->series, schedule->step);
    if (self->series.count && schedule->step != schedule->steps &&
        !schedule_due(schedule->series_every, schedule->step))
        return OK;
    TRY(make_ready(self));
    return series_add(&self->series, schedule->step, self->row);
}

static Status judge(Simulation *self, const Monitor *monitor) {
    char ruin[MESSAGE_LIMIT] = "";
    const Stepping *stepping = self->task.workload->stepping;
    if (stepping->judge) TRY(stepping->judge(self->task.self, ruin));
    self->ruined = *ruin;
    if (!self->ruined) return OK;
    if (monitor->ruin) TRY(monitor->ruin(monitor->context));
    return FAIL(FAILED, "%s", ruin);
}

Status simulation_examine(Simulation *self) {
    if (!self->series.columns)
        self->series = series_start(self->task.plan.series, self->team.comm->rank == 0);
    TRY(take_burst(self, 0, true));
    TRY(simulation_note_row(self));
    return judge(self, &(Monitor){0});
}

Status simulation_step(Simulation *self, const Monitor *monitor) {
    const Schedule *schedule = self->task.plan.schedule;
    assert(schedule->step <= schedule->steps);
    while (schedule->step < schedule->steps) {
        int64_t to_event = schedule_steps_to_event(schedule);
        bool recording = to_event <= self->burst;
        TRY(take_burst(self, recording ? to_event : self->burst, recording));
        if (recording || schedule->step == schedule->steps) {
            TRY(simulation_note_row(self));
            if (monitor->record) TRY(monitor->record(monitor->context));
            TRY(judge(self, monitor));
        }
        if (monitor->pause && schedule->step < schedule->steps)
            TRY(monitor->pause(
                monitor->context,
                (SafePoint){.done = schedule->step, .total = schedule->steps, .gained = true}));
    }
    return OK;
}

Status simulation_save_state(Simulation *self, Output *output) {
    TRY(make_ready(self));
    TRY(self->task.workload->save(self->task.self, output));
    return series_save(&self->series, output);
}
