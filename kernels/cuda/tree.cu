// The kernels of api/tree.h that work item by item. The walks are in tree_walk.cu and tree_box_walk.cu.
#include "cuda/stream.cuh"
#include "math/tree_build.h"
#include "math/tree_import.h"

EACH_KERNEL(tree_pack, TreeBuild)
EACH_KERNEL(tree_mark, TreeBuild)
EACH_KERNEL(tree_sum, TreeBuild)
EACH_KERNEL(tree_branches, TreeBuild)
EACH_KERNEL(tree_bound, TreeImport)
EACH_KERNEL(tree_want, TreeImport)
EACH_KERNEL(tree_ask, TreeImport)
EACH_KERNEL(tree_serve, TreeImport)
EACH_KERNEL(tree_choose, TreeImport)

// Only the device knows how many cells a level has.
static __global__ void split(const __grid_constant__ TreeBuild work) {
    Slice level = tree_level(&work);
    for (int64_t cell = level.first + thread_index(); cell < level.first + level.count;
         cell += thread_count())
        tree_split_one(&work, level, cell);
}

void tree_split(Stream *stream, const TreeBuild *work) {
    launch_each(stream, split, smaller(work->tree.bodies.count / 8 + 1, 8 * BLOCK * stream->multiprocessors),
                *work);
}
