#include "device/binding.h"
#include <string.h>

static int users_of(const Card *card, const Sight *sights, int ranks, const int *cards) {
    int users = 0;
    for (int r = 0; r < ranks; ++r) {
        if (cards[r] == NO_CARD)
            users += card == NULL;
        else
            users += card && memcmp(sights[r].cards[cards[r]].uuid, card->uuid, sizeof card->uuid) == 0;
    }
    return users;
}

static void choose_for(Wish wish, const Sight *sights, int ranks, int *cards) {
    for (int r = 0; r < ranks; ++r) {
        if (sights[r].wish != wish || sights[r].insists) continue;
        int best = NO_CARD, fewest = wish == WISH_CUDA ? ranks : 1;
        for (int k = 0; k < sights[r].card_count; ++k) {
            int users = users_of(&sights[r].cards[k], sights, ranks, cards);
            if (users >= fewest) continue;
            best = k;
            fewest = users;
        }
        cards[r] = best;
    }
}

void binding_choose(const Sight *sights, int ranks, int *cards) {
    for (int r = 0; r < ranks; ++r) cards[r] = sights[r].insists ? sights[r].chosen : NO_CARD;
    choose_for(WISH_CUDA, sights, ranks, cards);
    choose_for(WISH_AUTO, sights, ranks, cards);
}

int binding_sharers(const Sight *sights, int ranks, const int *cards, int rank) {
    return users_of(cards[rank] == NO_CARD ? NULL : &sights[rank].cards[cards[rank]], sights, ranks, cards);
}

int binding_core_sharers(const Sight *sights, int ranks, int rank) {
    int sharers = 0;
    for (int r = 0; r < ranks; ++r) {
        cpu_set_t common;
        CPU_AND(&common, &sights[r].cores, &sights[rank].cores);
        sharers += r == rank || CPU_COUNT(&common) > 0;
    }
    return sharers;
}
