/* The output folder. One job holds it at a time, and an earlier job's results stay until the new one has
 * proved sound. */
#pragma once
#include "comm/comm.h"
#include "io/job.h"
#include <limits.h>

#define RESULT_NAME "result.h5"
#define CHECKPOINT_NAME "checkpoint.h5"
#define PREVIOUS_NAME "checkpoint_previous.h5"
#define DAMAGED_NAME "checkpoint_damaged.h5"

typedef struct {
    char path[PATH_MAX];
} Path;

/* Start it with the first three. */
typedef struct {
    const char *given; /* by -o, or NULL for the first free of STEM.out, STEM.out.2, … */
    const char *stem;
    bool reusable; /* it may hold results */

    bool claimed;
    Path path;
    bool ours;         /* whatever results it holds are this job's */
    bool told_to_stop; /* by a file in it */
    bool made, locked; /* by this rank */
    int lock;
} Folder;

/* Refuses a folder that cannot be written or that holds results. Changes nothing. For one rank. */
Status folder_check(const Folder *folder, const Job *job);

/* Bytes free on the folder's file system. */
double folder_free_bytes(const Folder *folder);

/* Makes the folder if it is not there, locks it, and removes what a killed job left half written. Collective.
 */
Status folder_claim(Folder *folder, Comm *comm);
/* Unlocks it, and removes it if it was made for nothing. Accepts one that was never claimed. */
void folder_release(Folder *folder);

/* Removes an earlier job's results and checkpoints, unless they are ours already. Collective. */
Status folder_clear(Folder *folder, Comm *comm);
/* For one rank. */
Status folder_remove_checkpoints(const Folder *folder);

Path folder_file(const Path *folder, const char *format, ...) PRINTF_LIKE(2);

/* Refuses to write one file that cannot be, that the job reads, or that exists unless `overwrite`. */
Status folder_check_file(const char *path, bool overwrite, const Job *job);
