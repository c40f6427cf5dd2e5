/* A network among agents. Its edges stay as they were read, and each rank lists its own agents' links from
 * them. It gets one copy of each agent on another rank that any of those is linked to. */
#pragma once
#include "engine/post.h"

/* Start it with the field of the edges. It must stay where it is. */
typedef struct {
    FieldSet edges;
    Route copies; /* its inbox has the rows that other ranks want */
    Buffer letters, items, table, slots, start, rows, packed, arrived;
    RowLists lists;
} Links;

LOCAL Status links_allocate(Links *self, Team *team, int64_t edges, int64_t agents);

/* Lists the links of the rows that the post knows, in order of id, which is below `next_id`. `unknown` is as
 * in post_forward. */
COLLECTIVE Status links_plan(Links *self, Post *post, const FieldSet *set, int64_t next_id, int64_t *unknown);
/* Puts the copies after the set's rows. */
COLLECTIVE Status links_fetch(Links *self, FieldSet *set);
