// The kernels of api/agents.h on a GPU.
#include "cuda/stream.cuh"
#include "math/agents.h"

#define FOR_EACH_ITEM(name, Arguments)                                             \
    static __global__ void name##_kernel(const __grid_constant__ Arguments work) { \
        if (thread_index() < work.count) name##_one(&work, thread_index());        \
    }                                                                              \
    void name(Stream *stream, const Arguments *work) {                             \
        launch_each(stream, name##_kernel, work->count, *work);                    \
    }
AGENT_KERNELS(FOR_EACH_ITEM)
