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

Status run_claim_folder(Run *run) {
    TRY(folder_claim(&run->choice, run->team.comm, &run->folder, &run->made_folder));
    job_print_warnings(&run->task->job);
    return OK;
}

Status run_open_output(Run *run, const char *name, Output *output) {
    return output_open(output, run->team.comm, folder_file(&run->folder, "%s", name).path);
}

Status run_close_result(Run *run, Output *output, Status status) {
    Span span = span_begin(run, "close");
    if (status == OK) status = task_describe(run->task, output);
    if (status == OK) status = report_run(output, run->roster, run->linked, &run->timing);
    return span_end(run, span, PHASE_FILES, output_close(output, status));
}

Status run_job(Run *run) {
    const Task *task = run->task;
    run->timing.rate_unit = task->workload->rate_unit;
    Span span = span_begin(run, "read");
    TRY(span_end(run, span, PHASE_FILES, task->workload->create(task->self, &run->team)));
    if (task->workload->prepare) TRY(task->workload->prepare(task->self));
    TRY(task->plan.schedule ? run_steps(run) : run_batches(run));
    TRY(report_table(run->team.comm, &run->timing));
    if (run->team.comm->rank == 0) puts(run->folder.path);
    return OK;
}
