/* Hermite's scheme across ranks; see api/hermite.h. At each multiple of dt the forces are found afresh, so
 * that positions, velocities and step sizes are the whole state. */
#pragma once
#include "workloads/nbody/bodies.h"

typedef struct {
    const Bodies *bodies;
    HermiteStep step;
    HermiteTally *tally; /* on the host */
    size_t tally_bytes;
    Slice *forces;    /* [ranks] */
    int64_t *charges; /* [ranks]: how many bodies each is in charge of */
    double interactions;
    int64_t block_steps;
} Hermite;

/* Of device memory, on every rank. */
double hermite_rank_bytes(int64_t count, int64_t sources);

/* All of these are collective. `arrays` are the job's. The team owns the memory. */
Status hermite_create(Hermite *self, const Bodies *bodies, const NbodyConfig *config, const Array *arrays,
                      Magnitudes magnitudes);

/* The first body whose force was not finite, or whose step fell past the floor. */
typedef struct {
    bool found, stalled;
    int64_t steps_done, row;
} HermiteFault;

/* Takes so many steps of dt or, with none, only finds the forces. Leaves the ranks' slices up to date. */
Status hermite_advance(Hermite *self, int64_t steps, HermiteFault *fault);
/* Adds `jerk` and `step_size`. */
Status hermite_save(const Hermite *self, Output *output);
