/* The ranks that run a job, each with its device and share, and the exchanges between their devices. These go
 * through NCCL where the team has joined a link, and else through MPI, by way of pinned memory for a GPU. */
#pragma once
#include "comm/comm.h"
#include "comm/slice.h"
#include "device/device.h"

enum { TRADE_LIMIT = 2 }; /* under way at once */

/* A trade that a GPU makes through MPI. */
typedef struct {
    Buffer staging; /* what arrives, then what leaves */
    void *inbox;
    size_t bytes;
} StagedTrade;

typedef struct {
    Comm *comm;
    Device *device;
    const double *shares; /* [comm->size], of the work */
    bool adapts;          /* all ranks are CPUs, whose speeds drift, and work may be shared anew as they do */
    double seconds;       /* spent in exchanges, waiting for slower ranks included */

    const Link *link; /* that its device's stream has joined, or NULL */
    int queued;       /* collectives on the link since the last wait */
    Buffer staging;
    void *piece; /* for team_sum_pieces */
    int trade_count, request_count;
    StagedTrade trades[TRADE_LIMIT];
    MPI_Request *requests;
    Pool pool;
} Team;

LOCAL Status team_open(Team *team, Comm *comm, Device *device, const double *shares);
/* Joins the link that every rank's backend has loaded, and tries each kind of exchange on it. If that fails,
 * the team stays with MPI, and `cause` says why. */
COLLECTIVE Status team_join_link(Team *team, char cause[MESSAGE_LIMIT]);
/* Also frees the device's buffers, so leave a link that has work queued first. Accepts a zeroed team. */
LOCAL void team_close(Team *team);

/* The most bytes that `allocate` would have a device hold, with what it does now, if this were rank `rank` of
 * so many with these shares. Nothing is allocated. */
typedef Status TeamAllocate(void *context, Team *team);
LOCAL Status team_count(const Device *device, int rank, int ranks, const double *shares,
                        TeamAllocate *allocate, void *context, double *bytes);

/* Memory that is allocated after a mark, on the device or in the team's pool, can be freed by itself. */
typedef struct {
    Pool host, device;
} TeamMark;
static inline TeamMark team_mark(const Team *team) {
    return (TeamMark){.host = team->pool, .device = team->device->buffers};
}
LOCAL void team_rewind(Team *team, TeamMark mark);

/* This rank's share of `total` items. */
LOCAL Slice team_slice(const Team *team, int64_t total);

/* Waits until the device is idle, or until it or another rank has failed. */
LOCAL Status team_wait(Team *team);
/* Copies between the host and the device, in either direction, and waits for it. */
LOCAL Status team_copy(Team *team, void *to, const void *from, size_t bytes);

/* Copies so many items from the host to device memory that kernels take as constant. */
#define TEAM_UPLOAD(team, pointer, host, count) \
    team_copy(team, (void *)(pointer), host, (count) * sizeof *(pointer))

/* Makes a buffer at least so large, with room to spare if it has to grow. Its contents are then lost. */
LOCAL Status team_reserve(Team *team, Buffer *buffer, size_t bytes);
/* The same, but it keeps its first so many bytes. */
LOCAL Status team_extend(Team *team, Buffer *buffer, size_t bytes, size_t kept);

/* As in Link. They may return before the device is done. */
COLLECTIVE Status team_gather(Team *team, void *all, size_t item_bytes, const Slice *slices);
COLLECTIVE Status team_trade(Team *team, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                             size_t item_bytes);

/* team_trade in two halves, so that other work can go on in between. The second finishes all that were begun.
 */
COLLECTIVE Status team_begin_trade(Team *team, const void *outbox, const Slice *to, void *inbox,
                                   const Slice *from, size_t item_bytes);
COLLECTIVE Status team_end_trades(Team *team);
/* MPI moves messages only while it is called, so a CPU that works in between calls this until it is true. */
LOCAL bool team_trades_arrived(Team *team);

/* comm_gather, comm_gather_slices, comm_swap, comm_plan_trade and comm_reduce, counted as exchange time. */
COLLECTIVE Status team_share(Team *team, const void *mine, void *all, size_t bytes);
COLLECTIVE Status team_share_slices(Team *team, void *all, size_t item_bytes, const Slice *slices);
COLLECTIVE Status team_swap(Team *team, void *items, size_t item_bytes);
COLLECTIVE Status team_plan_trade(Team *team, int64_t *counts, Slice *to, Slice *from);
COLLECTIVE Status team_reduce(Team *team, void *values, int count, MPI_Datatype type, MPI_Op operation);
/* team_reduce for values on the devices, whose totals go to every host. */
COLLECTIVE Status team_total(Team *team, void *totals, const void *values, int count, MPI_Datatype type,
                             MPI_Op operation);
/* Replaces any number of int64_t or double values on the devices by their totals. */
COLLECTIVE Status team_combine(Team *team, void *values, int64_t count, MPI_Datatype type, MPI_Op operation);
/* Sums any number of int64_t or double values over the devices, in little host memory: `use` gets the totals
 * a piece at a time. */
typedef Status PieceUse(void *context, Slice piece, const void *totals);
COLLECTIVE Status team_sum_pieces(Team *team, const void *values, int64_t count, MPI_Datatype type,
                                  PieceUse *use, void *context);
