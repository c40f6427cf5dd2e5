#include "io/folder.h"
#include "base/log.h"
#include "base/text.h"
#include "io/whole_file.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The result comes first: while it stands, the folder claims to hold a finished job. */
static const char *const results[] = {RESULT_NAME,
                                      "checkpoint?(_previous).h5",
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
static const char *const checkpoints[] = {"checkpoint?(_previous|_damaged).h5", NULL};
/* Open MPI keeps files of its own beside one that is open. */
static const char *const temporaries[] = {
    TEMPORARY_PREFIX "+([0-9])?([a-z])?(.@(locktest|data|metadata).+([0-9]))", NULL};
#define LOCK_NAME "simgpu.lock"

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
    return FAIL(errno == ENOSPC || errno == EDQUOT ? FAILED : BAD_INPUT,
                "cannot write to the folder %s: %s; choose another with -o", path, strerror(errno));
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

/* `context` is NULL if the file is not in an output folder. */
static Status refuse_existing(const char *path, const void *context) {
    return FAIL(BAD_INPUT, "%s is there already; choose another name, or pass --overwrite%s", path,
                context ? " or --resume" : "");
}

static Status refuse_if_read(const char *path, const void *job) {
    return job_reads(job, path) ? FAIL(BAD_INPUT,
                                       "%s is an input of this job, and --overwrite or --resume would "
                                       "destroy it; write elsewhere",
                                       path)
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

static Status add_size(const char *path, const void *total) {
    struct stat file;
    if (stat(path, &file) == 0) **(double *const *)total += 512.0 * (double)file.st_blocks;
    return OK;
}

/* What a killed job left half written is about to be removed. */
double folder_free_bytes(const Folder *folder) {
    double left = 0;
    Path path = path_of(folder->given ? folder->given : "");
    if (each_file(&path, temporaries, add_size, &(double *){&left}) != OK) left = 0;
    struct statvfs disk;
    bool known =
        statvfs(nearest_existing(folder->given ? folder->given : ".").path, &disk) == 0 && disk.f_blocks;
    return known ? (double)disk.f_bavail * (double)disk.f_frsize + left : INFINITY;
}

Status folder_check(const Folder *folder, const Job *job) {
    const char *given = folder->given ? folder->given : ".";
    errno = *given ? ENAMETOOLONG : ENOENT;
    if (!*given || strlen(given) + NAME_ROOM > PATH_MAX ||
        access(nearest_existing(given).path, W_OK | X_OK) != 0)
        return unwritable(given);
    if (!folder->given) return OK;
    Path path = path_of(given);
    TRY(each_file(&path, temporaries, refuse_if_read, job));
    return each_file(&path, results, folder->reusable ? refuse_if_read : refuse_existing, job);
}

Status folder_check_file(const char *path, bool overwrite, const Job *job) {
    Path folder = path_of(path);
    if (access(dirname(folder.path), W_OK | X_OK) != 0)
        return FAIL(BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (access(path, F_OK) != 0) return OK;
    return overwrite ? refuse_if_read(path, job) : refuse_existing(path, NULL);
}

static Status make_first_free(const char *stem, Path *folder) {
    for (int number = 1;; ++number) {
        snprintf(folder->path, sizeof folder->path, "%s.out%s", stem,
                 number > 1 ? label_print(".%d", number).text : "");
        if (mkdir(folder->path, 0777) == 0) return OK;
        if (errno != EEXIST) return unwritable(folder->path);
    }
}

static Status make_given(Folder *folder) {
    folder->path = path_of(folder->given);
    char *path = folder->path.path;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0777);
    }
    folder->made = mkdir(path, 0777) == 0;
    return folder->made || errno == EEXIST ? OK : unwritable(path);
}

static bool is_still_named(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* The system drops the lock with its process. That may outlive a killed launcher by a moment, hence the
 * tries. */
static Status lock(Folder *folder) {
    enum { TRIES = 30, PAUSE_MICROSECONDS = 100000 };
    Path path = folder_file(&folder->path, LOCK_NAME);
    for (int turn = 0; turn < TRIES; ++turn, usleep(PAUSE_MICROSECONDS)) {
        folder->lock = open(path.path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (folder->lock < 0)
            return errno == ENOSPC || errno == EDQUOT
                       ? FAIL(FAILED, "cannot write %s: %s", path.path, strerror(errno))
                       : unwritable(folder->path.path);
        bool taken = fcntl(folder->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0,
             unable = !taken && errno != EAGAIN && errno != EACCES;
        if (unable)
            log_warning("the file system of %s has no locks, so nothing keeps a second job out of it",
                        folder->path.path);
        folder->locked = unable || (taken && is_still_named(folder->lock, path.path));
        if (folder->locked) return OK;
        close(folder->lock);
    }
    return FAIL(BAD_INPUT, "another job is running in the folder %s; wait for it, or choose another with -o",
                folder->path.path);
}

static Status take(Folder *folder) {
    folder->made = !folder->given;
    TRY(folder->given ? make_given(folder) : make_first_free(folder->stem, &folder->path));
    TRY(lock(folder));
    if (!folder->reusable) TRY(each_file(&folder->path, results, refuse_existing, folder));
    return each_file(&folder->path, temporaries, remove_file, NULL);
}

Status folder_claim(Folder *folder, Comm *comm) {
    TRY(comm_agree(comm, OK));
    if (comm->rank == 0) TRY(take(folder));
    TRY(comm_broadcast(comm, &folder->path, sizeof folder->path, 0));
    folder->claimed = true;
    if (access(folder->path.path, W_OK | X_OK) == 0) return OK;
    return FAIL(BAD_INPUT,
                "rank %d cannot write to the folder %s: %s; choose one that all nodes share, with -o",
                comm->rank, folder->path.path, strerror(errno));
}

void folder_release(Folder *folder) {
    if (!folder->locked) return;
    unlink(folder_file(&folder->path, LOCK_NAME).path);
    close(folder->lock);
    if (folder->made) rmdir(folder->path.path);
}

Status folder_clear(Folder *folder, Comm *comm) {
    TRY(comm_agree(comm, OK));
    TRY(comm_agree(
        comm, comm->rank == 0 && !folder->ours ? each_file(&folder->path, results, remove_file, NULL) : OK));
    folder->ours = true;
    return OK;
}

Status folder_remove_checkpoints(const Folder *folder) {
    return each_file(&folder->path, checkpoints, remove_file, NULL);
}
