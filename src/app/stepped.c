/* What a job that takes steps leaves in its folder: the series, frames, snapshots, checkpoints and the
 * result. */
#include "app/progress.h"
#include "app/series_csv.h"
#include "app/stages.h"
#include "io/folder/owners.h"
#include "io/hdf5/checksum.h"
#include "io/pictures/xdmf.h"
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Run *run;
    bool speaks; /* this rank writes the files that are not HDF5 */
    SeriesCsv csv;
    Xdmf xdmf;
    ProgressBar progress;
} Records;

static Status write_snapshot(Records *self, int64_t number) {
    const Task *task = self->run->task;
    const Plan *plan = &task->plan;
    Output output;
    Label name = label_print(SNAPSHOT_NAME, number);
    Status status = run_open_output(self->run, name.text, &output);
    if (status == OK) status = task->workload->save(task->self, &output);
    if (status == OK && plan->shown) status = xdmf_write_vertices(&output, plan->state->total);
    TRY(run_close_snapshot(self->run, &output, status));
    log_detail("Wrote %s.", name.text);
    if (!self->speaks || !plan->shown) return OK;
    return xdmf_add(&self->xdmf, self->run->folder, number,
                    plan->time ? *plan->time : (double)plan->schedule->step, plan->state->total);
}

/* The frame comes before the snapshot, which must hold the colour scale that a first frame settles. */
static Status write_due(Records *self) {
    const Task *task = self->run->task;
    const Schedule *schedule = task->plan.schedule;
    TRY(series_csv_update(&self->csv, &self->run->simulation->series));
    if (schedule_due(schedule->frame_every, schedule->step)) {
        Picture frame;
        TRY(task->workload->stepping->draw(task->self, &frame));
        if (self->speaks)
            TRY(picture_write(&frame, self->run->folder,
                              label_print(FRAME_NAME, schedule->step / schedule->frame_every).text));
    }
    return schedule_due(schedule->snapshot_every, schedule->step)
               ? write_snapshot(self, schedule->step / schedule->snapshot_every)
               : OK;
}

static Status record(void *context) {
    Records *self = context;
    Span span = span_begin(self->run->simulation, "record");
    return span_end(self->run->simulation, span, PHASE_FILES, write_due(self));
}

static Status save(Records *self, const char *name, Output *output) {
    Simulation *simulation = self->run->simulation;
    Span span = span_begin(simulation, name);
    Status status = run_open_output(self->run, name, output);
    if (status == OK) status = xdmf_finish(&self->xdmf, self->run->folder);
    return span_end(simulation, span, PHASE_FILES,
                    status == OK ? simulation_save_state(simulation, output) : status);
}

static Status write_checkpoint(Records *self, bool last) {
    Output output;
    TRY(run_close_checkpoint(self->run, &output, save(self, CHECKPOINT_NAME, &output)));
    return last ? series_csv_vouch(&self->csv, self->run->folder) : OK;
}

/* A run that has just been ruined keeps its state, in case the user accepts the error. */
static Status keep_ruin(void *context) {
    return write_checkpoint(context, true);
}

static Status pause_at(void *context, SafePoint point) {
    Records *self = context;
    const Timing *timing = &self->run->simulation->timing;
    Verdict verdict;
    progress_update(&self->progress, point.done, rate_of(timing->work, timing_seconds(timing)));
    TRY(run_ask(self->run, point, &verdict));
    if (verdict.checkpoint) TRY(write_checkpoint(self, verdict.stop));
    return verdict.stop
               ? FAIL(STOPPED, "Stopped by %s, with a checkpoint at step %" PRId64, verdict.stop, point.done)
               : OK;
}

/* A result stands only for a finished job, so one that is gone on from becomes a checkpoint. */
static Status demote_result(const Run *run) {
    TRY(comm_agree(run_comm(run),
                   run_comm(run)->rank == 0 ? owners_allow(run->folder, CHECKPOINT_NAME) : OK));
    int descriptor = open(run->origin_path.path, O_RDWR | O_CLOEXEC);
    Status status = comm_agree(run_comm(run), checksum_append(descriptor, run_comm(run)));
    if (descriptor >= 0) close(descriptor);
    if (status != OK) return FAIL(status, "cannot write %s: %s", run->origin_path.path, status_message());
    if (run_comm(run)->rank != 0 ||
        rename(run->origin_path.path, folder_file(&run->folder->path, CHECKPOINT_NAME).path) == 0)
        return OK;
    return FAIL(FAILED, "cannot rename %s", run->origin_path.path);
}

/* One that the user has removed is left out. */
static Status list_snapshot(Records *self, int64_t number) {
    const Plan *plan = &self->run->task->plan;
    Path path = folder_file(&self->run->folder->path, SNAPSHOT_NAME, number);
    Job snapshot;
    double time = (double)(number * plan->schedule->snapshot_every);
    bool found = job_open(&snapshot, path.path, NULL, 0) == OK &&
                 (!plan->time || job_real(&snapshot, "time", &time) == OK);
    int64_t rows = found ? xdmf_count_vertices(snapshot.file) : 0;
    job_close(&snapshot);
    return xdmf_add(&self->xdmf, NULL, number, time, rows);
}

static Status restore_files(Records *self, int64_t first_step) {
    const Plan *plan = &self->run->task->plan;
    int64_t step = plan->schedule->step, snapshots = plan->schedule->snapshot_every;
    TRY(cleanup_later_steps(self->run));
    if (!snapshots) return OK;
    for (int64_t number = (first_step + snapshots - 1) / snapshots; plan->shown && number <= step / snapshots;
         ++number)
        TRY(list_snapshot(self, number));
    return xdmf_finish(&self->xdmf, self->run->folder);
}

/* Puts the folder back as it was at this step. The old end may have had a row that an unbroken run has not,
 * and the new end needs one. */
static Status restore(Records *self) {
    Run *run = self->run;
    Series *series = &run->simulation->series;
    int64_t first_step = 0;
    if (run->extends) TRY(demote_result(run));
    TRY(series_restore(series, &run->origin, run->task->plan.schedule->step, &first_step));
    TRY(simulation_note_row(run->simulation));
    TRY(series_csv_update(&self->csv, series));
    return self->speaks ? restore_files(self, first_step) : OK;
}

static Status begin(Records *self) {
    Run *run = self->run;
    TRY(cleanup_before_writing(run));
    job_print_warnings(&run->task->job);
    if (self->speaks) TRY(series_csv_open(&self->csv, &run->simulation->series, run->folder));
    return run->resumes ? restore(self) : write_due(self);
}

static Status step_to_end(Records *self) {
    Simulation *simulation = self->run->simulation;
    const Plan *plan = &simulation->task.plan;
    TRY(simulation_examine(simulation));
    Span span = span_begin(simulation, "record");
    TRY(span_end(simulation, span, PHASE_FILES, begin(self)));
    self->progress = progress_start(plan->schedule->step, plan->schedule->steps, "step", plan->rate_unit);
    TRY(simulation_step(simulation,
                        &(Monitor){.context = self, .record = record, .ruin = keep_ruin, .pause = pause_at}));
    Output output;
    return run_close_result(self->run, &output, save(self, RESULT_NAME, &output));
}

Status run_steps(Run *run) {
    const Plan *plan = &run->task->plan;
    Records self = {.run = run,
                    .speaks = run_comm(run)->rank == 0,
                    .xdmf = {.fields = plan->state->fields, .field_count = plan->shown}};
    Status status = step_to_end(&self);
    series_csv_close(&self.csv);
    xdmf_close(&self.xdmf);
    return status;
}
