/* A kernel's side of a Route. */
#pragma once
#include "api/types.h"
#include "math/atomic.h"

/* Where to write so many records for that rank, or NULL while only counting. */
SHARED_FORMULA char *router_take_many(const Router *router, int rank, int64_t count, int64_t bytes) {
    int64_t place = atomic_add(&router->cursor[rank], count);
    return router->outbox ? router->outbox + place * bytes : NULL;
}

SHARED_FORMULA char *router_take(const Router *router, int rank, int64_t bytes) {
    return router_take_many(router, rank, 1, bytes);
}
