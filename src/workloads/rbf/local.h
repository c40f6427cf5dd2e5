/* Finding each query's neighbours and solving on them. The system must be in the tree's order. */
#pragma once
#include "workloads/rbf/system.h"
#include "workloads/rbf/tree.h"

typedef struct {
    int size, pitch;  /* see RadialSearch */
    int columns;      /* of values; 0 for cardinal functions */
    int64_t capacity; /* for queries at once */
} LocalSizes;

/* Takes as many work slots as the device can use, or as fit in `scratch_bytes`. The team owns the memory. */
LOCAL Status local_allocate(RadialLocal *work, const System *system, LocalSizes sizes, double scratch_bytes);
LOCAL Status local_load(RadialLocal *work, const System *system, const Tree *tree);
LOCAL void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first);
