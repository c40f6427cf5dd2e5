/* The loop of a workload that takes steps, and records series, frames and snapshots on the way. */
#include "app/progress.h"
#include "app/run.h"
#include "base/clock.h"
#include "io/xdmf.h"
#include "math/portable.h"
#include <inttypes.h>

/* Steps are queued in bursts of about this long, with a safe point after each. */
static const double burst_seconds = 0.25;
enum { BURST_LIMIT = 1 << 20 };

typedef struct {
    Run *run;
    const Task *task;
    Schedule *schedule;
    bool speaks; /* this rank writes the files that are not HDF5 */
    int64_t burst;
    double row[SERIES_WIDTH_LIMIT];
    Series series;
    Xdmf xdmf;
    Path xdmf_path;
} Stepper;

static Status write_snapshot(Stepper *self, int64_t number) {
    const Task *task = self->task;
    Output output;
    Label name = label_print(SNAPSHOT_NAME, number);
    Status status = run_open_output(self->run, name.text, &output);
    if (status == OK) status = task->workload->save(task->self, &output);
    if (status == OK && task->plan.shown) status = xdmf_write_vertices(&output, task->plan.items);
    if (status == OK) status = task_describe(task, &output);
    TRY(output_close(&output, status));
    log_detail("Wrote %s.", name.text);
    if (!self->speaks || !task->plan.shown) return OK;
    double time = task->plan.time ? *task->plan.time : (double)self->schedule->step;
    return xdmf_add(&self->xdmf, self->xdmf_path.path, number, time, task->plan.items);
}

/* The frame comes before the snapshot, which must hold the colour scale that a first frame settles. */
static Status write_what_is_due(Stepper *self, bool first) {
    const Schedule *schedule = self->schedule;
    int64_t step = schedule->step;
    if (first || step == schedule->steps || schedule_due(schedule->series_every, step))
        TRY(series_add(&self->series, step, self->row));
    if (schedule_due(schedule->frame_every, step))
        TRY(self->task->workload->draw(
            self->task->self,
            folder_file(&self->run->folder, "frame_%04" PRId64 ".png", step / schedule->frame_every).path));
    return schedule_due(schedule->snapshot_every, step)
               ? write_snapshot(self, step / schedule->snapshot_every)
               : OK;
}

static Status record(Stepper *self, bool first) {
    Span span = span_begin(self->run, "record");
    return span_end(self->run, span, PHASE_FILES, write_what_is_due(self, first));
}

/* Also sizes the next burst, alike on all ranks. */
static Status take_burst(Stepper *self, int64_t steps, bool recording) {
    Run *run = self->run;
    TRY(comm_agree(run->team.comm, OK)); /* so that waiting for a rank's files is not timed as stepping */
    Span span = span_begin(run, steps ? "steps" : "first state");
    Status status = self->task->workload->advance(self->task->self, steps, recording ? self->row : NULL);
    double seconds = clock_now() - span.start;
    if (status == OK) status = team_reduce(&run->team, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    TRY(span_end(run, span, PHASE_COMPUTE, status));
    double done = (double)larger(steps, 1);
    self->burst = (int64_t)fmax(fmin(done * burst_seconds / seconds, BURST_LIMIT), 1);
    run->timing.work += done * self->task->plan.work;
    self->schedule->step += steps;
    return OK;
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
        if (recording) TRY(record(self, false));
        progress_update(&progress, schedule->step, timing_rate(timing));
    }
    return OK;
}

static Status write_result(Stepper *self) {
    Output output;
    Span span = span_begin(self->run, "result");
    Status status = run_open_output(self->run, "result.h5", &output);
    if (status == OK) status = xdmf_finish(&self->xdmf, self->xdmf_path.path);
    if (status == OK) status = self->task->workload->save(self->task->self, &output);
    if (status == OK) status = series_save(&self->series, &output);
    return run_close_result(self->run, &output, span_end(self->run, span, PHASE_FILES, status));
}

static Status step_to_end(Stepper *self) {
    TRY(take_burst(self, 0, true));
    TRY(run_claim_folder(self->run));
    TRY(folder_clear(&self->run->folder, self->run->team.comm));
    self->xdmf_path = folder_file(&self->run->folder, "snapshots.xdmf");
    Path csv = folder_file(&self->run->folder, "series.csv");
    TRY(series_open(&self->series, self->task->plan.series, self->speaks ? csv.path : NULL));
    TRY(record(self, true));
    if (self->schedule->step < self->schedule->steps) TRY(take_steps(self));
    return write_result(self);
}

Status run_steps(Run *run) {
    const Task *task = run->task;
    Stepper self = {run, task, task->plan.schedule, run->team.comm->rank == 0,
                    .xdmf = {.arrays = task->plan.shown}};
    Status status = step_to_end(&self);
    series_close(&self.series);
    xdmf_close(&self.xdmf);
    return status;
}
