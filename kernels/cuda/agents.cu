// The kernels of api/agents.h and api/order.h on a GPU.
#include "cuda/stream.cuh"
#include "math/agents.h"
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#define FOR_EACH_ITEM(name, Arguments)                                             \
    static __global__ void name##_kernel(const __grid_constant__ Arguments work) { \
        if (thread_index() < work.count) name##_one(&work, thread_index());        \
    }                                                                              \
    void name(Stream *stream, const Arguments *work) {                             \
        launch_each(stream, name##_kernel, work->count, *work);                    \
    }
AGENT_KERNELS(FOR_EACH_ITEM)

// CUB checks that the scratch is large enough.
void order_prefix(Stream *stream, const OrderPrefix *work) {
    size_t bytes = order_scratch_bytes(work->count);
    CHECK(stream, cub::DeviceScan::ExclusiveSum(work->scratch, bytes, work->counts, work->sums,
                                                (int)work->count, stream->queue));
}

void order_keys(Stream *stream, const OrderKeys *work) {
    size_t bytes = order_scratch_bytes(work->count);
    cub::DoubleBuffer<uint64_t> keys(reinterpret_cast<uint64_t *>(work->keys),
                                     reinterpret_cast<uint64_t *>(work->spare));
    CHECK(stream, cub::DeviceRadixSort::SortKeys(work->scratch, bytes, keys, (int)work->count, 0, work->bits,
                                                 stream->queue));
    if (keys.selector)
        CHECK(stream, cudaMemcpyAsync(work->keys, work->spare, work->count * sizeof(int64_t),
                                      cudaMemcpyDefault, stream->queue));
}
