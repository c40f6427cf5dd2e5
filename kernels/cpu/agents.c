/* The kernels of api/agents.h on a CPU. */
#include "math/agents.h"
#include "cpu/kernels.h"

#define FOR_EACH_ITEM(name, Arguments)                                                                       \
    void AT_LEVEL(name)(Stream * stream, const Arguments *work) {                                            \
        _Pragma(                                                                                             \
            "omp parallel for num_threads(threads_for(stream, work->count, LIGHT_GRAIN))") for (int64_t i =  \
                                                                                                    0;       \
                                                                                                i <          \
                                                                                                work->count; \
                                                                                                ++i)         \
            name##_one(work, i);                                                                             \
    }
AGENT_KERNELS(FOR_EACH_ITEM)
