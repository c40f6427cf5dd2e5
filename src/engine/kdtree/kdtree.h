/* The tree of api/kdtree.h, for points that stay where they are, in any number of dimensions. Its shape and
 * its order follow from the points and their rows alone. In up to three dimensions its planes halve a cube,
 * so that it also gives the cells of api/multipole.h. */
#pragma once
#include "engine/pile.h"
#include "math/kdtree.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    Team *team;
    int64_t total;
    CubeFrame frame; /* with no levels in more than three dimensions */
    int cell_limit;  /* a cube with more points is cut on every axis */
    KdView host, view;
    Pile nodes, boxes;
    Slice *places, *node_slices; /* every rank's: whole leaves */
    Slice own;

    /* The way from this rank's rows of the input to its places. */
    int64_t rows;
    Buffer leaving, arrived; /* the rows in the order that they are sent, and the place of each that comes */
    Slice *to, *from;

    /* While it is built. */
    Pile shoots, shoot_boxes, steps;
    Buffer points, point_nodes, tallies;
} KdTree;

/* The most places that a rank may get. */
static inline int64_t kdtree_room(const Team *team, int64_t total) {
    return smaller(team_slice(team, total).count + KD_LEAF, total);
}
/* About how many bytes it keeps, on a rank that has so many rows. */
LOCAL double kdtree_bytes(int64_t total, int64_t rows, int dimensions);
LOCAL int kdtree_cell_limit(int dimensions);

/* `points` are on the host, in rows of `width`. The ranks' rows follow each other. */
COLLECTIVE Status kdtree_build(KdTree *self, Team *team, int dimensions, int width, const double *points,
                               Slice rows);

/* These move items of so many words: between the input's rows on the host, which are `step` words apart, and
 * the places on the device. */
COLLECTIVE Status kdtree_to_places(const KdTree *self, const double *rows, int64_t step, int words,
                                   double *places);
COLLECTIVE Status kdtree_to_rows(const KdTree *self, const double *places, int words, double *rows,
                                 int64_t step);

/* Gives the nodes their turns and leads, and fills the keys of this rank's points; see KdTurns. */
COLLECTIVE Status kdtree_take_turns(KdTree *self, int width, const double *points, int64_t *keys);

/* For kdtree.c: deals out the leaves, given each row's. */
COLLECTIVE Status kdtree_share(KdTree *self, int32_t *leaves);
