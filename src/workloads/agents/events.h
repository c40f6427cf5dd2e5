/* What a phase lists, and what follows it: numbering the children, and deciding who wins each claim. */
#pragma once
#include "engine/fields.h"
#include "engine/route.h"

typedef struct {
    int letter_bytes;
    Buffer births, claims, deposits, outbox; /* that a phase writes */
    Buffer parents, spare, numbers, slots, scratch, table;
    Route to_numberers, to_judges, to_winners;
    int64_t *splitters; /* on the device */
} Events;

/* Buffers grow later if they must. */
LOCAL Status events_allocate(Events *events, Team *team, const PhaseCounts *usual);
/* Gives the call room for so many. */
LOCAL Status events_reserve(Events *events, Team *team, const PhaseCounts *counts, ModelCall *call);
LOCAL bool events_fit(const PhaseCounts *counts, const ModelCall *call);

/* These act on agents->now. The first raises `*next_id` by the births on all ranks, which are `total`. */
COLLECTIVE Status events_number_births(Events *events, const FieldSet *agents, int64_t births, int64_t total,
                                       int64_t *next_id);
COLLECTIVE Status events_judge_claims(Events *events, const FieldSet *agents, int64_t count);
