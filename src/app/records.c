#include "app/records.h"
#include "app/cleanup.h"
#include "io/folder/owners.h"
#include "io/hdf5/checksum.h"
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static Status write_snapshot(Records *self, int64_t number) {
    const Task *task = self->run->task;
    Output output;
    Label name = label_print(SNAPSHOT_NAME, number);
    Status status = run_open_output(self->run, name.text, &output);
    if (status == OK) status = task->workload->save(task->self, &output);
    if (status == OK && task->plan.shown) status = xdmf_write_vertices(&output, task->plan.items);
    TRY(run_close_snapshot(self->run, &output, status));
    log_detail("Wrote %s.", name.text);
    if (!self->speaks || !task->plan.shown) return OK;
    double time = task->plan.time ? *task->plan.time : (double)task->plan.schedule->step;
    return xdmf_add(&self->xdmf, self->run->folder, number, time, task->plan.items);
}

static bool row_is_due(const Schedule *schedule) {
    return schedule->step == schedule->steps || schedule_due(schedule->series_every, schedule->step);
}

/* The frame comes before the snapshot, which must hold the colour scale that a first frame settles. */
Status records_add(Records *self) {
    const Task *task = self->run->task;
    const Schedule *schedule = task->plan.schedule;
    int64_t step = schedule->step;
    if (!self->series.count || row_is_due(schedule)) TRY(series_add(&self->series, step, self->row));
    if (schedule_due(schedule->frame_every, step))
        TRY(task->workload->draw(task->self, self->run->folder,
                                 label_print(FRAME_NAME, step / schedule->frame_every).text));
    return schedule_due(schedule->snapshot_every, step)
               ? write_snapshot(self, step / schedule->snapshot_every)
               : OK;
}

Status records_save(Records *self, Output *output) {
    const Task *task = self->run->task;
    TRY(xdmf_finish(&self->xdmf, self->run->folder));
    TRY(task->workload->save(task->self, output));
    return series_save(&self->series, output);
}

/* A result stands only for a finished job, so one that is gone on from becomes a checkpoint. */
static Status demote_result(const Run *run) {
    TRY(comm_agree(run->team.comm,
                   run->team.comm->rank == 0 ? owners_allow(run->folder, CHECKPOINT_NAME) : OK));
    int descriptor = open(run->origin_path.path, O_RDWR | O_CLOEXEC);
    Status status = comm_agree(run->team.comm, checksum_append(descriptor, run->team.comm));
    if (descriptor >= 0) close(descriptor);
    if (status != OK) return FAIL(status, "cannot write %s: %s", run->origin_path.path, status_message());
    if (run->team.comm->rank != 0 ||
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

/* The old end may have had a row that an unbroken run has not, and the new end needs one. */
static Status restore(Records *self) {
    Run *run = self->run;
    const Schedule *schedule = run->task->plan.schedule;
    if (run->extends) TRY(demote_result(run));
    int64_t first_step = 0;
    TRY(series_restore(&self->series, &run->origin, schedule->step, &first_step));
    if (!self->series.count || row_is_due(schedule))
        TRY(series_add(&self->series, schedule->step, self->row));
    return self->speaks ? restore_files(self, first_step) : OK;
}

Status records_open(Records *self) {
    Run *run = self->run;
    self->speaks = run->team.comm->rank == 0;
    self->xdmf = (Xdmf){.arrays = run->task->plan.shown};
    TRY(cleanup_before_writing(run));
    job_print_warnings(&run->task->job);
    TRY(series_open(&self->series, run->task->plan.series, self->speaks ? run->folder : NULL));
    return run->resumes ? restore(self) : records_add(self);
}

void records_close(Records *self) {
    series_close(&self->series);
    xdmf_close(&self->xdmf);
}
