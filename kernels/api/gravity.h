/* Direct summation. Bodies with mass are sources, numbered in input order across all ranks; the others are
 * tracers. One evaluation is these kernels in turn:
 *
 *   gravity_publish   copies this rank's sources into `source_position`; the caller then all-gathers it
 *   gravity_pack      chooses the frame, fills `packed`, and clears `sums`
 *   gravity_pairs     adds both sides of every pair in `tiles` to `sums`
 *   gravity_tracers   finds the accelerations and potentials of this rank's tracers, straight from `packed`
 *   gravity_collect   finds those of its sources, from `own_sums`: `sums` added up over ranks by the caller
 */
#pragma once
#include "api/bodies.h"

enum {
    GRAVITY_DIGITS = 6, /* in the exact sum of one component */
    GRAVITY_GROUP = 16, /* sources whose sums are interleaved, so that vectors and warps add side by side */
    GRAVITY_SCRATCH = 8192, /* bytes */
};
/* Every byte is the same, and it is the greatest code as a signed number too. */
#define GRAVITY_NO_FAULT UINT64_C(0x7f7f7f7f7f7f7f7f)

typedef struct {
    Precision precision;
    double G, softening;
    bool with_potential;
    bool adds; /* to the bodies' accelerations and potentials, which else hold nothing yet */

    /* The same on every rank. */
    int64_t sources, tracers;
    int64_t heaviest;                   /* the first source with the largest mass */
    int mass_exponent, second_exponent; /* ilogb of its mass, and of the largest among the others */
    double *source_mass;                /* [sources] */
    double *source_position;            /* [sources,3] */
    void *packed;                       /* [4, gravity_stride] reals: x, y, z and mass in the frame */
    void *scratch;

    /* This rank's work. */
    Slice tiles;
    int64_t *sums; /* see gravity_word */

    /* This rank's bodies. */
    BodyColumns bodies;
    int64_t first_row;
    Slice own_sources;
    int64_t *order;    /* [bodies.count] indices into `bodies`: the sources, then the tracers */
    int64_t *own_sums; /* the groups of `sums` that hold `own_sources` */

    /* A body whose force is not finite gets NaN, and lowers `*fault` to
     * `evaluation` << ROW_BITS | its global row. */
    uint64_t *fault;
    uint64_t evaluation;
} GravityProblem;
