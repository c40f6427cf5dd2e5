/* A periodic mesh of size³ nodes, between points that lie on any rank and a grid that is cut into pencils
 * (Hockney and Eastwood 1981). A rank holds the nodes round its points as a patch of bricks, and trades them
 * with their owners a rod at a time. Masses are summed as integers, so no bit depends on the ranks. */
#pragma once
#include "api/bodies.h"
#include "api/fft.h"

#define MESH_KERNELS(K)            \
    K(mesh_cover, MeshCover)       \
    K(mesh_route, MeshRoute)       \
    K(mesh_move, MeshMove)         \
    K(mesh_deposit, MeshDeposit)   \
    K(mesh_contrast, MeshContrast) \
    K(mesh_filter, MeshFilter)     \
    K(mesh_pull, MeshPull)         \
    K(mesh_square, MeshSquare)     \
    K(mesh_displace, MeshDisplace)

enum { BRICK = 8, BRICK_RODS = BRICK * BRICK, BRICK_NODES = BRICK * BRICK_RODS };

typedef struct {
    Precision precision;
    int size;
    double origin[3], per_length; /* node i is at origin + i / per_length */
    /* For each brick of the mesh, 1 + its place among the values, or 0. NULL on a rank that is alone, whose
     * values are the whole mesh in row-major order. */
    int32_t *bricks;
    void *values; /* int64_t masses on the way there, and reals on the way back */
} MeshPatch;

/* mesh_cover: gives a place to each brick with a node within `reach` of the one nearest to a point. */
typedef struct {
    int64_t count;
    const double *position;
    MeshPatch patch;
    int reach;
    int32_t *places; /* counts them */
} MeshCover;

/* A brick's nodes along the last axis. */
typedef struct {
    int32_t in_patch, in_grid; /* counted in rods; a line of the grid has as many as it takes to cover it */
    int64_t masses[BRICK];
} Rod;

/* For an index along the grid's first axis, and along its second. A node's rank is the sum of the two. */
typedef struct {
    int32_t rank, index, lines; /* the last is how many a plane has on that rank */
} NodeOwner;

/* mesh_route: addresses the rods of each of the mesh's bricks that the patch has. */
typedef struct {
    int64_t count;
    MeshPatch patch;
    const NodeOwner *owners; /* [2, size] */
    Router router;
} MeshRoute;

/* mesh_move: copies each node of some rods. Masses go from the patch into rods, and are added to the grid's
 * sums; reals go from the grid into answers, and from there to the patch. */
typedef enum { PACK_MASSES, ADD_MASSES, PACK_ANSWERS, PLACE_ANSWERS } MeshMovement;
typedef struct {
    int64_t count;
    MeshMovement movement;
    MeshPatch patch;
    Rod *rods;
    void *grid, *answers;
} MeshMove;

/* mesh_deposit: adds triangular-shaped clouds of mass times `weight`. An item takes CLOUD_RUN bodies. */
enum { CLOUD_RUN = 8 };
typedef struct {
    int64_t count;
    BodyColumns bodies;
    const int32_t *order; /* or NULL; neighbours in it should be near each other */
    MeshPatch patch;
    double weight;
} MeshDeposit;

/* mesh_contrast: values = sums / mean − 1. */
typedef struct {
    int64_t count;
    Precision precision;
    const int64_t *sums;
    void *values;
    double mean;
} MeshContrast;

/* mesh_filter: multiplies modes by `factor` and by a function of the wave vector n, in lowest wave numbers.
 * W is the window of a cloud.
 *
 *   FILTER_GREEN        exp(−(2π n smoothing / size)²) / (n² W²), where the smoothing counts nodes
 *   FILTER_DERIVATIVE   i n_a / n², or n_a n_b / n², or 1 for so many `axes`; but 0 on the Nyquist planes
 *   FILTER_INTERLACE    1 / W, once they are averaged with the next grid's, whose nodes lie half a cell on */
typedef enum { FILTER_GREEN, FILTER_DERIVATIVE, FILTER_INTERLACE } FilterKind;
typedef struct {
    GridBox modes;
    FilterKind kind;
    double factor, smoothing;
    int order, axes[2];
} MeshFilter;

/* mesh_pull: sets each body's acceleration from the patch's potential, by a four-point gradient and the same
 * clouds, and also its potential if that is wanted. Its tallies are the bits of the greatest squared
 * acceleration, and over the rows that are multiples of `apart`, the sum of its rough_log_f64. */
enum { PULL_MOST, PULL_LOGS, PULL_TALLIES };
typedef struct {
    int64_t count;
    BodyColumns bodies;
    const int32_t *order;
    MeshPatch patch;
    double scale; /* from the patch's values to potentials */
    bool with_potential;
    double constant, own; /* that the potential has more, the second for each unit of the body's mass */
    double *copy;         /* of the accelerations; or NULL */
    int64_t apart, *tallies;
} MeshPull;

/* mesh_square: sums += factor × values². */
typedef struct {
    int64_t count;
    Precision precision;
    const void *values;
    void *sums;
    double factor;
} MeshSquare;

/* mesh_displace: for bodies whose rows are the nodes in row-major order, adds the patch's value times these
 * factors to one axis of their positions and velocities. With no values, it puts them on their nodes. */
typedef struct {
    int64_t count;
    BodyColumns bodies;
    MeshPatch patch;
    int axis;
    double distance, speed;
} MeshDisplace;
