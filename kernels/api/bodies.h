/* Kernels on a rank's own bodies. Vectors are [count,3], row-major. */
#pragma once
#include "api/types.h"

typedef struct {
    int64_t count;
    double *position, *velocity, *acceleration, *mass, *potential;
    RowNumbers rows;
} BodyColumns;

/* bodies_advance: `kicks` half kicks, each rounded by itself, and then a drift if asked for. A body whose
 * acceleration is NaN stays where it is, so that the cause can still be found some steps later. */
typedef struct {
    BodyColumns bodies;
    double dt;
    int kicks;
    bool drift;

    /* Bodies up to this mass do not show in the total energy. Unless `worst` is NULL, each raises it to the
     * high bits of its own step's error, dt² a² / 24 over the larger of v² and its last |φ|, with its global
     * row in the low ROW_BITS. */
    double light;
    int64_t *worst;
} BodiesAdvance;

enum {
    TOTAL_KINETIC,
    TOTAL_POTENTIAL,
    TOTAL_MOMENTUM,
    TOTAL_ANGULAR = TOTAL_MOMENTUM + 3,
    TOTAL_MASS = TOTAL_ANGULAR + 3,
    TOTAL_MOMENT,                   /* Σ m x */
    TOTAL_INNER = TOTAL_MOMENT + 3, /* the kinetic energy in a frame that moves at `drift` */
    TOTAL_CHECKSUM,                 /* of the masses, positions and velocities, in any order */
    TOTALS
};

/* bodies_totals: adds every body's share of the conserved quantities to `totals` [TOTALS]. */
typedef struct {
    BodyColumns bodies;
    ExactSum *totals;
    double drift[3];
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
    double softening;

    int64_t buckets, *bids; /* [2, buckets] */

    int64_t count;
    double *probes, *sums; /* [count, 3] and [count, PROBE_SUMS] */
} BodiesRounding;
