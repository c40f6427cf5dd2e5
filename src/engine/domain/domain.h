/* The rows of a set, dealt out along Hilbert's curve (Warren and Salmon 1993). Their order follows from the
 * positions and rows alone. Each rank holds a range of whole blocks of it, with all their fields. */
#pragma once
#include "engine/domain/cuts.h"
#include "engine/fields.h"

/* The team owns its memory, and it must stay where it is. Fields must have 8-byte numbers, and not be planar.
 */
typedef struct {
    FieldSet *set;
    CurveFrame frame; /* its user may give it a `box`, which then stays */
    CurveList list;   /* this rank's places */
    Cuts cuts;
    Buffer outbox; /* its user may have it between two calls */

    CurveList spare;
    void *sort_scratch;
    double *sample;   /* on the device */
    int32_t *tallies; /* see CurveCompact */
    int64_t *counts;  /* [ranks], like the next two */
    Slice *to, *from;
} Domain;

enum { DOMAIN_ROW_LIMIT = 1 << 30 }; /* on one rank */

/* The most rows that this rank may come to hold. */
static inline int64_t domain_room(const Domain *domain) {
    return smaller(fields_room(domain->set, domain->set->team->comm->rank), domain->set->total);
}

/* The outbox gets at least so many bytes. */
LOCAL Status domain_allocate(Domain *self, FieldSet *set, size_t outbox_bytes);

/* Chooses the frame, in which `length` stays in range, orders the rows by a field of positions, and moves
 * them to their ranks. The fields with a bit in `dropped` stay behind. The costs of the blocks are then 0,
 * and what is added to them decides the next shares. Columns keep their addresses. */
COLLECTIVE Status domain_sync(Domain *self, int field, double length, uint64_t dropped);
/* Puts the rows back in slices of the input's order, if they are not. */
COLLECTIVE Status domain_return(Domain *self);
