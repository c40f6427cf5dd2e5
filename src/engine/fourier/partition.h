/* How a field is divided among ranks and rounds. Its unit is one outer index with a block of inner ones.
 * Ranks either take whole units, in batches, or all work on one at a time. */
#pragma once
#include "engine/batches.h"
#include "engine/fourier/part.h"

typedef struct {
    const Problem *problem;
    bool streams; /* the field comes from a file */
    Cut cut;      /* if several ranks work */
    int64_t fold, chunks;
    int ranks;
    int64_t block, blocks, units;
    double work_ratio[2]; /* the library's work area over a slab, for whole items and for cut ones */
} Partition;

COLLECTIVE Status partition_plan(Partition *partition, const Problem *problem, bool streams, Comm *comm,
                                 Device *device);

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
