#include "engine/batches.h"
#include "math/portable.h"

int64_t batch_size(int64_t items, double item_bytes, double spare_bytes) {
    return smaller(items,
                   larger((int64_t)(fmin(spare_bytes, BATCH_MOST_BYTES) / item_bytes), BATCH_LEAST_ITEMS));
}

Status batches_plan(Batches *batches, Team *team, int64_t total, double item_bytes) {
    Slice rows = team_slice(team, total);
    int64_t size = batch_size(rows.count, item_bytes, (double)(team->device->budget - team->device->used));
    *batches = (Batches){rows, size, size ? divide_up(rows.count, size) : 1};
    return comm_reduce(team->comm, &batches->rounds, 1, MPI_INT64_T, MPI_MAX);
}
