#include "io/folder.h"
#include "base/text.h"
#include "io/whole_file.h"
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The result comes first: while it stands, the folder claims to hold a finished job. */
static const char *const results[] = {"result.h5",
                                      "series.csv",
                                      "snapshots.xdmf",
                                      "image.png",
                                      "spectrum.csv",
                                      "smile.csv",
                                      "estimate.csv",
                                      "estimate.png",
                                      "frame_[0-9][0-9][0-9]+([0-9]).png",
                                      "snapshot_[0-9][0-9][0-9]+([0-9]).h5",
                                      NULL};
static const char *const temporaries[] = {TEMPORARY_PREFIX "+([0-9])", NULL};

enum { NAME_ROOM = 64 };

Path folder_file(const Path *folder, const char *format, ...) {
    char name[NAME_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    Path file = *folder;
    text_append(file.path, sizeof file.path, "/%s", name);
    return file;
}

static Path path_of(const char *text) {
    Path path = {""};
    text_append(path.path, sizeof path.path, "%s", text);
    return path;
}

static Status unwritable(const char *path) {
    return FAIL(BAD_INPUT, "cannot write to the folder %s: %s; choose another with -o", path,
                strerror(errno));
}

typedef Status Visit(const char *path, const void *context);

static Status each_file(const Path *folder, const char *const *patterns, Visit *visit, const void *context) {
    DIR *listing = opendir(folder->path);
    if (!listing) return errno == ENOENT ? OK : unwritable(folder->path);
    Status status = OK;
    for (; *patterns; ++patterns) {
        rewinddir(listing);
        for (const struct dirent *entry = NULL; status == OK && (entry = readdir(listing));)
            if (fnmatch(*patterns, entry->d_name, FNM_EXTMATCH) == 0)
                status = visit(folder_file(folder, "%s", entry->d_name).path, context);
    }
    closedir(listing);
    return status;
}

static Status refuse_existing(const char *path, const void *context) {
    (void)context;
    return FAIL(BAD_INPUT, "%s is there already; choose another name, or pass --overwrite", path);
}

static Status refuse_if_read(const char *path, const void *job) {
    return job_reads(job, path)
               ? FAIL(BAD_INPUT,
                      "%s is an input of this job, and --overwrite would destroy it; write elsewhere", path)
               : OK;
}

static Status remove_file(const char *path, const void *context) {
    (void)context;
    return unlink(path) == 0 ? OK : FAIL(BAD_INPUT, "cannot replace %s: %s", path, strerror(errno));
}

/* The folder itself, or the nearest one above it if it is not there yet. */
static Path nearest_existing(const char *folder) {
    Path path = path_of(folder);
    while (access(path.path, F_OK) != 0 && errno == ENOENT && strcmp(path.path, ".") != 0)
        path = path_of(dirname(path.path));
    return folder_file(&path, ".");
}

double folder_free_bytes(const FolderChoice *choice) {
    struct statvfs disk;
    bool known =
        statvfs(nearest_existing(choice->given ? choice->given : ".").path, &disk) == 0 && disk.f_blocks;
    return known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

Status folder_check(const FolderChoice *choice, const Job *job) {
    const char *given = choice->given ? choice->given : ".";
    errno = *given ? ENAMETOOLONG : ENOENT;
    if (!*given || strlen(given) + NAME_ROOM > PATH_MAX ||
        access(nearest_existing(given).path, W_OK | X_OK) != 0)
        return unwritable(given);
    if (!choice->given) return OK;
    Path folder = path_of(given);
    Visit *refuse = choice->overwrite ? refuse_if_read : refuse_existing;
    TRY(each_file(&folder, results, refuse, job));
    return each_file(&folder, temporaries, refuse, job);
}

Status folder_check_file(const char *path, bool overwrite, const Job *job) {
    Path folder = path_of(path);
    if (access(dirname(folder.path), W_OK | X_OK) != 0)
        return FAIL(BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (access(path, F_OK) != 0) return OK;
    return overwrite ? refuse_if_read(path, job) : refuse_existing(path, job);
}

static Status make_first_free(const char *stem, Path *folder) {
    for (int number = 1;; ++number) {
        snprintf(folder->path, sizeof folder->path, "%s.out%s", stem,
                 number > 1 ? label_print(".%d", number).text : "");
        if (mkdir(folder->path, 0777) == 0) return OK;
        if (errno != EEXIST) return unwritable(folder->path);
    }
}

static Status make_given(const FolderChoice *choice, Path *folder, bool *made) {
    *folder = path_of(choice->given);
    for (char *slash = folder->path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(folder->path, 0777);
    }
    *made = mkdir(folder->path, 0777) == 0;
    if (!*made && errno != EEXIST) return unwritable(folder->path);
    /* Permissions do not tell all: root may not write in /proc either. */
    Path probe = folder_file(folder, TEMPORARY_PREFIX "%d", getpid());
    FILE *file = fopen(probe.path, "w");
    if (!file) return unwritable(folder->path);
    fclose(file);
    TRY(remove_file(probe.path, NULL));
    if (!choice->overwrite) TRY(each_file(folder, results, refuse_existing, NULL));
    return each_file(folder, temporaries, choice->overwrite ? remove_file : refuse_existing, NULL);
}

Status folder_clear(const Path *folder, Comm *comm) {
    TRY(comm_agree(comm, OK));
    return comm_agree(comm, comm->rank == 0 ? each_file(folder, results, remove_file, NULL) : OK);
}

Status folder_claim(const FolderChoice *choice, Comm *comm, Path *folder, bool *made) {
    TRY(comm_agree(comm, OK));
    *made = comm->rank == 0;
    if (comm->rank == 0)
        TRY(choice->given ? make_given(choice, folder, made) : make_first_free(choice->stem, folder));
    TRY(comm_broadcast(comm, folder, sizeof *folder, 0));
    if (access(folder->path, W_OK | X_OK) == 0) return OK;
    return FAIL(BAD_INPUT,
                "rank %d cannot write to the folder %s: %s; choose one that all nodes share, with -o",
                comm->rank, folder->path, strerror(errno));
}
