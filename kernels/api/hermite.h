/* Hermite's scheme with block steps. Every rank holds every body, and finds the forces on those that it is in
 * charge of. A block step is these kernels in turn:
 *
 *   hermite_predict   lists this rank's active bodies in `forces`, and packs what the direct sum needs
 *   hermite_direct    adds the direct sum to those; other forces may too, and the caller then all-gathers
 * them hermite_correct   corrects all active bodies, and chooses their next steps
 *
 * Time counts ticks from the last multiple of dt, and a body of level k steps by dt / 2^k. */
#pragma once
#include "api/bodies.h"

#define HERMITE_KERNELS(K)          \
    K(hermite_predict, HermiteStep) \
    K(hermite_direct, HermiteStep)  \
    K(hermite_correct, HermiteStep)

enum { HERMITE_FLOOR = 40, HERMITE_LEVELS = HERMITE_FLOOR + 1, NO_LEVEL = -1, HERMITE_PADDING = 32 };

/* Rows of `packed`, and the reals of a target. In f32 a coordinate has a second part, so that close pairs
 * keep their digits. */
enum { PACKED_POSITION = 0, PACKED_VELOCITY = 3, PACKED_MASS = 6, PACKED_LOW = 7, PACKED_ROWS = 10 };

/* Σ m d / r³, its derivative, Σ m / r and Σ m / r³. */
enum { SUM_ACCELERATION = 0, SUM_JERK = 3, SUM_POTENTIAL = 6, SUM_TIDE, HERMITE_SUMS };

/* The same four times G, in real units; and how much of the acceleration is rounding. */
typedef struct {
    double sums[HERMITE_SUMS], noise;
    int64_t body;
} HermiteForce;

typedef struct {
    int64_t tick; /* of its state */
    int32_t level;
    int32_t source; /* its place among those with mass, or −1 */
    int32_t rank;   /* in charge of its forces */
} HermiteBody;

/* What the host reads after each block step. */
typedef struct {
    int64_t
        fault; /* 0; or twice the bodies from the first faulty one on, plus 1 if its force is not finite */
    int32_t listed;   /* active bodies so far */
    int32_t counts[]; /* [ranks, HERMITE_LEVELS] */
} HermiteTally;

typedef struct {
    Precision precision;
    double G, softening, eta, dt;
    int length_shift, speed_shift,
        mass_shift; /* powers of two that bring packed values near 1; the first is even */
    BodyColumns bodies;
    double *jerk;
    HermiteBody *states;
    HermiteTally *tally;

    int64_t sources;
    void *packed; /* [PACKED_ROWS, hermite_stride], or NULL without a direct sum */

    /* At tick 0 all bodies are active and none moves. They get their forces, potentials and any missing
     * levels. */
    int64_t tick;
    int rank;
    int64_t active;
    Slice own;     /* of `forces` */
    void *targets; /* [own.count, PACKED_ROWS] */
    HermiteForce *forces;
    double *partials; /* [batch, hermite_segments, HERMITE_SUMS] */
    int64_t batch;
} HermiteStep;
