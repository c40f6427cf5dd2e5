/* Which bytes of an unfinished result a rank has written, and their checksums. Checkpoints hold them, so that
 * a run does not go on from values that have been damaged since. */
#pragma once
#include "io/job.h"
#include "io/output.h"
#include <pthread.h>

/* Of so many stretches of one length, at equal distances. */
typedef struct {
    int64_t first, bytes, stride, repeats;
    uint64_t sum;
} Receipt;

/* A zeroed one is empty. */
typedef struct Receipts {
    Receipt *items;
    int64_t count, capacity, summed;
    pthread_mutex_t mutex;
} Receipts;

/* Any thread may call this. */
Status receipts_add(Receipts *receipts, Slice bytes);
void receipts_close(Receipts *receipts);

/* These are collective. The first reads the new bytes back from the file, which is why a job with no
 * checkpoint pays nothing for them. */
Status receipts_save(Receipts *receipts, const char *path, Output *checkpoint);
/* Takes up a checkpoint's, and says whether the file still has those bytes. */
Status receipts_recall(Receipts *receipts, const char *path, Job *checkpoint, Comm *comm, bool *sound);
