/* The CPU backend's table. Its memory is the host's, and its work is done when a call returns. */
#include "api/version.h"
#include "cpu/cpu.h"
#include "cpu/fftw.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Stream *open_stream(int card, int threads) {
    (void)card;
    Stream *stream = malloc(sizeof *stream);
    if (stream) *stream = (Stream){.threads = threads};
    return stream;
}

static void close_stream(Stream *stream) {
    lines_forget_plans(stream);
    free(stream->scratch);
    free(stream);
}

static const char *first_error(Stream *stream) {
    return stream->error;
}

static bool idle(Stream *stream) {
    (void)stream;
    return true;
}

/* MemAvailable counts the file cache, which sysconf does not. */
static size_t free_bytes(Stream *stream) {
    (void)stream;
    return cpu_memory().available;
}

enum { HUGE_PAGE = 1 << 21 };

static void *allocate(Stream *stream, size_t bytes, MemoryKind kind) {
    (void)stream, (void)kind;
    void *memory = NULL;
    bool large = bytes >= 4 * (size_t)HUGE_PAGE;
    if (posix_memalign(&memory, large ? HUGE_PAGE : 64, bytes)) return NULL;
    if (large) madvise(memory, bytes, MADV_HUGEPAGE); /* strided passes would miss the TLB */
    return memory;
}

static void release(Stream *stream, void *memory, MemoryKind kind) {
    (void)stream, (void)kind;
    free(memory);
}

static void copy(Stream *stream, void *to, const void *from, size_t bytes) {
    (void)stream;
    if (bytes) memcpy(to, from, bytes);
}

static void fill(Stream *stream, void *to, int byte, size_t bytes) {
    (void)stream;
    if (bytes) memset(to, byte, bytes);
}

static const char *copy_aside(Stream *stream, void *to, const void *from, size_t bytes) {
    copy(stream, to, from, bytes);
    return NULL;
}

#define KERNEL_ENTRY(name, Arguments) .name = AT_LEVEL(name),
const Backend AT_LEVEL(backend) = {.version = BACKEND_VERSION,
                                   .name = "cpu",
                                   .host_memory = true,
                                   .open = open_stream,
                                   .close = close_stream,
                                   .error = first_error,
                                   .idle = idle,
                                   .free_bytes = free_bytes,
                                   .allocate = allocate,
                                   .release = release,
                                   .copy = copy,
                                   .fill = fill,
                                   .copy_aside = copy_aside,
                                   .fft_work_bytes = lines_work_bytes,
                                   .fft_pass_bytes = lines_pass_bytes,
                                   .paths_needs = AT_LEVEL(paths_needs),
                                   KERNELS(KERNEL_ENTRY)};
