/* What a job that takes steps leaves in its folder: the series, frames, snapshots, checkpoints and the
 * result. */
#include "app/run.h"
#include "io/hdf5/checksum.h"
#include "io/hdf5/dataset.h"
#include "io/pictures/xdmf.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Run *run;
    bool speaks; /* this rank writes the files that are not HDF5 */
    FILE *csv;
    int64_t csv_rows, csv_bytes; /* of its complete lines */
    Xdmf xdmf;
} Records;

static Status end_csv_line(Records *self) {
    if (self->csv && fputc('\n', self->csv) != EOF && fflush(self->csv) == 0) {
        self->csv_bytes = ftello(self->csv);
        return OK;
    }
    Path path = folder_file(&self->run->folder->path, SERIES_NAME);
    Status status = FAIL(FAILED, "cannot write %s: %s", path.path, strerror(errno));
    /* Part of a row would read as wrong numbers. */
    if (self->csv && ftruncate(fileno(self->csv), self->csv_bytes) != 0) unlink(path.path);
    return status;
}

/* The manifest knows the file by its first line. */
static Status open_csv(Records *self) {
    char header[SERIES_WIDTH_LIMIT * sizeof(Label)] = "step";
    for (const SeriesColumn *column = self->run->simulation->series.columns; column->name; ++column)
        for (int c = 0; c < column->width; ++c)
            text_append(header, sizeof header, ",%s", series_heading(column, c).text);
    TRY(owners_begin_file(self->run->folder, SERIES_NAME, header));
    self->csv = fopen(folder_file(&self->run->folder->path, SERIES_NAME).path, "we");
    if (self->csv) fputs(header, self->csv);
    return end_csv_line(self);
}

static Status extend_csv(Records *self) {
    const Series *series = &self->run->simulation->series;
    for (; self->csv && self->csv_rows < series->count; ++self->csv_rows) {
        const double *row = series->rows + self->csv_rows * (1 + series->width);
        fprintf(self->csv, "%" PRId64, (int64_t)row[0]);
        for (int k = 1; k <= series->width; ++k) fprintf(self->csv, ",%s", label_number(row[k]).text);
        TRY(end_csv_line(self));
    }
    return OK;
}

static Status write_snapshot(Records *self) {
    const Task *task = self->run->task;
    const Plan *plan = &task->plan;
    int64_t number = schedule_snapshot(plan->schedule);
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
    TRY(extend_csv(self));
    if (schedule_due(schedule->frame_every, schedule->step)) {
        Picture frame;
        Label name = label_print(FRAME_NAME, schedule->step / schedule->frame_every);
        TRY(task->workload->stepping->draw(task->self, &frame));
        if (self->speaks) TRY(atomic_file_write(self->run->folder, name.text, picture_print, &frame));
    }
    return schedule_snapshot(schedule) >= 0 ? write_snapshot(self) : OK;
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
    output->in_a_hurry = strcmp(name, CHECKPOINT_NAME) == 0;
    if (status == OK) status = xdmf_finish(&self->xdmf, self->run->folder);
    return span_end(simulation, span, PHASE_FILES,
                    status == OK ? simulation_save_state(simulation, output) : status);
}

/* A job that stops notes its series in the journal, so that a later edit shows. */
static Status write_checkpoint(Records *self, bool last) {
    const Folder *folder = self->run->folder;
    Output output;
    TRY(run_close_checkpoint(self->run, &output, save(self, CHECKPOINT_NAME, &output)));
    if (!last || !self->csv) return OK;
    return manifest_journal_file(folder, SERIES_NAME, folder_file(&folder->path, SERIES_NAME).path);
}

/* A run that has just been ruined keeps its state, in case the user accepts the error. */
static Status keep_ruin(void *context) {
    return write_checkpoint(context, true);
}

static Status pause_at(void *context, SafePoint point) {
    Records *self = context;
    Verdict verdict;
    TRY(watch_ask(self->run, point, &verdict));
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
    Path path = folder_file(&self->run->folder->path, label_print(SNAPSHOT_NAME, number).text);
    SCOPED_JOB snapshot = {0};
    double time = (double)(number * plan->schedule->snapshot_every);
    bool found = job_open(&snapshot, path.path, NULL, 0) == OK &&
                 (!plan->time || job_real(&snapshot, "time", &time) == OK);
    return found ? xdmf_add(&self->xdmf, NULL, number, time, dataset_count(snapshot.file, XDMF_VERTICES))
                 : OK;
}

static Status restore_files(Records *self, int64_t first_step) {
    const Plan *plan = &self->run->task->plan;
    int64_t step = plan->schedule->step, snapshots = plan->schedule->snapshot_every;
    TRY(cleanup_later_steps(self->run));
    if (!snapshots && !plan->schedule->listed) return OK;
    for (int number = 0; number < plan->schedule->listed; ++number)
        if (plan->schedule->listed_steps[number] <= step) TRY(list_snapshot(self, number));
    for (int64_t number = snapshots ? divide_up(first_step, snapshots) : 0;
         plan->shown && snapshots && number <= step / snapshots; ++number)
        TRY(list_snapshot(self, number));
    return xdmf_finish(&self->xdmf, self->run->folder);
}

/* Puts the folder back as it was at this step. The old end may have had a row that an unbroken run has not,
 * and the new end needs one. */
static Status restore(Records *self) {
    Run *run = self->run;
    int64_t first_step = 0;
    if (run->extends) TRY(demote_result(run));
    TRY(series_restore(&run->simulation->series, &run->origin, run->task->plan.schedule->step, &first_step));
    TRY(simulation_note_row(run->simulation));
    TRY(extend_csv(self));
    return self->speaks ? restore_files(self, first_step) : OK;
}

static Status begin(Records *self) {
    Run *run = self->run;
    TRY(cleanup_before_writing(run));
    job_print_warnings(&run->task->job);
    if (self->speaks) TRY(open_csv(self));
    return run->resumes ? restore(self) : write_due(self);
}

static Status step_to_end(Records *self) {
    Simulation *simulation = self->run->simulation;
    TRY(simulation_examine(simulation));
    Span span = span_begin(simulation, "record");
    TRY(span_end(simulation, span, PHASE_FILES, begin(self)));
    watch_start_progress(&self->run->watch, simulation->task.plan.schedule->step);
    TRY(simulation_step(simulation,
                        &(Monitor){.context = self, .record = record, .ruin = keep_ruin, .pause = pause_at}));
    Output output;
    return run_close_result(self->run, &output, save(self, RESULT_NAME, &output));
}

Status run_steps(Run *run) {
    const Plan *plan = &run->task->plan;
    Records self = {.run = run,
                    .speaks = run_comm(run)->rank == 0,
                    .xdmf = {.pool = &run->pool, .fields = plan->state->fields, .field_count = plan->shown}};
    Status status = step_to_end(&self);
    if (self.csv) fclose(self.csv);
    return status;
}
