#include "workloads/agents/events.h"
#include "engine/post.h"
#include "math/cells.h"

enum { SAMPLES = 32 };

Status events_allocate(Events *events, Team *team, const PhaseCounts *usual) {
    int64_t away = team->comm->size > 1 ? usual->claims : 0;
    TRY(DEVICE_ALLOCATE(team->device, events->splitters, larger(team->comm->size, SAMPLES)));
    TRY(route_create(&events->to_numberers, team, sizeof(int64_t)));
    TRY(route_create(&events->to_judges, team, sizeof(AgentClaim)));
    TRY(route_create(&events->to_winners, team, sizeof(int64_t)));
    TRY(route_reserve(&events->to_judges, away, away));
    TRY(team_reserve(team, &events->table, (2 * usual->claims + 1) * sizeof(int32_t)));
    return events_reserve(events, team, usual, &(ModelCall){0});
}

Status events_reserve(Events *events, Team *team, const PhaseCounts *counts, ModelCall *call) {
    TRY(team_reserve(team, &events->births, counts->births * sizeof *call->births));
    TRY(team_reserve(team, &events->claims, counts->claims * sizeof *call->claims));
    TRY(team_reserve(team, &events->deposits, counts->deposits * sizeof *call->deposits));
    TRY(team_reserve(team, &events->outbox, counts->letters * events->letter_bytes));
    call->births = events->births.memory;
    call->claims = events->claims.memory;
    call->deposits = events->deposits.memory;
    call->outbox = events->outbox.memory;
    call->birth_capacity = (int64_t)(events->births.bytes / sizeof *call->births);
    call->claim_capacity = (int64_t)(events->claims.bytes / sizeof *call->claims);
    call->deposit_capacity = (int64_t)(events->deposits.bytes / sizeof *call->deposits);
    call->letter_capacity = (int64_t)events->outbox.bytes / larger(events->letter_bytes, 1);
    return OK;
}

bool events_fit(const PhaseCounts *counts, const ModelCall *call) {
    return counts->agents <= call->to.capacity && counts->births <= call->birth_capacity &&
           counts->claims <= call->claim_capacity && counts->deposits <= call->deposit_capacity &&
           counts->letters <= call->letter_capacity;
}

/* Cuts the parents' ids at quantiles of a sample, in which each stands for `row` births of its rank. */
static Status choose_splitters(Events *events, Team *team, BirthWork work, int64_t total) {
    SCOPED_POOL pool = {0};
    int64_t ranks = team->comm->size, parents[SAMPLES], *splitters = NULL, *ids = NULL;
    IdRow mine[SAMPLES] = {0}, *all = NULL, *sorted = NULL;
    work.stride = work.count / SAMPLES + 1;
    work.count = divide_up(work.count, work.stride);
    work.parents = events->splitters;
    LAUNCH(team->device, births_list, &work);
    TRY(team_copy(team, parents, work.parents, work.count * sizeof *parents));
    for (int64_t k = 0; k < work.count; ++k) mine[k] = (IdRow){parents[k], work.stride};
    TRY(POOL_ALLOCATE(&pool, all, ranks * SAMPLES));
    TRY(POOL_ALLOCATE(&pool, ids, ranks * SAMPLES));
    TRY(POOL_ALLOCATE(&pool, splitters, ranks));
    TRY(team_share(team, mine, all, sizeof mine));
    for (int64_t k = 0; k < ranks * SAMPLES; ++k) ids[k] = all[k].id;
    TRY(id_order_sort(&pool, ids, ranks * SAMPLES, &sorted));
    for (int64_t r = 0, k = 0, passed = 0; r < ranks; ++r) {
        while (k + 1 < ranks * SAMPLES && passed < total * (r + 1) / ranks)
            passed += all[sorted[k++].row].row;
        splitters[r] = sorted[k].id;
    }
    return TEAM_UPLOAD(team, events->splitters, splitters, ranks);
}

/* Sends each parent to the rank that numbers its range of ids. */
static Status send_parents(Events *events, Team *team, BirthWork *work, int64_t total) {
    Route *route = &events->to_numberers;
    TRY(choose_splitters(events, team, *work, total));
    TRY(team_reserve(team, &events->slots, work->count * sizeof *work->slots));
    work->slots = events->slots.memory;
    work->splitters = events->splitters;
    work->router = route_begin(route);
    LAUNCH(team->device, births_route, work);
    TRY(route_prepare(route, &work->router));
    LAUNCH(team->device, births_route, work);
    return route_deliver(route);
}

/* Replaces so many parents by their first children's ids. */
static Status rank_parents(Events *events, Team *team, int64_t *numbers, int64_t count, int64_t next_id) {
    int64_t before = 0;
    TRY(comm_offsets(team->comm, &(int64_t){count}, &before, 1));
    if (count > INT32_MAX)
        return FAIL(FAILED, "rank %d would number more than 2^31 births; use more ranks", team->comm->rank);
    TRY(team_reserve(team, &events->parents, count * sizeof *numbers));
    TRY(team_reserve(team, &events->spare, count * sizeof *numbers));
    TRY(team_reserve(team, &events->scratch, order_scratch_bytes(count)));
    if (!count) return OK;
    device_copy(team->device, events->parents.memory, numbers, count * sizeof *numbers);
    LAUNCH(team->device, order_keys,
           (&(OrderKeys){.count = count,
                         .bits = bits_for(next_id),
                         .keys = events->parents.memory,
                         .spare = events->spare.memory,
                         .scratch = events->scratch.memory}));
    LAUNCH(team->device, births_rank,
           (&(BirthWork){.count = count,
                         .total = count,
                         .next_id = next_id + before,
                         .parents = events->parents.memory,
                         .numbers = numbers}));
    return OK;
}

/* Children are numbered by parent's id and then order of birth, which no split or restart changes. */
Status events_number_births(Events *events, const FieldSet *agents, int64_t births, int64_t total,
                            int64_t *next_id) {
    Team *team = agents->team;
    Route *route = &events->to_numberers;
    TRY(team_reserve(team, &events->numbers, births * sizeof(int64_t)));
    BirthWork work = {.count = births,
                      .stride = 1,
                      .births = events->births.memory,
                      .parents = events->numbers.memory,
                      .numbers = events->numbers.memory,
                      .ids = fields_column(agents, agents->id)};
    if (team->comm->size == 1) {
        LAUNCH(team->device, births_list, &work);
        TRY(rank_parents(events, team, work.numbers, births, *next_id));
    } else {
        TRY(send_parents(events, team, &work, total));
        TRY(rank_parents(events, team, route->inbox.memory, route->received, *next_id));
        TRY(route_reply(route, route->inbox.memory, work.numbers, sizeof *work.numbers));
    }
    LAUNCH(team->device, births_number, &work);
    *next_id += total;
    return OK;
}

Status events_judge_claims(Events *events, const FieldSet *agents, int64_t count) {
    Team *team = agents->team;
    bool shared = team->comm->size > 1;
    ClaimWork work = {.count = count,
                      .claims = events->claims.memory,
                      .won = (int32_t *)agent_column(
                          agents->now, agents->layout->member[agents->layout->members - 1].offset)};
    if (shared) {
        work.router = route_begin(&events->to_judges);
        LAUNCH(team->device, claims_route, &work);
        TRY(route_prepare(&events->to_judges, &work.router));
        LAUNCH(team->device, claims_route, &work);
        TRY(route_deliver(&events->to_judges));
        work.count = events->to_judges.received;
        work.claims = events->to_judges.inbox.memory;
    }
    if (work.count > INT32_MAX)
        return FAIL(FAILED, "rank %d would judge more than 2^31 claims; use more ranks", team->comm->rank);
    work.table_size = 2 * work.count + 1;
    TRY(team_reserve(team, &events->table, work.table_size * sizeof *work.table));
    work.table = events->table.memory;
    device_fill(team->device, work.table, 0xff, work.table_size * sizeof *work.table);
    LAUNCH(team->device, claims_enter, &work);
    work.router = route_begin(&events->to_winners);
    LAUNCH(team->device, claims_reply, &work);
    if (!shared) return OK;
    TRY(route_prepare(&events->to_winners, &work.router));
    LAUNCH(team->device, claims_reply, &work);
    TRY(route_deliver(&events->to_winners));
    work.count = events->to_winners.received;
    work.homes = events->to_winners.inbox.memory;
    LAUNCH(team->device, claims_award, &work);
    return OK;
}
