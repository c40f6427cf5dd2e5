/* The bodies: where they come from, and a rank's slice of them on its device. */
#pragma once
#include "workloads/nbody/config.h"

typedef struct {
    Team *team;
    int64_t total;
    Slice rows, *slices; /* this rank's, and every rank's */
    BodyColumns columns;
    void *column[NBODY_ARRAYS]; /* the same and the rest, by nbody_arrays */
} Bodies;

/* Of device memory, for each body of a slice. */
enum { BODY_BYTES = 13 * 8 };

/* Leaves every input array given and equally long, and sets the plan's items. Collective. */
Status bodies_plan(NbodyConfig *config, Job *job, Array *arrays, Comm *comm, Plan *plan);

typedef struct {
    int64_t sources; /* bodies that have mass */
    double least, most;
} Masses;

/* Collective. */
Status bodies_weigh(const Array *mass, Comm *comm, Masses *masses);

Status bodies_create(Bodies *bodies, Team *team, const Array *arrays);
/* Collective. */
Status bodies_save(const Bodies *bodies, Output *output);
/* Fills `all`, on the device, with one column of every body. Collective. */
Status bodies_gather(const Bodies *bodies, int which, double *all);

/* The binary exponents of the largest coordinate or softening, speed and mass; 0 where that is 0. */
typedef struct {
    int length, speed, mass;
} Magnitudes;

/* Collective. */
Status bodies_magnitudes(const Bodies *bodies, double softening, Magnitudes *magnitudes);

/* Orders doubles, for qsort. */
static inline int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
