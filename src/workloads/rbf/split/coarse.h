/* The preconditioner's exact solve on the earliest points. Every rank does it on its host, by plain loops, so
 * that its bits depend on no library's threads. */
#pragma once
#include "workloads/rbf/split/cloud.h"

typedef struct {
    int64_t count;
    int64_t *places; /* rising */
    double *inverse; /* [count, count] */
    double *given, *sums;
    int32_t *rows; /* on the device: 0, 1, 2 and so on */
} Coarse;

/* For up to so many points, and the anchors. The team owns the memory. */
LOCAL Status coarse_allocate(Coarse *self, const Cloud *cloud, int64_t count);
/* Takes the anchors and the points with the least `keys`, whose turns become 0. `table` is the kernel's, on
 * the host. */
COLLECTIVE Status coarse_find(Coarse *self, Cloud *cloud, const int32_t *anchors, int64_t *keys,
                              const double *table);
COLLECTIVE Status coarse_add(const Coarse *self, Cloud *cloud, const double *vector, double *out);
