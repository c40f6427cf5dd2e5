/* Searching for neighbours and solving on them, for so many queries at a time. The system is in the tree's
 * order. */
#pragma once
#include "workloads/rbf/system.h"
#include "workloads/rbf/tree.h"

typedef struct {
    int size, pitch; /* see RadialSearch */
    int columns;     /* of values; 0 for cardinal functions */
    int64_t capacity, slots;
} LocalSizes;

/* As many slots as the device can use, or as fit in `scratch_bytes` bytes. */
LOCAL int64_t local_slots(const Centres *centres, LocalSizes sizes, const Device *device,
                          double scratch_bytes);

/* The team owns the memory. */
LOCAL Status local_allocate(RadialLocal *work, const System *system, LocalSizes sizes);
LOCAL Status local_load(RadialLocal *work, const System *system, const Tree *tree);
LOCAL void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first);
