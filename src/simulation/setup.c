#include "simulation/setup.h"
#include "base/log.h"
#include "math/digest.h"
#include "simulation/division.h"
#include <math.h>

static Status open_team(Simulation *self, Team *team, Comm *comm, bool by_share) {
    double *shares = NULL;
    TRY(POOL_ALLOCATE(&self->device.buffers, shares, comm->size));
    for (int r = 0, place = 0; r < self->world->size; ++r)
        if (!by_share || self->ranks[r].share > 0)
            shares[place++] = by_share ? self->ranks[r].share : 1.0 / comm->size;
    return team_open(team, comm, &self->device, shares);
}

Status simulation_survey(Simulation *self, bool for_job) {
    if (for_job)
        machine_set_budget(self->placement.machine, &self->device, self->placement.settings.max_memory);
    RankInfo own = machine_describe(self->placement.machine, &self->device);
    TRY(POOL_ALLOCATE(&self->device.buffers, self->ranks, self->world->size));
    return comm_gather(self->world, &own, self->ranks, sizeof own);
}

Status simulation_open_job(Simulation *self, const JobSource *source) {
    TRY(task_open(&self->task, source));
    self->task.job.comm = self->world;
    self->task.job.allow_code = self->placement.settings.allow_code;
    self->task.job.debug_model = self->placement.settings.debug_model;
    TRY(simulation_survey(self, true));
    TRY(open_team(self, &self->everyone, self->world, false));
    self->resources = (Resources){.team = &self->everyone, .disk = INFINITY};
    for (int r = 0; r < self->world->size; ++r) {
        self->resources.budget += self->ranks[r].budget;
        self->resources.host_memory += self->ranks[r].host_memory;
    }
    return task_resolve(&self->task, &self->device);
}

/* Planning is mostly passes over the input. */
Status simulation_plan(Simulation *self) {
    Task *task = &self->task;
    Span span = span_begin(self, "plan");
    TRY(span_end(self, span, PHASE_FILES,
                 task->workload->plan(task->self, &task->job, task->arrays, &self->resources, &task->plan)));
    if (!task->plan.rate_unit) task->plan.rate_unit = task->workload->rate_unit;
    return OK;
}

static Status check_linkable(const Simulation *self, Transport transport) {
    int working = 0;
    for (int r = 0; r < self->world->size; ++r) working += self->ranks[r].share > 0;
    for (int r = 0; r < self->world->size; ++r) {
        const RankInfo *rank = &self->ranks[r];
        if (rank->share == 0 && working > 1 && transport == TRANSPORT_AUTO) continue;
        if (!rank->on_gpu) return FAIL(BAD_INPUT, "rank %d has no GPU (%s)", r, rank->why_no_gpu);
        if (rank->shares_gpu && !machine_pretends_hosts(transport))
            return FAIL(BAD_INPUT, "rank %d shares its GPU", r);
    }
    return OK;
}

/* Whether the ranks with a share exchange through NCCL. */
static Status link_choose(Simulation *self) {
    Transport transport = self->placement.settings.transport;
    if (transport == TRANSPORT_MPI) return OK;
    if (check_linkable(self, transport) != OK)
        return transport == TRANSPORT_AUTO
                   ? OK
                   : FAIL(BAD_INPUT, "--comm nccl needs a GPU for each rank, but %s; use --comm mpi",
                          status_message());
    const Link *link = self->device.backend->link;
    int loaded = self->ranks[self->world->rank].share == 0 || (link && link->load());
    TRY(comm_reduce(self->world, &loaded, 1, MPI_INT, MPI_MIN));
    self->linked = loaded;
    if (!loaded && transport == TRANSPORT_NCCL)
        return FAIL(
            BAD_INPUT,
            "--comm nccl: NCCL (libnccl.so.2) was not found; build with NCCL_ROOT set, or use --comm mpi");
    if (!loaded && self->world->size > 1)
        log_warning(
            "NCCL (libnccl.so.2) was not found, so GPUs exchange through MPI and the host, which is slower");
    return OK;
}

/* Gives the team the link, if one was chosen. The machine keeps it from one simulation to the next, since
 * joining takes seconds. Under TRANSPORT_AUTO, a team that cannot join goes on with MPI. */
static Status link_join(Simulation *self) {
    Machine *machine = self->placement.machine;
    uint64_t members = 1;
    int working = 0;
    for (int r = 0; self->linked && r < self->world->size; ++r) {
        working += self->ranks[r].share > 0;
        members += digest_word(self->ranks[r].share > 0, r);
    }
    if (working < 2) return OK;
    char cause[MESSAGE_LIMIT] = "an earlier try failed";
    if (machine->linked_ranks != members) {
        machine_leave_link(machine, false);
        machine->linked_ranks = members;
        self->team.link = NULL;
        if (self->team.comm) TRY(team_join_link(&self->team, cause));
        machine->link = self->team.link;
    }
    self->team.link = machine->link;
    if (machine->link || !self->team.comm) return OK;
    if (self->placement.settings.transport == TRANSPORT_NCCL)
        return FAIL(FAILED, "NCCL cannot connect the ranks: %s; use --comm mpi", cause);
    if (!self->warned_of_link)
        log_warning(
            "NCCL cannot connect the ranks (%s), so GPUs exchange through MPI and the host, which is slower",
            cause);
    self->warned_of_link = true;
    return OK;
}

Status simulation_divide(Simulation *self) {
    TRY(balance_ranks(self));
    TRY(link_choose(self));
    TRY(announce_plan(self));
    return plan_check_disk(&self->task.plan, self->resources.disk);
}

static Status form_team(Simulation *self) {
    int working = 0;
    bool adapts = !self->placement.settings.even;
    for (int r = self->world->size - 1; r >= 0; --r) {
        if (self->ranks[r].share == 0) continue;
        ++working;
        self->leader = r;
        adapts &= !self->ranks[r].on_gpu;
    }
    bool member = self->ranks[self->world->rank].share > 0;
    if (working < self->world->size) TRY(comm_open_part(self->world, member, &self->working));
    if (member)
        TRY(open_team(self, &self->team, working < self->world->size ? &self->working : self->world, true));
    self->team.adapts = adapts && working > 1;
    self->divided = true;
    return comm_agree(self->world, OK);
}

Status simulation_share_evenly(Simulation *self) {
    if (self->world->size == 1) return open_team(self, &self->team, self->world, false);
    TRY(simulation_survey(self, false));
    for (int r = 0; r < self->world->size; ++r) self->ranks[r].share = 1.0 / self->world->size;
    TRY(link_choose(self));
    TRY(form_team(self));
    return link_join(self);
}

Status simulation_on_team(Simulation *self, SimulationWork *work, void *context) {
    if (!self->divided) TRY(form_team(self));
    log_speak(self->world->rank == self->leader);
    Status status = link_join(self);
    if (self->team.comm) {
        self->team.comm->sent = 0;
        self->team.comm->exchanges = 0;
        status = comm_agree(self->team.comm, status == OK ? work(self, context) : status);
        self->sent += self->team.comm->sent;
        self->exchanges += self->team.comm->exchanges;
        self->team_failed = status == BAD_INPUT;
    }
    log_speak(self->world->rank == 0);
    return status;
}

Status simulation_load(Simulation *self) {
    const Workload *workload = self->task.workload;
    Span span = span_begin(self, "read");
    Status status = workload->allocate(self->task.self, &self->team);
    if (status == OK && workload->load) status = workload->load(self->task.self);
    TRY(span_end(self, span, PHASE_FILES, status));
    return workload->prepare ? workload->prepare(self->task.self) : OK;
}
