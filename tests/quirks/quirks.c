/* Preloaded, it makes this machine's file system behave as some clusters' do.
 *   QUIRK_LOCKS=N      flock and fcntl's locks fail with errno N
 *   QUIRK_FALLOCATE=N  so does fallocate
 *   QUIRK_NFS=1        each process is a node with NFS's caches, which never expire: a name that it has found
 *                      absent stays so until it makes it, and it reads a file as it was when it opened it
 *   QUIRK_ROOT=DIR     fopen finds the control groups' files under DIR */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#pragma GCC visibility push(default)

static bool fails(const char *quirk) {
    const char *number = getenv(quirk);
    if (number) errno = (int)strtol(number, NULL, 10);
    return number;
}

int flock(int fd, int operation) {
    return fails("QUIRK_LOCKS") ? -1 : REAL(flock)(fd, operation);
}

int fcntl(int fd, int cmd, ...) {
    va_list rest;
    va_start(rest, cmd);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool locks = cmd == F_SETLK || cmd == F_SETLKW || cmd == F_OFD_SETLK || cmd == F_OFD_SETLKW;
    return locks && fails("QUIRK_LOCKS") ? -1 : REAL(fcntl)(fd, cmd, argument);
}

int fallocate(int fd, int mode, off_t offset, off_t len) {
    return fails("QUIRK_FALLOCATE") ? -1 : REAL(fallocate)(fd, mode, offset, len);
}

FILE *fopen(const char *filename, const char *modes) {
    const char *root = getenv("QUIRK_ROOT");
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", root && strstr(filename, "cgroup") ? root : "", filename);
    return REAL(fopen)(moved, modes);
}

enum { LIMIT = 1024 };
static char *absent[LIMIT];
static int absent_count, caches[LIMIT];

/* The tests' own files have relative paths. */
static bool is_remote(const char *path) {
    return *path != '/' && getenv("QUIRK_NFS");
}

static bool is_under(const char *path, const char *name) {
    return strncmp(path, name, strlen(name)) == 0 && strchr("/", path[strlen(name)]);
}

static void forget(const char *path) {
    for (int k = 0; k < absent_count; ++k)
        if (is_under(path, absent[k])) absent[k--] = absent[--absent_count];
}

int access(const char *name, int type) {
    for (int k = 0; k < absent_count; ++k)
        if (is_under(name, absent[k])) return errno = ENOENT, -1;
    int outcome = REAL(access)(name, type);
    /* The file STOP is the one that is meant to appear later. */
    if (outcome != 0 && errno == ENOENT && is_remote(name) && !strstr(name, "STOP") && absent_count < LIMIT)
        absent[absent_count++] = strdup(name);
    return outcome;
}

int mkdir(const char *path, mode_t mode) {
    forget(path);
    return REAL(mkdir)(path, mode);
}

static int cache_of(int fd) {
    return fd >= 0 && fd < LIMIT ? caches[fd] : 0;
}

int openat(int fd, const char *file, int oflag, ...) {
    va_list rest;
    va_start(rest, oflag);
    int opened = REAL(openat)(fd, file, oflag, oflag & O_CREAT ? va_arg(rest, int) : 0);
    va_end(rest);
    if (opened >= 0 && opened < LIMIT && is_remote(file) && (oflag & O_RDWR))
        sendfile(caches[opened] = memfd_create("cache", 0), opened, &(off_t){0}, INT_MAX);
    return opened;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    if (cache_of(fd)) REAL(pwrite)(cache_of(fd), buf, n, offset);
    return REAL(pwrite)(fd, buf, n, offset);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    return REAL(pread)(cache_of(fd) ? cache_of(fd) : fd, buf, nbytes, offset);
}

int close(int fd) {
    if (cache_of(fd)) {
        REAL(close)(caches[fd]);
        caches[fd] = 0;
    }
    return REAL(close)(fd);
}
