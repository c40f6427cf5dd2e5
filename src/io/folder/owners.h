/* Who wrote a file in the output folder. A name is no proof: an HDF5 file says which job wrote it, and any
 * other must match a line of the manifest. All of it is for one rank. */
#pragma once
#include "io/folder/manifest.h"

/* What a job writes in its folder. */
typedef struct {
    bool steps, xdmf;
    int64_t first, last, snapshot_every, frame_every; /* steps */
    int listed;                                       /* snapshots, as in a Schedule */
    const int64_t *listed_steps;
    const char *views; /* other pictures and tables, as "first|second"; or NULL */
} Outputs;

LOCAL bool outputs_include(const Outputs *outputs, const char *name);
/* Those of the job in a result, a checkpoint or a snapshot of version 0.1.0, which kept no manifest. */
LOCAL Outputs outputs_of_old_job(Job *file);

typedef enum { NOBODY /* there is no such file */, STRANGER, OTHER_JOB, THIS_JOB } Owner;

typedef struct {
    const Folder *folder;
    Manifest manifest;
    uint64_t alias; /* the job's checksum in an earlier run, which may have named what is now chosen */
    Outputs old;    /* that a job of version 0.1.0 would have written */
    Owner old_owner;
    void *context; /* of owners_each */
} Owners;

/* The same as folder_each, but each visit is given the folder's Owners, which hold the context. */
LOCAL Status owners_each(const Folder *folder, const char *pattern, FolderVisit *visit, void *context);
LOCAL Owner owners_find(const Owners *owners, const char *name);

/* Notes a file of this job's in the journal, if it has only its name to show. */
LOCAL Status owners_adopt(const Owners *owners, const char *name);

/* These open what they need. The first is for a file that has no place in the manifest. */
LOCAL Owner owner_of_stamped(const Folder *folder, const char *name);
/* Refuses to write a name that some other file has taken. */
LOCAL Status owners_allow(const Folder *folder, const char *name);
/* The same, and notes that a file which is going to grow will start with this text. */
LOCAL Status owners_begin_file(const Folder *folder, const char *name, const char *start);
/* The lines of this job's files. Those of a `finished` one grow no more. */
LOCAL Status owners_list(const Folder *folder, bool finished, Pool *pool, const char **text);

/* It need not report what the stream's error flag shows. */
typedef Status FileWriter(FILE *file, const void *context);
/* Writes a small file, which has its name only once it is whole. Unless it lies in a folder further down, it
 * is one of the job's outputs: it is noted in the manifest, and replaces no file but the job's own. */
LOCAL Status atomic_file_write(const Folder *folder, const char *name, FileWriter *writer,
                               const void *context);

/* The head of the file VALUES_NAME, until it becomes the result. The token ties it to its checkpoints. */
typedef struct {
    char mark[16];
    uint64_t job, token;
} ValuesHead;
#define VALUES_MARK "simgpu values 1"
/* Whether the folder has this job's, with that token. */
LOCAL bool owners_have_values(const Folder *folder, uint64_t token);
