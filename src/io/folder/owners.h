/* Who wrote a file in the output folder. A name is no proof: an HDF5 file says which job wrote it, and any
 * other must match a line of the manifest. All of it is for one rank. */
#pragma once
#include "io/folder/manifest.h"
#include "io/folder/outputs.h"

typedef enum { NOBODY /* there is no such file */, STRANGER, OTHER_JOB, THIS_JOB } Owner;

typedef struct {
    const Folder *folder;
    Manifest manifest;
    uint64_t alias; /* the job's checksum in an earlier run, which may have named what is now chosen */
    Outputs old;    /* that a job of version 0.1.0 would have written */
    Owner old_owner;
} Owners;

/* Reads what the folder's result or checkpoint holds, and the journal. Close it even if this fails. */
LOCAL Status owners_open(Owners *owners, const Folder *folder);
LOCAL void owners_close(Owners *owners);
LOCAL Owner owners_find(const Owners *owners, const char *name);

/* Notes a file of this job's in the journal, if it has only its name to show. */
LOCAL Status owners_adopt(const Owners *owners, const char *name);

/* These open what they need. The first is for a file that has no place in the manifest. */
LOCAL Owner owner_of_stamped(const Folder *folder, const char *name);
/* Refuses to write a name that some other file has taken. */
LOCAL Status owners_allow(const Folder *folder, const char *name);
/* Removes a file if it is this job's. */
LOCAL Status owners_remove(const Owners *owners, const char *name);
/* The lines of this job's files. Those of a `finished` one grow no more. */
LOCAL Status owners_list(const Folder *folder, bool finished, Pool *pool, const char **text);

/* The head of the file VALUES_NAME, until it becomes the result. The token ties it to its checkpoints. */
typedef struct {
    char mark[16];
    uint64_t job, token;
} ValuesHead;
#define VALUES_MARK "simgpu values 1"
/* Whether the folder has this job's, with that token. */
LOCAL bool owners_have_values(const Folder *folder, uint64_t token);
