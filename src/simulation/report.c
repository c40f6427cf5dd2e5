#include "simulation/report.h"
#include "base/clock.h"
#include "base/log.h"
#include <string.h>

/* The greatest of these follow those of the phases. */
enum { TOTAL_SECONDS = PHASES, RATED_SECONDS, MEMORY_PEAK, BYTES_SENT, FIGURES };

/* Over ranks. */
typedef struct {
    double least[PHASES], mean[PHASES], most[FIGURES];
} Spread;

static Status find_spread(const Simulation *self, Spread *spread) {
    Comm *comm = self->team.comm;
    const Timing *timing = &self->timing;
    *spread = (Spread){.most = {[TOTAL_SECONDS] = clock_now() - self->placement.start,
                                [RATED_SECONDS] = timing_seconds(timing),
                                [MEMORY_PEAK] = (double)self->device.peak,
                                [BYTES_SENT] = self->sent + comm->sent}};
    for (int phase = 0; phase < PHASES; ++phase) {
        spread->least[phase] = spread->most[phase] = timing->seconds[phase];
        spread->mean[phase] = timing->seconds[phase] / comm->size;
    }
    TRY(comm_reduce(comm, spread->least, PHASES, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, spread->mean, PHASES, MPI_DOUBLE, MPI_SUM));
    return comm_reduce(comm, spread->most, FIGURES, MPI_DOUBLE, MPI_MAX);
}

static Status report_ranks(Output *output, const Simulation *self) {
    int ranks = self->world->size;
    char *backends = NULL;
    TRY(POOL_ALLOCATE(&output->pool, backends, ranks * (int64_t)sizeof self->ranks->backend));
    char *end = backends;
    const char *failures = "";
    for (int r = 0; r < ranks; ++r) {
        end = stpcpy(stpcpy(end, r ? "," : ""), self->ranks[r].backend);
        if (self->ranks[r].gpu_failed)
            TRY(pool_print(&output->pool, &failures, "%s%srank %d: %s", failures, *failures ? "\n" : "", r,
                           self->ranks[r].why_no_gpu));
    }
    TRY(output_integer(output, "run", "ranks", ranks));
    TRY(output_integer(output, "run", "working_ranks", output->comm->size));
    TRY(output_text(output, "run", "backends", backends));
    TRY(output_text(output, "run", "gpu_failures", failures));
    return output_text(output, "run", "comm",
                       self->linked && (self->team.link || output->comm->size == 1) ? "nccl" : "mpi");
}

Status report_run(const Simulation *self, Output *output) {
    static const char *const names[PHASES] = {"seconds_compute", "seconds_comm", "seconds_io"};
    Spread spread;
    TRY(find_spread(self, &spread));
    TRY(report_ranks(output, self));
    TRY(output_real(output, "run", "seconds_total", spread.most[TOTAL_SECONDS]));
    for (int phase = 0; phase < PHASES; ++phase)
        TRY(output_real(output, "run", names[phase], spread.mean[phase]));
    TRY(output_real(output, "run", "rate", rate_of(self->timing.work, spread.most[RATED_SECONDS])));
    TRY(output_integer(output, "run", "memory_peak", (int64_t)spread.most[MEMORY_PEAK]));
    TRY(output_integer(output, "run", "bytes_sent", (int64_t)spread.most[BYTES_SENT]));
    TRY(output_integer(output, "run", "exchanges", self->exchanges + self->team.comm->exchanges));
    return output_text(output, "run", "rate_unit", self->task.plan.rate_unit);
}

Status report_table(const Simulation *self) {
    static const char *const names[PHASES] = {"compute", "exchange", "files"};
    Spread spread;
    TRY(find_spread(self, &spread));
    log_info("%-10s %12s %12s %12s", "time", "mean", "least rank", "most rank");
    for (int phase = 0; phase < PHASES; ++phase)
        log_info("  %-8s %12s %12s %12s", names[phase], label_duration(spread.mean[phase]).text,
                 label_duration(spread.least[phase]).text, label_duration(spread.most[phase]).text);
    log_info(
        "Done in %s, at %s.", label_duration(spread.most[TOTAL_SECONDS]).text,
        label_rate(rate_of(self->timing.work, spread.most[RATED_SECONDS]), self->task.plan.rate_unit).text);
    return OK;
}
