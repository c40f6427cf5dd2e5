/* What a job that streams leaves in its folder. A checkpoint keeps the unfinished result beside it. */
#include "app/run.h"
#include "io/hdf5/extents.h"
#include <stdlib.h>
#include <sys/random.h>

enum { TOKEN, LAYOUT, MARKS };

typedef struct {
    Run *run;
    Output result;
    uint64_t marks[MARKS]; /* of the result's values, if they are kept */
    Extents written;
} Streamer;

static Status keep_values(Streamer *self) {
    const Folder *folder = self->run->folder;
    SharedFile *file = &self->result.shared;
    bool written = self->written.count > 0;
    TRY(comm_reduce(file->comm, &written, 1, MPI_C_BOOL, MPI_LOR));
    if (file->kept || !written) return written ? shared_settle(file) : OK;
    if (file->comm->rank == 0) {
        ValuesHead head = {.mark = VALUES_MARK, .job = folder->job};
        if (getrandom(&head.token, sizeof head.token, 0) < 0) return shared_failure(file);
        self->marks[TOKEN] = head.token;
        self->marks[LAYOUT] = self->result.layout;
        TRY(owners_allow(folder, VALUES_NAME));
        TRY(shared_write(file, (Slice){0, sizeof head}, &head));
    }
    TRY(shared_settle(file));
    return shared_rename(file, VALUES_NAME, NULL);
}

static Status remember(Streamer *self, Output *checkpoint) {
    const Task *task = self->run->task;
    TRY(task->workload->streaming->remember(task->self, checkpoint, self->run->simulation->stored));
    if (!self->result.shared.kept) return OK;
    TRY(extents_save(&self->written, folder_file(&self->run->folder->path, VALUES_NAME).path, checkpoint));
    TRY(output_group(checkpoint, "run"));
    return output_numbers(checkpoint, "run", "_values", H5T_NATIVE_UINT64, MARKS, self->marks);
}

/* A checkpoint follows some work that the run has done, so a job that is run again at each exit 75 comes to
 * an end. */
static Status pause_at(void *context, SafePoint point) {
    Streamer *self = context;
    Run *run = self->run;
    const Timing *timing = &run->simulation->timing;
    Verdict verdict;
    /* The first checkpoint must read the rest of the input, for its checksum. */
    if (point.total && !run->identified)
        run->watch.checkpoint_seconds =
            timing->seconds[PHASE_FILES] * (double)point.total / (double)point.done;
    TRY(watch_ask(run, point, &verdict));
    if (!verdict.checkpoint) return OK;
    TRY(simulation_flush(run->simulation));
    TRY(identity_finish(run, run_comm(run)));
    TRY(cleanup_before_writing(run));
    if (point.total) TRY(keep_values(self));
    Output output;
    Status status = run_open_output(run, CHECKPOINT_NAME, &output);
    TRY(run_close_checkpoint(run, &output, status == OK ? remember(self, &output) : status));
    return verdict.stop ? FAIL(STOPPED, "Stopped by %s, with a checkpoint", verdict.stop) : OK;
}

typedef struct {
    const Task *task;
    Label name;
} NamedView;

static Status print_view(FILE *file, const void *context) {
    const NamedView *view = context;
    return view->task->workload->streaming->print_view(view->task->self, view->name.text, file);
}

static Status write_views(Streamer *self) {
    Run *run = self->run;
    const Task *task = run->task;
    TRY(identity_finish(run, run_comm(run)));
    TRY(cleanup_before_writing(run));
    if (!task->plan.views) return OK;
    TRY(shared_settle(&self->result.shared));
    if (run_comm(run)->rank != 0) return OK;
    Csv table = {0};
    Picture picture = {0};
    TRY(task->workload->streaming->view(task->self, &table, &picture));
    Label first = choice_name(task->plan.views, 0), last = choice_name(task->plan.views, table.cell != NULL);
    if (table.cell) TRY(atomic_file_write(run->folder, first.text, csv_print, &table));
    if (picture.values) TRY(atomic_file_write(run->folder, last.text, picture_print, &picture));
    int count = 1;
    for (const char *letter = task->plan.views; *letter; ++letter) count += *letter == '|';
    for (int k = (table.cell != NULL) + (picture.values != NULL);
         task->workload->streaming->print_view && k < count; ++k) {
        NamedView view = {task, choice_name(task->plan.views, k)};
        TRY(atomic_file_write(run->folder, view.name.text, print_view, &view));
    }
    return OK;
}

static Status fill_result(Streamer *self, bool reopens, const Monitor *monitor) {
    Run *run = self->run;
    Simulation *simulation = run->simulation;
    TRY(output_reopen(&self->result, run_comm(run), folder_file(&run->folder->path, RESULT_NAME).path,
                      reopens ? VALUES_NAME : NULL));
    self->result.note = extents_add;
    self->result.noted = &self->written;
    TRY(simulation_begin_result(simulation, &self->result));
    if (reopens && self->result.layout != self->marks[LAYOUT])
        return FAIL(FAILED, "this HDF5 library lays the result out otherwise than the one that began it; go "
                            "on with that one, or use --overwrite");
    watch_start_progress(&run->watch, 0);
    TRY(simulation_stream(simulation, monitor));
    Span span = span_begin(simulation, "views");
    return span_end(simulation, span, PHASE_FILES, write_views(self));
}

static Status recall(Streamer *self, bool *reopens) {
    Run *run = self->run;
    bool wants = job_run_numbers(&run->origin, "_values", H5T_NATIVE_UINT64, MARKS, self->marks);
    *reopens = wants && run_comm(run)->rank == 0 && owners_have_values(run->folder, self->marks[TOKEN]);
    TRY(comm_broadcast(run_comm(run), reopens, sizeof *reopens, 0));
    if (*reopens)
        TRY(extents_recall(&self->written, folder_file(&run->folder->path, VALUES_NAME).path, &run->origin,
                           run_comm(run), reopens));
    /* What is done again may give other values, so a checkpoint sums them all afresh as soon as it can. */
    if (run->task->plan.amendable) {
        self->written.summed = 0;
        run->watch.last_checkpoint = -INFINITY;
    }
    if (wants == *reopens)
        return run->task->workload->streaming->recall(run->task->self, &run->origin, &run->task->plan);
    log_warning("the " VALUES_NAME " that goes with %s is damaged or not there, so the job starts again",
                run->origin_path.path);
    return OK;
}

Status run_batches(Run *run) {
    Streamer self = {.run = run};
    Monitor monitor = {.context = &self, .pause = pause_at};
    bool reopens = false;
    job_print_warnings(&run->task->job);
    Status status = run->resumes ? recall(&self, &reopens) : OK;
    if (status == OK) status = simulation_solve(run->simulation, &monitor);
    if (status == OK) status = run_close_result(run, &self.result, fill_result(&self, reopens, &monitor));
    free(self.written.items);
    return status;
}
