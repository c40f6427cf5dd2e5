#include "app/run.h"
#include "io/folder/owners.h"
#include "simulation/report.h"

Status run_ask(Run *run, SafePoint point, Verdict *verdict) {
    Status status = run->caller ? run->caller->pause(run->caller->context, point) : OK;
    run->watch.cancelled |= status == STOPPED;
    *verdict = (Verdict){0};
    return point.gained ? watch_ask(&run->watch, run->folder, run_comm(run), verdict) : OK;
}

Status run_open_output(Run *run, const char *name, Output *output) {
    return output_open(output, run_comm(run), folder_file(&run->folder->path, "%s", name).path);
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
    Span span = span_begin(run->simulation, "close");
    if (status == OK) status = describe_with_files(run, output, false);
    if (status == OK && output->comm->rank == 0) status = owners_allow(run->folder, PREVIOUS_NAME);
    output->previous = PREVIOUS_NAME;
    TRY(span_end(run->simulation, span, PHASE_FILES, output_close(output, status)));
    watch_note_checkpoint(&run->watch);
    log_detail("Wrote " CHECKPOINT_NAME ".");
    return OK;
}

Status run_close_result(Run *run, Output *output, Status status) {
    Span span = span_begin(run->simulation, "close");
    if (status == OK) status = describe_with_files(run, output, true);
    if (status == OK) status = report_run(run->simulation, output);
    return span_end(run->simulation, span, PHASE_FILES, output_close(output, status));
}
