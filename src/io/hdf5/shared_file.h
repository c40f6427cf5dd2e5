/* A file that ranks on many nodes write parts of, and that gets its name only when it is whole. */
#pragma once
#include "base/pool.h"
#include "base/text.h"
#include "comm/comm.h"

#define TEMPORARY_PREFIX "simgpu-partial-"

typedef struct {
    Comm *comm;
    const char *path, *name; /* that it will have */
    Label present;           /* its name so far */
    int folder, descriptor;
    bool locks; /* each transfer must lock its bytes */
    bool kept;  /* it outlasts a failure */
} SharedFile;

/* Makes a temporary file beside `path`, or opens the one named `kept` there. With no path, each rank has a
 * sparse file of its own in memory. Close it even if this fails. The pool owns the memory. */
COLLECTIVE Status shared_open(SharedFile *file, Pool *pool, Comm *comm, const char *path, const char *kept);
/* Removes a file that has neither been named nor kept. */
LOCAL void shared_close(SharedFile *file);

/* Sets disk space aside, where the file system can. */
COLLECTIVE Status shared_reserve(const SharedFile *file, Slice bytes);
/* Any thread may call these. */
LOCAL Status shared_write(const SharedFile *file, Slice bytes, const void *values);
LOCAL Status shared_read(const SharedFile *file, Slice bytes, void *values);

/* Puts what all ranks have written on the disk, where each will see it. */
COLLECTIVE Status shared_settle(SharedFile *file);
/* A file that had the name takes the name `previous`, unless that is NULL. */
COLLECTIVE Status shared_rename(SharedFile *file, const char *name, const char *previous);

/* The failure of a system call on it, from errno. */
LOCAL Status shared_failure(const SharedFile *file);
