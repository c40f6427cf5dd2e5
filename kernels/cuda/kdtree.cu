// The kernels of api/kdtree.h on a GPU.
#include "cuda/stream.cuh"
#include "math/kdtree.h"

EACH_KERNEL(kd_split, KdSplit)
EACH_KERNEL(kd_turns, KdTurns)
EACH_KERNEL(kd_deal, KdDeal)
EACH_KERNEL(halo_mark, HaloMark)
EACH_KERNEL(halo_add, HaloAdd)
