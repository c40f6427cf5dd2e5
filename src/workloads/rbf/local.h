/* Finding each query's neighbours and solving on them. The system must be in the tree's order. */
#pragma once
#include "workloads/rbf/system.h"
#include "workloads/rbf/tree.h"

/* Set the search's size and pitch first, and the columns of values, or 0 for cardinal functions. It has room
 * for `capacity` queries, and as many work slots as the device can use, or as fit in `scratch_bytes`. The
 * team owns the memory. */
LOCAL Status local_allocate(RadialLocal *work, const System *system, int64_t capacity, double scratch_bytes);
LOCAL Status local_load(RadialLocal *work, const System *system, const Tree *tree);
LOCAL void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first);
