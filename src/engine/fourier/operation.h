/* The arithmetic of each operation, on a part that is on the device. */
#pragma once
#include "engine/fourier/fourier.h"
#include "engine/fourier/part.h"
#include "engine/fourier/slabs.h"

/* What lasts from round to round. */
typedef struct {
    Fourier fourier;
    Slabs slabs;      /* where items are cut */
    Slice own_shells; /* of a spectrum, that this rank is left with */
    /* On the host, [items + 1, own shells]: each item's power, and then the number of modes. */
    double *shell_sums;
    Arena arena;
} Workspace;

/* For parts up to the largest. The team owns the memory. */
LOCAL Status operation_allocate(Workspace *workspace, const Part *largest, Team *team);

/* Takes the part from the start of `memory`, an arena, laid out as in the file. `*result` is then laid out as
 * in the result, but not normalised; or it is a spectrum's sums. Collective where items are cut. */
COLLECTIVE Status operation_run(Workspace *workspace, const Part *part, char *memory, const void **result);
