#include "app/run.h"
#include "app/cleanup.h"
#include "base/clock.h"
#include "io/folder/owners.h"
#include <math.h>

/* Of a slow disk, in bytes a second, for a guess at the first checkpoint's cost. */
static const double disk_rate = 5e8;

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

Status run_identify(Run *run, Comm *comm) {
    TRY(identity_finish(&run->identity, run->task->workload, run->task->arrays, comm));
    run->folder->chosen = run->identity.chosen;
    run->folder->job = manifest_job(run->identity.text, run->identity.chosen);
    return OK;
}

static Status describe(Run *run, Output *output) {
    TRY(run_identify(run, output->comm));
    TRY(task_describe(run->task, output));
    TRY(output_text(output, "run", "job", run->identity.text));
    return output->comm->rank == 0 ? owners_allow(run->folder, output->shared.name) : OK;
}

static Status describe_with_files(Run *run, Output *output, bool finished) {
    const char *files = "";
    TRY(describe(run, output));
    if (output->comm->rank == 0) TRY(owners_list(run->folder, finished, &output->pool, &files));
    return output_text(output, "run", "files", files);
}

Status run_close_snapshot(Run *run, Output *output, Status status) {
    if (status == OK) status = describe(run, output);
    return output_close(output, status == OK ? output_text(output, "run", "files", "") : status);
}

Status run_close_checkpoint(Run *run, Output *output, Status status) {
    Span span = span_begin(run, "close");
    if (status == OK) status = describe_with_files(run, output, false);
    if (status == OK && output->comm->rank == 0) status = owners_allow(run->folder, PREVIOUS_NAME);
    output->previous = PREVIOUS_NAME;
    TRY(span_end(run, span, PHASE_FILES, output_close(output, status)));
    watch_note_checkpoint(&run->watch);
    log_detail("Wrote " CHECKPOINT_NAME ".");
    return OK;
}

Status run_close_result(Run *run, Output *output, Status status) {
    Span span = span_begin(run, "close");
    if (status == OK) status = describe_with_files(run, output, true);
    if (status == OK) status = report_run(output, run->roster, run->linked, &run->timing);
    TRY(span_end(run, span, PHASE_FILES, output_close(output, status)));
    return run->team.comm->rank == 0 ? cleanup_finish(run->folder) : OK;
}

/* A long job's input may be gone by its first checkpoint. A short one's checksum is taken as it is read. */
static Status note_arrays(Run *run) {
    Task *task = run->task;
    if (task->plan.schedule || task->workload->solve || isfinite(run->options->max_walltime))
        return run_identify(run, run->team.comm);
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
    double state_bytes = task->plan.schedule ? (double)task->plan.items * task->plan.item_bytes : 0,
           cost = fmax(clock_now() - span.start, state_bytes / disk_rate);
    if (task->workload->prepare) TRY(task->workload->prepare(task->self));
    run->watch = watch_start(run->options, run->timing.start, cost);
    TRY(task->plan.schedule ? run_steps(run) : run_batches(run));
    return report_table(run->team.comm, &run->timing);
}
