/* Prefix sums and sorting. Each needs `scratch` of order_scratch_bytes(count). */
#pragma once
#include "api/types.h"

static inline size_t order_scratch_bytes(int64_t count) {
    return (size_t)count * 2 + (1 << 17);
}

/* order_prefix: sums[k] = counts[0] + … + counts[k − 1]. */
typedef struct {
    int64_t count;
    const int32_t *counts;
    int32_t *sums;
    void *scratch;
} OrderPrefix;

/* order_keys: sorts `keys`, which are 0 or more and below 2^bits. `spare` is as large. Any `items` move with
 * their keys, and keep their order among equal ones. */
typedef struct {
    int64_t count;
    int bits;
    int64_t *keys, *spare;
    void *scratch;
    int32_t *items, *spare_items; /* or NULL */
} OrderKeys;
