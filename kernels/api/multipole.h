/* The fast multipole method for any radial function, in up to three dimensions. Cells are cubes. A cell of
 * sources has their moments, and a cell of targets the expansion of its far field: both in products of
 * Chebyshev's polynomials, up to a total degree, and in order of that degree. */
#pragma once
#include "api/radial.h"

#define MULTIPOLE_KERNELS(K)                    \
    K(multipole_keys, MultipoleKeys)            \
    K(multipole_leaves, MultipoleMoments)       \
    K(multipole_parents, MultipoleMoments)      \
    K(multipole_translate, MultipoleExpansions) \
    K(multipole_descend, MultipoleExpansions)   \
    K(multipole_far, MultipoleSum)              \
    K(multipole_near, MultipoleSum)

enum {
    MULTIPOLE_ORDER_LIMIT = 30,
    MULTIPOLE_CLASSES = 16, /* of offsets between two cells, less reflections and exchanges of axes */
    MULTIPOLE_PANEL = 8,
    MULTIPOLE_GROUP = 4, /* translations that share one pass over their matrix */
    MULTIPOLE_TASK = 64
};

/* The cube that is halved, and how many times it may be. */
typedef struct {
    int dimensions, levels;
    double corner[3], side;
} CubeFrame;

typedef struct {
    int dimensions, order, terms;
    const uint8_t (*degrees)[4]; /* [terms], on each axis */
    const double *halving;       /* [order + 1, order + 1]: T_i((x + 1) / 2) has so much of T_j(x) */
} Chebyshev;

/* multipole_keys: Morton's keys, with axis 0 highest in a digit. Outside the frame, one past the last. */
typedef struct {
    int64_t count;
    CubeFrame frame;
    int width;
    const double *points;
    int64_t *keys;
    int32_t *order;
} MultipoleKeys;

typedef struct {
    double middle[3], per_half;
} Cube;

typedef struct {
    Cube cube;
    int32_t cell, first, count, unused;
} SourceLeaf;

typedef struct {
    int32_t cell, children[8]; /* by their digits; or −1 */
} SourceParent;

/* multipole_leaves and multipole_parents: the moments of so many cells, from their points or children. */
typedef struct {
    int64_t count;
    Chebyshev basis;
    const SourceLeaf *leaves;
    const SourceParent *parents;
    int width;
    const double *points, *weights;
    Marks point_marks, cell_marks;
    double *moments; /* [slots, terms] */
} MultipoleMoments;

typedef struct {
    int32_t cell;
    int16_t kind, symmetry; /* its offset's class, and how that is turned into it */
} FarCell;

typedef struct {
    int32_t first, count;
} NearPlaces;

typedef struct {
    Cube cube;
    double factor;  /* of its matrices */
    int32_t table;  /* which has those */
    int32_t parent; /* or −1, if that has no far field */
    int32_t digit;
    int32_t far_count, near_count;
    bool has_field;
    int64_t far_first, near_first; /* the first are in order of their classes */
} TargetCell;

/* The matrix of a class is [terms / MULTIPOLE_PANEL, terms, MULTIPOLE_PANEL], with the source's term in the
 * middle. Distant classes have fewer terms. */
typedef struct {
    const double *values;
    int64_t table_values, starts[MULTIPOLE_CLASSES];
    int32_t terms[MULTIPOLE_CLASSES];
    const int16_t *turned; /* [symmetries, all terms]: the cell's own term plus one, with a sign */
} Translations;

/* multipole_translate: sets the expansions of so many cells, from their far cells. multipole_descend: adds
 * their parents' to those of the `listed` cells, for `count` terms in all. */
typedef struct {
    int64_t count;
    Chebyshev basis;
    Translations translations;
    const TargetCell *cells;
    const int32_t *listed;
    const FarCell *far;
    Marks cell_marks;
    const double *moments;
    double *expansions; /* [cells, terms] */
} MultipoleExpansions;

/* Up to MULTIPOLE_TASK of a cell's targets, in the sorted order. */
typedef struct {
    int32_t cell, first, count;
} TargetTask;

/* multipole_far: sets out[target × out_step] to the expansion there, for `count` / MULTIPOLE_TASK tasks.
 * multipole_near then adds the near places' sum, for `count` tasks. */
typedef struct {
    int64_t count;
    Chebyshev basis;
    const TargetTask *tasks;
    const TargetCell *cells;
    const double *expansions;
    const NearPlaces *near;
    Centres centres; /* at hand */
    Marks point_marks;
    const double *weights, *targets;
    const int32_t *order;
    double *out;
    int64_t out_step;
} MultipoleSum;
