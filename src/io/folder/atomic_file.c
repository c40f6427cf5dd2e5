#include "io/folder/atomic_file.h"
#include "io/folder/owners.h"
#include "io/hdf5/shared_file.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

static Path temporary_in(const Path *folder) {
    return folder_file(folder, TEMPORARY_PREFIX "%d", getpid());
}

static Status cannot_write(const char *path) {
    return FAIL(FAILED, "cannot write %s: %s", path, strerror(errno));
}

static Status fill(const Path *temporary, const char *path, FileWriter *writer, const void *context) {
    FILE *file = fopen(temporary->path, "we");
    if (!file) return cannot_write(path);
    Status status = writer(file, context);
    if (status == OK && (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0))
        status = cannot_write(path);
    fclose(file);
    return status;
}

static Status name_or_remove(const Path *temporary, const char *path, Status status) {
    if (status == OK && rename(temporary->path, path) != 0) status = cannot_write(path);
    if (status != OK) unlink(temporary->path);
    return status;
}

Status atomic_file_place(const Path *folder, const char *path, FileWriter *writer, const void *context) {
    Path temporary = temporary_in(folder);
    return name_or_remove(&temporary, path, fill(&temporary, path, writer, context));
}

Status atomic_file_write(const Folder *folder, const char *name, FileWriter *writer, const void *context) {
    Path temporary = temporary_in(&folder->path), path = folder_file(&folder->path, "%s", name);
    Proof proof;
    Status status = fill(&temporary, path.path, writer, context);
    if (status == OK) status = owners_allow(folder, name);
    if (status == OK) status = proof_of_file(&proof, temporary.path, name);
    if (status == OK) status = manifest_journal(folder, proof);
    return name_or_remove(&temporary, path.path, status);
}
