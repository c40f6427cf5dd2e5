/* Where the curve is cut among the ranks. No result depends on it. */
#pragma once
#include "engine/fields.h"

typedef struct CutSearch CutSearch;

typedef struct {
    const FieldSet *set;
    Slice *places;  /* every rank's */
    int64_t *costs; /* of this rank's blocks, on the device */
    double seconds; /* that those took, or 0; they count only on a team that adapts */

    bool placed;
    double *shares;
    int64_t *block_costs, *first_blocks; /* on the host: of this rank's blocks, and of every rank */
    CutSearch *searches;                 /* for the first point of each rank */
    CurvePoint *probes, *device_probes;
    int64_t *before, *totals, *device_before; /* each probe: on this rank, and on all */
} Cuts;

LOCAL Status cuts_allocate(Cuts *self, const FieldSet *set);

/* Chooses `places` from the last costs, within each rank's room. */
COLLECTIVE Status cuts_balance(Cuts *self);

/* Gives how many entries of this rank's sorted list belong to each rank: by `places`, or else, where the keys
 * are the rows, by the set's slices. */
COLLECTIVE Status cuts_find(Cuts *self, CurveList list, int64_t *counts);
LOCAL Status cuts_find_slices(Cuts *self, CurveList list, int64_t *counts);
