/* What a backend gives the program: memory, one ordered stream of work, and the kernels.
 *
 * Work may run after the call that queued it returns. Such calls return nothing: the stream keeps its first
 * error, and `error` reports it. A pointer is to device memory unless its comment says otherwise. */
#pragma once
#include "api/agents.h"
#include "api/bodies.h"
#include "api/code.h"
#include "api/curve.h"
#include "api/ewald.h"
#include "api/fft.h"
#include "api/friends.h"
#include "api/gravity.h"
#include "api/grids.h"
#include "api/hermite.h"
#include "api/kdtree.h"
#include "api/kriging.h"
#include "api/matrix.h"
#include "api/mesh.h"
#include "api/multipole.h"
#include "api/order.h"
#include "api/paths.h"
#include "api/post.h"
#include "api/project.h"
#include "api/radau.h"
#include "api/radial.h"
#include "api/rows.h"
#include "api/tree.h"
#include "api/vectors.h"

/* Every kernel, as `void name(Stream *, const Arguments *)`. The arguments' header describes it. */
// clang-format off
#define KERNELS(K)                     \
    K(gravity_publish, GravityProblem) \
    K(gravity_sort_out, GravitySorting) \
    K(gravity_outline, GravityProblem) \
    K(gravity_pack, GravityProblem)    \
    K(gravity_pairs, GravityProblem)   \
    K(gravity_collect, GravityProblem) \
    K(gravity_tracers, GravityProblem) \
    K(project_points, ProjectPoints)   \
    K(project_deposit, ProjectDeposit) \
    K(order_prefix, OrderPrefix)       \
    K(order_keys, OrderKeys)           \
    K(code_launch, CodeLaunch)         \
    K(code_step_columns, CodeColumns)  \
    K(radau_tracers, RadauTracers)     \
    BODY_KERNELS(K)                    \
    HERMITE_KERNELS(K)                 \
    ROW_KERNELS(K)                     \
    CURVE_KERNELS(K)                   \
    TREE_KERNELS(K)                    \
    MESH_KERNELS(K)                    \
    EWALD_KERNELS(K)                   \
    FRIEND_KERNELS(K)                  \
    AGENT_KERNELS(K)                   \
    GRID_KERNELS(K)                    \
    POST_KERNELS(K)                    \
    FFT_KERNELS(K)                     \
    PATH_KERNELS(K)                    \
    MATRIX_KERNELS(K)                  \
    KD_KERNELS(K)                      \
    VECTOR_KERNELS(K)                  \
    MULTIPOLE_KERNELS(K)               \
    KRIGING_KERNELS(K)                 \
    RADIAL_KERNELS(K)
// clang-format on

typedef struct Stream Stream;

typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED, /* host memory that the device copies to and from at full speed */
    MEMORY_HOST,   /* zeroed memory that the device never sees; backends are not asked for it */
} MemoryKind;

/* One GPU that a process can see. */
typedef struct {
    char name[64];
    unsigned char uuid[16];
} Card;

typedef struct {
    char bytes[128];
} LinkToken;

/* Collectives between device memories (NCCL). Slices are host arrays with one entry a rank. */
typedef struct {
    /* Loads the library. Returns its version, or 0 if it is absent. */
    int (*load)(void);
    /* One rank makes a token, and then all join with it. */
    void (*make_token)(Stream *stream, LinkToken *token);
    void (*join)(Stream *stream, const LinkToken *token, int rank, int ranks);
    /* With `abandon`, queued collectives are cancelled rather than finished. The stream forgets an error that
     * was the link's own. */
    void (*leave)(Stream *stream, bool abandon);
    /* Fills `all` with every rank's slice of it, in place. */
    void (*gather)(Stream *stream, void *all, size_t item_bytes, const Slice *slices);
    /* Sends slice `to[r]` of `outbox` to rank r, and takes slice `from[r]` of `inbox` from it. It follows the
     * work queued before it, but later work runs beside it until await_trades. */
    void (*trade)(Stream *stream, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                  size_t item_bytes);
    void (*await_trades)(Stream *stream);
    /* Device time in collectives since the last call. Call it on an idle stream, at least once in every
     * LINK_QUEUE collectives. */
    double (*take_seconds)(Stream *stream);
} Link;
enum { LINK_QUEUE = 32 };
/* A stream's error ends in "(in LINK_ERROR)" if it came through the link, and the card itself is sound. */
#define LINK_ERROR "NCCL"

/* Turns source into code that a backend can launch. On failure, `log` says why. */
typedef struct {
    void (*target)(Stream *stream, char *target, size_t size);
    /* Writes the code to `path`. It needs no device. */
    bool (*compile)(const Build *build, const char *target, const char *path, char *log, size_t log_size);
    void *(*load)(const char *path, char *log, size_t log_size);
    /* NULL if there is no such function. */
    void *(*find)(void *code, const char *name);
    /* False if a raw kernel is known not to take so many columns and a count. */
    bool (*takes_columns)(void *function, int columns);
    void (*unload)(void *code);
} Compiler;

typedef struct {
    int version;      /* BACKEND_VERSION, a checksum of kernels/api and kernels/math; it must stay first */
    const char *name; /* as /run `backends` shows it */
    bool host_memory; /* whether the host, and so MPI, can use MEMORY_DEVICE directly */
    const Link *link; /* NULL if there is none */
    const Compiler *compiler; /* NULL if it runs what the host's C compiler makes */

    /* Lists the visible GPUs. Where there is none, `*why` says why. */
    int (*list_cards)(Card *cards, int capacity, const char **why);
    /* Library and driver versions, for people. */
    const char *(*libraries)(void);

    /* Returns NULL only if the host is out of memory; any other failure is the new stream's error. */
    Stream *(*open)(int card, int threads);
    void (*close)(Stream *stream);
    /* The first error, or NULL. */
    const char *(*error)(Stream *stream);
    /* Whether queued work has finished or failed. Does not wait. */
    bool (*idle)(Stream *stream);

    size_t (*free_bytes)(Stream *stream);
    /* Returns NULL if there is no room, which is not an error of the stream. */
    void *(*allocate)(Stream *stream, size_t bytes, MemoryKind kind);
    void (*release)(Stream *stream, void *memory, MemoryKind kind);
    /* Either side may be host memory, which must stay untouched until the stream is idle. */
    void (*copy)(Stream *stream, void *to, const void *from, size_t bytes);
    void (*fill)(Stream *stream, void *to, int byte, size_t bytes);

    /* Copies at once, beside the queued work, from any thread. Returns the error, or NULL. */
    const char *(*copy_aside)(Stream *stream, void *to, const void *from, size_t bytes);

    /* For the library; NULL on a CPU. The card whose memory a pointer is to, with `own` for managed memory
     * and −1 for the host's; making the card current, and queueing on the caller's own stream from now on;
     * and mapping memory from a file descriptor, which gives the error or NULL. */
    int (*holder)(const void *pointer, int own);
    void (*adopt)(Stream *stream, void *queue);
    const char *(*import)(Stream *stream, int descriptor, size_t bytes, bool dedicated, void **memory,
                          void **handle);
    void (*release_import)(Stream *stream, void *memory, void *handle);

    /* Plans a transform, or finds its plan, and gives the size of its work area; SIZE_MAX if there can be
     * none. */
    size_t (*fft_work_bytes)(Stream *stream, const FftShape *shape);
    size_t (*fft_pass_bytes)(Stream *stream, const FftPass *pass);
    PathNeeds (*paths_needs)(Stream *stream, const PathModel *model);

    /* Named ranges for profilers (NVTX). NULL if there are none. */
    void (*range_begin)(const char *name);
    void (*range_end)(void);

#define KERNEL_MEMBER(name, Arguments) void (*name)(Stream *, const Arguments *); /* NOLINT */
    KERNELS(KERNEL_MEMBER)
#undef KERNEL_MEMBER
} Backend;

/* The one symbol that a GPU module exports, as `const Backend *simgpu_backend(void)`. */
#define BACKEND_ENTRY "simgpu_backend"
