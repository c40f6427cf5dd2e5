/* The output folder, which one job holds at a time. */
#pragma once
#include "comm/comm.h"
#include "io/job/job.h"
#include <inttypes.h>
#include <limits.h>

#define RESULT_NAME "result.h5"
#define CHECKPOINT_NAME "checkpoint.h5"
#define PREVIOUS_NAME "checkpoint_previous.h5"
#define DAMAGED_NAME "checkpoint_damaged.h5"
#define VALUES_NAME "checkpoint.values" /* a streamed result, as far as it has come */
#define SERIES_NAME "series.csv"
#define XDMF_NAME "snapshots.xdmf"
#define SNAPSHOT_NAME "snapshot_%04" PRId64 ".h5"
#define FRAME_NAME "frame_%04" PRId64 ".png"
#define LOCK_NAME "simgpu.lock"
#define JOURNAL_NAME "simgpu.journal" /* of io/folder/manifest.h */
/* Every name that any job may write, as a pattern for folder_each. */
#define ANY_OUTPUT                                                                                    \
    "@(" RESULT_NAME "|checkpoint?(_previous|_damaged).h5|" VALUES_NAME "|" SERIES_NAME "|" XDMF_NAME \
    "|image.png|@(spectrum|smile|estimate|runs).csv|estimate.png|@(estimate|variance).asc|"           \
    "frame_+([0-9]).png|snapshot_+([0-9]).h5)"

typedef struct {
    char path[PATH_MAX];
} Path;

/* Start it with the first four. */
typedef struct Folder {
    const char *given; /* by -o, or NULL for the first free of STEM.out, STEM.out.2, … */
    const char *stem;
    bool overwrite, resume;

    /* The checksum of the job's identity, less the lines of the parameters `chosen`. */
    uint64_t job;
    char chosen[64];

    bool claimed;
    Path path;
    bool ours;         /* the job has begun to write there, in this run or an earlier one */
    bool told_to_stop; /* by a file in it */
    bool made, locked; /* by this rank */
    int lock;
} Folder;

/* These two change nothing, and are for one rank only: NFS would make the others remember that the folder is
 * absent. The first refuses a folder that cannot be written. */
LOCAL Status folder_check(Folder *folder, const Job *job);
LOCAL double folder_free_bytes(const Folder *folder);

/* Makes the folder if it is not there, locks it, and removes what a killed job left half written. */
COLLECTIVE Status folder_claim(Folder *folder, Comm *comm);
/* Unlocks it, and removes it if it was made for nothing. Accepts one that was never claimed. */
LOCAL void folder_release(Folder *folder);

/* Makes this node forget which files it has found absent there. */
LOCAL void folder_refresh(const Path *folder);

LOCAL Path folder_file(const Path *folder, const char *name);

/* Visits the names that match a pattern of fnmatch, with its extensions. An absent folder has none. */
typedef Status FolderVisit(const Path *folder, const char *name, void *context);
LOCAL Status folder_each(const Path *folder, const char *pattern, FolderVisit *visit, void *context);
LOCAL Status folder_remove(const Path *folder, const char *name);

/* Refuses a file that the job reads. */
LOCAL Status folder_spare_input(const char *path, const Job *job);
/* Refuses to write one file that cannot be, that the job reads, or that exists unless `overwrite`. */
LOCAL Status folder_check_file(const char *path, bool overwrite, const Job *job);
