#include "io/hdf5/checksum.h"
#include "comm/slice.h"
#include "io/arrays/source.h"
#include "math/digest.h"
#include "math/portable.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define TRAILER_MARK "simgpu1"

enum { PIECE_WORDS = 1 << 14 };

typedef struct {
    char mark[8];
    int64_t bytes; /* before the trailer */
    uint64_t sum;
} Trailer;

/* The first rank's `bytes` count. What cannot be read counts as 0, and so spoils the sum. */
static Status make_trailer(int descriptor, int64_t bytes, Comm *comm, Trailer *trailer) {
    TRY(comm_broadcast(comm, &bytes, sizeof bytes, 0));
    *trailer = (Trailer){.mark = TRAILER_MARK, .bytes = bytes};
    Slice own = slice_even(divide_up(bytes, sizeof(uint64_t)), comm->size, comm->rank);
    for (int64_t done = 0; done < own.count; done += PIECE_WORDS) {
        Slice piece = slice_piece(own, done, PIECE_WORDS);
        uint64_t words[PIECE_WORDS] = {0};
        int64_t start = piece.first * (int64_t)sizeof *words;
        if (pread(descriptor, words, smaller(piece.count * (int64_t)sizeof *words, bytes - start), start) < 0)
            continue;
        for (int64_t k = 0; k < piece.count; ++k) trailer->sum += digest_word(words[k], piece.first + k);
    }
    return comm_add_checksum(comm, &trailer->sum);
}

Status checksum_append(int descriptor, Comm *comm) {
    int64_t bytes = lseek(descriptor, 0, SEEK_END);
    Trailer trailer;
    TRY(make_trailer(descriptor, bytes, comm, &trailer));
    errno = ENOSPC; /* for a short write */
    if (comm->rank != 0 ||
        (pwrite(descriptor, &trailer, sizeof trailer, bytes) == sizeof trailer && fsync(descriptor) == 0))
        return OK;
    return FAIL(FAILED, "%s", strerror(errno));
}

bool checksum_is_there(const char *path) {
    SCOPED_POOL pool = {0};
    const Source *file = NULL;
    Trailer held = {0};
    return source_open(&pool, path, &file) == OK &&
           source_read(file, (Slice){file->bytes - (int64_t)sizeof held, sizeof held}, &held) == OK &&
           memcmp(held.mark, TRAILER_MARK, sizeof held.mark) == 0;
}

Status checksum_verify(const char *path, Comm *comm, bool *sound) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return FAIL(FAILED, "cannot read %s: %s", path, strerror(errno));
    Trailer held = {0}, made = {0};
    int64_t bytes = larger(lseek(descriptor, 0, SEEK_END) - (off_t)sizeof held, 0);
    Status status = make_trailer(descriptor, bytes, comm, &made);
    *sound = pread(descriptor, &held, sizeof held, made.bytes) == sizeof held &&
             memcmp(&held, &made, sizeof held) == 0;
    close(descriptor);
    return status == OK ? comm_reduce(comm, sound, 1, MPI_C_BOOL, MPI_LAND) : status;
}
