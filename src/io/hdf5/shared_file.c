#include "io/hdf5/shared_file.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LARGE_WRITE = 1 << 20 };

Status shared_failure(const SharedFile *file) {
    return FAIL(FAILED, "cannot write %s: %s", file->path, strerror(errno));
}

static Status check(const SharedFile *file, bool done) {
    return done ? OK : shared_failure(file);
}

/* O_CREAT takes the look-up to an NFS server, past what this node remembers. */
static Status open_present(SharedFile *file, int flags) {
    file->descriptor = openat(file->folder, file->present.text, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0666);
    return check(file, file->descriptor >= 0);
}

/* No name is used twice, since a node may remember the file that had it. */
Status shared_open(SharedFile *file, Pool *pool, Comm *comm, const char *path, const char *kept) {
    static _Atomic unsigned opened;
    *file = (SharedFile){.comm = comm, .folder = -1, .descriptor = -1, .kept = kept};
    if (!path) {
        file->path = "a result in memory";
        file->descriptor = memfd_create("simgpu", MFD_CLOEXEC);
        return check(file, file->descriptor >= 0);
    }
    TRY(pool_print(pool, &file->path, "%s", path));
    const char *slash = strrchr(file->path, '/'), *folder = NULL;
    file->name = slash ? slash + 1 : file->path;
    TRY(pool_print(pool, &folder, "%.*s.", (int)(file->name - file->path), file->path));
    file->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(check(file, file->folder >= 0));
    /* Without locks, NFS writes whole pages, and so could undo another node's part of one. */
    struct statfs system;
    file->locks = comm->size > 1 && fstatfs(file->folder, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
    file->present =
        kept ? label_print("%s", kept) : label_print(TEMPORARY_PREFIX "%d.%u", getpid(), opened++);
    if (comm->rank == 0) TRY(open_present(file, kept ? 0 : O_TRUNC));
    TRY(comm_broadcast(comm, &file->present, sizeof file->present, 0));
    return comm->rank == 0 ? OK : open_present(file, 0);
}

void shared_close(SharedFile *file) {
    if (file->folder >= 0 && !file->kept && file->comm->rank == 0)
        unlinkat(file->folder, file->present.text, 0);
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->folder >= 0) close(file->folder);
}

/* File systems have many ways to say that they cannot reserve. A real fault will show in the writes. */
Status shared_reserve(const SharedFile *file, Slice bytes) {
    bool full = file->comm->rank == 0 && file->folder >= 0 && bytes.count &&
                fallocate(file->descriptor, 0, bytes.first, bytes.count) != 0 &&
                (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    return comm_agree(file->comm, check(file, !full));
}

static void lock_bytes(const SharedFile *file, short kind, Slice bytes) {
    if (file->locks)
        fcntl(file->descriptor, F_SETLKW,
              &(struct flock){.l_type = kind, .l_start = bytes.first, .l_len = bytes.count});
}

static Status transfer(const SharedFile *file, Slice bytes, char *values, bool writing) {
    if (!bytes.count) return OK;
    Status status = OK;
    lock_bytes(file, writing ? F_WRLCK : F_RDLCK, bytes);
    for (int64_t done = 0, moved = 0; status == OK && done < bytes.count; done += moved) {
        moved = writing ? pwrite(file->descriptor, values + done, bytes.count - done, bytes.first + done)
                        : pread(file->descriptor, values + done, bytes.count - done, bytes.first + done);
        status = check(file, moved > 0);
    }
    lock_bytes(file, F_UNLCK, bytes);
    return status;
}

Status shared_write(const SharedFile *file, Slice bytes, const void *values) {
    TRY(transfer(file, bytes, (char *)values, true));
    /* The disk starts now, rather than when the file is closed. */
    if (bytes.count >= LARGE_WRITE)
        sync_file_range(file->descriptor, bytes.first, bytes.count, SYNC_FILE_RANGE_WRITE);
    return OK;
}

Status shared_read(const SharedFile *file, Slice bytes, void *values) {
    return transfer(file, bytes, values, false);
}

/* A network file system promises fresh bytes only to those who open a file after its writers close it. */
Status shared_settle(SharedFile *file) {
    if (file->folder < 0) return OK;
    TRY(check(file, fsync(file->descriptor) == 0));
    if (file->comm->size == 1) return OK;
    if (file->locks) posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(file->descriptor);
    file->descriptor = -1;
    TRY(comm_agree(file->comm, OK));
    return comm_agree(file->comm, open_present(file, 0));
}

Status shared_rename(SharedFile *file, const char *name, const char *previous) {
    TRY(comm_agree(file->comm, OK));
    Status status = OK;
    if (file->comm->rank == 0 && file->folder >= 0) {
        if (previous) renameat(file->folder, name, file->folder, previous);
        status = check(file, renameat(file->folder, file->present.text, file->folder, name) == 0);
        fsync(file->folder);
    }
    TRY(comm_agree(file->comm, status));
    file->present = label_print("%s", name);
    file->kept = true;
    return OK;
}
