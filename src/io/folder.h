/* The output folder. Nothing in it changes until the job has proved sound. */
#pragma once
#include "comm/comm.h"
#include "io/job.h"
#include <limits.h>

typedef struct {
    char path[PATH_MAX];
} Path;

typedef struct {
    const char *given; /* by -o, or NULL for the first free of STEM.out, STEM.out.2, … */
    const char *stem;
    bool overwrite;
} FolderChoice;

/* Refuses a folder that cannot be written or that holds results. Changes nothing. For one rank. */
Status folder_check(const FolderChoice *choice, const Job *job);

/* Bytes free on the folder's file system. */
double folder_free_bytes(const FolderChoice *choice);

/* Makes the folder if it is not there, and tells the first rank whether it did. Collective. */
Status folder_claim(const FolderChoice *choice, Comm *comm, Path *folder, bool *made);
/* Removes the results of an earlier job. Collective. */
Status folder_clear(const Path *folder, Comm *comm);

Path folder_file(const Path *folder, const char *format, ...) PRINTF_LIKE(2);

/* Refuses to write one file that cannot be, that the job reads, or that exists unless `overwrite`. */
Status folder_check_file(const char *path, bool overwrite, const Job *job);
