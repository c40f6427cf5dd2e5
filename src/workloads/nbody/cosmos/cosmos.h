/* What a job in a periodic box, and one that expands, adds to the others. */
#pragma once
#include "engine/fourier/power_table.h"
#include "workloads/nbody/system.h"

/* These settle the parameters: before the bodies are known, and once they have been weighed. */
LOCAL Status cosmos_open(NbodyConfig *config, Job *job);
LOCAL Status cosmos_settle(BodySystem *system, Job *job, int64_t count);

/* Refuses masses that were written, unless they keep the mean density. */
LOCAL Status cosmos_check_masses(const BodySystem *system);

/* The mass that a comoving box has by its omega_matter, in the job's units or else in the usual ones. */
LOCAL double cosmos_mass(const NbodyConfig *config);

/* The linear spectrum today: the job's table, or for a universe Eisenstein and Hu's. It has no rows if there
 * is none, and the job owns them. */
LOCAL Status linear_power_open(PowerTable *table, NbodyConfig *config, Job *job, const Array *given);

/* A lattice that second-order Lagrangian theory has displaced. */
typedef struct {
    int side; /* or 0, if the job has other bodies */
    FftDraw draw;
} Universe;

LOCAL Status universe_plan(Universe *self, const NbodyConfig *config, Job *job, const PowerTable *power);
/* Fills in the positions and velocities. On a device that only counts, it takes its memory and frees it. */
COLLECTIVE Status universe_make(const Universe *self, BodySystem *system);
