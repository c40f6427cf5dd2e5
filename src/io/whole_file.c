#include "io/whole_file.h"
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

Status whole_file_write(const char *path, FileWriter *writer, const void *context) {
    char temporary[PATH_MAX];
    /* The 0 keeps it apart from this process's HDF5 output. */
    snprintf(temporary, sizeof temporary, "%.*s/" TEMPORARY_PREFIX "0%d", (int)(strrchr(path, '/') - path),
             path, getpid());
    FILE *file = fopen(temporary, "we");
    bool written =
        file && writer(file, context) && fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    int cause = errno;
    if (file) fclose(file);
    if (written && rename(temporary, path) == 0) return OK;
    if (written) cause = errno;
    unlink(temporary);
    return FAIL(FAILED, "cannot write %s: %s", path, strerror(cause));
}
