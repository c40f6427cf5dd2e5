#include "device/binding.h"
#include <string.h>

static int users_of(const Card *card, const RankView *views, int ranks, const int *cards) {
    int users = 0;
    for (int r = 0; r < ranks; ++r) {
        if (cards[r] == NO_CARD)
            users += card == NULL;
        else
            users += card && memcmp(views[r].cards[cards[r]].uuid, card->uuid, sizeof card->uuid) == 0;
    }
    return users;
}

static void choose_for(BackendChoice choice, const RankView *views, int ranks, int *cards) {
    for (int r = 0; r < ranks; ++r) {
        if (views[r].choice != choice || views[r].insists) continue;
        int best = NO_CARD, fewest = choice == BACKEND_CUDA ? ranks : 1;
        for (int k = 0; k < views[r].card_count; ++k) {
            int users = users_of(&views[r].cards[k], views, ranks, cards);
            if (users >= fewest) continue;
            best = k;
            fewest = users;
        }
        cards[r] = best;
    }
}

void binding_choose(const RankView *views, int ranks, int *cards) {
    for (int r = 0; r < ranks; ++r) cards[r] = views[r].insists ? views[r].chosen : NO_CARD;
    choose_for(BACKEND_CUDA, views, ranks, cards);
    choose_for(BACKEND_AUTO, views, ranks, cards);
}

int binding_sharers(const RankView *views, int ranks, const int *cards, int rank) {
    return users_of(cards[rank] == NO_CARD ? NULL : &views[rank].cards[cards[rank]], views, ranks, cards);
}

int binding_core_sharers(const RankView *views, int ranks, int rank) {
    int sharers = 0;
    for (int r = 0; r < ranks; ++r) {
        cpu_set_t common;
        CPU_AND(&common, &views[r].cores, &views[rank].cores);
        sharers += r == rank || CPU_COUNT(&common) > 0;
    }
    return sharers;
}
