/* Every rank of the job: its device, and later its share. All ranks hold the same list. */
#pragma once
#include "app/options.h"
#include "comm/team.h"

typedef struct {
    char host[64], backend[16];
    Label device;
    Label kind; /* devices of one kind give the same bits */
    bool on_gpu, shares_gpu;
    bool gpu_failed;
    bool unable; /* the job has no code for its device */
    char why_no_gpu[320];
    int threads, cores, node_cores, node_ranks;
    double budget, host_memory; /* bytes; the second is its part of its node's */
    double speed, share;        /* see balance.h; a rank with no share sits the job out */
} Member;

typedef struct {
    Comm *world;
    const Backend *module; /* the GPU backend, if this rank could load it */
    const char *gpu_fault;
    Device device;   /* this rank's */
    Member *members; /* [world->size] */
    Pool pool;
} Roster;

/* Binds each rank to a GPU or to its cores. Unless `gpu_fault` is empty, this rank leaves its GPU alone for
 * that reason. Close it even if this fails. Collective. */
Status roster_open(Roster *roster, const Options *options, Comm *world, const char *gpu_fault);
void roster_close(Roster *roster);

/* Decides whether the ranks with a share exchange through NCCL. Collective. */
Status roster_choose_link(const Roster *roster, Transport transport, bool *linked);
/* Joins it. Under TRANSPORT_AUTO, a team that cannot goes on with MPI. Collective over the team. */
Status roster_join_link(Team *team, Transport transport, bool *linked);
