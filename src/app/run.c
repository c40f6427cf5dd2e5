#include "app/run.h"
#include "app/progress.h"
#include "base/clock.h"
#include "math/portable.h"
#include <inttypes.h>

/* Steps are queued in bursts of about this long, with a safe point after each. */
static const double burst_seconds = 0.25;
enum { BURST_LIMIT = 1 << 20 };

/* A stretch of one rank's time, which is also a range for profilers. */
typedef struct {
    double start, exchanged;
} Span;

static Span span_begin(Run *run, const char *name) {
    device_range_begin(run->team.device, name);
    return (Span){clock_now(), run->team.seconds};
}

/* Exchanges during a span of computing are booked apart. Passes `status` on. */
static Status span_end(Run *run, Span span, Phase phase, Status status) {
    device_range_end(run->team.device);
    double exchanged = phase == PHASE_COMPUTE ? run->team.seconds - span.exchanged : 0;
    run->timing.seconds[PHASE_EXCHANGE] += exchanged;
    run->timing.seconds[phase] += clock_now() - span.start - exchanged;
    return status;
}

static Status write_state(Run *run, Output *output, const char *name) {
    TRY(output_open(output, run->team.comm, folder_file(&run->folder, "%s", name).path));
    TRY(task_describe(run->task, output));
    return run->task->workload->save(run->task->self, output);
}

static Status write_snapshot(Run *run, int64_t number) {
    Output output;
    Label name = label_print("snapshot_%04" PRId64 ".h5", number);
    TRY(output_close(&output, write_state(run, &output, name.text)));
    log_detail("Wrote %s.", name.text);
    return OK;
}

static Status write_result(Run *run) {
    Output output;
    Span span = span_begin(run, "result");
    Status status = write_state(run, &output, "result.h5");
    if (status == OK) status = series_save(&run->series, &output);
    status = span_end(run, span, PHASE_FILES, status);
    span = span_begin(run, "close");
    if (status == OK) status = report_run(&output, run->roster, run->linked, &run->timing);
    return span_end(run, span, PHASE_FILES, output_close(&output, status));
}

static Status record(Run *run, const double *row, bool first) {
    const Schedule *schedule = run->task->plan.schedule;
    Span span = span_begin(run, "record");
    Status status = OK;
    if (first || schedule->step == schedule->steps || schedule_due(schedule->series_every, schedule->step))
        status = series_add(&run->series, schedule->step, row);
    if (status == OK && schedule_due(schedule->snapshot_every, schedule->step))
        status = write_snapshot(run, schedule->step / schedule->snapshot_every);
    return span_end(run, span, PHASE_FILES, status);
}

/* Takes `steps`, and says how many the next burst should have; all ranks get the same answer. */
static Status take_burst(Run *run, int64_t steps, double *row, int64_t *next) {
    TRY(comm_agree(run->team.comm, OK)); /* so that waiting for a rank's files is not timed as stepping */
    Span span = span_begin(run, steps ? "steps" : "first state");
    Status status = run->task->workload->advance(run->task->self, steps, row);
    double seconds = clock_now() - span.start;
    if (status == OK) status = team_reduce(&run->team, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    TRY(span_end(run, span, PHASE_COMPUTE, status));
    double done = (double)larger(steps, 1);
    *next = (int64_t)fmax(fmin(done * burst_seconds / seconds, BURST_LIMIT), 1);
    run->timing.work += done * run->task->plan.work;
    run->task->plan.schedule->step += steps;
    return OK;
}

static Status take_steps(Run *run, int64_t burst) {
    const Schedule *schedule = run->task->plan.schedule;
    /* The first state counts only in a run that takes no steps; else it was the warm-up. */
    run->timing.work = run->timing.seconds[PHASE_COMPUTE] = run->timing.seconds[PHASE_EXCHANGE] = 0;
    Progress progress = progress_start(schedule->step, schedule->steps, run->timing.rate_unit);
    while (schedule->step < schedule->steps) {
        double row[SERIES_WIDTH_LIMIT];
        int64_t to_event = schedule_steps_to_event(schedule);
        bool recording = to_event <= burst;
        TRY(take_burst(run, recording ? to_event : burst, recording ? row : NULL, &burst));
        if (recording) TRY(record(run, row, false));
        progress_update(&progress, schedule->step, timing_rate(&run->timing));
    }
    return OK;
}

static Status run_to_end(Run *run) {
    const Task *task = run->task;
    Comm *comm = run->team.comm;
    run->timing.rate_unit = task->workload->rate_unit;
    Span span = span_begin(run, "read");
    TRY(span_end(run, span, PHASE_FILES, task->workload->create(task->self, &run->team)));
    TRY(task->workload->prepare(task->self));
    double row[SERIES_WIDTH_LIMIT];
    int64_t burst = 1;
    TRY(take_burst(run, 0, row, &burst));

    /* Only now is the input known to be sound, so only now does anything change on the disk. */
    TRY(folder_claim(&run->choice, comm, &run->folder));
    job_print_warnings(&task->job);
    Path csv = folder_file(&run->folder, "series.csv");
    TRY(series_open(&run->series, task->plan.series, comm->rank == 0 ? csv.path : NULL));
    TRY(record(run, row, true));
    if (task->plan.schedule->step < task->plan.schedule->steps) TRY(take_steps(run, burst));
    TRY(write_result(run));
    TRY(report_table(comm, &run->timing));
    if (comm->rank == 0) puts(run->folder.path);
    return OK;
}

Status run_job(Run *run) {
    Status status = run_to_end(run);
    series_close(&run->series);
    return status;
}
