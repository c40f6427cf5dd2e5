#include "engine/route.h"

Status route_create(Route *route, Team *team, size_t record_bytes) {
    *route = (Route){.team = team, .record_bytes = record_bytes};
    TRY(POOL_ALLOCATE(&team->pool, route->counts, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, route->to, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, route->from, team->comm->size));
    return DEVICE_ALLOCATE(team->device, route->cursor, team->comm->size);
}

Status route_reserve(Route *route, int64_t leaving, int64_t arriving) {
    TRY(team_reserve(route->team, &route->outbox, leaving * route->record_bytes));
    return team_reserve(route->team, &route->inbox, arriving * route->record_bytes);
}

Router route_begin(Route *route) {
    const Comm *comm = route->team->comm;
    device_fill(route->team->device, route->cursor, 0, comm->size * sizeof *route->cursor);
    return (Router){.cursor = route->cursor, .outbox = NULL, .rank = comm->rank, .ranks = comm->size};
}

static Status open_outbox(Route *route, Router *router) {
    int ranks = route->team->comm->size;
    route->received = slices_end(route->from, ranks);
    TRY(route_reserve(route, route_sent(route), route->received));
    for (int r = 0; r < ranks; ++r) route->counts[r] = route->to[r].first;
    router->outbox = route->outbox.memory;
    return team_copy(route->team, route->cursor, route->counts, ranks * sizeof *route->cursor);
}

Status route_prepare(Route *route, Router *router) {
    Team *team = route->team;
    TRY(team_copy(team, route->counts, route->cursor, team->comm->size * sizeof *route->cursor));
    TRY(team_plan_trade(team, route->counts, route->to, route->from));
    return open_outbox(route, router);
}

/* A slice has room for a note, in place of its start. */
Status route_prepare_noted(Route *route, Router *router, const int64_t *notes, int64_t *greatest) {
    Team *team = route->team;
    TRY(team_copy(team, route->counts, route->cursor, team->comm->size * sizeof *route->cursor));
    for (int r = 0; r < team->comm->size; ++r) {
        slices_append(route->to, r, route->counts[r]);
        route->from[r] = (Slice){notes[r], route->counts[r]};
    }
    TRY(team_swap(team, route->from, sizeof *route->from));
    *greatest = 0;
    for (int r = 0; r < team->comm->size; ++r) {
        if (route->from[r].first > *greatest) *greatest = route->from[r].first;
        slices_append(route->from, r, route->from[r].count);
    }
    return open_outbox(route, router);
}

Status route_deliver(Route *route) {
    return route_repeat(route, route->outbox.memory, route->inbox.memory, route->record_bytes);
}

Status route_reply(Route *route, const void *arrived, void *sent, size_t item_bytes) {
    return team_trade(route->team, arrived, route->from, sent, route->to, item_bytes);
}

Status route_repeat(Route *route, const void *sent, void *arrived, size_t item_bytes) {
    return team_trade(route->team, sent, route->to, arrived, route->from, item_bytes);
}
