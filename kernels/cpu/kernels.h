/* What the CPU's kernel files share. The build defines LEVEL, and AT_LEVEL keeps each level's names apart. */
#pragma once
#include "api/backend.h"

#define PASTE_EXPANDED(a, b) a##_##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define AT_LEVEL(name) PASTE(name, LEVEL)

struct Stream {
    int threads;
    struct FftPlan *fft_plans;
    void *scratch;
    size_t scratch_bytes;
    const char *error;
};

/* Room for one kernel's threads to work in, aligned to 64 bytes; or NULL, with the stream failed. */
void *stream_scratch(Stream *stream, size_t bytes);

/* Starting threads costs microseconds, so each must have at least `grain` items to work on. */
static inline int threads_for(const Stream *stream, int64_t items, int64_t grain) {
    return items < 2 * grain ? 1 : items / grain < stream->threads ? (int)(items / grain) : stream->threads;
}
enum { LIGHT_GRAIN = 2048 }; /* for items of some nanoseconds each */

/* Defines a kernel that calls NAME_one for each of `count` items. */
#define PRAGMA(text) _Pragma(#text)
#define EACH_KERNEL(name, Arguments, grain)                                           \
    void AT_LEVEL(name)(Stream * stream, const Arguments *work) {                     \
        PRAGMA(omp parallel for num_threads(threads_for(stream, work->count, grain))) \
        for (int64_t k = 0; k < work->count; ++k) name##_one(work, k);                \
    }

enum { STRAND_GRAIN = 256 };
/* Defines a kernel that makes a call for each `number` of a strand of its box; see math/fft.h. */
#define STRAND_KERNEL(name, Arguments, box, call)                        \
    void AT_LEVEL(name)(Stream * stream, const Arguments *given) {       \
        const Arguments work = *given;                                   \
        int64_t strands = strand_count(&work.box);                       \
        int threads = threads_for(stream, strands, STRAND_GRAIN);        \
        PRAGMA(omp parallel for firstprivate(work) num_threads(threads)) \
        for (int64_t number = 0; number < strands; ++number) (call);     \
    }

#define KERNEL_PROTOTYPE(name, Arguments) void AT_LEVEL(name)(Stream *, const Arguments *);
KERNELS(KERNEL_PROTOTYPE)
#undef KERNEL_PROTOTYPE

/* In the files named *_vector.c, which are built once for each precision. */
#define VECTOR_PROTOTYPES(precision)                                                         \
    void AT_LEVEL(gravity_fill_##precision)(Stream *, const GravityProblem *);               \
    void AT_LEVEL(gravity_pairs_##precision)(Stream *, const GravityProblem *);              \
    void AT_LEVEL(gravity_tracers_##precision)(Stream *, const GravityProblem *);            \
    void AT_LEVEL(hermite_segments_##precision)(Stream *, const HermiteStep *, Slice batch); \
    void AT_LEVEL(tree_walk_##precision)(Stream *, const TreeProblem *);                     \
    void AT_LEVEL(tree_walk_in_box_##precision)(Stream *, const TreeProblem *);              \
    void AT_LEVEL(paths_draw_##precision)(Stream *, const PathBatch *);
VECTOR_PROTOTYPES(f32)
VECTOR_PROTOTYPES(f64)
#undef VECTOR_PROTOTYPES

PathNeeds AT_LEVEL(paths_needs)(Stream *stream, const PathModel *model);
/* A thread's slot is so many rows of as many reals as the ring has points. */
static inline int path_slot_rows(const PathModel *model) {
    return model->kind == PATH_BERGOMI ? 9 : 7;
}
