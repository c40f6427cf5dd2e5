#include "engine/tree/import.h"
#include "base/clock.h"
#include "math/tree.h"

/* What one rank tells another in a round. */
typedef struct Asked {
    int32_t counts[ITEM_KINDS];
    int32_t anything; /* of any rank */
} Asked;

static int64_t item_bytes(const TreeProblem *problem, int kind) {
    return kind == ITEM_CELL   ? tree_cell_bytes(problem->precision)
           : kind == ITEM_BODY ? tree_body_bytes(problem->precision)
                               : (int64_t)sizeof(TreeRequest);
}

/* Returns how many boxes there are. */
static int64_t lay_out_boxes(TreeImport *work, int64_t bodies) {
    int64_t count = divide_up(bodies, TREE_GROUP);
    for (work->top_level = 0;; ++work->top_level, count = divide_up(count, 8)) {
        work->level_first[work->top_level + 1] = work->level_first[work->top_level] + (int32_t)count;
        if (work->top_level && count <= 1) return work->level_first[work->top_level + 1];
    }
}

/* The largest round has a third to a half of all that travels, and a request is for some six items. */
Status import_allocate(Import *self, Team *team, TreeProblem *problem, int64_t room, double cells,
                       double bodies) {
    int ranks = team->comm->size;
    *self = (Import){.team = team, .work = {.rank = team->comm->rank}};
    const double most[ITEM_KINDS] = {(cells + bodies) / 16, cells / 3, bodies / 2};
    for (int kind = 0; kind < ITEM_KINDS; ++kind) {
        TRY(POOL_ALLOCATE(&team->pool, self->mine[kind], ranks));
        TRY(POOL_ALLOCATE(&team->pool, self->theirs[kind], ranks));
        TRY(team_reserve(team, &self->served[kind], (size_t)most[kind] * item_bytes(problem, kind)));
    }
    TRY(team_reserve(team, &self->requests, self->served[ITEM_REQUEST].bytes));
    TRY(POOL_ALLOCATE(&team->pool, self->peers, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->asked, ranks));
    TRY(DEVICE_ALLOCATE(team->device, self->work.peers, ranks));
    TRY(DEVICE_ALLOCATE(team->device, self->work.boxes, lay_out_boxes(&self->work, room)));
    TRY(DEVICE_ALLOCATE(team->device, problem->chosen, divide_up(room, CURVE_BLOCK)));
    TRY(DEVICE_ALLOCATE(team->device, self->queue, divide_up(room, CURVE_BLOCK)));
    return DEVICE_ALLOCATE(team->device, self->queued, 1);
}

Status tree_check_size(int64_t cells, int64_t bodies) {
    if (cells <= CELL_LIMIT && bodies <= INT32_MAX - CURVE_BLOCK) return OK;
    return FAIL(FAILED, "a rank's part of the tree would have over 2^29 cells or 2^31 bodies; use more "
                        "ranks, or a larger theta");
}

/* Lays out both ends of the round's trades, and says whether any rank wants anything. */
static Status plan_round(Import *self, Slice fresh, bool *anything) {
    Team *team = self->team;
    int ranks = team->comm->size;
    self->work.first = fresh.first;
    self->work.count = self->work.tree.bodies.count ? fresh.count : 0;
    device_fill(team->device, self->work.peers, 0, ranks * sizeof *self->peers);
    LAUNCH(team->device, tree_want, &self->work);
    TRY(team_copy(team, self->peers, self->work.peers, ranks * sizeof *self->peers));
    for (int r = 0; r < ranks; ++r)
        for (int kind = 0; kind < ITEM_KINDS; ++kind)
            slices_append(self->mine[kind], r, self->asked[r].counts[kind] = self->peers[r].counts[kind]);
    for (int r = 0; r < ranks; ++r) self->asked[r].anything = slices_end(self->mine[ITEM_REQUEST], ranks) > 0;
    TRY(team_swap(team, self->asked, sizeof *self->asked));
    *anything = false;
    for (int r = 0; r < ranks; ++r) {
        *anything |= self->asked[r].anything;
        for (int kind = 0; kind < ITEM_KINDS; ++kind)
            slices_append(self->theirs[kind], r, self->asked[r].counts[kind]);
    }
    return OK;
}

static Status make_room(Import *self, const Store *stores) {
    Team *team = self->team;
    TreeImport *work = &self->work;
    int ranks = team->comm->size;
    int64_t ends[ITEM_KINDS];
    for (int kind = 0; kind < ITEM_KINDS; ++kind)
        ends[kind] = stores[kind].count + slices_end(self->mine[kind], ranks);
    TRY(tree_check_size(ends[ITEM_CELL], ends[ITEM_BODY]));
    for (int kind = 0; kind < ITEM_KINDS; ++kind) {
        int64_t bytes = item_bytes(&work->tree, kind);
        TRY(team_extend(team, stores[kind].buffer, ends[kind] * bytes, stores[kind].count * bytes));
        TRY(team_reserve(team, &self->served[kind], slices_end(self->theirs[kind], ranks) * bytes));
        work->served[kind] = self->served[kind].memory;
        for (int r = 0; r < ranks; ++r) {
            self->peers[r].counts[kind] = 0;
            self->peers[r].firsts[kind] = (int32_t)(stores[kind].count + self->mine[kind][r].first);
            self->peers[r].served[kind] = (int32_t)self->theirs[kind][r].first;
        }
    }
    work->requests = stores[ITEM_REQUEST].buffer->memory;
    work->tree.cells = stores[ITEM_CELL].buffer->memory;
    work->tree.packed = stores[ITEM_BODY].buffer->memory;
    return TEAM_UPLOAD(team, work->peers, self->peers, ranks);
}

/* About as much as takes the time of the transfer. More would keep a rank that has nothing to walk waiting.
 */
static void walk_meanwhile(const Import *self, double bytes, double *seconds) {
    Device *device = self->team->device;
    TreeImport work = self->work;
    work.count = work.tree.blocks;
    work.tree.blocks =
        smaller(work.count, (int64_t)ceil(bytes / (device_is_gpu(device) ? 8e3 : 2e5 / device->threads)));
    work.tree.queue = self->queue;
    work.tree.queued = self->queued;
    double start = clock_now();
    device_fill(device, self->queued, 0, sizeof *self->queued);
    LAUNCH(device, tree_choose, &work);
    LAUNCH(device, tree_walk, &work.tree);
    *seconds += clock_now() - start;
}

static Status trade(Import *self, Store *stores, double *seconds) {
    Team *team = self->team;
    TreeImport *work = &self->work;
    int ranks = team->comm->size;
    double travelling = 0;
    LAUNCH(team->device, tree_ask, work);
    TRY(team_trade(team, work->requests, self->mine[ITEM_REQUEST], work->served[ITEM_REQUEST],
                   self->theirs[ITEM_REQUEST], sizeof(TreeRequest)));
    work->count = slices_end(self->theirs[ITEM_REQUEST], ranks);
    LAUNCH(team->device, tree_serve, work);
    for (int kind = ITEM_CELL; kind < ITEM_KINDS; ++kind) {
        int64_t bytes = item_bytes(&work->tree, kind), arriving = slices_end(self->mine[kind], ranks);
        TRY(team_begin_trade(team, work->served[kind], self->theirs[kind],
                             (char *)stores[kind].buffer->memory + stores[kind].count * bytes,
                             self->mine[kind], bytes));
        stores[kind].count += arriving;
        travelling += (double)(arriving * bytes);
    }
    walk_meanwhile(self, travelling, seconds);
    return team_end_trades(team);
}

Status import_all(Import *self, TreeProblem *problem, Store cells, Store bodies, double *seconds) {
    TreeImport *work = &self->work;
    Store stores[ITEM_KINDS] = {{.buffer = &self->requests}, cells, bodies};
    work->tree = *problem;
    lay_out_boxes(work, problem->bodies.count);
    for (work->level = 0; work->level <= work->top_level; ++work->level) {
        work->count = work->level_first[work->level + 1] - work->level_first[work->level];
        LAUNCH(self->team->device, tree_bound, work);
    }
    device_fill(self->team->device, problem->chosen, 0, problem->blocks);
    int64_t seen = problem->root;
    for (work->round = 1;; ++work->round) {
        bool anything = false;
        TRY(plan_round(self, (Slice){seen, stores[ITEM_CELL].count - seen}, &anything));
        if (!anything) break;
        seen = stores[ITEM_CELL].count;
        TRY(make_room(self, stores));
        TRY(trade(self, stores, seconds));
    }
    *problem = work->tree;
    return OK;
}
