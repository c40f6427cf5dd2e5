/* Direct summation. Bodies with mass are sources, numbered in input order across all ranks; the others are
 * tracers. One evaluation is these kernels in turn:
 *
 *   gravity_publish   copies this rank's sources into `source_position`; the caller then trades parts of it
 *   gravity_outline   with several ranks, fills this one's part of `outline`; the caller then all-gathers it
 *   gravity_pack      chooses the frame, and fills `packed` for the sources `packing`
 *   gravity_pairs     adds both sides of every pair in `tiles` to `sums`
 *   gravity_tracers   finds the accelerations and potentials of this rank's tracers, straight from `packed`
 *   gravity_collect   finds those of its sources, once the caller has added the other ranks' sums to theirs
 */
#pragma once
#include "api/bodies.h"
#include "api/rows.h"

enum {
    GRAVITY_DIGITS = 6, /* in the exact sum of one component */
    GRAVITY_GROUP = 16, /* sources whose sums are interleaved, so that vectors and warps add side by side */
    GRAVITY_SCRATCH = 8192, /* bytes */
    FRAME_SAMPLE = 31,      /* points whose median is the centre of a frame */
};
/* Every byte is the same, and it is the greatest code as a signed number too. */
#define GRAVITY_NO_FAULT UINT64_C(0x7f7f7f7f7f7f7f7f)

/* Tiles side by side, up to the first of the next run. Rows and columns count tiles. */
typedef struct {
    int64_t first;
    int32_t row, column;
} TileRun;

/* Some tiles of the runs or, with none, of the triangle that starts at the tile (corner, corner). */
typedef struct {
    int64_t count, corner;
    const TileRun *runs;
    int64_t run_count;
} Tiles;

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

    /* Points that have the sources' bounding box, and their sample among them; any others are NaN. One rank
     * takes the sources themselves. Of several, each gives its part of the sample and its box's corners. */
    double *outline;
    int64_t outline_count, own_corners;
    int32_t sample_at[FRAME_SAMPLE];

    /* This rank's work. */
    Slice packing; /* from a multiple of GRAVITY_GROUP */
    bool clears;   /* whether packing also clears all the sums */
    Tiles tiles;
    int64_t *sums; /* see gravity_word */

    /* This rank's bodies. */
    BodyColumns bodies;
    Slice own_sources;
    int64_t *order; /* [bodies.count] indices into `bodies`: the sources, then the tracers */

    /* A body whose force is not finite gets NaN, and lowers `*fault` to
     * `evaluation` << ROW_BITS | its global row. */
    uint64_t *fault;
    uint64_t evaluation;
} GravityProblem;

/* gravity_sort_out: fills `order` and this rank's `source_mass`, an item for each part of a survey of its
 * masses. */
typedef struct {
    int64_t count;
    RowsSurvey masses;
    int64_t sources, *order;
    double *source_mass;
} GravitySorting;
