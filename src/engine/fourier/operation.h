/* The arithmetic of each operation, on a part that is on the device. */
#pragma once
#include "engine/fourier/part.h"

/* What lasts from round to round. */
typedef struct {
    Fourier fourier;
    Slice *slices; /* see Grids */
    Arena arena;
    PowerKnot *knots; /* on the device */
    Slice own_shells; /* of a spectrum, that this rank is left with */
    void *sums;       /* on the host: those of the means, and of its own shells */
} Workspace;

/* For parts up to the largest. The team owns the memory. */
LOCAL Status operation_allocate(Workspace *workspace, const Part *largest, Team *team);
LOCAL Status operation_prepare(const Workspace *workspace, const Problem *problem);

/* Where, in an arena's `memory`, a planar field is to be loaded and the result is left, in the order of
 * part.h's runs. */
LOCAL char *operation_field(const Workspace *workspace, const Part *part, char *memory, int field);
LOCAL char *operation_result(const Workspace *workspace, const Part *part, char *memory);

/* Collective where the part's pencils are shared. */
COLLECTIVE Status operation_run(Workspace *workspace, const Part *part, char *memory);

/* Afterwards, and from any thread: the sums of a spectrum, on the host. */
LOCAL Status operation_fetch_sums(const Workspace *workspace, const Part *part, char *memory, Sums *sums);
