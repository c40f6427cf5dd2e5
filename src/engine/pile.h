/* A list that grows on the host, and that kernels then read. It starts zeroed, and must stay where it is
 * until the team closes. */
#pragma once
#include "comm/team.h"

typedef struct {
    Buffer host, card;
    int64_t count;
} Pile;

LOCAL Status pile_add(Pile *pile, Team *team, const void *items, int64_t count, size_t item_bytes);
#define PILE_ADD(pile, team, item) pile_add(pile, team, item, 1, sizeof *(item))

/* Points `*pointer` at the items as the device sees them: a copy on a GPU, and else the list itself. */
LOCAL Status pile_publish(Pile *pile, Team *team, size_t item_bytes, void *pointer);
#define PILE_PUBLISH(pile, team, pointer) pile_publish(pile, team, sizeof *(pointer), (void *)&(pointer))

LOCAL void pile_release(Pile *pile);
