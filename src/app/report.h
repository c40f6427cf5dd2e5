/* Where the time went, for the closing table and for /run. */
#pragma once
#include "app/roster.h"
#include "io/hdf5/output.h"

typedef enum { PHASE_COMPUTE, PHASE_EXCHANGE, PHASE_FILES, PHASES } Phase;

/* One rank's. */
typedef struct {
    double start; /* of the program, by clock_now */
    double seconds[PHASES];
    double unrated; /* of computing and exchanging, the seconds that `work` was not done in */
    double work;
    const char *rate_unit;
} Timing;

/* That the rate is over. */
static inline double timing_seconds(const Timing *timing) {
    return timing->seconds[PHASE_COMPUTE] + timing->seconds[PHASE_EXCHANGE] - timing->unrated;
}
static inline double rate_of(double work, double seconds) {
    return work > 0 ? work / seconds : 0;
}
static inline double timing_rate(const Timing *timing) {
    return rate_of(timing->work, timing_seconds(timing));
}

/* Starts /run with the versions, which marks a file as this program's. Collective. */
Status report_versions(Output *output);
/* Adds the ranks, times and rate to /run. Collective. */
Status report_run(Output *output, const Roster *roster, bool linked, const Timing *timing);
/* Collective. */
Status report_table(Comm *comm, const Timing *timing);
