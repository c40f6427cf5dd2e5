/* The loop of a workload that takes steps. */
#include "app/progress.h"
#include "app/records.h"
#include "base/clock.h"
#include "math/portable.h"
#include <inttypes.h>

/* Steps are queued in bursts of about this long, with a safe point after each. */
static const double burst_seconds = 0.25;
enum { BURST_LIMIT = 1 << 20 };

typedef struct {
    Run *run;
    const Task *task;
    Schedule *schedule;
    int64_t burst;
    Records records;
} Stepper;

/* Also sizes the next burst, alike on all ranks. */
static Status take_burst(Stepper *self, int64_t steps, bool recording) {
    Run *run = self->run;
    TRY(comm_agree(run->team.comm, OK)); /* so that waiting for a rank's files is not timed as stepping */
    Span span = span_begin(run, steps ? "steps" : "first state");
    Status status =
        self->task->workload->advance(self->task->self, steps, recording ? self->records.row : NULL);
    double seconds = clock_now() - span.start;
    if (status == OK) status = team_reduce(&run->team, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    TRY(span_end(run, span, PHASE_COMPUTE, status));
    double done = (double)larger(steps, 1);
    /* A step can cost far more than the first state did. */
    self->burst = steps ? (int64_t)fmax(fmin(done * burst_seconds / seconds, BURST_LIMIT), 1) : 1;
    run->timing.work += done * self->task->plan.work;
    self->schedule->step += steps;
    return OK;
}

static Status save(Stepper *self, const char *name, Output *output) {
    Span span = span_begin(self->run, name);
    Status status = run_open_output(self->run, name, output);
    return span_end(self->run, span, PHASE_FILES,
                    status == OK ? records_save(&self->records, output) : status);
}

static Status write_checkpoint(Stepper *self) {
    Output output;
    return run_close_checkpoint(self->run, &output, save(self, CHECKPOINT_NAME, &output));
}

/* A run that has just been ruined keeps its state, in case the user accepts the error. */
static Status judge(Stepper *self, bool keep) {
    char ruin[MESSAGE_LIMIT] = "";
    if (self->task->workload->judge) TRY(self->task->workload->judge(self->task->self, ruin));
    if (!*ruin) return OK;
    if (keep) TRY(write_checkpoint(self));
    if (keep) TRY(series_vouch(&self->records.series, self->run->folder));
    return FAIL(FAILED, "%s", ruin);
}

static Status pass_safe_point(Stepper *self, bool ready) {
    Run *run = self->run;
    Verdict verdict;
    TRY(watch_ask(&run->watch, run->folder, run->team.comm, &verdict));
    if (!verdict.checkpoint) return OK;
    if (!ready) TRY(self->task->workload->advance(self->task->self, 0, self->records.row));
    TRY(write_checkpoint(self));
    if (verdict.stop) TRY(series_vouch(&self->records.series, run->folder));
    return verdict.stop ? FAIL(STOPPED, "Stopped by %s, with a checkpoint at step %" PRId64, verdict.stop,
                               self->schedule->step)
                        : OK;
}

static Status take_steps(Stepper *self) {
    const Schedule *schedule = self->schedule;
    Timing *timing = &self->run->timing;
    /* The first state counts only in a run that takes no steps; else it was the warm-up. */
    timing->work = timing->seconds[PHASE_COMPUTE] = timing->seconds[PHASE_EXCHANGE] = 0;
    Progress progress = progress_start(schedule->step, schedule->steps, "step", timing->rate_unit);
    while (schedule->step < schedule->steps) {
        int64_t to_event = schedule_steps_to_event(schedule);
        bool recording = to_event <= self->burst;
        TRY(take_burst(self, recording ? to_event : self->burst, recording));
        Span span = span_begin(self->run, "record");
        TRY(span_end(self->run, span, PHASE_FILES, recording ? records_add(&self->records) : OK));
        if (recording) TRY(judge(self, true));
        progress_update(&progress, schedule->step, timing_rate(timing));
        if (schedule->step < schedule->steps) TRY(pass_safe_point(self, recording));
    }
    return OK;
}

static Status step_to_end(Stepper *self) {
    TRY(take_burst(self, 0, true));
    TRY(judge(self, false));
    Span span = span_begin(self->run, "record");
    TRY(span_end(self->run, span, PHASE_FILES, records_open(&self->records)));
    if (self->schedule->step < self->schedule->steps) TRY(take_steps(self));
    Output output;
    return run_close_result(self->run, &output, save(self, RESULT_NAME, &output));
}

Status run_steps(Run *run) {
    Stepper self = {run, run->task, run->task->plan.schedule, .records = {run}};
    Status status = step_to_end(&self);
    records_close(&self.records);
    return status;
}
