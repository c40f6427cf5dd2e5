/* Host memory that is freed all at once. A zeroed Pool is empty. */
#pragma once
#include "base/status.h"
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct PoolBlock *newest;
} Pool;

/* Zeroed memory for `count` items, or NULL with the message recorded. */
LOCAL void *pool_allocate(Pool *pool, int64_t count, size_t item_bytes);
#define POOL_ALLOCATE(pool, pointer, count) \
    (((pointer) = pool_allocate(pool, count, sizeof *(pointer))) ? OK : FAILED)

LOCAL Status pool_print(Pool *pool, const char **text, const char *format, ...) PRINTF_LIKE(3);

/* Has pool_clear call `release(object)`, newest first. If this fails, it is called at once. */
LOCAL Status pool_defer(Pool *pool, void (*release)(void *), void *object);
/* The same for a handle, of which the pool keeps a copy. */
LOCAL Status pool_defer_copy(Pool *pool, void (*release)(void *), void *object, size_t bytes);

/* Frees what has been added since `mark`, an earlier copy of the pool. */
LOCAL void pool_rewind(Pool *pool, Pool mark);
static inline void pool_clear(Pool *pool) {
    pool_rewind(pool, (Pool){0});
}
/* Declares a pool that is cleared at the end of its block. */
#define SCOPED_POOL __attribute__((cleanup(pool_clear))) Pool
