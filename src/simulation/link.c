/* Whether the ranks with a share exchange through NCCL. The machine keeps the link from one simulation to the
 * next, since joining takes seconds. */
#include "base/log.h"
#include "math/digest.h"
#include "simulation/division.h"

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

Status link_choose(Simulation *self) {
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

Status link_join(Simulation *self) {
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
