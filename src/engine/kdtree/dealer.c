#include "engine/kdtree/dealer.h"

static Status open_dealer(Dealer *self, const KdTree *tree, int width) {
    Team *team = tree->team;
    int ranks = team->comm->size;
    double *ends = NULL;
    self->tree = tree;
    TRY(route_create(&self->route, team, width * sizeof(double)));
    TRY(POOL_ALLOCATE(&team->pool, ends, ranks));
    for (int r = 0; r < ranks; ++r) ends[r] = (r ? ends[r - 1] : 0) + team->shares[r];
    TRY(DEVICE_ALLOCATE(team->device, self->ends, ranks));
    TRY(team_reserve(team, &self->tallies, tree->nodes.count * sizeof(int64_t)));
    return TEAM_UPLOAD(team, self->ends, ends, ranks);
}

/* Puts the queries of all ranks in the order of their leaves. */
static Status line_up(Dealer *self, KdDeal *work) {
    Team *team = self->tree->team;
    int64_t nodes = self->tree->nodes.count, *counts = NULL, *starts = NULL, total = 0;
    SCOPED_POOL pool = {0};
    TRY(POOL_ALLOCATE(&pool, counts, nodes));
    TRY(POOL_ALLOCATE(&pool, starts, nodes));
    device_fill(team->device, work->tallies, 0, nodes * sizeof *counts);
    LAUNCH(team->device, kd_deal, work);
    TRY(team_copy(team, counts, work->tallies, nodes * sizeof *counts));
    TRY(comm_offsets(team->comm, counts, starts, (int)nodes));
    for (int64_t node = 0; node < nodes; total += counts[node++]) starts[node] += total;
    work->per_query = 0.75 / (double)larger(total, 1);
    work->per_place = 0.25 / (double)self->tree->total;
    return TEAM_UPLOAD(team, work->tallies, starts, nodes);
}

Status dealer_send(Dealer *self, const KdTree *tree, int width, Queries *queries) {
    Team *team = tree->team;
    if (!self->tree) TRY(open_dealer(self, tree, width));
    self->count = queries->count;
    TRY(team_reserve(team, &self->leaves, self->count * sizeof(int32_t)));
    TRY(team_reserve(team, &self->tickets, self->count * sizeof(int32_t)));
    KdDeal work = {.count = self->count,
                   .tree = tree->view,
                   .width = width,
                   .queries = queries->points,
                   .leaves = self->leaves.memory,
                   .tickets = self->tickets.memory,
                   .tallies = self->tallies.memory,
                   .ends = self->ends};
    TRY(line_up(self, &work));
    work.router = route_begin(&self->route);
    LAUNCH(team->device, kd_deal, &work);
    TRY(route_prepare(&self->route, &work.router));
    LAUNCH(team->device, kd_deal, &work);
    *queries = (Queries){self->route.received, self->route.inbox.memory};
    return route_deliver(&self->route);
}

Status dealer_reply(Dealer *self, const double *answers, int words, double *out) {
    Team *team = self->tree->team;
    TRY(team_reserve(team, &self->answers, self->count * words * sizeof *out));
    TRY(route_reply(&self->route, answers, self->answers.memory, words * sizeof *out));
    RowsCopy copy = {.count = self->count,
                     .words = words,
                     .from = self->answers.memory,
                     .to = (int64_t *)out,
                     .from_rows = self->tickets.memory};
    LAUNCH(team->device, rows_copy, &copy);
    return OK;
}
