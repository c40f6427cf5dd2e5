/* What the kernels of api/agents.h for births and claims do to item i. */
#pragma once
#include "api/agents.h"
#include "math/cells.h"
#include "math/router.h"

SHARED_FORMULA void births_list_one(const BirthWork *work, int64_t i) {
    work->parents[i] = work->births[i * work->stride].parent;
}

SHARED_FORMULA void births_route_one(const BirthWork *work, int64_t i) {
    int64_t parent = work->births[i].parent;
    int rank = (int)count_below(work->splitters, work->router.ranks - 1, parent);
    int64_t *record = (int64_t *)router_take(&work->router, rank, sizeof *record);
    if (!record) return;
    *record = parent;
    work->slots[i] = record - (int64_t *)work->router.outbox;
}

SHARED_FORMULA void births_rank_one(const BirthWork *work, int64_t i) {
    work->numbers[i] = work->next_id + count_below(work->parents, work->total, work->numbers[i]);
}

SHARED_FORMULA void births_number_one(const BirthWork *work, int64_t i) {
    work->ids[work->births[i].row] = work->numbers[work->slots ? work->slots[i] : i] + work->births[i].order;
}

SHARED_FORMULA void claims_route_one(const ClaimWork *work, int64_t i) {
    int judge = key_rank(work->claims[i].key, work->router.ranks);
    AgentClaim *claim = (AgentClaim *)router_take(&work->router, judge, sizeof(AgentClaim));
    if (!claim) return;
    *claim = work->claims[i];
    claim->rank = work->router.rank;
}

/* A lot's lowest bit is its slot, so no two claims tie. */
SHARED_FORMULA bool claim_beats(const AgentClaim *a, const AgentClaim *b) {
    return a->priority != b->priority ? a->priority > b->priority
           : a->lot != b->lot         ? a->lot > b->lot
                                      : a->id < b->id;
}

/* An entry never changes its key, and only ever goes to a better claim, so the order of arrival leaves no
 * trace. */
SHARED_FORMULA void claims_enter_one(const ClaimWork *work, int64_t i) {
    int32_t holder = -1;
    for (int64_t place = key_slot(work->claims[i].key, work->table_size);;) {
        int32_t found = atomic_swap_if(&work->table[place], holder, (int32_t)i);
        if (found == holder) return;
        bool rival = work->claims[found].key == work->claims[i].key;
        if (rival && !claim_beats(&work->claims[i], &work->claims[found])) return;
        holder = rival ? found : -1;
        if (!rival && ++place == work->table_size) place = 0;
    }
}

SHARED_FORMULA void claims_reply_one(const ClaimWork *work, int64_t i) {
    const AgentClaim *claim = &work->claims[i];
    int64_t place = key_slot(work->claims[i].key, work->table_size);
    while (work->claims[work->table[place]].key != claim->key)
        if (++place == work->table_size) place = 0;
    if (work->table[place] != i || claim->home < 0) return;
    if (claim->rank == work->router.rank && !work->router.outbox)
        atomic_add32(&work->won[claim->home / 2], 1 << claim->home % 2);
    int64_t *home = claim->rank == work->router.rank
                        ? NULL
                        : (int64_t *)router_take(&work->router, (int)claim->rank, sizeof *home);
    if (home) *home = claim->home;
}

SHARED_FORMULA void claims_award_one(const ClaimWork *work, int64_t i) {
    atomic_add32(&work->won[work->homes[i] / 2], 1 << work->homes[i] % 2);
}
