#include "engine/links.h"

Status links_allocate(Links *self, Team *team, int64_t edges, int64_t agents) {
    TRY(fields_allocate(&self->edges, team, edges));
    int64_t links = 2 * self->edges.rows.count;
    TRY(route_create(&self->copies, team, sizeof(int64_t)));
    TRY(team_reserve(team, &self->letters, links * sizeof(Letter)));
    TRY(team_reserve(team, &self->items, links * sizeof(int32_t)));
    TRY(team_reserve(team, &self->rows, links * sizeof(int32_t)));
    return team_reserve(team, &self->start, (agents + 1) * sizeof(int32_t));
}

static Status ask_for_copies(Links *self, PostWork *work) {
    Team *team = self->edges.team;
    work->table_size = 2 * work->count + 1;
    TRY(team_reserve(team, &self->table, work->table_size * sizeof *work->table));
    TRY(team_reserve(team, &self->slots, work->count * sizeof *work->slots));
    work->table = self->table.memory;
    work->slots = self->slots.memory;
    device_fill(team->device, work->table, 0xff, work->table_size * sizeof *work->table);
    work->router = route_begin(&self->copies);
    LAUNCH(team->device, links_ask, work);
    TRY(route_prepare(&self->copies, &work->router));
    LAUNCH(team->device, links_ask, work);
    return route_deliver(&self->copies);
}

/* A letter goes to each end of an edge, and from there with that end's address to the other. */
Status links_plan(Links *self, Post *post, const FieldSet *set, int64_t next_id, int64_t *unknown) {
    Team *team = set->team;
    PostWork work = {.count = 2 * self->edges.rows.count,
                     .letters = self->letters.memory,
                     .bytes = sizeof(Letter),
                     .ids = fields_column(set, set->id),
                     .edges = fields_column(&self->edges, 0)};
    LAUNCH(team->device, links_list, &work);
    TRY(post_forward(post, &work, unknown));
    LAUNCH(team->device, links_turn, &work);
    TRY(post_forward(post, &work, NULL));
    TRY(post_sort(post, &work,
                  (PostOrder){.rows = set->rows.count,
                              .sender_bits = bits_for(next_id),
                              .items = &self->items,
                              .start = &self->start}));
    if (team->comm->size > 1) TRY(ask_for_copies(self, &work));
    TRY(team_reserve(team, &self->rows, work.count * sizeof *work.rows));
    work.rows = self->rows.memory;
    LAUNCH(team->device, links_point, &work);
    self->lists = (RowLists){work.start, work.rows};
    return OK;
}

Status links_fetch(Links *self, FieldSet *set) {
    Team *team = set->team;
    Route *route = &self->copies;
    if (team->comm->size == 1) return OK;
    TRY(fields_grow(set, set->rows.count + route_sent(route)));
    TRY(team_reserve(team, &self->packed, route->received * set->record_bytes));
    TRY(team_reserve(team, &self->arrived, route_sent(route) * set->record_bytes));
    AgentRecords work = {.count = route->received,
                         .first = set->rows.count,
                         .layout = *set->layout,
                         .records = self->packed.memory,
                         .columns = set->now,
                         .rows = route->inbox.memory};
    LAUNCH(team->device, agents_pack, &work);
    TRY(route_reply(route, self->packed.memory, self->arrived.memory, set->record_bytes));
    work.count = route_sent(route);
    work.records = self->arrived.memory;
    LAUNCH(team->device, agents_unpack, &work);
    return OK;
}
