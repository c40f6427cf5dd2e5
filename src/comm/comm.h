/* Ranks, their agreement on errors, and collectives on small host arrays.
 *
 * Every collective opens with an agreement. A rank that fails just returns its status up to a caller that
 * passes it to comm_agree; that call meets whichever agreement the others reach next, and they all return the
 * same failure. So TRY is safe anywhere, and no rank is ever left inside a blocking call. */
#pragma once
#include "api/types.h"
#include "base/status.h"
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    MPI_Comm data, control;
    int rank, size;    /* size is 0 until it is open */
    Status verdict;    /* once an agreement has failed, all later ones return this at once */
    double sent;       /* bytes that this rank has given to exchanges and collectives */
    int64_t exchanges; /* of any kind that it has taken part in */
    bool modelled;     /* it has no other ranks, and takes each to be like this one; for counting memory */
} Comm;

/* From now on, a failed rank that has waited so many seconds for the others prints its message and aborts the
 * job. That is for the program: the library leaves its caller's process alone. */
enum { COMM_PATIENCE = 60 };
LOCAL void comm_allow_abort(void);

/* `ranks` is duplicated. One opened on MPI_COMM_SELF never calls MPI, which then need not have started. */
COLLECTIVE void comm_open(Comm *comm, MPI_Comm ranks);
/* Opens `part` on the ranks with `member` set, or on those of this node. */
COLLECTIVE Status comm_open_part(Comm *comm, bool member, Comm *part);
COLLECTIVE Status comm_open_node(Comm *comm, Comm *node);
/* Accepts one that was never opened. */
COLLECTIVE void comm_close(Comm *comm);

/* If any rank passes a failure, all return the lowest such rank's status and message. */
COLLECTIVE Status comm_agree(Comm *comm, Status status);
/* Whether another rank is waiting in comm_agree with a failure. For loops that wait on something else. */
LOCAL bool comm_alarmed(const Comm *comm);

/* Of the types that are reduced. */
static inline size_t comm_type_bytes(MPI_Datatype type) {
    return type == MPI_C_BOOL ? 1 : type == MPI_INT || type == MPI_INT32_T ? 4 : 8;
}

/* These leave the result on every rank. */
COLLECTIVE Status comm_reduce(Comm *comm, void *values, int count, MPI_Datatype type, MPI_Op operation);
/* Some MPI libraries take unsigned numbers for signed ones, so none is ever reduced. This sum wraps. */
COLLECTIVE Status comm_add_checksum(Comm *comm, uint64_t *sum);
COLLECTIVE Status comm_broadcast(Comm *comm, void *data, size_t bytes, int root);
COLLECTIVE Status comm_gather(Comm *comm, const void *mine, void *all, size_t bytes_each);
/* Fills `all` with every rank's slice of it, in place. */
COLLECTIVE Status comm_gather_slices(Comm *comm, void *all, size_t item_bytes, const Slice *slices);
/* Sends item r to rank r, and replaces it by that rank's item for this one. */
COLLECTIVE Status comm_swap(Comm *comm, void *items, size_t item_bytes);
/* Replaces each of `counts` by its sum over all ranks, and gives its sum over the lower ones. */
COLLECTIVE Status comm_offsets(Comm *comm, int64_t *counts, int64_t *before, int length);

/* Given how many items this rank has for each other, lays out both ends of a trade. Spoils `counts`. */
COLLECTIVE Status comm_plan_trade(Comm *comm, int64_t *counts, Slice *to, Slice *from);
/* Sends slice `to[r]` of `outbox` to rank r, and takes slice `from[r]` of `inbox` from it. */
COLLECTIVE Status comm_trade(Comm *comm, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                             size_t item_bytes);
/* Starts the same, and adds up to two requests a rank to `requests`, of which there are `*count`. */
COLLECTIVE Status comm_post_trade(Comm *comm, const void *outbox, const Slice *to, void *inbox,
                                  const Slice *from, size_t item_bytes, MPI_Request *requests, int *count);
