/* What the walks in open space and in a box share. */
#pragma once
#include "cpu/pair_law.h"
#include "math/atomic.h"
#include "math/tree.h"

enum { VECTORS = TREE_GROUP / LANES, LIST_LIMIT = 256 };

typedef struct {
    Real values[CELL_REALS];
    TreeLink link;
} Cell;

/* Returns the lowest fault code. */
static inline uint64_t store_group(const TreeProblem *problem, int64_t group, const int64_t *places,
                                   double total[4][TREE_GROUP], int64_t cost) {
    atomic_add(problem->costs + group / BLOCK_GROUPS, cost);
    uint64_t fault = GRAVITY_NO_FAULT;
    for (int k = 0, size = tree_group_size(problem, group); k < size; ++k) {
        double sums[4] = {total[0][k], total[1][k], total[2][k], total[3][k]};
        uint64_t code = tree_store(problem, places[k], sums);
        if (code < fault) fault = code;
    }
    return fault;
}

static inline void walk_groups(const Stream *stream, const TreeProblem *problem,
                               uint64_t (*walk_group)(const TreeProblem *, int64_t)) {
    uint64_t fault = *problem->fault;
    int64_t groups = problem->blocks * BLOCK_GROUPS;
#pragma omp parallel for schedule(dynamic, 4) reduction(min \
                                                        : fault) num_threads(threads_for(stream, groups, 4))
    for (int64_t k = 0; k < groups; ++k) {
        int64_t block = tree_block_at(problem, k / BLOCK_GROUPS);
        uint64_t code = block >= 0 ? walk_group(problem, block * BLOCK_GROUPS + k % BLOCK_GROUPS) : fault;
        if (code < fault) fault = code;
    }
    *problem->fault = fault;
}
