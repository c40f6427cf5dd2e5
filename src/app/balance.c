#include "app/balance.h"
#include "math/portable.h"
#include <stdlib.h>
#include <string.h>

/* Cautious round figures. They decide only whether more ranks are worth using. */
static double exchange_seconds(const Plan *plan, int ranks, bool linked) {
    if (ranks == 1) return 0;
    double latency = linked ? 30e-6 : 10e-6, bandwidth = linked ? 20e9 : 2e9;
    return latency * log2(ranks) + plan->exchange_bytes / bandwidth;
}

static bool same_kind(const Member *a, const Member *b) {
    return strcmp(a->kind.text, b->kind.text) == 0;
}

/* The kind of device that always works: the first GPU's, or else the first rank's. Timing never chooses it,
 * so a job that runs on one kind has the same bits every time. */
static const Member *leader_of(const Member *members, int ranks) {
    const Member *leader = NULL;
    for (const Member *member = members; member < members + ranks; ++member)
        if (!member->unable && (!leader || (member->on_gpu && !leader->on_gpu))) leader = member;
    return leader ? leader : members;
}

typedef struct {
    int rank;
    bool leads;
    double speed;
} Candidate;

static int better_first(const void *a, const void *b) {
    const Candidate *first = a, *second = b;
    if (first->leads != second->leads) return first->leads ? -1 : 1;
    return first->speed > second->speed ? -1 : first->speed < second->speed ? 1 : first->rank - second->rank;
}

/* A short trial is noisy, so like devices that measure alike count as equal. */
static double smoothed_speed(const Member *members, int ranks, const Member *member) {
    double speed = member->speed;
    for (const Member *other = members; other < members + ranks; ++other) {
        bool alike = same_kind(other, member) && (other->on_gpu || other->threads == member->threads);
        if (alike && other->speed < 1.5 * member->speed) speed = fmax(speed, other->speed);
    }
    return speed;
}

static void share_evenly(Member *members, int ranks) {
    int able = 0;
    for (int r = 0; r < ranks; ++r) able += !members[r].unable;
    for (int r = 0; r < ranks; ++r) members[r].share = members[r].unable ? 0 : 1.0 / able;
}

static void choose_ranks(Member *members, const Candidate *order, int ranks, const Plan *plan, bool linked) {
    int best = 0;
    double speed = 0, best_speed = 0, best_seconds = INFINITY;
    for (int used = 1; used <= ranks && !members[order[used - 1].rank].unable; ++used) {
        const Candidate *newest = &order[used - 1];
        speed += newest->speed;
        linked &= members[newest->rank].on_gpu && !members[newest->rank].shares_gpu;
        double seconds = plan->effort / speed + exchange_seconds(plan, used, linked);
        /* Mixing kinds costs the run its repeatable bits, and so must gain more than a little. */
        if (!newest->leads) seconds = 1.1 * seconds + 2e-3;
        /* In so short a step the trial timed only latency, which sharing does not shorten. */
        if (!newest->leads && best && plan->effort / speed < 1e-3) break;
        bool fits = true;
        for (int k = 0; k < used; ++k) {
            double budget = members[order[k].rank].budget;
            fits &= plan_bytes(plan, order[k].speed / speed, budget) <= budget;
        }
        if (!fits || seconds >= best_seconds) continue;
        best = used;
        best_speed = speed;
        best_seconds = seconds;
    }
    for (int k = 0; k < ranks; ++k) members[order[k].rank].share = k < best ? order[k].speed / best_speed : 0;
    if (!best) share_evenly(members, ranks);
}

Status balance_by_speed(Member *members, int ranks, const Plan *plan, bool may_link) {
    Pool pool = {0};
    Candidate *order = NULL;
    TRY(POOL_ALLOCATE(&pool, order, ranks));
    const Member *leader = leader_of(members, ranks);
    for (int r = 0; r < ranks; ++r)
        order[r] = (Candidate){r, !members[r].unable && same_kind(&members[r], leader),
                               members[r].unable ? 0 : smoothed_speed(members, ranks, &members[r])};
    qsort(order, ranks, sizeof *order, better_first);
    choose_ranks(members, order, ranks, plan, may_link);
    pool_clear(&pool);
    return OK;
}

/* All ranks measure at once, so that those which share cores or a card see it. */
static Status measure_speeds(Roster *roster, const Workload *workload, const void *self) {
    double *speeds = NULL, speed = 0, share = 1;
    TRY(POOL_ALLOCATE(&roster->pool, speeds, roster->world->size));
    TRY(comm_agree(roster->world, OK));
    Comm one;
    Team alone;
    comm_open(&one, MPI_COMM_SELF);
    size_t budget = roster->device.budget;
    roster->device.budget = SIZE_MAX; /* a trial is small, but a budget can be smaller */
    Status status = team_open(&alone, &one, &roster->device, &share);
    if (status == OK) status = workload->measure(self, &alone, &speed);
    team_close(&alone);
    comm_close(&one);
    roster->device.budget = budget;
    TRY(status);
    TRY(comm_gather(roster->world, &speed, speeds, sizeof speed));
    for (int r = 0; r < roster->world->size; ++r) roster->members[r].speed = speeds[r];
    return OK;
}

static Status find_unable(Roster *roster, const Plan *plan) {
    bool *unable = NULL, mine = plan->unable, all = true;
    TRY(POOL_ALLOCATE(&roster->pool, unable, roster->world->size));
    TRY(comm_gather(roster->world, &mine, unable, sizeof mine));
    for (int r = 0; r < roster->world->size; ++r) all &= roster->members[r].unable = unable[r];
    return all ? FAIL(BAD_INPUT, "no rank can run this job: %s", plan->unable) : OK;
}

Status balance_ranks(Roster *roster, const Options *options, const Workload *workload, const void *self,
                     const Plan *plan) {
    int ranks = roster->world->size;
    TRY(find_unable(roster, plan));
    if (options->even || ranks == 1) {
        share_evenly(roster->members, ranks);
    } else {
        TRY(measure_speeds(roster, workload, self));
        TRY(balance_by_speed(roster->members, ranks, plan, options->transport != TRANSPORT_MPI));
    }
    for (int r = 0; r < ranks; ++r) {
        const Member *member = &roster->members[r];
        double bytes = plan_bytes(plan, member->share, member->budget);
        if (member->share > 0 && bytes > member->budget)
            return FAIL(BAD_INPUT, "rank %d needs %s for this job, but its budget is %s; %s", r,
                        label_bytes(bytes).text, label_bytes(member->budget).text,
                        options->max_memory ? "raise --max-memory" : "use more nodes or a smaller job");
    }
    return OK;
}
