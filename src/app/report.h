/* Where the time went, for the closing table and for /run. */
#pragma once
#include "app/roster.h"
#include "io/output.h"

typedef enum { PHASE_COMPUTE, PHASE_EXCHANGE, PHASE_FILES, PHASES } Phase;

/* One rank's. */
typedef struct {
    double start; /* of the program, by clock_now */
    double seconds[PHASES];
    double work;
    const char *rate_unit;
} Timing;

static inline double timing_rate(const Timing *timing) {
    return timing->work / (timing->seconds[PHASE_COMPUTE] + timing->seconds[PHASE_EXCHANGE]);
}

/* Starts /run with the versions, which marks a file as this program's. Collective. */
Status report_versions(Output *output);
/* Adds the ranks, times and rate to /run. Collective. */
Status report_run(Output *output, const Roster *roster, bool linked, const Timing *timing);
/* Collective. */
Status report_table(Comm *comm, const Timing *timing);
