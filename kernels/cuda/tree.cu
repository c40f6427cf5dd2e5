// The kernels of api/tree.h that work body by body or cell by cell. The walk is in tree_walk.cu.
#include "cuda/stream.cuh"
#include "math/tree.h"

static __global__ void choose_frame(const __grid_constant__ TreeProblem problem) {
    tree_choose_frame(&problem);
}

template <void (*ON_BODY)(const TreeProblem *, int64_t)>
static __global__ void each_body(const __grid_constant__ TreeProblem problem) {
    if (thread_index() < problem.count) ON_BODY(&problem, thread_index());
}

void tree_keys(Stream *stream, const TreeProblem *problem) {
    launch(stream, choose_frame, 1, 1, *problem);
    launch_each(stream, each_body<tree_key_one>, problem->count, *problem);
}

// Only the device knows how many cells a level has.
template <bool SPLITS>
static __global__ void each_cell(const __grid_constant__ TreeProblem problem, int level) {
    Slice cells = tree_level(&problem, level);
    for (int64_t cell = cells.first + thread_index(); cell < cells.first + cells.count;
         cell += thread_count())
        SPLITS ? tree_split_one(&problem, level, cells, cell) : tree_sum_one(&problem, cell);
}

void tree_build(Stream *stream, const TreeProblem *problem) {
    int64_t threads = smaller(problem->count / 8 + 1, 8 * BLOCK * stream->multiprocessors);
    launch_each(stream, each_body<tree_pack_one>, problem->count, *problem);
    for (int level = 0; level < TREE_DEPTH; ++level)
        launch_each(stream, each_cell<true>, threads, *problem, level);
    for (int level = TREE_DEPTH; level >= 0; --level)
        launch_each(stream, each_cell<false>, threads, *problem, level);
}

static __global__ void collect(const __grid_constant__ TreeProblem problem) {
    uint64_t fault =
        thread_index() < problem.bodies.count ? tree_collect_one(&problem, thread_index()) : GRAVITY_NO_FAULT;
    if (fault != GRAVITY_NO_FAULT) atomicMin(reinterpret_cast<unsigned long long *>(problem.fault), fault);
}

void tree_collect(Stream *stream, const TreeProblem *problem) {
    launch_each(stream, collect, problem->bodies.count, *problem);
}

static __global__ void probe(const __grid_constant__ TreeProbe work) {
    if (thread_index() < work.probes * work.stripes) tree_probe_one(&work, thread_index());
}

void tree_probe(Stream *stream, const TreeProbe *work) {
    launch_each(stream, probe, work->probes * work->stripes, *work);
}
