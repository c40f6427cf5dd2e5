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
    bool expands;              /* times are scale factors, and steps are in their logarithm */
    bool backwards, fixed_amplitude;
    double format_gravity; /* the G that the format of `bodies` implies, or 0 */
    int64_t count, seed;
    double G, softening; /* the second is the largest of the next, and stands for them if there are none */
    List softenings;
    double token_softening; /* stands in for one of 0 in a job that only analyses, and is not recorded */
    int generate, softening_kernel;
    double stated_dt, stated_eta; /* by a snapshot, or NaN */
    List units;
    double stated_hubble; /* the h that other programs are to divide the units by, unless `hubble` is given */
    double box;           /* NaN in open space */
    double omega_matter, omega_lambda, physical_softening_after;
    double omega_baryon, hubble, sigma8, n_s;
    double linking_length;
    int64_t min_members, spectrum_mesh;
    List snapshot_times;
    double dt, eta, t_end, time, energy_tolerance;
    int integrator, method, precision;
    Schedule schedule;
    Camera camera;
    List frame_types;
    double frame_smoothing;
    /* Time is epoch_time + (step − epoch_step) dt, so that it has the same bits after a restart. */
    double epoch_time;
    int64_t epoch_step;
    double end_time; /* of a last step that is shorter than dt, or NaN */
    PartState forces[PART_LIMIT], integrators[PART_LIMIT]; /* by their places in the lists */
} NbodyConfig;

/* It stands for `auto`. Only a job that takes no steps is left with it. */
enum { NO_INTEGRATOR };

/* Every job has the fields up to NBODY_ARRAYS. Its integrator may take the next two, and add more. */
enum { POSITION, VELOCITY, MASS, ID, TYPE, ACCELERATION, POTENTIAL, NBODY_ARRAYS };
enum { STEP_SIZE = NBODY_ARRAYS, SLOW_FORCE };
/* These never have a column: the linear spectrum, and what the analysis adds to an output. */
enum {
    INPUT_POWER = SLOW_FORCE + 1,
    HALO_NUMBER,
    SHELL_K,
    SHELL_MODES,
    SHELL_POWER,
    SHOT_NOISE,
    LINEAR_POWER
};

/* The tables of every job, and those with the rows of all forces and integrators. */
extern const Parameter nbody_own_parameters[];
extern const Field nbody_own_fields[];
extern Parameter nbody_parameters[];
extern Field nbody_arrays[];

/* Orders doubles, for qsort. */
static inline int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* 0 in open space. */
static inline double nbody_box(const NbodyConfig *config) {
    return config->box > 0 ? config->box : 0;
}

static inline bool nbody_moves(const NbodyConfig *config) {
    return config->schedule.steps > config->schedule.step ||
           (config->backwards ? config->t_end < config->time : config->t_end > config->time) ||
           (config->open_ended && !isnan(config->dt));
}

static inline bool nbody_only_analyses(const NbodyConfig *config) {
    return !nbody_moves(config) && (config->linking_length > 0 || config->spectrum_mesh > 0);
}

/* With the sign of time's direction. */
static inline double nbody_step(const NbodyConfig *config) {
    return config->backwards ? -config->dt : config->dt;
}
