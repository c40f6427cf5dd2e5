/* The loop of a workload whose items pass through the device in batches, straight into the result. */
#include "app/progress.h"
#include "app/run.h"
#include "base/errand.h"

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

/* In the workload's own units of what a checkpoint would save. */
typedef struct {
    int64_t at_start, saved;
} Milestones;

static Status write_checkpoint(Run *run) {
    TRY(folder_clear(run->folder, run->team.comm));
    Output output;
    Status status = run_open_output(run, CHECKPOINT_NAME, &output);
    return run_close_checkpoint(
        run, &output, status == OK ? run->task->workload->remember(run->task->self, &output) : status);
}

/* Exit 75 asks to be run again, so it is only for a run that got further than the last. */
static Status pass_safe_point(Run *run, Milestones *milestones) {
    const Task *task = run->task;
    Verdict verdict;
    TRY(watch_ask(&run->watch, run->folder, run->team.comm, &verdict));
    int64_t reached = task->workload->milestone ? task->workload->milestone(task->self) : 0;
    if (verdict.checkpoint && reached > milestones->saved) {
        TRY(write_checkpoint(run));
        milestones->saved = reached;
    }
    if (!verdict.stop) return OK;
    if (reached > milestones->at_start)
        return FAIL(STOPPED, "Stopped by %s, with a checkpoint", verdict.stop);
    return FAIL(FAILED,
                "stopped by %s, and what this run did cannot be kept in a checkpoint; give the job more "
                "time, or more ranks",
                verdict.stop);
}

/* A batch may yet bring bad input, so an earlier job's results stay until the last is done. */
static Status finish(Run *run, Output *output) {
    const Task *task = run->task;
    if (task->workload->save) TRY(task->workload->save(task->self, output));
    TRY(folder_clear(run->folder, run->team.comm));
    return task->workload->illustrate ? task->workload->illustrate(task->self, &run->folder->path) : OK;
}

static Status fill_result(Run *run, Output *output, Milestones *milestones) {
    const Task *task = run->task;
    Rounds rounds = {0};
    TRY(run_open_output(run, RESULT_NAME, output));
    TRY(task->workload->begin(task->self, output, &rounds));
    Progress progress = progress_start(0, rounds.count, "batch", run->timing.rate_unit);
    for (int64_t round = 0; round < rounds.count; ++round) {
        TRY(take_round(run, rounds, round));
        run->timing.work = task->plan.work * ((double)(round + 1) / (double)rounds.count);
        progress_update(&progress, round + 1, timing_rate(&run->timing));
        if (round + 1 < rounds.count) TRY(pass_safe_point(run, milestones));
    }
    Span span = span_begin(run, "result");
    return span_end(run, span, PHASE_FILES, finish(run, output));
}

static Status solve(Run *run, Milestones *milestones) {
    const Task *task = run->task;
    for (bool done = !task->workload->solve; !done;) {
        Span span = span_begin(run, "solve");
        TRY(span_end(run, span, PHASE_COMPUTE, task->workload->solve(task->self, &done)));
        /* What comes before a run's first milestone would only be done again. */
        if (!done && task->workload->milestone(task->self) > milestones->at_start)
            TRY(pass_safe_point(run, milestones));
    }
    run->timing.unrated = timing_seconds(&run->timing);
    return OK;
}

Status run_batches(Run *run) {
    Task *task = run->task;
    Milestones milestones = {0};
    job_print_warnings(&task->job);
    if (run->resumes && task->workload->recall) {
        TRY(task->workload->recall(task->self, &run->origin, &task->plan));
        milestones.at_start = milestones.saved = task->workload->milestone(task->self);
    }
    TRY(solve(run, &milestones));
    Output output;
    return run_close_result(run, &output, fill_result(run, &output, &milestones));
}
