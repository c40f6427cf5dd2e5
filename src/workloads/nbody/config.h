/* The parameters and arrays of nbody. */
#pragma once
#include "engine/camera.h"
#include "workloads/workload.h"
#include <math.h>

/* Room for the state of one force or integrator. */
enum { PART_LIMIT = 6 };
typedef union {
    char bytes[3072];
    max_align_t alignment;
} PartState;

typedef struct {
    const char *bodies, *missing;
    bool comoving, open_ended; /* the second as in Resources */
    double format_gravity;     /* the G that the format of `bodies` implies, or 0 */
    int generate;
    int64_t count, seed;
    double G, softening; /* the second is the largest of the next, and stands for them if there are none */
    List softenings;
    int softening_kernel;
    bool backwards;
    double stated_dt, stated_eta; /* by a snapshot, or NaN */
    List units;
    double hubble;
    double dt, eta, t_end, time, energy_tolerance;
    int integrator, method, precision;
    Schedule schedule;
    Camera camera;
    List frame_types;
    /* Time is epoch_time + (step − epoch_step) dt, so that it has the same bits after a restart. */
    double epoch_time;
    int64_t epoch_step;
    double end_time; /* of a last step that is shorter than dt, or NaN */
    PartState forces[PART_LIMIT], integrators[PART_LIMIT]; /* by their places in the lists */
} NbodyConfig;

/* It stands for `auto`. Only a job that takes no steps is left with it. */
enum { NO_INTEGRATOR };

/* Every job has the fields up to NBODY_ARRAYS. Its integrator may take the next, and add more. */
enum { POSITION, VELOCITY, MASS, ID, TYPE, ACCELERATION, POTENTIAL, NBODY_ARRAYS, STEP_SIZE = NBODY_ARRAYS };

/* The tables of every job, and those with the rows of all forces and integrators. */
extern const Parameter nbody_own_parameters[];
extern const Field nbody_own_fields[];
extern Parameter nbody_parameters[];
extern Field nbody_arrays[];

static inline bool nbody_moves(const NbodyConfig *config) {
    return config->schedule.steps > config->schedule.step ||
           (config->backwards ? config->t_end < config->time : config->t_end > config->time) ||
           (config->open_ended && !isnan(config->dt));
}

/* With the sign of time's direction. */
static inline double nbody_step(const NbodyConfig *config) {
    return config->backwards ? -config->dt : config->dt;
}

/* Settles `steps` and the epoch: from the job, or from the config's `t_end` and `steps` as they are. */
LOCAL Status nbody_settle_time(NbodyConfig *config, Job *job);
LOCAL Status nbody_settle_end(NbodyConfig *config);
LOCAL double nbody_time_at(const NbodyConfig *config, int64_t step);
