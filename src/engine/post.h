/* Letters to agents by id, wherever those are. A letter goes to the home rank of its id, which knows the
 * agent's address, and from there to the agent. */
#pragma once
#include "engine/cells.h"

/* It must stay where it is. */
typedef struct {
    Team *team;
    Route residents, to_homes, to_agents;
    Buffer own, table, keys, spare_keys, spare_items, scratch;
    PostWork directory;
    int64_t *unknown; /* on the device */
} Post;

/* With room for so many agents and letters a rank. Buffers grow later if they must. */
LOCAL Status post_allocate(Post *self, Team *team, int64_t agents, int64_t letters, int letter_bytes);

/* Tells the homes where the `own` rows of the set now are. */
COLLECTIVE Status post_locate(Post *self, const FieldSet *set, const CellPart *own);

/* Takes the work's letters to their agents' ranks, and leaves those that have come here in it, until the next
 * call. `unknown`, unless it is NULL, gets an id that no agent has, or −1. */
COLLECTIVE Status post_forward(Post *self, PostWork *work, int64_t *unknown);

/* Lists letters that have arrived by row and sender, and then by order if that has any bits. */
typedef struct {
    int64_t rows;
    int sender_bits, order_bits;
    Buffer *items, *start;
} PostOrder;
LOCAL Status post_sort(Post *self, PostWork *work, PostOrder order);

/* How many it takes to write any number up to this one. */
static inline int bits_for(int64_t most) {
    return 64 - __builtin_clzll((uint64_t)most | 1);
}
