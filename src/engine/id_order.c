#include "engine/id_order.h"
#include "comm/slice.h"
#include <stdlib.h>
#include <string.h>

static int by_id(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

Status id_order_sort(Pool *pool, const int64_t *ids, int64_t count, IdRow **sorted) {
    TRY(POOL_ALLOCATE(pool, *sorted, count));
    bool in_order = true;
    for (int64_t row = 0; row < count; ++row) {
        (*sorted)[row] = (IdRow){ids[row], row};
        in_order &= row == 0 || ids[row - 1] <= ids[row];
    }
    if (!in_order) qsort(*sorted, count, sizeof **sorted, by_id);
    return OK;
}

/* Cuts the ids at quantiles of a sample, in which each value stands for `row` rows of its rank. */
static Status count_leaving(const IdOrder *order, Pool *pool, int64_t *counts) {
    enum { SAMPLES = 32 };
    int ranks = order->comm->size;
    IdRow mine[SAMPLES] = {0}, *all = NULL;
    for (int k = 0; k < SAMPLES; ++k) {
        Slice part = slice_even(order->count, SAMPLES, k);
        if (part.count) mine[k] = (IdRow){order->leaving[part.first + part.count - 1].id, part.count};
    }
    TRY(POOL_ALLOCATE(pool, all, (int64_t)ranks * SAMPLES));
    TRY(comm_gather(order->comm, mine, all, sizeof mine));
    qsort(all, (size_t)ranks * SAMPLES, sizeof *all, by_id);
    for (int64_t k = 0, passed = 0, row = 0; k < (int64_t)ranks * SAMPLES; passed += all[k++].row)
        for (; row < order->count && order->leaving[row].id <= all[k].id; ++row)
            ++counts[passed < order->total ? passed * ranks / order->total : ranks - 1];
    return OK;
}

static Status pick(Pool *pool, char **values, const IdRow *rows, int64_t count, size_t bytes) {
    char *picked = pool_allocate(pool, count, bytes);
    if (!picked) return FAILED;
    for (int64_t k = 0; k < count; ++k) memcpy(picked + k * bytes, *values + rows[k].row * bytes, bytes);
    *values = picked;
    return OK;
}

static Status send_off(const IdOrder *order, Pool *pool, char **values, size_t bytes) {
    TRY(pick(pool, values, order->leaving, order->count, bytes));
    if (order->comm->size == 1) return OK;
    const char *outbox = *values;
    *values = pool_allocate(pool, order->rows.count, bytes);
    return *values ? comm_trade(order->comm, outbox, order->to, *values, order->from, bytes) : FAILED;
}

Status id_order_plan(IdOrder *order, Pool *pool, Comm *comm, const int64_t *ids, int64_t count) {
    *order = (IdOrder){.comm = comm, .count = count, .total = count, .rows = {0, count}};
    TRY(id_order_sort(pool, ids, count, &order->leaving));
    order->arrived = order->leaving;
    if (comm->size == 1) return OK;
    int64_t *counts = NULL;
    TRY(POOL_ALLOCATE(pool, counts, comm->size));
    TRY(POOL_ALLOCATE(pool, order->to, comm->size));
    TRY(POOL_ALLOCATE(pool, order->from, comm->size));
    TRY(comm_reduce(comm, &order->total, 1, MPI_INT64_T, MPI_SUM));
    TRY(count_leaving(order, pool, counts));
    TRY(comm_plan_trade(comm, counts, order->to, order->from));
    int64_t arriving = order->rows.count = slices_end(order->from, comm->size);
    TRY(comm_offsets(comm, &arriving, &order->rows.first, 1));
    char *values = (char *)ids;
    TRY(send_off(order, pool, &values, sizeof *ids));
    return id_order_sort(pool, (const int64_t *)values, order->rows.count, &order->arrived);
}

Status id_order_apply(const IdOrder *order, Pool *pool, char **values, size_t item_bytes) {
    TRY(send_off(order, pool, values, item_bytes));
    return order->comm->size == 1 ? OK : pick(pool, values, order->arrived, order->rows.count, item_bytes);
}

Status id_order_places(const IdOrder *order, Pool *pool, int64_t **places) {
    int64_t *arrived = NULL, *sent = NULL;
    TRY(POOL_ALLOCATE(pool, arrived, order->rows.count));
    for (int64_t k = 0; k < order->rows.count; ++k) arrived[order->arrived[k].row] = order->rows.first + k;
    *places = arrived;
    if (order->comm->size == 1) return OK;
    TRY(POOL_ALLOCATE(pool, sent, order->count));
    TRY(POOL_ALLOCATE(pool, *places, order->count));
    TRY(comm_trade(order->comm, arrived, order->from, sent, order->to, sizeof *sent));
    for (int64_t k = 0; k < order->count; ++k) (*places)[order->leaving[k].row] = sent[k];
    return OK;
}
