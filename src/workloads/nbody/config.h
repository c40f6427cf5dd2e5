/* The parameters and arrays of nbody. */
#pragma once
#include "engine/camera.h"
#include "workloads/workload.h"

typedef struct {
    const char *bodies, *missing;
    bool comoving;
    double format_gravity; /* the G that the format of `bodies` implies, or 0 */
    int generate;
    int64_t count, seed;
    double G, softening;
    List units;
    double hubble;
    double dt, t_end, time, eta, theta, energy_tolerance;
    int integrator, method, precision;
    Schedule schedule;
    Camera camera;
    List frame_types;
    /* Time is epoch_time + (step − epoch_step) dt, so that it has the same bits after a restart. */
    double epoch_time;
    int64_t epoch_step;
    double end_time; /* of a last step that is shorter than dt, or NaN */
} NbodyConfig;

/* Only a job that takes no steps is left with the first. */
enum { NO_INTEGRATOR, LEAPFROG, HERMITE };
enum { DIRECT, TREE };

/* Every job has the first NBODY_ARRAYS, and Hermite's scheme two more. */
enum {
    POSITION,
    VELOCITY,
    MASS,
    ID,
    TYPE,
    ACCELERATION,
    POTENTIAL,
    NBODY_ARRAYS,
    JERK = NBODY_ARRAYS,
    STEP_SIZE
};

extern const Parameter nbody_parameters[];
extern const Field nbody_arrays[];

/* Settles `steps` and the epoch. */
Status nbody_settle_time(NbodyConfig *config, Job *job);
/* Then this, and `energy_tolerance`. */
void nbody_settle_integrator(NbodyConfig *config);
double nbody_time_at(const NbodyConfig *config, int64_t step);
