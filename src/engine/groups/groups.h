/* Friends-of-friends groups of bodies that are sliced in order of row; see api/friends.h. Copies of the
 * bodies go to the ranks of their blocks of space, which join them. Labels then pass to and fro between the
 * copies until none changes. */
#pragma once
#include "engine/camera.h"
#include "engine/route.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    Team *team;
    BodyColumns bodies;
    int64_t total;
    int64_t *labels; /* on the device, for each of this rank's bodies; `total` for one in a small group */

    Route route;
    Buffer block, copies;
    FriendsSearch search;
    OrderKeys sorting;
} Groups;

/* It takes only the bodies' count. */
LOCAL Status groups_allocate(Groups *self, Team *team, BodyColumns bodies, int64_t total);

typedef struct {
    Box bounds;    /* of all bodies, or the periodic box */
    double box;    /* its side, or 0 in open space */
    double length; /* that links */
    int64_t fewest;
    double heaviest, fastest; /* no mass, and no part of a velocity, is larger */
} Linking;

/* Finds the labels. A small group that lies on several ranks may still have one. */
COLLECTIVE Status groups_find(Groups *self, const Linking *linking);

/* This rank's part of the list of groups with at least the fewest bodies: by falling count, and then by
 * label. */
typedef struct {
    int64_t total;
    Slice rows;
    int64_t *count;
    double *mass, *position, *velocity; /* the last two are NaN without mass */
} Catalogue;

/* Also replaces each label by its group's row in the list, or by −1. The pool owns the list. */
COLLECTIVE Status groups_list(Groups *self, const Linking *linking, Pool *pool, Catalogue *catalogue);
