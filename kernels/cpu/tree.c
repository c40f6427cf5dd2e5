/* The kernels of api/tree.h on a CPU, but for the walks (tree_vector.c and tree_box_vector.c). */
#include "cpu/kernels.h"
#include "math/tree_build.h"
#include "math/tree_import.h"

enum { CELL_GRAIN = 128 };

EACH_KERNEL(tree_pack, TreeBuild, LIGHT_GRAIN)
EACH_KERNEL(tree_mark, TreeBuild, CELL_GRAIN)
EACH_KERNEL(tree_sum, TreeBuild, CELL_GRAIN)
EACH_KERNEL(tree_branches, TreeBuild, 1)
EACH_KERNEL(tree_bound, TreeImport, CELL_GRAIN)
EACH_KERNEL(tree_want, TreeImport, CELL_GRAIN)
EACH_KERNEL(tree_ask, TreeImport, LIGHT_GRAIN)
EACH_KERNEL(tree_serve, TreeImport, LIGHT_GRAIN)
EACH_KERNEL(tree_choose, TreeImport, LIGHT_GRAIN)

void AT_LEVEL(tree_split)(Stream *stream, const TreeBuild *work) {
    Slice level = tree_level(work);
#pragma omp parallel for num_threads(threads_for(stream, level.count, CELL_GRAIN))
    for (int64_t cell = level.first; cell < level.first + level.count; ++cell)
        tree_split_one(work, level, cell);
}

void AT_LEVEL(tree_walk)(Stream *stream, const TreeProblem *problem) {
    if (problem->period > 0)
        (problem->precision == F32 ? AT_LEVEL(tree_walk_in_box_f32)
                                   : AT_LEVEL(tree_walk_in_box_f64))(stream, problem);
    else
        (problem->precision == F32 ? AT_LEVEL(tree_walk_f32) : AT_LEVEL(tree_walk_f64))(stream, problem);
}
