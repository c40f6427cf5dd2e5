/* The kernels of api/agents.h and api/order.h on a CPU. */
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

void AT_LEVEL(order_prefix)(Stream *stream, const OrderPrefix *work) {
    (void)stream;
    for (int32_t k = 0, sum = 0; k < work->count; sum += work->counts[k++]) work->sums[k] = sum;
}

/* A byte at a time from the lowest, which is several times as fast as qsort. */
void AT_LEVEL(order_keys)(Stream *stream, const OrderKeys *work) {
    (void)stream;
    int64_t *from = work->keys, *to = work->spare;
    for (int shift = 0; shift < work->bits || from != work->keys; shift += 8) {
        int64_t start[257] = {0}, *sorted = to;
        for (int64_t i = 0; i < work->count; ++i) ++start[(from[i] >> shift & 255) + 1];
        for (int digit = 1; digit < 256; ++digit) start[digit] += start[digit - 1];
        for (int64_t i = 0; i < work->count; ++i) to[start[from[i] >> shift & 255]++] = from[i];
        to = from;
        from = sorted;
    }
}
