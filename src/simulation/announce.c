/* Telling the user what is about to run, and where. */
#include "base/log.h"
#include "simulation/division.h"
#include <inttypes.h>
#include <string.h>

enum { LISTED_RANKS = 16 };

static void announce_job(const Task *task) {
    const Plan *plan = &task->plan;
    const Schedule *schedule = plan->schedule;
    Label steps = label_print("%s", schedule ? ", no steps" : "");
    if (schedule && schedule->steps > schedule->step)
        steps = label_print(", steps %" PRId64 " to %" PRId64, schedule->step, schedule->steps);
    log_info("%s: %s%s", task->workload->name, plan->summary, steps.text);
    for (const Text *remark = task->job.remarks; remark; remark = remark->next) log_info("%s", remark->text);
}

static Status announce_ranks(const Simulation *self, int *working) {
    const Plan *plan = &self->task.plan;
    SCOPED_POOL pool = {0};
    int ranks = self->world->size;
    double *shares = NULL;
    TRY(POOL_ALLOCATE(&pool, shares, ranks));
    for (int r = 0; r < ranks; ++r)
        if (self->ranks[r].share > 0) shares[(*working)++] = self->ranks[r].share;
    for (int r = 0, place = 0; r < ranks; ++r) {
        const RankInfo *member = &self->ranks[r];
        Label part = label_print("idle, as the job %s",
                                 member->unable ? "has no kernel for it" : "runs no faster with it");
        if (member->share > 0)
            part = label_print("share %.3g%%, %" PRId64 " %s, memory %s", 100 * member->share,
                               slice_by_share(plan->items, shares, *working, place++).count, plan->item_name,
                               label_bytes(member->bytes).text);
        (r < LISTED_RANKS ? log_info : log_detail)("  rank %d on %s: %s: %s", r, member->host,
                                                   member->device.text, part.text);
        if (member->speed > 0) log_detail("    its trial ran at %.3g a second", member->speed);
    }
    if (ranks > LISTED_RANKS && !log_shows(LOG_VERBOSE))
        log_info("  and %d more ranks, which -v lists", ranks - LISTED_RANKS);
    return OK;
}

/* Each reason once. */
static void announce_unused_gpus(const Simulation *self) {
    const RankInfo *members = self->ranks;
    for (int r = 0; r < self->world->size; ++r) {
        int earlier = 0, later = 0;
        for (int other = 0; other < self->world->size; ++other)
            if (other != r && strcmp(members[other].why_no_gpu, members[r].why_no_gpu) == 0)
                ++*(other < r ? &earlier : &later);
        if (members[r].on_gpu || earlier) continue;
        Label ranks = label_print("rank %d%s", r, later ? label_print(" and %d more", later).text : "");
        if (members[r].gpu_failed)
            log_warning("the GPU of %s on %s failed: %s; the job goes on with CPU kernels there", ranks.text,
                        members[r].host, members[r].why_no_gpu);
        else
            log_info("No GPU for %s: %s.", ranks.text, members[r].why_no_gpu);
    }
}

static void announce_cautions(const Simulation *self) {
    const RankInfo *first = NULL, *confined = NULL;
    bool mixed = false;
    for (const RankInfo *member = self->ranks; member < self->ranks + self->world->size; ++member) {
        if (member->share == 0) continue;
        if (!first) first = member;
        mixed |= strcmp(member->kind.text, first->kind.text) != 0;
        bool cores_to_spare = member->cores * member->node_ranks * 2 <= member->node_cores;
        if (!member->on_gpu && member->cores == 1 && (member->threads > 1 || cores_to_spare) &&
            member->node_cores > 1)
            confined = member;
    }
    if (mixed)
        log_info("The devices are of mixed kinds, so this run repeats bit for bit only with --balance even "
                 "and the same ranks.");
    if (confined)
        (confined->threads > 1 ? log_warning
                               : log_info)("Rank %d is bound to 1 of %d cores; for threads to help, pass "
                                           "--bind-to none to mpirun, or --cpus-per-task to srun.",
                                           (int)(confined - self->ranks), confined->node_cores);
}

Status announce_plan(const Simulation *self) {
    if (!log_shows(LOG_QUIET)) return OK;
    int working = 0;
    announce_job(&self->task);
    TRY(announce_ranks(self, &working));
    if (self->task.plan.memory_varies)
        log_info("Memory is an estimate, as %s.", self->task.plan.memory_varies);
    if (working > 1) log_info("Ranks exchange through %s.", self->linked ? "NCCL" : "MPI");
    announce_unused_gpus(self);
    announce_cautions(self);
    return OK;
}
