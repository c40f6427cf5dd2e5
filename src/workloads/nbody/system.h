/* Bodies, and the forces on them. A force adds to the bodies' sums, and an integrator asks for those that it
 * needs, so any integrator takes any forces that give them. */
#pragma once
#include "engine/domain/domain.h"
#include "workloads/nbody/cosmos/expansion.h"
#include "workloads/nbody/timeline.h"

typedef struct {
    int64_t sources;              /* bodies that have mass */
    double least, most, lightest; /* the last is of those */
    double total;                 /* in a periodic box */
} Masses;

enum {
    GIVES_ACCELERATION = 1,
    GIVES_POTENTIAL = 2,
    GIVES_JERK = 4,
    GIVES_SOME = 8, /* it can leave out bodies that are not active; see BodyColumns */
    GIVES_LAW = 16, /* the system's `law` is all there is to it, so an integrator may evaluate that itself */
};

typedef struct {
    NbodyConfig *config;
    Masses masses;
    GravityLaw law;
    Expansion expansion;
    Softening softening; /* the law's, until it is kept from growing with space */
    int force_count;
    struct {
        const struct Force *kind;
        int slot; /* of its state, in the config */
    } forces[PART_LIMIT];
    unsigned gives, needs; /* all of its forces, and its integrator */

    Team *team;
    FieldSet set;
    BodyColumns columns; /* the set's, as kernels take them */
    /* A force may point this at its domain when it is allocated. Bodies then move between ranks before each
     * evaluation. */
    Domain *domain;
    bool keeps_order; /* the bodies have moved so little that this evaluation may keep the last one's order */
    double slack;     /* how far they may then lie outside a periodic box */
    /* An integrator that needs jerks points this at its block step before the forces are allocated, with the
     * most bodies that can be this rank's as `own`. */
    HermiteStep *block;
    uint64_t *fault, evaluation; /* see GravityProblem */
    int64_t *worst;              /* see BodiesAdvance; or NULL */
    /* A force may fill SLOW_FORCE, if the bodies have it, when all are active. It is smooth over this length,
     * and nowhere above this strength. */
    double slow_length, slow_most;
    /* In f32, pairs keep so many bits of a coordinate, less this origin on the device unless it is NULL; or 0
     * if that is sure to be enough. */
    int kept_bits;
    const double *origin;
} BodySystem;

/* Each hook's `self` is the force's own state, which starts zeroed but for its parameters. */
typedef struct Force {
    const char *name;
    /* Whether its parameters ask for it; NULL for one that `method` chooses by name. */
    bool (*is_on)(const void *self);
    unsigned gives;
    bool has_domain;
    /* Or NULL. It stands in where there are no jerks, for active bodies or for more than one Plummer length.
     */
    const struct Force *general;
    const struct Force *periodic; /* stands in for it in a box, where it is refused without one */
    bool has_slow_part;
    size_t size;
    const Parameter *parameters; /* or NULL; they point into `self` */
    const char *remedy;          /* for a ruined run, as ", or …"; or NULL */

    /* Optional. Checks its parameters, and puts them into the law. */
    Status (*settle)(void *self, GravityLaw *law);
    /* Refuses what it cannot do, and adds its effort and a few words to the plan's. */
    Status (*plan)(void *self, const BodySystem *system, Plan *plan);
    /* The rest are collective. These are optional, and as a workload's hooks of these names; both may be
     * called again. */
    Status (*allocate)(void *self, BodySystem *system);
    Status (*load)(void *self, BodySystem *system);
    /* Optional. Runs once before the first step, so that first uses are not timed. */
    Status (*warm_up)(void *self, BodySystem *system);
    /* Queues what is `wanted`. With jerks, it adds to the active bodies of the system's block step. Else it
     * adds to all bodies' columns or, unless `adds`, is the first to fill them. */
    Status (*add)(void *self, BodySystem *system, unsigned wanted, bool adds);
} Force;

/* The first force that was not finite, or the first body whose own step became too short. */
typedef struct {
    bool found;
    int stalled;        /* if so, the k of the dt / 2^k that its step fell below */
    bool stale;         /* bodies whose own force stayed finite have moved since */
    int64_t steps, row; /* the first counts those that were finished before it */
} Fault;

typedef struct {
    const char *name;
    unsigned needs;
    double tolerance; /* the default energy_tolerance */
    size_t size;
    bool takes_eta, has_step_sizes;
    bool has_shadow;             /* it conserves the energy with TOTAL_SHADOW */
    bool keeps_momentum;         /* to rounding, under mutual forces */
    double effort;               /* of a step, over that of one evaluation of the forces; or 0 */
    const Parameter *parameters; /* or NULL */
    const Field *fields;         /* that it adds to the bodies, or NULL */
    /* Whether integrator=auto should take it rather than any before it in the list, if the forces allow. NULL
     * is never. */
    bool (*suits)(const BodySystem *system);
    /* Optional. Refuses what it cannot do, and gives the parameters that the job leaves open its own
     * defaults, which it adds to `chosen` as "|name". */
    Status (*settle)(BodySystem *system, Job *job, Label *chosen);
    /* Its words for the summary, and the parameter to lower after a ruined run. */
    Label (*describe)(const void *self, const BodySystem *system);
    Label (*advise)(const void *self, const BodySystem *system);

    /* The rest are collective. `load` follows the forces' own, and any change to the bodies. */
    Status (*allocate)(void *self, BodySystem *system);
    Status (*load)(void *self, BodySystem *system);
    /* Takes the steps or, with none, only finds the forces. To `finish` is to leave the potentials and its
     * own fields up to date. It corrects `*work` as Stepping's hook does. */
    Status (*advance)(void *self, BodySystem *system, Steps steps, Fault *fault, double *work);
    /* Optional. Adds to an output of the state that it last finished. */
    Status (*report)(void *self, BodySystem *system, Output *output);
} Integrator;

/* Both end with NULL; see parts.c. */
extern const Force *const nbody_forces[];
extern const Integrator *const nbody_integrators[];

/* A job that takes no steps has the first. */
static inline int integrator_slot(const NbodyConfig *config) {
    return config->integrator == NO_INTEGRATOR ? 0 : config->integrator - 1;
}
static inline void *force_state(const BodySystem *system, int k) {
    return &system->config->forces[system->forces[k].slot];
}

static inline BodyColumns system_columns(const FieldSet *set) {
    return (BodyColumns){.count = set->rows.count,
                         .position = fields_column(set, POSITION),
                         .velocity = fields_column(set, VELOCITY),
                         .acceleration = fields_column(set, ACCELERATION),
                         .mass = fields_column(set, MASS),
                         .potential = fields_column(set, POTENTIAL),
                         .rows = fields_row_numbers(set),
                         .type = fields_column(set, TYPE)};
}

/* Finds the forces that the config asks for, and their law. Call it again once the system has its `needs`. */
LOCAL Status system_choose_forces(BodySystem *system);
/* Refuses a type that has no softening. */
LOCAL Status system_check_types(const BodySystem *system, double greatest);
/* These find what the masses are like: those of the input, and those that the bodies now have. */
COLLECTIVE Status masses_read(BodySystem *system, const Array *array);
COLLECTIVE Status system_weigh(BodySystem *system);

/* Hubble's rate is that at which the mean density is omega_matter. */
LOCAL void system_find_expansion(BodySystem *system);
/* Gives a comoving law the softening of that scale factor. */
LOCAL void system_set_scale(BodySystem *system, double scale);

/* With a domain, these deal the bodies out by their positions, and put them back in the input's order. The
 * first loses the accelerations. */
COLLECTIVE Status system_distribute(BodySystem *system);
COLLECTIVE Status system_restore_order(BodySystem *system);
/* Deals them out with all their fields, if they are in order on several ranks. */
COLLECTIVE Status system_deal_out(BodySystem *system);

/* These call each force's hook. */
COLLECTIVE Status forces_allocate(BodySystem *system);
COLLECTIVE Status forces_load(BodySystem *system);
COLLECTIVE Status forces_warm_up(BodySystem *system);
COLLECTIVE Status forces_evaluate(BodySystem *system, unsigned wanted);
/* Reads and resets the system's fault. It waits for the device. Call it at least once in 2²² evaluations. */
COLLECTIVE Status forces_take_fault(BodySystem *system, Fault *fault);

/* The binary exponent of a field's largest value, or of `least` if that is more; 0 where that is 0. */
COLLECTIVE Status system_exponent(const BodySystem *system, int field, double least, int *exponent);

static inline double vector_length(const double v[3]) {
    return hypot(hypot(v[0], v[1]), v[2]);
}
