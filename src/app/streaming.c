/* The loop of a workload whose items pass through the device in batches, straight into the result. */
#include "app/progress.h"
#include "app/run.h"
#include "base/errand.h"
#include <unistd.h>

static Status take_round(Run *run, Rounds rounds, int64_t round) {
    const Workload *workload = run->task->workload;
    void *self = run->task->self;
    bool loaded = rounds.overlap && round > 0, followed = rounds.overlap && round + 1 < rounds.count;
    Span span = span_begin(run, "load");
    /* The agreement keeps a wait for another rank's files out of the rate. */
    Status status = comm_agree(run->team.comm, loaded || !workload->load ? OK : workload->load(self, round));
    TRY(span_end(run, span, PHASE_FILES, status));

    Errand loading = {0}, storing = {0};
    if (followed && workload->load) errand_start(&loading, workload->load, self, round + 1);
    if (loaded) errand_start(&storing, workload->store, self, round - 1);
    span = span_begin(run, "compute");
    status = span_end(run, span, PHASE_COMPUTE, workload->compute(self, round));

    span = span_begin(run, "store");
    status = errand_finish(&storing, errand_finish(&loading, status));
    if (status == OK && !followed) status = workload->store(self, round);
    return span_end(run, span, PHASE_FILES, status);
}

/* A batch may yet bring bad input, so an earlier job's results stay until the last is done. */
static Status finish(Run *run, Output *output) {
    const Task *task = run->task;
    if (task->workload->save) TRY(task->workload->save(task->self, output));
    TRY(folder_clear(&run->folder, run->team.comm));
    return task->workload->illustrate ? task->workload->illustrate(task->self, &run->folder) : OK;
}

static Status fill_result(Run *run, Output *output) {
    const Task *task = run->task;
    Rounds rounds = {0};
    TRY(run_open_output(run, "result.h5", output));
    TRY(task->workload->begin(task->self, output, &rounds));
    Progress progress = progress_start(0, rounds.count, "batch", run->timing.rate_unit);
    for (int64_t round = 0; round < rounds.count; ++round) {
        TRY(take_round(run, rounds, round));
        run->timing.work = task->plan.work * ((double)(round + 1) / (double)rounds.count);
        progress_update(&progress, round + 1, timing_rate(&run->timing));
    }
    Span span = span_begin(run, "result");
    return span_end(run, span, PHASE_FILES, finish(run, output));
}

static Status solve(Run *run) {
    const Task *task = run->task;
    for (bool done = !task->workload->solve; !done;) {
        Span span = span_begin(run, "solve");
        TRY(span_end(run, span, PHASE_COMPUTE, task->workload->solve(task->self, &done)));
    }
    run->timing.unrated = timing_seconds(&run->timing);
    return OK;
}

Status run_batches(Run *run) {
    TRY(solve(run));
    TRY(run_claim_folder(run));
    Output output;
    Status status = run_close_result(run, &output, fill_result(run, &output));
    if (status != OK && run->made_folder) rmdir(run->folder.path);
    return status;
}
