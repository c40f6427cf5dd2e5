/* Putting rows that lie on any ranks, in any order, into the order of their ids. All of it is host memory. */
#pragma once
#include "base/pool.h"
#include "comm/comm.h"

typedef struct {
    int64_t id, row;
} IdRow;

typedef struct {
    Comm *comm;
    int64_t count, total;     /* rows that this rank has, and that all have */
    Slice rows;               /* this rank's part of the ordered whole */
    IdRow *leaving, *arrived; /* each in order of id */
    Slice *to, *from;
} IdOrder;

/* The pool owns the memory. */
COLLECTIVE Status id_order_plan(IdOrder *order, Pool *pool, Comm *comm, const int64_t *ids, int64_t count);

/* Replaces `*values`, which has an item for each of this rank's rows, by its part of the ordered whole, from
 * the pool. */
COLLECTIVE Status id_order_apply(const IdOrder *order, Pool *pool, char **values, size_t item_bytes);

/* Gives the place of each of this rank's rows in the ordered whole, in memory of the pool. */
COLLECTIVE Status id_order_places(const IdOrder *order, Pool *pool, int64_t **places);

/* Lists ids in rising order with their rows, in memory of the pool. */
LOCAL Status id_order_sort(Pool *pool, const int64_t *ids, int64_t count, IdRow **sorted);
