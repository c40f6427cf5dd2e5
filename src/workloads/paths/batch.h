/* The memory of a batch of paths: its sums, which are whole numbers, its work, integrals and stored paths. */
#pragma once
#include "comm/team.h"

/* How many words hold all the sums. */
LOCAL int64_t sums_words(const PathModel *model);
/* Points a batch's sums at such words, on the device or on the host. */
LOCAL Status sums_allocate(PathBatch *batch, Device *device, MemoryKind kind);
LOCAL void sums_clear(const PathBatch *batch, Device *device);

LOCAL int64_t chunks_holding(const PathModel *model, int64_t paths);

typedef struct {
    int64_t storing, summing; /* chunks in a round of each sort */
    int buffers;              /* for stored paths: 2 if they are written while the next are drawn */
    char *stored[2];
} BatchRoom;

/* Divides a rank's budget, and allocates all of it. `pace` is how many samples a round should have at most.
 */
LOCAL Status batch_allocate(PathBatch *batch, Team *team, int64_t keep, double pace, BatchRoom *room);
