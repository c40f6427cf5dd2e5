// The kernels of api/agents.h, api/grids.h and api/post.h on a GPU.
#include "cuda/stream.cuh"
#include "math/events.h"
#include "math/grids.h"
#include "math/paint.h"
#include "math/post.h"
#include "math/tiling.h"

AGENT_KERNELS(EACH_KERNEL)
GRID_KERNELS(EACH_KERNEL)
POST_KERNELS(EACH_KERNEL)
