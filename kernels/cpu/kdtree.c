/* The kernels of api/kdtree.h on a CPU. Those in which many points count in one word take one thread. */
#include "math/kdtree.h"
#include "cpu/kernels.h"

EACH_KERNEL(kd_split, KdSplit, INT32_MAX)
EACH_KERNEL(kd_turns, KdTurns, 16)
EACH_KERNEL(kd_deal, KdDeal, INT32_MAX)
EACH_KERNEL(halo_mark, HaloMark, LIGHT_GRAIN)
EACH_KERNEL(halo_add, HaloAdd, LIGHT_GRAIN)
