#include "base/pool.h"
#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct PoolBlock {
    struct PoolBlock *older;
    void (*release)(void *);
    void *object;
    max_align_t memory[];
} PoolBlock;

void *pool_allocate(Pool *pool, int64_t count, size_t item_bytes) {
    size_t bytes = 0;
    bool too_large = __builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2;
    PoolBlock *block = too_large ? NULL : calloc(1, sizeof *block + bytes);
    if (!block) {
        status_record("the host has no room for %s more; use more nodes or a smaller job",
                      label_bytes((double)count * (double)item_bytes).text);
        return NULL;
    }
    block->older = pool->newest;
    pool->newest = block;
    return block->memory;
}

Status pool_print(Pool *pool, const char **text, const char *format, ...) {
    char *printed = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (length < 0) return FAIL(FAILED, "the host is out of memory");
    TRY(pool_defer(pool, free, printed));
    *text = printed;
    return OK;
}

Status pool_defer_copy(Pool *pool, void (*release)(void *), void *object, size_t bytes) {
    void *copy = pool_allocate(pool, 1, bytes);
    if (!copy) {
        release(object);
        return FAILED;
    }
    pool->newest->release = release;
    pool->newest->object = bytes ? memcpy(copy, object, bytes) : object;
    return OK;
}

Status pool_defer(Pool *pool, void (*release)(void *), void *object) {
    return pool_defer_copy(pool, release, object, 0);
}

void pool_rewind(Pool *pool, Pool mark) {
    while (pool->newest != mark.newest) {
        PoolBlock *block = pool->newest;
        pool->newest = block->older;
        if (block->release) block->release(block->object);
        free(block);
    }
}
