/* The loop of a workload whose items pass through the device in batches, straight into the result. A
 * checkpoint keeps that unfinished file beside it. */
#include "app/cleanup.h"
#include "app/progress.h"
#include "base/worker.h"
#include "io/folder/owners.h"
#include "io/hdf5/extents.h"
#include <sys/random.h>

enum { TOKEN, LAYOUT, MARKS };

typedef struct {
    Run *run;
    const Workload *workload;
    void *state;
    Output *result; /* once it is open */
    Rounds rounds;
    int64_t stored;        /* rounds */
    uint64_t marks[MARKS]; /* of the result's values, if they are kept */
    Extents written;
} Streamer;

static Status store_up_to(Streamer *self, int64_t rounds) {
    while (self->stored < rounds) TRY(self->workload->store(self->state, self->stored++));
    return OK;
}

static Status take_round(Streamer *self, int64_t round) {
    Run *run = self->run;
    const Workload *workload = self->workload;
    bool loaded = self->rounds.overlap && round > 0,
         followed = self->rounds.overlap && round + 1 < self->rounds.count;
    Span span = span_begin(run, "load");
    /* The agreement keeps a wait for another rank's files out of the rate. */
    Status status =
        comm_agree(run->team.comm, loaded || !workload->load ? OK : workload->load(self->state, round));
    TRY(span_end(run, span, PHASE_FILES, status));

    Worker loading = {0}, storing = {0};
    if (followed && workload->load) worker_start(&loading, workload->load, self->state, round + 1);
    if (self->stored < round) worker_start(&storing, workload->store, self->state, self->stored++);
    span = span_begin(run, "compute");
    status = span_end(run, span, PHASE_COMPUTE, workload->compute(self->state, round));

    span = span_begin(run, "store");
    status = worker_join(&storing, worker_join(&loading, status));
    if (status == OK && !followed) status = store_up_to(self, round + 1);
    return span_end(run, span, PHASE_FILES, status);
}

static Status keep_values(Streamer *self) {
    const Folder *folder = self->run->folder;
    SharedFile *file = &self->result->shared;
    bool written = self->written.count > 0;
    TRY(comm_reduce(file->comm, &written, 1, MPI_C_BOOL, MPI_LOR));
    if (file->kept || !written) return written ? shared_settle(file) : OK;
    if (file->comm->rank == 0) {
        ValuesHead head = {VALUES_MARK, folder->job};
        if (getrandom(&head.token, sizeof head.token, 0) < 0) return shared_failure(file);
        self->marks[TOKEN] = head.token;
        self->marks[LAYOUT] = self->result->layout;
        TRY(owners_allow(folder, VALUES_NAME));
        TRY(shared_write(file, (Slice){0, sizeof head}, &head));
    }
    TRY(shared_settle(file));
    return shared_rename(file, VALUES_NAME, NULL);
}

static Status remember(Streamer *self, Output *checkpoint) {
    TRY(self->workload->remember(self->state, checkpoint, self->stored));
    if (!self->result || !self->result->shared.kept) return OK;
    TRY(extents_save(&self->written, folder_file(&self->run->folder->path, VALUES_NAME).path, checkpoint));
    TRY(output_group(checkpoint, "run"));
    return output_numbers(checkpoint, "run", "_values", H5T_NATIVE_UINT64, MARKS, self->marks);
}

/* It follows some work that the run has done, so a job that is run again at each exit 75 comes to an end. */
static Status pass_safe_point(Streamer *self, int64_t computed) {
    Run *run = self->run;
    Verdict verdict;
    TRY(watch_ask(&run->watch, run->folder, run->team.comm, &verdict));
    if (!verdict.checkpoint) return OK;
    TRY(store_up_to(self, computed));
    TRY(run_identify(run, run->team.comm));
    TRY(cleanup_before_writing(run));
    if (self->result) TRY(keep_values(self));
    Output output;
    Status status = run_open_output(run, CHECKPOINT_NAME, &output);
    TRY(run_close_checkpoint(run, &output, status == OK ? remember(self, &output) : status));
    return verdict.stop ? FAIL(STOPPED, "Stopped by %s, with a checkpoint", verdict.stop) : OK;
}

static Status finish(Streamer *self) {
    Run *run = self->run;
    if (self->workload->save) TRY(self->workload->save(self->state, self->result));
    TRY(run_identify(run, run->team.comm));
    TRY(cleanup_before_writing(run));
    if (!run->task->plan.views) return OK;
    TRY(shared_settle(&self->result->shared));
    return self->workload->illustrate(self->state, run->folder);
}

static Status fill_result(Streamer *self, bool reopens) {
    Run *run = self->run;
    Path path = folder_file(&run->folder->path, RESULT_NAME);
    TRY(output_reopen(self->result, run->team.comm, path.path, reopens ? VALUES_NAME : NULL));
    self->result->written = &self->written;
    TRY(self->workload->begin(self->state, self->result, &self->rounds));
    if (reopens && self->result->layout != self->marks[LAYOUT])
        return FAIL(FAILED, "this HDF5 library lays the result out otherwise than the one that began it; go "
                            "on with that one, or use --overwrite");
    Progress progress = progress_start(0, self->rounds.count, "batch", run->timing.rate_unit);
    for (int64_t round = 0; round < self->rounds.count; ++round) {
        TRY(take_round(self, round));
        double done = (double)(round + 1) / (double)self->rounds.count;
        run->timing.work = run->task->plan.work * done;
        progress_update(&progress, round + 1, timing_rate(&run->timing));
        /* The first checkpoint must read the rest of the input, for its checksum. */
        if (run->identity.lines) run->watch.checkpoint_seconds = run->timing.seconds[PHASE_FILES] / done;
        if (round + 1 < self->rounds.count) TRY(pass_safe_point(self, round + 1));
    }
    Span span = span_begin(run, "result");
    return span_end(run, span, PHASE_FILES, finish(self));
}

static Status solve(Streamer *self) {
    Run *run = self->run;
    for (Solving solving = {.done = !self->workload->solve}; !solving.done;) {
        Span span = span_begin(run, "solve");
        TRY(span_end(run, span, PHASE_COMPUTE, self->workload->solve(self->state, &solving)));
        if (solving.gained && (!solving.done || run->task->plan.work > 0)) TRY(pass_safe_point(self, 0));
    }
    run->timing.unrated = timing_seconds(&run->timing);
    return OK;
}

static Status recall(Streamer *self, bool *reopens) {
    Run *run = self->run;
    bool wants = job_run_numbers(&run->origin, "_values", H5T_NATIVE_UINT64, MARKS, self->marks);
    *reopens = wants && run->team.comm->rank == 0 && owners_have_values(run->folder, self->marks[TOKEN]);
    TRY(comm_broadcast(run->team.comm, reopens, sizeof *reopens, 0));
    if (*reopens)
        TRY(extents_recall(&self->written, folder_file(&run->folder->path, VALUES_NAME).path, &run->origin,
                           run->team.comm, reopens));
    if (wants == *reopens) return self->workload->recall(self->state, &run->origin, &run->task->plan);
    log_warning("the " VALUES_NAME " that goes with %s is damaged or not there, so the job starts again",
                run->origin_path.path);
    return OK;
}

static Status stream(Streamer *self, Output *result) {
    Run *run = self->run;
    bool reopens = false;
    job_print_warnings(&run->task->job);
    if (run->resumes) TRY(recall(self, &reopens));
    TRY(solve(self));
    self->result = result;
    return run_close_result(run, result, fill_result(self, reopens));
}

Status run_batches(Run *run) {
    Streamer self = {run, run->task->workload, run->task->self};
    Status status = stream(&self, &(Output){0});
    extents_close(&self.written);
    return status;
}
