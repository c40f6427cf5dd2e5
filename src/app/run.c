/* The HDF5 outputs of a job in a folder. */
#include "app/run.h"
#include "base/clock.h"
#include "simulation/report.h"

Status run_open_output(Run *run, const char *name, Output *output) {
    return output_open(output, run_comm(run), folder_file(&run->folder->path, name).path);
}

typedef enum { SNAPSHOT, CHECKPOINT, RESULT } Kind;

/* A snapshot lists no files. */
static Status describe(Run *run, Output *output, Kind kind) {
    const char *files = "";
    bool speaks = output->comm->rank == 0;
    TRY(identity_finish(run, output->comm));
    TRY(task_describe(run->task, output));
    TRY(output_text(output, "run", "job", run->identity));
    if (speaks) TRY(owners_allow(run->folder, output->shared.name));
    if (speaks && kind != SNAPSHOT) TRY(owners_list(run->folder, kind == RESULT, &output->pool, &files));
    return output_text(output, "run", "files", files);
}

Status run_close_snapshot(Run *run, Output *output, Status status) {
    return output_close(output, status == OK ? describe(run, output, SNAPSHOT) : status);
}

Status run_close_checkpoint(Run *run, Output *output, Status status) {
    Span span = span_begin(run->simulation, "close");
    if (status == OK) status = describe(run, output, CHECKPOINT);
    if (status == OK && output->comm->rank == 0) status = owners_allow(run->folder, PREVIOUS_NAME);
    output->previous = PREVIOUS_NAME;
    TRY(span_end(run->simulation, span, PHASE_FILES, output_close(output, status)));
    run->watch.checkpoint_seconds = clock_now() - run->watch.last_point;
    run->watch.last_checkpoint = run->watch.last_point += run->watch.checkpoint_seconds;
    log_detail("Wrote " CHECKPOINT_NAME ".");
    return OK;
}

Status run_close_result(Run *run, Output *output, Status status) {
    Span span = span_begin(run->simulation, "close");
    if (status == OK) status = describe(run, output, RESULT);
    if (status == OK) status = report_run(run->simulation, output);
    return span_end(run->simulation, span, PHASE_FILES, output_close(output, status));
}
