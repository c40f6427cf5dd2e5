/* The series: conserved quantities and the cluster's shape, with the same bits on any split. And the energy's
 * error, which tells a ruined run. */
#pragma once
#include "workloads/nbody/bodies.h"

extern const SeriesColumn nbody_series[];

/* Of the run's first state: its energy in the frame of the centre of mass, what errors are relative to, and
 * that frame's velocity. */
enum { FIRST_ENERGY, FIRST_SCALE, FIRST_DRIFT, FIRST_VALUES = FIRST_DRIFT + 3 };

typedef struct {
    const Bodies *bodies;
    const NbodyConfig *config;
    ExactSum *totals;          /* on the device */
    int64_t *shells, *on_host; /* see BodiesShells */
    double light;              /* see BodiesAdvance */
    int64_t *worst;            /* on the device, or NULL */
    int64_t worst_step;        /* the same, over all ranks and the whole run */
    double first[FIRST_VALUES];
    double energy_error; /* at the last row, like the next */
    uint64_t checksum;   /* of the bodies and the force law */
} Observer;

enum { OBSERVER_BYTES = TOTALS * sizeof(ExactSum) + sizeof(int64_t) * RADII * (SHELL_BINS + 1) };

/* The team owns the memory. The rest are collective. */
Status observer_create(Observer *self, const Bodies *bodies, const NbodyConfig *config, Masses masses);
/* Call it with the first potentials. If the input is an output whose bodies and force law are as they were
 * saved, the run goes on from that one's first state. */
Status observer_begin(Observer *self, const Job *job);
Status observer_fill(Observer *self, double *row);
Status observer_save(const Observer *self, Output *output);

/* If an error is above the tolerance, says so, and what to change. */
void observer_judge(const Observer *self, char ruin[MESSAGE_LIMIT]);
