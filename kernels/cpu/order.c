/* The kernels of api/order.h on a CPU. */
#include "cpu/kernels.h"

void AT_LEVEL(order_prefix)(Stream *stream, const OrderPrefix *work) {
    (void)stream;
    for (int32_t k = 0, sum = 0; k < work->count; sum += work->counts[k++]) work->sums[k] = sum;
}

/* A byte at a time from the lowest, which is several times as fast as qsort. */
void AT_LEVEL(order_keys)(Stream *stream, const OrderKeys *work) {
    (void)stream;
    int64_t *keys[2] = {work->keys, work->spare};
    int32_t *items[2] = {work->items, work->spare_items};
    for (int shift = 0, from = 0; shift < work->bits || from; shift += 8, from = !from) {
        int64_t start[257] = {0};
        for (int64_t i = 0; i < work->count; ++i) ++start[(keys[from][i] >> shift & 255) + 1];
        for (int digit = 1; digit < 256; ++digit) start[digit] += start[digit - 1];
        for (int64_t i = 0; i < work->count; ++i) {
            int64_t to = start[keys[from][i] >> shift & 255]++;
            keys[!from][to] = keys[from][i];
            if (work->items) items[!from][to] = items[from][i];
        }
    }
}
