/* Which bytes of an unfinished result a rank has written, and their checksums. Checkpoints hold them, so that
 * a run does not go on from values that have been damaged since. */
#pragma once
#include "io/hdf5/output.h"
#include "io/job/job.h"
#include <pthread.h>

/* Runs of bytes of one length, at equal distances, and their checksum. */
typedef struct {
    int64_t first, bytes, stride, repeats;
    uint64_t sum;
} Extent;

/* A zeroed one is empty. Its owner frees `items`. */
typedef struct {
    Extent *items;
    int64_t count, capacity, summed;
    pthread_mutex_t mutex;
} Extents;

/* The context is the extents. Any thread may call this. */
LOCAL Status extents_add(void *context, Slice bytes);

/* Reads the new bytes back from the file to sum them, so a job with no checkpoint pays nothing. */
COLLECTIVE Status extents_save(Extents *extents, const char *path, Output *checkpoint);
/* Takes up a checkpoint's, and says whether the file still has those bytes. */
COLLECTIVE Status extents_recall(Extents *extents, const char *path, Job *checkpoint, Comm *comm,
                                 bool *sound);
