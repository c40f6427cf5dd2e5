/* The kernels of api/agents.h, api/grids.h and api/post.h on a CPU. */
#include "cpu/kernels.h"
#include "math/events.h"
#include "math/grids.h"
#include "math/paint.h"
#include "math/post.h"
#include "math/tiling.h"

#define LIGHT_KERNEL(name, Arguments) EACH_KERNEL(name, Arguments, LIGHT_GRAIN)
AGENT_KERNELS(LIGHT_KERNEL)
GRID_KERNELS(LIGHT_KERNEL)
POST_KERNELS(LIGHT_KERNEL)
