/* Kernels that take letters to agents by id, wherever those are. Each id has a home rank, by its hash, which
 * keeps its address. */
#pragma once
#include "api/model.h"

typedef enum { BY_ORDER, BY_SENDER, BY_ROW } LetterKey;

/* Each has an item for each of `count` letters, but for post_starts. `table` starts as −1.
 *
 *   post_register  writes one to each agent's id, with its address as the sender
 *   post_route     sends it to the home of its id or, if it is `addressed`, to that rank
 *   post_enter     enters it in the table of `residents`
 *   post_address   replaces its id by the address, and raises `unknown` to 1 + any id that has none
 *   post_keys      gives the keys of the letters in `items`, which it first lists if they are `fresh`
 *   post_starts    for each row and one more, finds where it starts among the `total` sorted keys
 *
 *   links_list     makes two of each edge, one to either end; none of an agent's edge to itself
 *   links_turn     turns one that has arrived back to its sender, with this agent's address as the order
 *   links_ask      once for each agent on another rank, sends its row there, and notes the slot in `slots`
 *   links_point    gives the row of each sorted one's agent or of its copy in `rows`, or −1 for a repeat */
typedef struct {
    int64_t count, total, row_count, table_size;
    char *letters;
    int bytes;
    bool addressed, fresh;
    LetterKey key;
    Router router;
    const Letter *residents;
    const int64_t *ids, *edges;
    const int32_t *own_rows; /* or NULL for the first */
    int32_t *table, *items, *start, *slots, *rows;
    int64_t *keys, *unknown;
} PostWork;

#define POST_KERNELS(K)        \
    K(post_register, PostWork) \
    K(post_route, PostWork)    \
    K(post_enter, PostWork)    \
    K(post_address, PostWork)  \
    K(post_keys, PostWork)     \
    K(post_starts, PostWork)   \
    K(links_list, PostWork) K(links_turn, PostWork) K(links_ask, PostWork) K(links_point, PostWork)
