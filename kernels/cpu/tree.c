/* The kernels of api/tree.h on a CPU, but for the walk (tree_vector.c). */
#include "math/tree.h"
#include "cpu/kernels.h"

enum { CELL_GRAIN = 128 };

void AT_LEVEL(tree_keys)(Stream *stream, const TreeProblem *problem) {
    tree_choose_frame(problem);
#pragma omp parallel for num_threads(threads_for(stream, problem->count, LIGHT_GRAIN / 8))
    for (int64_t body = 0; body < problem->count; ++body) tree_key_one(problem, body);
}

void AT_LEVEL(tree_build)(Stream *stream, const TreeProblem *problem) {
#pragma omp parallel for num_threads(threads_for(stream, problem->count, LIGHT_GRAIN))
    for (int64_t place = 0; place < problem->count; ++place) tree_pack_one(problem, place);
    for (int level = 0; level < TREE_DEPTH; ++level) {
        Slice cells = tree_level(problem, level);
#pragma omp parallel for num_threads(threads_for(stream, cells.count, CELL_GRAIN))
        for (int64_t cell = cells.first; cell < cells.first + cells.count; ++cell)
            tree_split_one(problem, level, cells, cell);
    }
    for (int level = TREE_DEPTH; level >= 0; --level) {
        Slice cells = tree_level(problem, level);
#pragma omp parallel for num_threads(threads_for(stream, cells.count, CELL_GRAIN))
        for (int64_t cell = cells.first; cell < cells.first + cells.count; ++cell)
            tree_sum_one(problem, cell);
    }
}

void AT_LEVEL(tree_walk)(Stream *stream, const TreeProblem *problem) {
    (problem->precision == F32 ? AT_LEVEL(tree_walk_f32) : AT_LEVEL(tree_walk_f64))(stream, problem);
}

void AT_LEVEL(tree_collect)(Stream *stream, const TreeProblem *problem) {
    uint64_t fault = *problem->fault;
#pragma omp parallel for reduction(min      \
                                   : fault) \
    num_threads(threads_for(stream, problem->bodies.count, LIGHT_GRAIN))
    for (int64_t i = 0; i < problem->bodies.count; ++i) {
        uint64_t code = tree_collect_one(problem, i);
        if (code < fault) fault = code;
    }
    *problem->fault = fault;
}

void AT_LEVEL(tree_probe)(Stream *stream, const TreeProbe *work) {
#pragma omp parallel for num_threads(threads_for(stream, work->probes * work->problem.count, 8 * LIGHT_GRAIN))
    for (int64_t task = 0; task < work->probes * work->stripes; ++task) tree_probe_one(work, task);
}
