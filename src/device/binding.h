/* Which rank gets which GPU, and how many threads: pure functions of what the ranks of one node can see. */
#pragma once
#include "api/backend.h"
#include "base/status.h"
#include <sched.h>

typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA } BackendChoice;
enum { CARD_LIMIT = 32, NO_CARD = -1 };

/* What one rank asks for and sees. A scheduler may show each rank other cards, so only UUIDs compare. */
typedef struct {
    BackendChoice choice;
    bool insists; /* on its `chosen` card, even if others use it */
    int chosen, card_count;
    Card cards[CARD_LIMIT];
    cpu_set_t cores;
} RankView;

/* Gives each of a node's ranks an index into its own cards, or NO_CARD. Ranks that ask for CUDA go first and
 * take the least used card; the others take a card only if it is free. */
LOCAL void binding_choose(const RankView *views, int ranks, int *cards);

/* How many ranks, itself included, use the same memory as `rank`: its card's, or the host's. */
LOCAL int binding_sharers(const RankView *views, int ranks, const int *cards, int rank);

/* How many ranks, itself included, may run on any of the cores of `rank`. */
LOCAL int binding_core_sharers(const RankView *views, int ranks, int rank);
