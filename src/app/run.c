#include "app/run.h"
#include "base/clock.h"

Span span_begin(Run *run, const char *name) {
    device_range_begin(run->team.device, name);
    return (Span){clock_now(), run->team.seconds};
}

Status span_end(Run *run, Span span, Phase phase, Status status) {
    device_range_end(run->team.device);
    double exchanged = phase == PHASE_COMPUTE ? run->team.seconds - span.exchanged : 0;
    run->timing.seconds[PHASE_EXCHANGE] += exchanged;
    run->timing.seconds[phase] += clock_now() - span.start - exchanged;
    return status;
}

Status run_open_output(Run *run, const char *name, Output *output) {
    return output_open(output, run->team.comm, folder_file(&run->folder->path, "%s", name).path);
}

Status run_describe(Run *run, Output *output) {
    TRY(identity_finish(&run->identity, run->task->workload, run->task->arrays, output->comm));
    TRY(task_describe(run->task, output));
    return output_text(output, "run", "job", run->identity.text);
}

Status run_close_checkpoint(Run *run, Output *output, Status status) {
    Span span = span_begin(run, "close");
    if (status == OK) status = run_describe(run, output);
    output->previous = PREVIOUS_NAME;
    TRY(span_end(run, span, PHASE_FILES, output_close(output, status)));
    watch_note_checkpoint(&run->watch);
    log_detail("Wrote " CHECKPOINT_NAME ".");
    return OK;
}

Status run_close_result(Run *run, Output *output, Status status) {
    Span span = span_begin(run, "close");
    if (status == OK) status = run_describe(run, output);
    if (status == OK) status = report_run(output, run->roster, run->linked, &run->timing);
    TRY(span_end(run, span, PHASE_FILES, output_close(output, status)));
    return run->team.comm->rank == 0 ? folder_remove_checkpoints(run->folder) : OK;
}

/* A long job's input may be gone by its first checkpoint. A short one's checksum is taken as it is read. */
static Status note_arrays(Run *run) {
    Task *task = run->task;
    if (task->plan.schedule || task->workload->remember)
        return identity_finish(&run->identity, task->workload, task->arrays, run->team.comm);
    for (int k = 0; run->identity.lines && task->workload->arrays[k].name; ++k)
        TRY(POOL_ALLOCATE(&task->job.pool, task->arrays[k].digest, 1));
    return OK;
}

Status run_job(Run *run) {
    const Task *task = run->task;
    run->timing.rate_unit = task->plan.rate_unit ? task->plan.rate_unit : task->workload->rate_unit;
    Span span = span_begin(run, "read");
    Status status = note_arrays(run);
    TRY(span_end(run, span, PHASE_FILES,
                 status == OK ? task->workload->create(task->self, &run->team) : status));
    double reading = clock_now() - span.start;
    if (task->workload->prepare) TRY(task->workload->prepare(task->self));
    run->watch = watch_start(run->options, run->timing.start, reading);
    TRY(task->plan.schedule ? run_steps(run) : run_batches(run));
    return report_table(run->team.comm, &run->timing);
}
