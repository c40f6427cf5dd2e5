/* A k-d tree (Bentley 1975) over points that are split among ranks. A point's place is its number in the
 * order of the leaves. Every rank has all the nodes, and the points of some leaves. */
#pragma once
#include "api/types.h"

#define KD_KERNELS(K)    \
    K(kd_split, KdSplit) \
    K(kd_turns, KdTurns) K(kd_deal, KdDeal) K(halo_mark, HaloMark) K(halo_add, HaloAdd)

enum { KD_LEAF = 128, KD_NO_AXIS = -1 };

/* A node's first child follows it, and the second starts where the first ends. */
typedef struct {
    double plane;         /* points at it or above are in the second child */
    int32_t first, count; /* places */
    int32_t end, parent;  /* nodes */
    int32_t turn;         /* the first of any point in it; see KdTurns */
    int16_t axis;         /* one past the last, for points at one place that are told apart by their rows */
    int16_t lead;         /* of a leaf: which of its points has that turn */
} KdNode;

typedef struct {
    int dimensions;
    const KdNode *nodes;
    const double *boxes; /* [nodes, dimensions, 2]: the least and the greatest coordinates */
} KdView;

/* The items that a rank has at hand, of all that there are. They keep their order, and an item's slot is its
 * number among them. With no `bits`, they are those from `first` on. */
typedef struct {
    uint32_t *bits;
    const int32_t *before; /* each word of the bits: how many are set in earlier ones */
    int64_t first;
} Marks;

/* kd_split: takes each point one level down, and tallies the nodes there. */
typedef struct {
    double plane;
    int32_t axis;
    int32_t next; /* the first child, among its level; or a leaf's own number */
} KdStep;
typedef struct {
    int64_t count, first_row;
    int dimensions, width;
    const double *points; /* [count, width] */
    int32_t *nodes;       /* each point's, among its level; or in the end the complement of its leaf */
    const KdStep *steps;
    int64_t *counts;
    int64_t *ends; /* [nodes, dimensions + 1, 2]: kd_encode of the least, negated, and of the greatest */
} KdSplit;

/* kd_turns: orders the points of `count` nodes from coarse to fine. The leaves' leads come first, at their
 * nodes' turns, and the others follow, the farthest from any before it first. A point's key is its turn, with
 * its place in the lower half. */
enum { KD_LATER = 1 << 30 }; /* the first turn that is no lead's */
typedef struct {
    int64_t count;
    KdNode *nodes;
    int dimensions, width;
    int64_t first; /* the place of the first point and key */
    const double *points;
    int64_t *keys;
} KdTurns;

/* kd_deal: sends queries to ranks, so that each gets its share of them, and they lie together. It first runs
 * with no router, to count the queries of each leaf; the tallies then become where each leaf's start. */
typedef struct {
    int64_t count;
    KdView tree;
    int width;
    const double *queries;
    int32_t *leaves, *tickets; /* the second ends as each one's place in the outbox */
    int64_t *tallies;
    double per_query, per_place; /* on a line from 0 to 1 */
    const double *ends;          /* of each rank's part of it */
    Router router;
} KdDeal;

/* halo_mark: marks the items; or, once `before` is known, replaces them by their slots. */
typedef struct {
    int64_t count;
    int32_t *items;
    Marks marks;
    bool replaces;
} HaloMark;

/* halo_add: to[rows[k]] += from[k], for rows of so many words. */
typedef struct {
    int64_t count;
    int words;
    const int32_t *rows;
    const int64_t *from;
    int64_t *to;
} HaloAdd;
