/* Hermite's scheme with block steps. Every rank holds every body, and finds the forces on those that it is in
 * charge of. A block step is these kernels in turn:
 *
 *   hermite_predict    lists this rank's active bodies in `forces`, and packs what the direct sum needs
 *   hermite_direct     adds the direct sum to those
 *   hermite_external   adds the external force; the caller then all-gathers them
 *   hermite_correct    corrects all active bodies, and chooses their next steps
 *
 * A group of close bodies is one body here, its first, while the others are dormant. The host follows what
 * goes on inside it, with the help of hermite_search and hermite_change. */
#pragma once
#include "api/bodies.h"

#define HERMITE_KERNELS(K)               \
    K(hermite_predict, HermiteStep)      \
    K(hermite_direct, HermiteStep)       \
    K(hermite_external, HermiteExternal) \
    K(hermite_correct, HermiteStep) K(hermite_search, HermiteSearch) K(hermite_change, HermiteChanges)

/* Two more levels are those of a body that has yet to get a step, and of one that takes none. */
enum { NO_LEVEL = DEEPEST_LEVEL + 1, DORMANT, HERMITE_LEVELS, HERMITE_PADDING = 32 };

/* Rows of `packed`, and the reals of a target. In f32 a coordinate has a second part, so that close pairs
 * keep their digits. The last is softening_size2, unless all have one Plummer length. */
enum {
    PACKED_POSITION = 0,
    PACKED_VELOCITY = 3,
    PACKED_MASS = 6,
    PACKED_LOW = 7,
    PACKED_SIZE = 10,
    PACKED_ROWS
};

/* Σ m d / r³, its derivative, Σ m / r and Σ m / r³. */
enum { SUM_ACCELERATION = 0, SUM_JERK = 3, SUM_POTENTIAL = 6, SUM_TIDE, HERMITE_SUMS };

/* The same four times G, in real units; and how much of the acceleration is rounding. The external force adds
 * to the first two, and keeps its other parts apart. */
typedef struct {
    double sums[HERMITE_SUMS], noise;
    int64_t body;
    double outer_potential, outer_tide, outer_force;
    double inner_step; /* that the bodies' own forces ask for, where there are external ones too; or 0 */
} HermiteForce;

typedef struct {
    int64_t tick;   /* of its state */
    int32_t source; /* its place among those with mass, or −1 */
    int32_t rank;   /* in charge of its forces */
    int16_t level, least_level;
    bool is_group;
} HermiteBody;

/* What the host reads after each block step. */
typedef struct {
    int64_t
        fault; /* 0; or twice the bodies from the first faulty one on, plus 1 if its force is not finite */
    int32_t listed;   /* active bodies so far */
    int32_t watched;  /* see HermiteStep */
    int32_t counts[]; /* [ranks, HERMITE_LEVELS] */
} HermiteTally;

typedef struct {
    Precision precision;
    double G, eta, dt; /* the last has the sign of time's direction */
    Softening softening;
    int length_shift, speed_shift,
        mass_shift; /* powers of two that bring packed values near 1; the first is even */
    BodyColumns bodies;
    double *jerk;
    HermiteBody *states;
    HermiteTally *tally;

    /* It lists the active groups in any order; and now and then the bodies with mass that feel a greater tide
     * than this from the others. */
    int32_t *watched;
    double close_tide;

    int64_t sources;
    void *packed; /* [PACKED_ROWS, hermite_stride], or NULL without a direct sum */

    /* At tick 0 all bodies are active and none moves. They get their forces, potentials and any missing
     * levels. With `renews`, the same goes for those that have no level, at any tick. */
    int64_t tick;
    bool renews;
    int rank;
    int64_t active;
    Slice own;     /* of `forces` */
    void *targets; /* [own.count, PACKED_ROWS] */
    HermiteForce *forces;
    double *partials; /* [batch, hermite_segments, HERMITE_SUMS] */
    int64_t batch;
} HermiteStep;

typedef struct {
    int64_t count; /* of this rank's active bodies */
    HermiteStep step;
    External external;
} HermiteExternal;

/* A body at the step's time. */
typedef struct {
    int32_t body;
    int16_t level;
    bool current; /* its step has just ended */
    double mass, x[3], v[3], a[3], j[3];
} Neighbour;

/* The bodies that come within `radius` of a current one, if they go straight on for two of its steps either
 * way. The radius grows with the cube root of a mass above its own. They are in any order, and `count` may be
 * beyond the limit. */
enum { NEIGHBOUR_LIMIT = 48 };
typedef struct {
    int32_t body, count;
    double radius;
    Neighbour own, near[NEIGHBOUR_LIMIT];
} Neighbourhood;

/* hermite_search: fills some neighbourhoods, with an item for each body. */
typedef struct {
    int64_t count;
    HermiteStep step;
    int wanted;
    Neighbourhood *around;
} HermiteSearch;

/* The first adds to where a body is at the step's time, and to how fast it moves. The next two put a current
 * body there, to get its forces and step anew. */
typedef enum { CHANGE_NUDGE, CHANGE_TO_SINGLE, CHANGE_TO_GROUP, CHANGE_TO_DORMANT } ChangeKind;
typedef struct {
    int32_t body;
    ChangeKind kind;
    int least_level; /* or −1, to leave it */
    double mass, x[3], v[3];
} HermiteChange;

/* hermite_change: makes changes, each to another body. */
typedef struct {
    int64_t count;
    HermiteStep step;
    const HermiteChange *changes;
} HermiteChanges;
