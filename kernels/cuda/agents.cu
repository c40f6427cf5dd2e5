// The kernels of api/agents.h on a GPU.
#include "cuda/stream.cuh"
#include "math/agents.h"

AGENT_KERNELS(EACH_KERNEL)
