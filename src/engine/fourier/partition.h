/* How a field is divided among ranks and rounds. Its unit is one outer index with a block of inner ones.
 * Ranks either take whole units, in batches, or all work on one at a time. */
#pragma once
#include "engine/batches.h"
#include "engine/fourier/part.h"

typedef struct {
    const Problem *problem;
    bool streams; /* the field comes from a file */
    bool cut;     /* all work on each unit, if there are several */
    bool at_once; /* see Part; for units that are not cut */
    int64_t fold;
    double chunk_bytes; /* see Pencils */
    int ranks;
    int64_t block, blocks, units;
    /* The library's work area, for whole units and for cut ones. At once, it is given over the bytes of the
     * grids. */
    double work[2];
} Partition;

COLLECTIVE Status partition_plan(Partition *partition, const Problem *problem, bool streams, Comm *comm,
                                 Device *device);

/* One rank's part of one unit. `shares` may be NULL. */
LOCAL Part partition_part(const Partition *partition, int ranks, int rank, const double *shares);

/* One rank's rounds. */
typedef struct {
    const Partition *partition;
    Part largest;
    int64_t capacity; /* for units at once */
    Batches units;
    int slots; /* arenas: 3 if loading and storing overlap the transforms, else 1 */
} Pipeline;

enum { SLOT_LIMIT = 3 };

COLLECTIVE Status pipeline_plan(Pipeline *pipeline, const Partition *partition, Team *team);
LOCAL Part pipeline_part(const Pipeline *pipeline, int64_t round);
/* Plans all its transforms, and gives the largest work area. For data too large to plan, that is a guess. */
LOCAL double pipeline_work_bytes(const Pipeline *pipeline, Device *device);
