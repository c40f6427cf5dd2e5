#include "io/folder/folder.h"
#include "base/log.h"
#include "io/hdf5/shared_file.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Version 0.1.0 and its MPI-IO had other endings. */
#define TEMPORARIES TEMPORARY_PREFIX "+([0-9])?([a-z])?(?(.locktest|.data|.metadata).+([0-9]))"

enum { NAME_BYTES = 64 };

Path folder_file(const Path *folder, const char *name) {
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

Status folder_each(const Path *folder, const char *pattern, FolderVisit *visit, void *context) {
    DIR *listing = opendir(folder->path);
    if (!listing) return errno == ENOENT ? OK : unwritable(folder->path);
    Status status = OK;
    for (const struct dirent *entry = NULL; status == OK && (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0)
            status = visit(folder, entry->d_name, context);
    closedir(listing);
    return status;
}

Status folder_spare_input(const char *path, const Job *job) {
    if (!job_reads(job, path)) return OK;
    return FAIL(BAD_INPUT,
                "%s is an input of this job, and --overwrite or --resume would destroy it; write elsewhere",
                path);
}

static Status spare_input(const Path *folder, const char *name, void *job) {
    return folder_spare_input(folder_file(folder, name).path, job);
}

Status folder_remove(const Path *folder, const char *name) {
    Path file = folder_file(folder, name);
    if (unlink(file.path) == 0 || errno == ENOENT) return OK;
    return FAIL(BAD_INPUT, "cannot replace %s: %s", file.path, strerror(errno));
}

static Status remove_temporary(const Path *folder, const char *name, UNUSED void *context) {
    return folder_remove(folder, name);
}

/* The folder itself, or the nearest one above it if it is not there yet. */
static Path nearest_existing(const char *folder) {
    Path path = path_of(folder);
    while (access(path.path, F_OK) != 0 && errno == ENOENT && strcmp(path.path, ".") != 0)
        path = path_of(dirname(path.path));
    return folder_file(&path, ".");
}

static Status add_size(const Path *folder, const char *name, void *total) {
    struct stat file;
    if (stat(folder_file(folder, name).path, &file) == 0) *(double *)total += 512.0 * (double)file.st_blocks;
    return OK;
}

/* A killed job's half-written files count as free, and so do the values that a stopped one will fill in. */
double folder_free_bytes(const Folder *folder) {
    double left = 0;
    Path path = path_of(folder->given ? folder->given : "");
    const char *reused = folder->overwrite ? TEMPORARIES : "@(" TEMPORARIES "|" VALUES_NAME ")";
    if (folder_each(&path, reused, add_size, &left) != OK) left = 0;
    struct statvfs disk;
    bool known =
        statvfs(nearest_existing(folder->given ? folder->given : ".").path, &disk) == 0 && disk.f_blocks;
    return known ? (double)disk.f_bavail * (double)disk.f_frsize + left : INFINITY;
}

Status folder_check(Folder *folder, const Job *job) {
    const char *given = folder->given ? folder->given : ".";
    errno = *given ? ENAMETOOLONG : ENOENT;
    if (!*given || strlen(given) + NAME_BYTES > PATH_MAX ||
        access(nearest_existing(given).path, W_OK | X_OK) != 0)
        return unwritable(given);
    if (!folder->given) return OK;
    folder->path = path_of(given);
    return folder_each(&folder->path, TEMPORARIES, spare_input, (void *)job);
}

Status folder_check_file(const char *path, bool overwrite, const Job *job) {
    Path folder = path_of(path);
    if (access(dirname(folder.path), W_OK | X_OK) != 0)
        return FAIL(BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (access(path, F_OK) != 0) return OK;
    return overwrite ? folder_spare_input(path, job)
                     : FAIL(BAD_INPUT, "%s is there already; choose another name, or pass --overwrite", path);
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

/* The lock goes with its process, which may outlive a killed launcher by a moment; hence the tries. */
static Status lock(Folder *folder) {
    enum { TRIES = 30, PAUSE_MICROSECONDS = 100000 };
    Path path = folder_file(&folder->path, LOCK_NAME);
    for (int turn = 0; turn < TRIES; ++turn, usleep(PAUSE_MICROSECONDS)) {
        folder->lock = open(path.path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (folder->lock < 0)
            return errno == ENOSPC || errno == EDQUOT
                       ? FAIL(FAILED, "cannot write %s: %s", path.path, strerror(errno))
                       : unwritable(folder->path.path);
        bool taken = fcntl(folder->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0,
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
    return folder_each(&folder->path, TEMPORARIES, remove_temporary, NULL);
}

/* Opening a folder makes NFS ask its server. Any level may have been absent when this node last looked. */
void folder_refresh(const Path *folder) {
    Path path = folder_file(folder, "");
    for (char *slash = path.path; slash; slash = strchr(slash + 1, '/')) {
        char rest = *slash;
        *slash = 0;
        int descriptor = open(*path.path ? path.path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor >= 0) close(descriptor);
        *slash = rest;
    }
}

Status folder_claim(Folder *folder, Comm *comm) {
    TRY(comm_agree(comm, OK));
    if (comm->rank == 0) TRY(take(folder));
    TRY(comm_broadcast(comm, &folder->path, sizeof folder->path, 0));
    folder->claimed = true;
    folder_refresh(&folder->path);
    if (access(folder->path.path, W_OK | X_OK) == 0) return OK;
    return FAIL(BAD_INPUT,
                "rank %d cannot write to the folder %s: %s; choose one that all nodes share, with -o",
                comm->rank, folder->path.path, strerror(errno));
}

/* A lock file that is not empty is the user's. */
void folder_release(Folder *folder) {
    if (!folder->locked) return;
    if (lseek(folder->lock, 0, SEEK_END) == 0) unlink(folder_file(&folder->path, LOCK_NAME).path);
    close(folder->lock);
    if (folder->made) rmdir(folder->path.path);
}
