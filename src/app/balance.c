#include "app/balance.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

double balance_bytes(const Plan *plan, double share) {
    return plan->rank_bytes + ceil(share * (double)plan->items) * plan->item_bytes;
}

/* Cautious round figures. They decide only whether more ranks are worth using. */
static double exchange_seconds(const Plan *plan, int ranks, bool linked) {
    if (ranks == 1) return 0;
    double latency = linked ? 30e-6 : 10e-6, bandwidth = linked ? 20e9 : 2e9;
    return latency * log2(ranks) + plan->exchange_bytes / bandwidth;
}

/* A short trial is noisy, so like devices that measure alike count as equal. */
static void smooth_speeds(const Member *members, int ranks, double *speeds) {
    for (int r = 0; r < ranks; ++r) {
        speeds[r] = members[r].speed;
        for (const Member *other = members; other < members + ranks; ++other) {
            bool alike = strcmp(other->kind.text, members[r].kind.text) == 0 &&
                         (other->on_gpu || other->threads == members[r].threads);
            if (alike && other->speed < 1.5 * members[r].speed) speeds[r] = fmax(speeds[r], other->speed);
        }
    }
}

static int faster_first(const void *a, const void *b, void *speeds) {
    int first = *(const int *)a, second = *(const int *)b;
    double difference = ((double *)speeds)[second] - ((double *)speeds)[first];
    return difference > 0 ? 1 : difference < 0 ? -1 : first - second;
}

static void share_evenly(Member *members, int ranks) {
    for (int r = 0; r < ranks; ++r) members[r].share = 1.0 / ranks;
}

static Status choose_ranks(Member *members, int ranks, const Plan *plan, bool linked, Pool *pool) {
    double *speeds = NULL;
    int *order = NULL;
    TRY(POOL_ALLOCATE(pool, speeds, ranks));
    TRY(POOL_ALLOCATE(pool, order, ranks));
    smooth_speeds(members, ranks, speeds);
    for (int r = 0; r < ranks; ++r) order[r] = r;
    qsort_r(order, ranks, sizeof *order, faster_first, speeds);

    int best = 0;
    double speed = 0, best_speed = 0, best_seconds = INFINITY;
    for (int used = 1; used <= ranks; ++used) {
        const Member *newest = &members[order[used - 1]];
        speed += speeds[order[used - 1]];
        linked &= newest->on_gpu && !newest->shares_gpu;
        double seconds = plan->effort / speed + exchange_seconds(plan, used, linked);
        /* Mixing kinds costs the run its repeatable bits, and so must gain more than a little. */
        if (strcmp(newest->kind.text, members[order[0]].kind.text) != 0) seconds *= 1.05;
        bool fits = true;
        for (int k = 0; k < used; ++k)
            fits &= balance_bytes(plan, speeds[order[k]] / speed) <= members[order[k]].budget;
        if (!fits || seconds >= best_seconds) continue;
        best = used;
        best_speed = speed;
        best_seconds = seconds;
    }
    for (int k = 0; k < ranks; ++k) members[order[k]].share = k < best ? speeds[order[k]] / best_speed : 0;
    if (!best) share_evenly(members, ranks);
    return OK;
}

Status balance_by_speed(Member *members, int ranks, const Plan *plan, bool may_link) {
    Pool pool = {0};
    Status status = choose_ranks(members, ranks, plan, may_link, &pool);
    pool_clear(&pool);
    return status;
}

/* All ranks measure at once, so that those which share cores or a card see it. */
static Status measure_speeds(Roster *roster, const Workload *workload, const void *self) {
    double *speeds = NULL, speed = 0, whole = 1;
    TRY(POOL_ALLOCATE(&roster->pool, speeds, roster->world->size));
    TRY(comm_agree(roster->world, OK));
    Comm one;
    Team alone;
    comm_open(&one, MPI_COMM_SELF);
    size_t budget = roster->device.budget;
    roster->device.budget = SIZE_MAX; /* a trial is small, but a budget can be smaller */
    Status status = team_open(&alone, &one, &roster->device, &whole, false);
    if (status == OK) status = workload->measure(self, &alone, &speed);
    team_close(&alone);
    comm_close(&one);
    roster->device.budget = budget;
    TRY(status);
    TRY(comm_gather(roster->world, &speed, speeds, sizeof speed));
    for (int r = 0; r < roster->world->size; ++r) roster->members[r].speed = speeds[r];
    return OK;
}

Status balance_ranks(Roster *roster, const Options *options, const Workload *workload, const void *self,
                     const Plan *plan) {
    int ranks = roster->world->size;
    if (options->even || ranks == 1) {
        share_evenly(roster->members, ranks);
    } else {
        TRY(measure_speeds(roster, workload, self));
        TRY(balance_by_speed(roster->members, ranks, plan, options->transport != TRANSPORT_MPI));
    }
    for (int r = 0; r < ranks; ++r) {
        const Member *member = &roster->members[r];
        double bytes = balance_bytes(plan, member->share);
        if (member->share > 0 && bytes > member->budget)
            return FAIL(BAD_INPUT, "rank %d needs %s for this job, but its budget is %s; %s", r,
                        label_bytes(bytes).text, label_bytes(member->budget).text,
                        options->max_memory ? "raise --max-memory" : "use more nodes or a smaller job");
    }
    return OK;
}
