#include "simulation/report.h"
#include "base/clock.h"
#include "base/log.h"
#include <string.h>

/* Over ranks. */
typedef struct {
    double least[PHASES], mean[PHASES], most[PHASES];
    double total, rate, memory_peak, bytes_sent;
} Spread;

static Status find_spread(const Simulation *self, Spread *spread) {
    Comm *comm = self->team.comm;
    const Timing *timing = &self->timing;
    double most[4] = {clock_now() - self->placement.start, timing_seconds(timing), (double)self->device.peak,
                      self->sent + comm->sent};
    for (int phase = 0; phase < PHASES; ++phase) {
        spread->least[phase] = spread->most[phase] = timing->seconds[phase];
        spread->mean[phase] = timing->seconds[phase] / comm->size;
    }
    TRY(comm_reduce(comm, spread->least, PHASES, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, spread->mean, PHASES, MPI_DOUBLE, MPI_SUM));
    TRY(comm_reduce(comm, spread->most, PHASES, MPI_DOUBLE, MPI_MAX));
    TRY(comm_reduce(comm, most, 4, MPI_DOUBLE, MPI_MAX));
    spread->total = most[0];
    spread->rate = rate_of(timing->work, most[1]);
    spread->memory_peak = most[2];
    spread->bytes_sent = most[3];
    return OK;
}

static Status report_gpu_failures(Output *output, const Simulation *self) {
    const char *failures = "";
    for (int r = 0; r < self->world->size; ++r)
        if (self->ranks[r].gpu_failed)
            TRY(pool_print(&output->pool, &failures, "%s%srank %d: %s", failures, *failures ? "\n" : "", r,
                           self->ranks[r].why_no_gpu));
    return output_text(output, "run", "gpu_failures", failures);
}

static Status report_ranks(Output *output, const Simulation *self) {
    int ranks = self->world->size;
    char *backends = NULL;
    TRY(POOL_ALLOCATE(&output->pool, backends, ranks * (int64_t)sizeof self->ranks->backend));
    char *end = backends;
    for (int r = 0; r < ranks; ++r) end = stpcpy(stpcpy(end, r ? "," : ""), self->ranks[r].backend);
    TRY(output_integer(output, "run", "ranks", ranks));
    TRY(output_integer(output, "run", "working_ranks", output->comm->size));
    TRY(output_text(output, "run", "backends", backends));
    TRY(report_gpu_failures(output, self));
    return output_text(output, "run", "comm",
                       self->linked && (self->team.link || output->comm->size == 1) ? "nccl" : "mpi");
}

Status report_run(const Simulation *self, Output *output) {
    static const char *const names[PHASES] = {"seconds_compute", "seconds_comm", "seconds_io"};
    Spread spread;
    TRY(find_spread(self, &spread));
    TRY(report_ranks(output, self));
    TRY(output_real(output, "run", "seconds_total", spread.total));
    for (int phase = 0; phase < PHASES; ++phase)
        TRY(output_real(output, "run", names[phase], spread.mean[phase]));
    TRY(output_real(output, "run", "rate", spread.rate));
    TRY(output_integer(output, "run", "memory_peak", (int64_t)spread.memory_peak));
    TRY(output_integer(output, "run", "bytes_sent", (int64_t)spread.bytes_sent));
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
    log_info("Done in %s, at %s.", label_duration(spread.total).text,
             label_rate(spread.rate, self->task.plan.rate_unit).text);
    return OK;
}
