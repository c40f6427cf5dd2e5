/* Each rank's share of a job, and the memory that it takes. */
#include "math/portable.h"
#include "simulation/division.h"
#include <stdlib.h>
#include <string.h>

/* Cautious round figures. They decide only whether more ranks are worth using. */
static double exchange_seconds(const Plan *plan, int ranks, bool linked) {
    if (ranks == 1) return 0;
    double latency = linked ? 30e-6 : 10e-6, bandwidth = linked ? 20e9 : 2e9;
    return latency * log2(ranks) * fmax(plan->exchanges, 1) + plan->exchange_bytes / bandwidth;
}

static bool same_kind(const RankInfo *a, const RankInfo *b) {
    return strcmp(a->kind.text, b->kind.text) == 0;
}

/* The kind of device that always works: the first GPU's, or else the first rank's. Timing never chooses it,
 * so a job that runs on one kind has the same bits every time. */
static const RankInfo *leader_of(const RankInfo *members, int ranks) {
    const RankInfo *leader = NULL;
    for (const RankInfo *member = members; member < members + ranks; ++member)
        if (!member->unable && (!leader || (member->on_gpu && !leader->on_gpu))) leader = member;
    return leader ? leader : members;
}

typedef struct {
    int rank;
    bool leads;
    double speed;
    double seconds; /* of a step, if it and all before it work */
} Candidate;

static int better_first(const void *a, const void *b) {
    const Candidate *first = a, *second = b;
    if (first->leads != second->leads) return first->leads ? -1 : 1;
    return first->speed > second->speed ? -1 : first->speed < second->speed ? 1 : first->rank - second->rank;
}

/* A short trial is noisy, so like devices that measure alike count as equal. */
static double smoothed_speed(const RankInfo *members, int ranks, const RankInfo *member) {
    double speed = member->speed;
    for (const RankInfo *other = members; other < members + ranks; ++other) {
        bool alike = same_kind(other, member) && (other->on_gpu || other->threads == member->threads);
        if (alike && other->speed < 1.5 * member->speed) speed = fmax(speed, other->speed);
    }
    return speed;
}

static void share_evenly(RankInfo *members, int ranks) {
    int able = 0;
    for (int r = 0; r < ranks; ++r) able += !members[r].unable;
    for (int r = 0; r < ranks; ++r) members[r].share = members[r].unable ? 0 : 1.0 / able;
}

static void time_choices(const RankInfo *members, Candidate *order, int ranks, const Plan *plan,
                         bool linked) {
    double speed = 0;
    for (int used = 1; used <= ranks && !members[order[used - 1].rank].unable; ++used) {
        Candidate *newest = &order[used - 1];
        speed += newest->speed;
        linked &= members[newest->rank].on_gpu && !members[newest->rank].shares_gpu;
        newest->seconds = plan->effort / speed + exchange_seconds(plan, used, linked);
        /* Mixing kinds costs the run its repeatable bits, and so must gain more than a little. In a very
         * short step the trial timed only latency, which sharing does not shorten, so only memory can call
         * for it. */
        if (!newest->leads)
            newest->seconds = 1.1 * newest->seconds + 2e-3 + (plan->effort / speed < 1e-3 ? 1e6 : 0);
    }
}

static Status choose_ranks(RankInfo *members, Candidate *order, int ranks, SharesFit *check, void *context) {
    for (bool fit = false; !fit;) {
        int last = 0;
        double speed = 0;
        for (int k = 1; k < ranks; ++k) last = order[k].seconds < order[last].seconds ? k : last;
        if (isinf(order[last].seconds)) {
            share_evenly(members, ranks);
            break;
        }
        order[last].seconds = INFINITY;
        for (int k = 0; k <= last; ++k) speed += order[k].speed;
        for (int k = 0; k < ranks; ++k) members[order[k].rank].share = k <= last ? order[k].speed / speed : 0;
        TRY(check(context, &fit));
    }
    return OK;
}

Status balance_by_speed(RankInfo *members, int ranks, const Plan *plan, bool may_link, SharesFit *check,
                        void *context) {
    SCOPED_POOL pool = {0};
    Candidate *order = NULL;
    TRY(POOL_ALLOCATE(&pool, order, ranks));
    const RankInfo *leader = leader_of(members, ranks);
    for (int r = 0; r < ranks; ++r)
        order[r] = (Candidate){.rank = r,
                               .leads = !members[r].unable && same_kind(&members[r], leader),
                               .speed = members[r].unable ? 0 : smoothed_speed(members, ranks, &members[r]),
                               .seconds = INFINITY};
    qsort(order, ranks, sizeof *order, better_first);
    time_choices(members, order, ranks, plan, may_link);
    return choose_ranks(members, order, ranks, check, context);
}

/* Tells all ranks what this one has noted of itself. */
static Status share_info(Simulation *self) {
    RankInfo own = self->ranks[self->world->rank];
    return comm_gather(self->world, &own, self->ranks, sizeof own);
}

/* All ranks measure at once, so that those which share cores or a card see it. */
static Status measure_speeds(Simulation *self) {
    const Task *task = &self->task;
    TRY(comm_agree(self->world, OK));
    Comm one = self->placement.machine->alone;
    Device device = device_view(&self->device);
    device.budget = SIZE_MAX; /* a trial is small, but a budget can be smaller */
    Team alone;
    double share = 1;
    Status status = team_open(&alone, &one, &device, &share);
    if (status == OK)
        status =
            task->workload->measure(task->self, &task->plan, &alone, &self->ranks[self->world->rank].speed);
    team_close(&alone);
    self->device.refused = device.refused;
    TRY(status);
    return share_info(self);
}

/* Runs the workload's own allocations for this rank's share, on a copy of its state and a counting device. */
static Status count_memory(Simulation *self) {
    const Workload *workload = self->task.workload;
    RankInfo *own = &self->ranks[self->world->rank];
    own->bytes = 0;
    if (own->share == 0) return OK;
    SCOPED_POOL pool = {0};
    double *shares = pool_allocate(&pool, self->world->size, sizeof *shares);
    void *copy = pool_allocate(&pool, 1, workload->size);
    if (!shares || !copy) return FAILED;
    int place = 0, working = 0;
    for (const RankInfo *rank = self->ranks; rank < self->ranks + self->world->size; ++rank) {
        if (rank == own) place = working;
        if (rank->share > 0) shares[working++] = rank->share;
    }
    return team_count(&self->device, place, working, shares, workload->allocate,
                      memcpy(copy, self->task.self, workload->size), &own->bytes);
}

static Status check_fit(void *simulation, bool *fit) {
    Simulation *self = simulation;
    *fit = count_memory(self) == OK && self->ranks[self->world->rank].bytes <= (double)self->device.budget;
    return comm_reduce(self->world, fit, 1, MPI_C_BOOL, MPI_LAND);
}

Status balance_ranks(Simulation *self) {
    const Settings *settings = &self->placement.settings;
    const Plan *plan = &self->task.plan;
    int ranks = self->world->size;
    bool none_able = true;
    self->ranks[self->world->rank].unable = plan->unable;
    TRY(share_info(self));
    for (int r = 0; r < ranks; ++r) none_able &= self->ranks[r].unable;
    if (none_able) return FAIL(BAD_INPUT, "no rank can run this job: %s", plan->unable);
    if (settings->even || ranks == 1) {
        share_evenly(self->ranks, ranks);
    } else {
        TRY(measure_speeds(self));
        TRY(balance_by_speed(self->ranks, ranks, plan, settings->transport != TRANSPORT_MPI, check_fit,
                             self));
    }
    if (count_memory(self) != OK) return device_status(&self->device) != OK ? FAILED : BAD_INPUT;
    TRY(share_info(self));
    for (int r = 0; r < ranks; ++r)
        if (self->ranks[r].bytes > self->ranks[r].budget)
            return FAIL(BAD_INPUT, "rank %d needs %s for this job, but its budget is %s; %s", r,
                        label_bytes(self->ranks[r].bytes).text, label_bytes(self->ranks[r].budget).text,
                        settings->max_memory ? "raise --max-memory" : "use more nodes or a smaller job");
    return OK;
}
