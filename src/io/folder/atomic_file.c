/* A small file that one rank writes, and that has its name only once it is whole. */
#include "io/folder/owners.h"
#include "io/hdf5/shared_file.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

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

Status atomic_file_write(const Folder *folder, const char *name, FileWriter *writer, const void *context) {
    Path temporary = folder_file(&folder->path, label_print(TEMPORARY_PREFIX "%d", getpid()).text);
    Path path = folder_file(&folder->path, name);
    Status status = fill(&temporary, path.path, writer, context);
    bool is_output = !strchr(name, '/');
    if (status == OK && is_output) status = owners_allow(folder, name);
    if (status == OK && is_output) status = manifest_journal_file(folder, name, temporary.path);
    if (status == OK && rename(temporary.path, path.path) != 0) status = cannot_write(path.path);
    if (status != OK) unlink(temporary.path);
    return status;
}
