/* Solving on each query's nearest points of a cloud, whichever ranks have those. */
#pragma once
#include "engine/kdtree/halo.h"
#include "workloads/rbf/split/cloud.h"

enum { SLOPES = 3 };

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    RadialLocal work;
    int64_t capacity; /* for queries at once */
    int32_t *factors; /* on the device, of a constant and its slopes, if the work has more monomials */
    Halo halo;
    Buffer points, smoothing, values, keys; /* at hand */
} Neighbours;

/* For estimates of so many columns from `size` points, or with no columns for cardinal functions, whose sets
 * the caller holds. It takes about `scratch_bytes` at most. */
LOCAL Status neighbours_allocate(Neighbours *self, const Cloud *cloud, int size, int columns,
                                 double scratch_bytes);
LOCAL Status neighbours_load(Neighbours *self, const Cloud *cloud);

/* Set the search's queries and rule first, and where the results go. Anything that halo_want has asked for
 * since neighbours_begin comes to hand too. `keys` are this rank's, or NULL. */
LOCAL Status neighbours_begin(Neighbours *self, const Cloud *cloud);
COLLECTIVE Status neighbours_solve(Neighbours *self, const Cloud *cloud, const int64_t *keys);

/* Frees what is at hand. */
LOCAL Status neighbours_release(Neighbours *self);
