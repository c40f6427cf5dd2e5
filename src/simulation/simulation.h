/* A simulation is some work on a machine: a job, or one call of the library. It owns its task, its team and
 * all their memory, and knows nothing of folders. setup.h takes it to its first state, and advance.h onward.
 */
#pragma once
#include "simulation/machine.h"
#include "simulation/task.h"

typedef enum { PHASE_COMPUTE, PHASE_EXCHANGE, PHASE_FILES, PHASES } Phase;

/* What one rank has counted. */
typedef struct {
    double seconds[PHASES];
    double unrated; /* of computing and exchanging, the seconds that `work` was not done in */
    double work;
} Timing;

/* What lasts from one attempt to the next. */
typedef struct {
    Machine *machine;
    bool local;  /* this rank works alone, and nothing is collective */
    bool pinned; /* its data is on this rank's first device, so it runs there or not at all */
    Settings settings;
    double start; /* by clock_now */
} Placement;

/* Start it with the placement. It must not be moved. */
typedef struct {
    Placement placement;
    Comm *world;
    Device device;
    Task task;
    Resources resources;
    RankInfo *ranks; /* [world->size] */
    Team everyone;   /* which plans */
    Comm working;    /* the ranks with a share, unless that is all */
    Team team;       /* of those; it is zeroed on the others */
    int leader;      /* the first of them, in the world */
    bool divided, linked, warned_of_link;
    bool team_failed; /* in this attempt, perhaps with exchanges queued */
    Timing timing;
    double sent;       /* bytes, before the work that its team now does */
    int64_t exchanges; /* likewise */

    /* Of a job that takes steps. */
    Series series;
    double row[SERIES_WIDTH_LIMIT];
    int64_t burst;
    bool ready;  /* the row and the state are those of the present step */
    bool ruined; /* the state is whole, but not to be trusted */
    bool stepped;

    /* Of one that streams. */
    Output *result;
    Rounds rounds;
    int64_t computed, stored;
    bool solved;
} Simulation;

typedef Status SimulationWork(Simulation *simulation, void *context);

/* Does the work, and agrees on its status. If a GPU fails that its rank can do without, the simulation is
 * closed, and the work is done again from nothing with that rank on its CPU. Otherwise the simulation stays
 * as it is, and may be given more work. */
COLLECTIVE Status simulation_attempt(Simulation *self, SimulationWork *work, void *context);
/* Frees all but the placement. Accepts one that has done nothing. */
COLLECTIVE void simulation_close(Simulation *self);

/* A stretch of one rank's time, which is also a range for profilers. */
typedef struct {
    double start, exchanged;
} Span;

LOCAL Span span_begin(Simulation *self, const char *name);
/* Exchanges during a span of computing are booked apart. Passes `status` on. */
LOCAL Status span_end(Simulation *self, Span span, Phase phase, Status status);

/* That the rate is over. */
static inline double timing_seconds(const Timing *timing) {
    return timing->seconds[PHASE_COMPUTE] + timing->seconds[PHASE_EXCHANGE] - timing->unrated;
}
static inline double rate_of(double work, double seconds) {
    return work > 0 ? work / seconds : 0;
}
