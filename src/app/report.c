#include "app/report.h"
#include "base/clock.h"
#include "io/job/job.h"
#include <string.h>

/* Over ranks. */
typedef struct {
    double least[PHASES], mean[PHASES], most[PHASES];
    double total, rate;
} Spread;

static Status find_spread(Comm *comm, const Timing *timing, Spread *spread) {
    double wall[2] = {clock_now() - timing->start, timing_seconds(timing)};
    for (int phase = 0; phase < PHASES; ++phase) {
        spread->least[phase] = spread->most[phase] = timing->seconds[phase];
        spread->mean[phase] = timing->seconds[phase] / comm->size;
    }
    TRY(comm_reduce(comm, spread->least, PHASES, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, spread->mean, PHASES, MPI_DOUBLE, MPI_SUM));
    TRY(comm_reduce(comm, spread->most, PHASES, MPI_DOUBLE, MPI_MAX));
    TRY(comm_reduce(comm, wall, 2, MPI_DOUBLE, MPI_MAX));
    spread->total = wall[0];
    spread->rate = rate_of(timing->work, wall[1]);
    return OK;
}

Status report_versions(Output *output) {
    TRY(output_group(output, "run"));
    TRY(output_integer(output, "run", "format_version", FORMAT_VERSION));
    return output_text(output, "run", "version", SIMGPU_VERSION);
}

static Status report_gpu_failures(Output *output, const Roster *roster) {
    const char *failures = "";
    for (int r = 0; r < roster->world->size; ++r)
        if (roster->members[r].gpu_failed)
            TRY(pool_print(&output->pool, &failures, "%s%srank %d: %s", failures, *failures ? "\n" : "", r,
                           roster->members[r].why_no_gpu));
    return output_text(output, "run", "gpu_failures", failures);
}

static Status report_ranks(Output *output, const Roster *roster, bool linked) {
    int ranks = roster->world->size;
    char *backends = NULL;
    TRY(POOL_ALLOCATE(&output->pool, backends, ranks * (int64_t)sizeof roster->members->backend));
    char *end = backends;
    for (int r = 0; r < ranks; ++r) end = stpcpy(stpcpy(end, r ? "," : ""), roster->members[r].backend);
    TRY(output_integer(output, "run", "ranks", ranks));
    TRY(output_integer(output, "run", "working_ranks", output->comm->size));
    TRY(output_text(output, "run", "backends", backends));
    TRY(report_gpu_failures(output, roster));
    return output_text(output, "run", "comm", linked ? "nccl" : "mpi");
}

Status report_run(Output *output, const Roster *roster, bool linked, const Timing *timing) {
    static const char *const names[PHASES] = {"seconds_compute", "seconds_comm", "seconds_io"};
    Spread spread;
    TRY(find_spread(output->comm, timing, &spread));
    TRY(report_ranks(output, roster, linked));
    TRY(output_real(output, "run", "seconds_total", spread.total));
    for (int phase = 0; phase < PHASES; ++phase)
        TRY(output_real(output, "run", names[phase], spread.mean[phase]));
    TRY(output_real(output, "run", "rate", spread.rate));
    return output_text(output, "run", "rate_unit", timing->rate_unit);
}

Status report_table(Comm *comm, const Timing *timing) {
    static const char *const names[PHASES] = {"compute", "exchange", "files"};
    Spread spread;
    TRY(find_spread(comm, timing, &spread));
    log_info("%-10s %12s %12s %12s", "time", "mean", "least rank", "most rank");
    for (int phase = 0; phase < PHASES; ++phase)
        log_info("  %-8s %12s %12s %12s", names[phase], label_duration(spread.mean[phase]).text,
                 label_duration(spread.least[phase]).text, label_duration(spread.most[phase]).text);
    log_info("Done in %s, at %s.", label_duration(spread.total).text,
             label_rate(spread.rate, timing->rate_unit).text);
    return OK;
}
