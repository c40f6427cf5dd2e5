#include "engine/post.h"
#include "math/portable.h"

static Status reserve_sort(Post *self, int64_t letters) {
    TRY(team_reserve(self->team, &self->keys, letters * sizeof(int64_t)));
    TRY(team_reserve(self->team, &self->spare_keys, letters * sizeof(int64_t)));
    TRY(team_reserve(self->team, &self->spare_items, letters * sizeof(int32_t)));
    return team_reserve(self->team, &self->scratch, order_scratch_bytes(letters));
}

Status post_allocate(Post *self, Team *team, int64_t agents, int64_t letters, int letter_bytes) {
    int64_t away = team->comm->size > 1;
    self->team = team;
    TRY(route_create(&self->residents, team, sizeof(Letter)));
    TRY(route_create(&self->to_homes, team, letter_bytes));
    TRY(route_create(&self->to_agents, team, letter_bytes));
    TRY(route_reserve(&self->residents, away * agents, away * agents));
    TRY(route_reserve(&self->to_homes, away * letters, away * letters));
    TRY(route_reserve(&self->to_agents, away * letters, away * letters));
    TRY(DEVICE_ALLOCATE(team->device, self->unknown, 1));
    TRY(team_reserve(team, &self->own, agents * sizeof(Letter)));
    TRY(team_reserve(team, &self->table, (2 * agents + 1) * sizeof(int32_t)));
    return reserve_sort(self, letters);
}

static Status hop(Route *route, PostWork *work, bool addressed) {
    Team *team = route->team;
    work->addressed = addressed;
    if (team->comm->size > 1) {
        route->record_bytes = work->bytes;
        work->router = route_begin(route);
        LAUNCH(team->device, post_route, work);
        TRY(route_prepare(route, &work->router));
        LAUNCH(team->device, post_route, work);
        TRY(route_deliver(route));
        work->count = route->received;
        work->letters = route->inbox.memory;
    }
    return work->count < INT32_MAX
               ? OK
               : FAIL(FAILED, "rank %d would hold more than 2^31 links or letters; use more ranks",
                      team->comm->rank);
}

Status post_locate(Post *self, const FieldSet *set, const CellPart *own) {
    Team *team = self->team;
    PostWork *work = &self->directory;
    TRY(team_reserve(team, &self->own, own->count * sizeof(Letter)));
    *work = (PostWork){.count = own->count,
                       .letters = self->own.memory,
                       .bytes = sizeof(Letter),
                       .router = {.rank = team->comm->rank},
                       .ids = fields_column(set, set->id),
                       .own_rows = own->rows};
    LAUNCH(team->device, post_register, work);
    TRY(hop(&self->residents, work, false));
    work->table_size = 2 * work->count + 1;
    TRY(team_reserve(team, &self->table, work->table_size * sizeof *work->table));
    work->table = self->table.memory;
    work->residents = (const Letter *)work->letters;
    device_fill(team->device, work->table, 0xff, work->table_size * sizeof *work->table);
    LAUNCH(team->device, post_enter, work);
    return OK;
}

Status post_forward(Post *self, PostWork *work, int64_t *unknown) {
    Team *team = self->team;
    TRY(hop(&self->to_homes, work, false));
    work->residents = self->directory.residents;
    work->table = self->directory.table;
    work->table_size = self->directory.table_size;
    work->unknown = unknown ? self->unknown : NULL;
    if (unknown) device_fill(team->device, self->unknown, 0, sizeof *self->unknown);
    LAUNCH(team->device, post_address, work);
    if (unknown) {
        TRY(team_total(team, unknown, self->unknown, 1, MPI_INT64_T, MPI_MAX));
        --*unknown;
    }
    return hop(&self->to_agents, work, true);
}

/* Each pass keeps the order of those before it among equal keys. */
Status post_sort(Post *self, PostWork *work, PostOrder order) {
    Team *team = self->team;
    const int bits[] = {
        [BY_ORDER] = order.order_bits, [BY_SENDER] = order.sender_bits, [BY_ROW] = bits_for(order.rows)};
    TRY(reserve_sort(self, work->count));
    TRY(team_reserve(team, order.items, work->count * sizeof *work->items));
    TRY(team_reserve(team, order.start, (order.rows + 1) * sizeof *work->start));
    work->row_count = order.rows;
    work->keys = self->keys.memory;
    work->items = order.items->memory;
    work->start = order.start->memory;
    work->fresh = true;
    for (work->key = BY_ORDER; work->count && work->key <= BY_ROW; ++work->key) {
        if (!bits[work->key]) continue;
        LAUNCH(team->device, post_keys, work);
        LAUNCH(team->device, order_keys,
               (&(OrderKeys){.count = work->count,
                             .bits = bits[work->key],
                             .keys = work->keys,
                             .spare = self->spare_keys.memory,
                             .scratch = self->scratch.memory,
                             .items = work->items,
                             .spare_items = self->spare_items.memory}));
        work->fresh = false;
    }
    PostWork starts = *work;
    starts.total = work->count;
    starts.count = order.rows + 1;
    LAUNCH(team->device, post_starts, &starts);
    return OK;
}
