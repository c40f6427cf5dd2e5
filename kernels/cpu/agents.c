/* The kernels of api/agents.h on a CPU. */
#include "math/agents.h"
#include "cpu/kernels.h"

#define LIGHT_KERNEL(name, Arguments) EACH_KERNEL(name, Arguments, LIGHT_GRAIN)
AGENT_KERNELS(LIGHT_KERNEL)
