/* The series: conserved quantities and the cluster's shape, with the same bits on any split. And the energy's
 * error, which tells a ruined run. */
#pragma once
#include "workloads/nbody/system.h"

extern const SeriesColumn nbody_series[];

/* Of the run's first state: its energy in the frame of the centre of mass, what errors are relative to, and
 * that frame's velocity. */
enum { FIRST_ENERGY, FIRST_SCALE, FIRST_DRIFT, FIRST_VALUES = FIRST_DRIFT + 3 };

typedef struct {
    const BodySystem *bodies;
    ExactSum *totals;          /* on the device */
    int64_t *shells, *on_host; /* see BodiesShells */
    int64_t worst_step;        /* the system's `worst`, over all ranks and the whole run */
    double first[FIRST_VALUES];
    double energy_error; /* at the last row, like the next */
    uint64_t checksum;   /* of the bodies and the force law */
} Observer;

/* The team owns the memory. */
LOCAL Status observer_allocate(Observer *self, const BodySystem *bodies);
/* Call it with the first potentials. If `job`, which may be NULL, is an output whose bodies and force law are
 * as they were saved, the run goes on from that one's first state. */
COLLECTIVE Status observer_begin(Observer *self, const Job *job);
COLLECTIVE Status observer_fill(Observer *self, double *row);
COLLECTIVE Status observer_save(const Observer *self, Output *output);

/* If an error is above the tolerance, says so, and what to change. */
LOCAL void observer_judge(const Observer *self, char ruin[MESSAGE_LIMIT]);
