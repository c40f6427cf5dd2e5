/* A pretend GPU, for tests: CPU arithmetic in memory that starts poisoned and that the host cannot touch.
 * It finds missing copies, and lets ranks of mixed kinds run anywhere. It says nothing about a real GPU.
 *
 *   STANDIN_CARDS=N        cards on the node (default 1)
 *   STANDIN_FAIL_AFTER=N   the stream fails after N kernels; 0 is at start-up
 *   STANDIN_ROOM=N         it refuses to allocate past N bytes, though it says that it has more
 *   STANDIN_BAD_LINK=R     it has a link, which fails on rank R
 *   STANDIN_VERSION=N      it claims that version of the table
 *   STANDIN_DOWNLOAD=N     the stream fails at a copy of over N bytes to the host
 *   STANDIN_SLOW=N         each kernel takes N microseconds longer */
#include "api/version.h"
#include "cpu/cpu.h"
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK = 256, BLOCKS = 1 << 24 };
static const size_t arena_bytes = (size_t)BLOCK * BLOCKS;
static uint8_t cards_of_blocks[BLOCKS], last_card; /* memory is on the card that was opened last */
static int link_rank;
static bool link_failed;
static Backend cpu;
static char *arena;
static size_t arena_used, buffers;
static long kernels_left, slowness;

static long setting(const char *name, long fallback) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static pthread_mutex_t in_arena = PTHREAD_MUTEX_INITIALIZER;
static void unlock(void) {
    pthread_mutex_lock(&in_arena);
    mprotect(arena, arena_used, PROT_READ | PROT_WRITE);
}
static void lock(void) {
    mprotect(arena, arena_used, PROT_NONE);
    pthread_mutex_unlock(&in_arena);
}

static int list_cards(Card *cards, int capacity, const char **why) {
    int count = 0;
    for (; count < capacity && count < setting("STANDIN_CARDS", 1); ++count)
        cards[count] = (Card){"stand-in", {count}};
    *why = "the stand-in has no cards";
    return count;
}

static const char *libraries(void) {
    return "a stand-in for CUDA";
}

static Stream *open_stream(int card, int threads) {
    if (!arena)
        arena = mmap(NULL, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    madvise(arena, arena_bytes, MADV_HUGEPAGE); /* each change of its protection takes time by the page */
    last_card = (uint8_t)card;
    kernels_left = setting("STANDIN_FAIL_AFTER", -1);
    slowness = setting("STANDIN_SLOW", 0);
    return cpu.open(card, threads);
}

static const char *first_error(Stream *stream) {
    if (link_failed) return "no route to the peer (in " LINK_ERROR ")";
    return kernels_left == 0 ? "it was told to fail" : cpu.error(stream);
}

static size_t free_bytes(Stream *stream) {
    (void)stream;
    return arena_bytes - arena_used;
}

static void *allocate(Stream *stream, size_t bytes, MemoryKind kind) {
    if (kind == MEMORY_PINNED) return cpu.allocate(stream, bytes, kind);
    bytes = (bytes + BLOCK - 1) / BLOCK * BLOCK;
    if (bytes > free_bytes(stream) || arena_used + bytes > (size_t)setting("STANDIN_ROOM", LONG_MAX))
        return NULL;
    char *memory = arena + arena_used;
    memset(cards_of_blocks + arena_used / BLOCK, last_card, bytes / BLOCK);
    arena_used += bytes;
    ++buffers;
    unlock();
    memset(memory, 0xff, bytes);
    lock();
    return memory;
}

static void release(Stream *stream, void *memory, MemoryKind kind) {
    if (kind == MEMORY_PINNED)
        cpu.release(stream, memory, kind);
    else if (--buffers == 0)
        arena_used = 0;
}

static int holder(const void *pointer, int own) {
    (void)own;
    size_t place = (uintptr_t)pointer - (uintptr_t)arena;
    return arena && place < arena_bytes ? cards_of_blocks[place / BLOCK] : -1;
}

static void copy(Stream *stream, void *to, const void *from, size_t bytes) {
    if (holder(to, 0) < 0 && holder(from, 0) >= 0 && bytes > (size_t)setting("STANDIN_DOWNLOAD", LONG_MAX))
        kernels_left = 0;
    unlock();
    cpu.copy(stream, to, from, bytes);
    lock();
}

static void fill(Stream *stream, void *to, int byte, size_t bytes) {
    unlock();
    cpu.fill(stream, to, byte, bytes);
    lock();
}

static const char *copy_aside(Stream *stream, void *to, const void *from, size_t bytes) {
    copy(stream, to, from, bytes);
    return NULL;
}

/* A link that joins, and then fails at its first exchange, as NCCL does where it cannot reach a peer. */
static int load_link(void) {
    return 1;
}
static void make_token(Stream *stream, LinkToken *token) {
    (void)stream, (void)token;
}
static void join(Stream *stream, const LinkToken *token, int rank, int ranks) {
    (void)stream, (void)token, (void)ranks;
    link_rank = rank;
}
static void leave(Stream *stream, bool abandon) {
    (void)stream, (void)abandon;
    link_failed = false;
}
static void gather(Stream *stream, void *all, size_t item_bytes, const Slice *slices) {
    (void)stream, (void)all, (void)item_bytes, (void)slices;
    link_failed = link_rank == setting("STANDIN_BAD_LINK", 0);
}
static double take_seconds(Stream *stream) {
    (void)stream;
    return 0;
}
static const Link bad_link = {load_link, make_token, join, leave, gather, .take_seconds = take_seconds};

#define WRAP(name, Arguments)                                      \
    static void name(Stream *stream, const Arguments *arguments) { \
        if (kernels_left == 0) return;                             \
        --kernels_left;                                            \
        if (slowness) usleep(slowness);                            \
        unlock();                                                  \
        cpu.name(stream, arguments);                               \
        lock();                                                    \
    }
KERNELS(WRAP)

__attribute__((visibility("default"))) const Backend *simgpu_backend(void) {
    static Backend backend;
    CpuLevel levels[CPU_LEVEL_LIMIT];
    const char *wanted = getenv("SIMGPU_CPU_LEVEL"); /* so that its bits are those of the CPU ranks */
    for (int k = 0, count = cpu_levels(levels); k < count; ++k)
        if (levels[k].usable && (!wanted || !*wanted || strcmp(wanted, levels[k].name) == 0))
            cpu = *levels[k].backend;
#define KERNEL_ENTRY(name, Arguments) .name = (name),
    backend = (Backend){.version = (int)setting("STANDIN_VERSION", BACKEND_VERSION),
                        .name = "standin",
                        .link = getenv("STANDIN_BAD_LINK") ? &bad_link : NULL,
                        .list_cards = list_cards,
                        .libraries = libraries,
                        .open = open_stream,
                        .close = cpu.close,
                        .error = first_error,
                        .idle = cpu.idle,
                        .free_bytes = free_bytes,
                        .allocate = allocate,
                        .release = release,
                        .copy = copy,
                        .fill = fill,
                        .copy_aside = copy_aside,
                        .holder = holder,
                        .fft_work_bytes = cpu.fft_work_bytes,
                        .fft_pass_bytes = cpu.fft_pass_bytes,
                        .paths_needs = cpu.paths_needs,
                        KERNELS(KERNEL_ENTRY)};
    return &backend;
}
