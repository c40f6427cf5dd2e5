/* Sending records from any device to any other, where only a kernel knows which go where. The kernel runs
 * twice:
 *
 *   work.router = route_begin(route);      LAUNCH, which counts;
 *   route_prepare(route, &work.router);    LAUNCH, which writes;
 *   route_deliver(route);
 *
 * Records arrive in no fixed order. */
#pragma once
#include "comm/team.h"

typedef struct {
    Team *team;
    size_t record_bytes;
    int64_t *cursor; /* on the device */
    int64_t *counts;
    Slice *to, *from;
    Buffer outbox, inbox;
    int64_t received; /* records in the inbox */
} Route;

/* The team owns the memory. The route must stay where it is until the team closes. */
LOCAL Status route_create(Route *route, Team *team, size_t record_bytes);

/* Makes room for so many records, as route_prepare does when it has to. */
LOCAL Status route_reserve(Route *route, int64_t leaving, int64_t arriving);

LOCAL Router route_begin(Route *route);
COLLECTIVE Status route_prepare(Route *route, Router *router);
/* The same, in which each rank also leaves a note of 0 or more for each other, and learns its greatest. */
COLLECTIVE Status route_prepare_noted(Route *route, Router *router, const int64_t *notes, int64_t *greatest);
COLLECTIVE Status route_deliver(Route *route);

/* After a delivery, these trade other items along the same ways, one for each record: from the order of the
 * inbox to that of the outbox, and forward again. */
COLLECTIVE Status route_reply(Route *route, const void *arrived, void *sent, size_t item_bytes);
COLLECTIVE Status route_repeat(Route *route, const void *sent, void *arrived, size_t item_bytes);

static inline int64_t route_sent(const Route *route) {
    return slices_end(route->to, route->team->comm->size);
}
