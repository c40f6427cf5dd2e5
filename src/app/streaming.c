/* The loop of a workload whose items pass through the device in batches, straight into the result. */
#include "app/progress.h"
#include "app/run.h"

static Status take_round(Run *run, int64_t round) {
    const Workload *workload = run->task->workload;
    void *self = run->task->self;
    Span span = span_begin(run, "load");
    /* The agreement keeps a wait for another rank's files out of the rate. */
    TRY(span_end(run, span, PHASE_FILES, comm_agree(run->team.comm, workload->load(self, round))));
    span = span_begin(run, "compute");
    TRY(span_end(run, span, PHASE_COMPUTE, workload->compute(self, round)));
    span = span_begin(run, "store");
    return span_end(run, span, PHASE_FILES, workload->store(self, round));
}

static Status fill_result(Run *run, Output *output) {
    const Task *task = run->task;
    int64_t rounds = 0;
    TRY(run_open_output(run, "result.h5", output));
    TRY(task->workload->begin(task->self, output, &rounds));
    Progress progress = progress_start(0, rounds, "batch", run->timing.rate_unit);
    for (int64_t round = 0; round < rounds; ++round) {
        TRY(take_round(run, round));
        run->timing.work = task->plan.work * ((double)(round + 1) / (double)rounds);
        progress_update(&progress, round + 1, timing_rate(&run->timing));
    }
    Span span = span_begin(run, "result");
    Status status = task->workload->save(task->self, output);
    if (status == OK && task->workload->draw)
        status = task->workload->draw(task->self, folder_file(&run->folder, "image.png").path);
    return span_end(run, span, PHASE_FILES, status);
}

Status run_batches(Run *run) {
    TRY(run_claim_folder(run));
    Output output;
    return run_close_result(run, &output, fill_result(run, &output));
}
