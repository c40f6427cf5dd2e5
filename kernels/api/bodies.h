/* Kernels on a rank's own bodies. Vectors are [count,3], row-major. */
#pragma once
#include "api/law.h"
#include "api/rows.h"

#define BODY_KERNELS(K)                \
    K(bodies_advance, BodiesAdvance)   \
    K(bodies_kick_active, BodiesKick)  \
    K(bodies_external, BodiesExternal) \
    K(bodies_totals, BodiesTotals)     \
    K(bodies_shells, BodiesShells)     \
    K(bodies_sphere, BodiesSphere)     \
    K(bodies_partners, BodiesBinaries) \
    K(bodies_binaries, BodiesBinaries) K(bodies_most_at_risk, BodiesRounding) K(bodies_probe, BodiesRounding)

typedef struct {
    int64_t count;
    double *position, *velocity, *acceleration, *mass, *potential;
    RowNumbers rows;
    const int64_t *type; /* may be NULL if all have one softening */
    /* Only the active bodies get forces: all, if this is NULL, and else those whose step is up to `due`. */
    const double *step_size;
    double due;
} BodyColumns;

/* A step is dt / 2^level, and time counts ticks of the shortest from the last multiple of dt. */
enum { DEEPEST_LEVEL = 40 };

/* bodies_advance: `kicks` half kicks, each rounded by itself, and then a drift if asked for. A body whose
 * acceleration is NaN stays where it is, so that the cause can still be found some steps later. */
typedef struct {
    BodyColumns bodies;
    double dt;
    int kicks;
    bool drift;
    double stretch; /* unless it is 0, the velocities are multiplied by this first */
    /* In a periodic box, a body that ends farther outside than the slack is put back. */
    double box, slack;

    /* Bodies up to this mass do not show in the total energy. Unless `worst` is NULL, each raises it to the
     * high bits of its own step's error, dt² a² / 24 over the larger of v² and its last |φ|, with its global
     * row in the low ROW_BITS. */
    double light;
    int64_t *worst;
} BodiesAdvance;

/* bodies_kick_active: ends the active bodies' steps with half a kick, chooses their next, and begins those
 * with half a kick. None is longer than the columns' `due`. */
enum { KICK_DEEPEST, KICK_STALLED, KICK_COUNT, KICK_TALLIES };
typedef struct {
    int64_t count;
    BodyColumns bodies;
    double *step_size;
    Softening softening;
    double eta, dt; /* the second has the sign of time's direction */
    bool ends, begins;
    /* What multiplies an acceleration in the half kicks that end and that begin a step of each level. */
    double closing[DEEPEST_LEVEL + 1], opening[DEEPEST_LEVEL + 1];
    /* Or NULL. This part of the accelerations chooses no step, and is kicked as on level 0. */
    const double *slow;
    /* It raises the first to the deepest level, which is past the floor after any fault; and the second to 1
     * + the row of a body whose step is too short. It counts the active bodies in the third. */
    int64_t *tallies;
} BodiesKick;

/* bodies_external: adds the external force to the active bodies. The last two are as in GravityProblem. */
typedef struct {
    int64_t count;
    BodyColumns bodies;
    External external;
    bool with_potential;
    uint64_t *fault, evaluation;
} BodiesExternal;

enum {
    TOTAL_KINETIC,
    TOTAL_POTENTIAL,
    TOTAL_MOMENTUM,
    TOTAL_ANGULAR = TOTAL_MOMENTUM + 3,
    TOTAL_MASS = TOTAL_ANGULAR + 3,
    TOTAL_MOMENT,                   /* Σ m x */
    TOTAL_INNER = TOTAL_MOMENT + 3, /* the kinetic energy in a frame that moves at `drift` */
    TOTAL_CHECKSUM,                 /* of the masses, positions and velocities, in any order */
    TOTAL_EXTERNAL,                 /* this and the next two are 0 without an external potential */
    TOTAL_VIRIAL,                   /* Σ m x · a of it */
    TOTAL_SHADOW,                   /* times dt², what leapfrog's conserved energy has more, because of it */
    TOTALS
};

/* bodies_totals: adds every body's share of the conserved quantities to `totals` [TOTALS]. */
/* With `of_motion` it sums these instead: momentum, the external force and its rate of change; and the size
 * of the bodies' own forces, alone and times the velocity. */
enum {
    MOTION_MOMENTUM = 0,
    MOTION_FORCE = 3,
    MOTION_CHANGE = 6,
    MOTION_WEIGHT = 9,
    MOTION_VELOCITY,
    MOTION_TOTALS = MOTION_VELOCITY + 3
};
typedef struct {
    BodyColumns bodies;
    ExactSum *totals;
    double drift[3];
    External external;
    bool of_tracers; /* each counts with a mass of 1 */
    bool of_motion;
} BodiesTotals;

/* bodies_sphere: adds up the bodies with mass inside a sphere, as integers. Each weighs its mass times
 * `weight`, offsets are in radii, and velocities are less `drift` and over `speed`. The last two values are
 * raised to the bits of the greatest squares of both. With `binds`, it only weighs those that are bound,
 * wherever they are. */
enum {
    SPHERE_COUNT,
    SPHERE_MASS,
    SPHERE_OFFSET,
    SPHERE_SQUARE = SPHERE_OFFSET + 3,
    SPHERE_VELOCITY,
    SPHERE_SIDES = SPHERE_VELOCITY + 3, /* the mass towards each face of a cube: −x, x, −y and so on */
    SPHERE_FARTHEST = SPHERE_SIDES + 6,
    SPHERE_FASTEST,
    SPHERE_VALUES
};
typedef struct {
    BodyColumns bodies;
    External external;
    double centre[3], radius, drift[3], speed, weight;
    bool binds;
    int64_t *values;
} BodiesSphere;

typedef struct {
    int64_t first, second; /* rows */
    double a, e;
} Binary;

/* A binary is two bodies that are bound, and each turn faster about the other than about any third.
 *
 *   bodies_partners   finds that other for `count` bodies from `first` on, or −1
 *   bodies_binaries   lists the binaries of all, in any order */
typedef struct {
    int64_t count, first;
    BodyColumns bodies;
    double G;
    int32_t *partners, *listed;
    Binary *binaries;
} BodiesBinaries;

/* bodies_shells: one pass of a search for the radii that enclose given masses. A body's key is the bits of
 * its squared distance. If those above its digit at `shift` are one of `prefixes`, its mass times `weight`
 * goes to that digit's bin in the row of the first such prefix. */
enum { RADII = 3, SHELL_BITS = 11, SHELL_BINS = 1 << SHELL_BITS };
typedef struct {
    BodyColumns bodies;
    double centre[3], weight;
    int shift;
    uint64_t prefixes[RADII];
    int64_t *bins; /* [RADII, SHELL_BINS] */
} BodiesShells;

/* What rounding the positions does to the forces.
 *
 *   bodies_most_at_risk   raises `bids` to name the bodies that are farthest out for the depth of their
 *                         potential, and for the strength of their force; a bid's low ROW_BITS are the row
 *   bodies_probe          adds the forces of this rank's bodies on the places `probes` to `sums`, in f64 */
enum { PROBE_FORCE = 0, PROBE_ERROR = 3, PROBE_SIZES = 6, PROBE_SUMS };
typedef struct {
    BodyColumns bodies;   /* `potential` may be NULL */
    const double *origin; /* [3], which is subtracted before rounding; or NULL */
    int bits;             /* that rounding keeps, or 0 for the forces alone */
    Softening softening;

    int64_t buckets, *bids; /* [2, buckets] */

    int64_t count;
    double *probes, *sums;       /* [count, 3] and [count, PROBE_SUMS] */
    double box, alpha;           /* or 0; else the forces are the near part of Ewald's sum */
    uint8_t classes[PICK_LIMIT]; /* of the probes */
} BodiesRounding;
