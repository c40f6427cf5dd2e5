// The kernels of api/order.h on a GPU. CUB checks that the scratch is large enough.
#include "cuda/stream.cuh"
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

void order_prefix(Stream *stream, const OrderPrefix *work) {
    size_t bytes = order_scratch_bytes(work->count);
    CHECK(stream, cub::DeviceScan::ExclusiveSum(work->scratch, bytes, work->counts, work->sums,
                                                (int)work->count, stream->queue));
}

template <class Item>
static void move_to_first(Stream *stream, cub::DoubleBuffer<Item> &buffers, int64_t count) {
    if (buffers.selector)
        CHECK(stream, cudaMemcpyAsync(buffers.Alternate(), buffers.Current(), count * sizeof(Item),
                                      cudaMemcpyDefault, stream->queue));
}

void order_keys(Stream *stream, const OrderKeys *work) {
    size_t bytes = order_scratch_bytes(work->count);
    cub::DoubleBuffer<uint64_t> keys(reinterpret_cast<uint64_t *>(work->keys),
                                     reinterpret_cast<uint64_t *>(work->spare));
    cub::DoubleBuffer<int32_t> items(work->items, work->spare_items);
    CHECK(stream, work->items
                      ? cub::DeviceRadixSort::SortPairs(work->scratch, bytes, keys, items, (int)work->count,
                                                        0, work->bits, stream->queue)
                      : cub::DeviceRadixSort::SortKeys(work->scratch, bytes, keys, (int)work->count, 0,
                                                       work->bits, stream->queue));
    move_to_first(stream, keys, work->count);
    move_to_first(stream, items, work->count);
}
