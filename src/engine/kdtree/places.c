/* Which rank has which leaves, and the way between rows and places. In a leaf, places are in order of rows.
 */
#include "engine/kdtree/kdtree.h"

static void cut(KdTree *self) {
    const Team *team = self->team;
    const KdNode *nodes = self->host.nodes;
    int ranks = team->comm->size;
    for (int r = 0; r < ranks; ++r) {
        int64_t end =
            r + 1 < ranks ? slice_by_share(self->total, team->shares, ranks, r + 1).first : self->total;
        int32_t node = end < self->total ? kd_leaf_of(nodes, end) : nodes->end;
        if (end < self->total) end = nodes[node].first;
        while (end < self->total && node && nodes[node].parent == node - 1) --node;
        slices_append(self->places, r, end - (r ? slices_end(self->places, r) : 0));
        slices_append(self->node_slices, r, node - (r ? slices_end(self->node_slices, r) : 0));
    }
    self->own = self->places[team->comm->rank];
}

/* A counting sort by leaf, which lists the rows and their leaves in the order of their ranks. */
static void sort_rows(KdTree *self, const int32_t *leaves, int32_t *starts, int32_t *sorted,
                      int64_t *counts) {
    int32_t *leaving = self->leaving.memory;
    for (int64_t row = 0; row < self->rows; ++row) ++starts[leaves[row] + 1];
    for (int64_t node = 0; node < self->nodes.count; ++node) starts[node + 1] += starts[node];
    for (int r = 0; r < self->team->comm->size; ++r)
        counts[r] = starts[slices_end(self->node_slices, r + 1)] - starts[self->node_slices[r].first];
    for (int32_t row = 0; row < self->rows; ++row) {
        sorted[starts[leaves[row]]] = leaves[row];
        leaving[starts[leaves[row]]++] = row;
    }
}

Status kdtree_share(KdTree *self, int32_t *leaves) {
    Team *team = self->team;
    int ranks = team->comm->size;
    SCOPED_POOL pool = {0};
    int32_t *starts = NULL, *sorted = NULL;
    int64_t *counts = NULL;
    TRY(POOL_ALLOCATE(&team->pool, self->places, 4 * (int64_t)ranks));
    self->node_slices = self->places + ranks;
    self->to = self->node_slices + ranks;
    self->from = self->to + ranks;
    cut(self);
    self->leaving.kind = self->arrived.kind = MEMORY_HOST;
    TRY(team_reserve(team, &self->leaving, self->rows * sizeof *leaves));
    TRY(team_reserve(team, &self->arrived, self->own.count * sizeof *leaves));
    TRY(POOL_ALLOCATE(&pool, starts, self->nodes.count + 1));
    TRY(POOL_ALLOCATE(&pool, sorted, self->rows));
    TRY(POOL_ALLOCATE(&pool, counts, ranks));
    sort_rows(self, leaves, starts, sorted, counts);
    TRY(team_plan_trade(team, counts, self->to, self->from));
    int32_t *arrived = self->arrived.memory;
    TRY(comm_trade(team->comm, sorted, self->to, arrived, self->from, sizeof *sorted));
    for (int64_t node = 0; node < self->nodes.count; ++node)
        starts[node] = self->host.nodes[node].first - (int32_t)self->own.first;
    for (int64_t k = 0; k < self->own.count; ++k) arrived[k] = starts[arrived[k]]++;
    return OK;
}

static Status make_boxes(const KdTree *self, Pool *pool, int words, double **first, double **second) {
    TRY(POOL_ALLOCATE(pool, *first, larger(self->rows, self->own.count) * words));
    return POOL_ALLOCATE(pool, *second, larger(self->rows, self->own.count) * words);
}

Status kdtree_to_places(const KdTree *self, const double *rows, int64_t step, int words, double *places) {
    const int32_t *leaving = self->leaving.memory, *arrived = self->arrived.memory;
    SCOPED_POOL pool = {0};
    double *outbox = NULL, *inbox = NULL;
    TRY(make_boxes(self, &pool, words, &outbox, &inbox));
    for (int64_t k = 0; k < self->rows; ++k)
        for (int word = 0; word < words; ++word) outbox[k * words + word] = rows[leaving[k] * step + word];
    TRY(comm_trade(self->team->comm, outbox, self->to, inbox, self->from, words * sizeof *rows));
    for (int64_t k = 0; k < self->own.count; ++k)
        for (int word = 0; word < words; ++word)
            outbox[(int64_t)arrived[k] * words + word] = inbox[k * words + word];
    return TEAM_UPLOAD(self->team, places, outbox, self->own.count * words);
}

Status kdtree_to_rows(const KdTree *self, const double *places, int words, double *rows, int64_t step) {
    const int32_t *leaving = self->leaving.memory, *arrived = self->arrived.memory;
    SCOPED_POOL pool = {0};
    double *outbox = NULL, *inbox = NULL;
    TRY(make_boxes(self, &pool, words, &outbox, &inbox));
    TRY(team_copy(self->team, inbox, places, self->own.count * words * sizeof *places));
    for (int64_t k = 0; k < self->own.count; ++k)
        for (int word = 0; word < words; ++word)
            outbox[k * words + word] = inbox[(int64_t)arrived[k] * words + word];
    TRY(comm_trade(self->team->comm, outbox, self->from, inbox, self->to, words * sizeof *rows));
    for (int64_t k = 0; k < self->rows; ++k)
        for (int word = 0; word < words; ++word) rows[leaving[k] * step + word] = inbox[k * words + word];
    return OK;
}
