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
    TOTALS = TOTAL_ANGULAR + 3
};

/* bodies_totals: adds every body's share of the conserved quantities to `totals` [TOTALS]. */
typedef struct {
    BodyColumns bodies;
    ExactSum *totals;
} BodiesTotals;
