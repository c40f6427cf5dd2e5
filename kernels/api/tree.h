/* Barnes and Hut's method with quadrupoles. Every rank builds the same octree over all bodies in Hilbert's
 * order, and walks it for some groups of consecutive ones. One evaluation is these kernels in turn:
 *
 *   tree_keys      chooses the frame, and fills `keys` and `order`; the caller then sorts them
 *   tree_build     fills `packed`, `places`, the cells and their links
 *   tree_walk      fills `forces` and `costs` for `groups`; the caller then all-gathers them
 *   tree_collect   gives this rank's bodies their accelerations and potentials */
#pragma once
#include "api/bodies.h"

#define TREE_KERNELS(K)          \
    K(tree_keys, TreeProblem)    \
    K(tree_build, TreeProblem)   \
    K(tree_walk, TreeProblem)    \
    K(tree_collect, TreeProblem) \
    K(tree_probe, TreeProbe)

enum { TREE_DEPTH = 21, TREE_LEAF = 16, TREE_GROUP = 32, TREE_BODY_LIMIT = 390000000 };

/* A cell's reals: its centre of mass and mass; three times its second moments over its mass, and half the
 * trace of those; and how far its bodies reach from the centre. */
enum {
    CELL_MASS = 3,
    CELL_XX,
    CELL_YY,
    CELL_ZZ,
    CELL_XY,
    CELL_XZ,
    CELL_YZ,
    CELL_TRACE,
    CELL_REACH,
    CELL_REALS
};

typedef struct {
    int32_t first, count;    /* of its bodies */
    int32_t child, children; /* which are consecutive cells */
} TreeLink;

typedef struct {
    double origin[3];
    double squeeze; /* in the frame: farther out, keys tell places apart less and less */
    int shift;      /* a length in the frame is the real one times 2^shift */
    int32_t level_cells[TREE_DEPTH + 2];
} TreeFrame;

typedef struct {
    Precision precision;
    double G, softening, theta;
    int mass_shift;
    bool with_potential, adds; /* as in GravityProblem */

    int64_t count;
    double *position, *mass; /* of all bodies */
    TreeFrame *frame;
    int64_t *keys;
    int32_t *order, *places; /* the body at each place, and the other way round */
    void *packed;            /* [count, 4] reals, by place */
    void *cells;             /* [tree_capacity, CELL_REALS] */
    TreeLink *links;

    Slice groups;
    void *forces;   /* [count rounded up to whole groups, 4] reals, by place */
    int32_t *costs; /* of each group */

    BodyColumns bodies;
    int64_t first_row;
    uint64_t *fault; /* as in GravityProblem */
    uint64_t evaluation;
} TreeProblem;

/* tree_probe: direct sums in f64 for the rows first, first + apart, …, each over `stripes` parts of the
 * bodies. */
typedef struct {
    TreeProblem problem;
    int64_t first, apart, probes, stripes;
    double *accelerations; /* [probes, stripes, 3] */
} TreeProbe;
