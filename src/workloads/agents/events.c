#include "workloads/agents/events.h"
#include "math/cells.h"

Status events_allocate(Events *events, Team *team, int64_t agents, int slots) {
    int64_t claims = agents * slots, away = team->comm->size > 1 ? claims : 0;
    TRY(POOL_ALLOCATE(&team->pool, events->birth_slices, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, events->ranks, team->comm->size));
    TRY(route_create(&events->to_judges, team, sizeof(AgentClaim)));
    TRY(route_create(&events->to_winners, team, sizeof(int64_t)));
    TRY(route_reserve(&events->to_judges, away, away));
    TRY(team_reserve(team, &events->table, (2 * claims + 1) * sizeof(int32_t)));
    return events_reserve(events, team, agents / 8, claims, &(ModelCall){0});
}

Status events_reserve(Events *events, Team *team, int64_t births, int64_t claims, ModelCall *call) {
    TRY(team_reserve(team, &events->births, births * sizeof *call->births));
    TRY(team_reserve(team, &events->claims, claims * sizeof *call->claims));
    call->births = events->births.memory;
    call->claims = events->claims.memory;
    call->birth_capacity = (int64_t)(events->births.bytes / sizeof *call->births);
    call->claim_capacity = (int64_t)(events->claims.bytes / sizeof *call->claims);
    return OK;
}

/* Children are numbered by parent's id and then order of birth, which no split or restart changes. */
static Status number_births(Events *events, const FieldSet *agents, int64_t *next_id) {
    Team *team = agents->team;
    Slice own = events->birth_slices[team->comm->rank];
    int64_t total = slices_end(events->birth_slices, team->comm->size);
    if (!total) return OK;
    if (total > INT32_MAX) return FAIL(FAILED, "one phase had more than 2^31 births");
    TRY(team_reserve(team, &events->parents, total * sizeof(int64_t)));
    TRY(team_reserve(team, &events->spare, total * sizeof(int64_t)));
    TRY(team_reserve(team, &events->scratch, order_scratch_bytes(total)));
    int64_t *parents = events->parents.memory;
    BirthWork work = {.count = own.count,
                      .total = total,
                      .next_id = *next_id,
                      .births = events->births.memory,
                      .parents = parents + own.first,
                      .ids = (int64_t *)agents->now.base};
    LAUNCH(team->device, births_list, &work);
    TRY(team_gather(team, parents, sizeof *parents, events->birth_slices));
    int bits = 64 - __builtin_clzll((uint64_t)*next_id | 1);
    LAUNCH(team->device, order_keys,
           (&(OrderKeys){.count = total,
                         .bits = bits,
                         .keys = parents,
                         .spare = events->spare.memory,
                         .scratch = events->scratch.memory}));
    work.parents = parents;
    LAUNCH(team->device, births_number, &work);
    *next_id += total;
    return OK;
}

static Status judge_claims(Events *events, const FieldSet *agents, int64_t count) {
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

Status events_settle(Events *events, const FieldSet *agents, const PhaseCounts *counts, int64_t *next_id) {
    Team *team = agents->team;
    TRY(team_share(team, (int64_t[]){counts->births, counts->claims}, events->ranks, sizeof *events->ranks));
    int64_t births = 0, claims = 0;
    for (int r = 0; r < team->comm->size; ++r) {
        events->birth_slices[r] = (Slice){births, events->ranks[r][0]};
        births += events->ranks[r][0];
        claims += events->ranks[r][1];
    }
    TRY(number_births(events, agents, next_id));
    return claims ? judge_claims(events, agents, counts->claims) : OK;
}
