/* What follows a phase in which agents may be born or may claim: numbering the children, and judging the
 * claims. */
#pragma once
#include "engine/route.h"
#include "workloads/agents/herd.h"

typedef struct {
    Buffer births, claims; /* that a phase writes */
    Buffer parents, spare, scratch, table;
    Route to_judges, to_winners;
    Slice *birth_slices;
    int64_t (*ranks)[2];
} Events;

Status events_create(Events *events, Team *team);
/* Gives the call room for so many. */
Status events_reserve(Events *events, Team *team, int64_t births, int64_t claims, ModelCall *call);
/* Acts on herd->now, and raises `*next_id` by the births on all ranks. Collective. */
Status events_settle(Events *events, const Herd *herd, const PhaseCounts *counts, int64_t *next_id);
