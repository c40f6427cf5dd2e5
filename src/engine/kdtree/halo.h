/* Bringing items that lie on any ranks to hand, by their numbers:
 *
 *   halo_begin;   halo_want for some;   perhaps halo_publish, and kernels that mark more;   halo_plan;
 *
 * and then halo_fetch for each of their columns, as often as that changes. A rank that is alone has them all,
 * and copies nothing. */
#pragma once
#include "comm/team.h"
#include "math/kdtree.h"

/* It starts zeroed, and must stay where it is until the team closes. */
typedef struct {
    Team *team;
    const Slice *slices; /* the items of every rank */
    Marks marks;
    int64_t count; /* at hand */
    bool published;
    Buffer host_words, words, lent, outbox;
    Slice *to, *from;
    int64_t *counts;
} Halo;

static inline bool halo_is_shared(const Halo *halo) {
    return halo->team->comm->size > 1;
}

LOCAL Status halo_begin(Halo *self, Team *team, const Slice *slices);
LOCAL void halo_want(Halo *self, Slice items);
LOCAL Status halo_publish(Halo *self);
COLLECTIVE Status halo_plan(Halo *self);

/* `own` is [planes, this rank's items, words] on the device. Points `*pointer` at the same for those at hand,
 * in `room` if they have to be copied. */
COLLECTIVE Status halo_fetch(Halo *self, const void *own, int64_t planes, int words, Buffer *room,
                             void *pointer);
/* The way back, for whole numbers that add up. It is only for a halo that is shared. */
COLLECTIVE Status halo_add_back(Halo *self, const int64_t *at_hand, int words, int64_t *own);

LOCAL void halo_release(Halo *self);
