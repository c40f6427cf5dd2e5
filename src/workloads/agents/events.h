/* After a phase with births or claims: numbering the children, and deciding who wins each claim. */
#pragma once
#include "engine/fields.h"
#include "engine/route.h"

typedef struct {
    Buffer births, claims; /* that a phase writes */
    Buffer parents, spare, scratch, table;
    Route to_judges, to_winners;
    Slice *birth_slices;
    int64_t (*ranks)[2]; /* each one's births and claims */
} Events;

/* With room for the usual births among so many agents a rank, and for so many claims of each. Buffers grow
 * later if they must. */
LOCAL Status events_allocate(Events *events, Team *team, int64_t agents, int slots);
/* Gives the call room for so many. */
LOCAL Status events_reserve(Events *events, Team *team, int64_t births, int64_t claims, ModelCall *call);
/* Acts on agents->now, and raises `*next_id` by the births on all ranks. */
COLLECTIVE Status events_settle(Events *events, const FieldSet *agents, const PhaseCounts *counts,
                                int64_t *next_id);
