#include "engine/fourier/pencils.h"
#include "engine/groups/groups.h"
#include <inttypes.h>

enum { CELL_LIMIT = 1 << 19, POINT_LIMIT = 1 << 30, BLOCKS_A_RANK = 32 };

static void *take(const Groups *self, size_t *used, size_t bytes) {
    size_t place = *used;
    *used += (size_t)aligned_bytes((double)bytes);
    return self->block.memory ? (char *)self->block.memory + place : NULL;
}

/* Returns its size. What the sort has to spare serves the search afterwards. */
static size_t lay_out(Groups *self, int64_t points) {
    FriendsSearch *search = &self->search;
    OrderKeys *sorting = &self->sorting;
    size_t used = 0;
    sorting->keys = search->list.keys = take(self, &used, points * sizeof(int64_t));
    sorting->spare = search->least = take(self, &used, points * sizeof(int64_t));
    sorting->items = search->list.order = take(self, &used, points * sizeof(int32_t));
    sorting->spare_items = search->parents = take(self, &used, points * sizeof(int32_t));
    sorting->scratch = search->sorted =
        take(self, &used, larger(points * (int64_t)sizeof(Friend), (int64_t)order_scratch_bytes(points)));
    search->sizes = take(self, &used, points * sizeof(int64_t));
    search->octant_ends = take(self, &used, points * sizeof(int32_t));
    search->starts = take(self, &used, (points + 3) * sizeof(int32_t));
    search->labels = self->team->comm->size > 1 ? take(self, &used, points * sizeof(int64_t)) : self->labels;
    return used;
}

static Status make_room(Groups *self, int64_t points, int64_t sent) {
    points = larger(points, self->bodies.count);
    if (points > POINT_LIMIT)
        return FAIL(FAILED, "a rank would link %" PRId64 " points, but the limit is 2^30; use more ranks",
                    points);
    TRY(team_reserve(self->team, &self->block, lay_out(self, points)));
    lay_out(self, points);
    return team_reserve(self->team, &self->copies, (sent + 1) * sizeof(int64_t));
}

Status groups_allocate(Groups *self, Team *team, BodyColumns bodies, int64_t total) {
    *self = (Groups){.team = team, .bodies = bodies, .total = total};
    TRY(DEVICE_ALLOCATE(team->device, self->labels, bodies.count));
    if (team->comm->size == 1) return make_room(self, total, 0);
    int64_t sent = bodies.count * 9 / 8, arriving = total / team->comm->size * 3 / 2;
    TRY(route_create(&self->route, team, sizeof(Friend)));
    TRY(route_reserve(&self->route, sent, arriving));
    return make_room(self, arriving, sent);
}

/* The margins are far above any rounding of a cell's index. */
static FriendGrid grid_for(const Linking *linking, int ranks) {
    FriendGrid grid = {.box = linking->box, .length2 = linking->length * linking->length};
    double side = 0, least = linking->length * (1 + 1e-6);
    for (int c = 0; c < 3; ++c)
        side = fmax(side, linking->bounds.high[c] - (grid.origin[c] = linking->bounds.low[c]));
    if (!(linking->box > 0)) side = fmax(side, 8 * least);
    grid.cells = (int)fmin(fmax(floor(side / least), 1), CELL_LIMIT);
    grid.per_length = grid.cells / side;
    grid.cliques = sqrt(3) / 2 * (1 + 1e-6) <= linking->length * grid.per_length;
    grid.blocks = (int)fmax(fmin(ceil(cbrt((double)BLOCKS_A_RANK * ranks)), floor(grid.cells / 4.0)), 1);
    return grid;
}

static Status send_copies(Groups *self) {
    FriendsSearch *search = &self->search;
    search->count = self->bodies.count;
    search->router = route_begin(&self->route);
    LAUNCH(self->team->device, friends_route, search);
    TRY(route_prepare(&self->route, &search->router));
    LAUNCH(self->team->device, friends_route, search);
    TRY(route_deliver(&self->route));
    search->arrived = self->route.inbox.memory;
    search->points = self->route.received;
    return make_room(self, search->points, route_sent(&self->route));
}

static void join_points(Groups *self) {
    Device *device = self->team->device;
    FriendsSearch *search = &self->search;
    int64_t cells = search->grid.cells, keys = 8 * cells * cells * cells;
    for (search->shift = 3; keys >> search->shift > search->points;) ++search->shift;
    search->count = self->sorting.count = search->points;
    self->sorting.bits = ilogb((double)keys) + 1;
    if (!search->points) return;
    LAUNCH(device, friends_keys, search);
    LAUNCH(device, order_keys, &self->sorting);
    LAUNCH(device, friends_arrange, search);
    search->count = (keys >> search->shift) + 2;
    LAUNCH(device, friends_index, search);
    search->count = search->points;
    LAUNCH(device, friends_link, search);
    LAUNCH(device, friends_gather, search);
    LAUNCH(device, friends_label, search);
}

/* Each round carries a label across one more border between ranks. */
static Status agree_on_labels(Groups *self) {
    Team *team = self->team;
    FriendsSearch *search = &self->search;
    FriendsAgreement work = {.count = route_sent(&self->route),
                             .first_row = self->bodies.rows.first,
                             .sent = self->route.outbox.memory,
                             .copies = (int64_t *)self->copies.memory + 1,
                             .labels = self->labels,
                             .changed = self->copies.memory};
    device_fill(team->device, self->labels, INT8_MAX, self->bodies.count * sizeof *self->labels);
    for (int32_t changed = 0;;) {
        TRY(route_reply(&self->route, search->labels, work.copies, sizeof *work.copies));
        device_fill(team->device, work.changed, 0, sizeof changed);
        for (int pass = 0; pass < 2; ++pass) {
            work.spreads = pass;
            LAUNCH(team->device, friends_agree, &work);
        }
        TRY(team_total(team, &changed, work.changed, 1, MPI_INT32_T, MPI_MAX));
        if (!changed) return OK;
        TRY(route_repeat(&self->route, work.copies, search->labels, sizeof *work.copies));
        LAUNCH(team->device, friends_relabel, search);
        LAUNCH(team->device, friends_label, search);
    }
}

Status groups_find(Groups *self, const Linking *linking) {
    FriendsSearch *search = &self->search;
    int ranks = self->team->comm->size;
    search->grid = grid_for(linking, ranks);
    search->bodies = self->bodies;
    search->points = self->bodies.count;
    search->fewest = linking->fewest;
    search->none = self->total;
    if (ranks > 1) TRY(send_copies(self));
    join_points(self);
    return ranks > 1 ? agree_on_labels(self) : OK;
}
