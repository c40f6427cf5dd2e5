/* Kernels on a rank's own bodies. Vectors are [count,3], row-major. */
#pragma once
#include "api/types.h"

typedef struct {
    int64_t count;
    double *position, *velocity, *acceleration, *mass, *potential;
} BodyColumns;

/* bodies_advance: `kicks` half kicks, each rounded by itself, and then a drift if asked for. A body whose
 * acceleration is NaN stays where it is, so that the cause can still be found some steps later. */
typedef struct {
    BodyColumns bodies;
    double dt;
    int kicks;
    bool drift;
} BodiesAdvance;

enum {
    TOTAL_KINETIC,
    TOTAL_POTENTIAL,
    TOTAL_MOMENTUM,
    TOTAL_ANGULAR = TOTAL_MOMENTUM + 3,
    TOTAL_MASS = TOTAL_ANGULAR + 3,
    TOTAL_MOMENT, /* Σ m x */
    TOTALS = TOTAL_MOMENT + 3
};

/* bodies_totals: adds every body's share of the conserved quantities to `totals` [TOTALS]. */
typedef struct {
    BodyColumns bodies;
    ExactSum *totals;
} BodiesTotals;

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
