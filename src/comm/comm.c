#include "comm/comm.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/pool.h"
#include "comm/slice.h"
#include <stdio.h>
#include <string.h>

enum { ALARM_TAG };

static bool may_abort;

void comm_allow_abort(void) {
    may_abort = true;
}

void comm_open(Comm *comm, MPI_Comm ranks) {
    *comm = (Comm){.data = ranks, .control = ranks, .size = 1};
    if (ranks == MPI_COMM_SELF) return;
    MPI_Comm_dup(ranks, &comm->data);
    MPI_Comm_dup(ranks, &comm->control);
    MPI_Comm_rank(ranks, &comm->rank);
    MPI_Comm_size(ranks, &comm->size);
}

static void adopt(Comm *comm, MPI_Comm ranks) {
    *comm = (Comm){0};
    if (ranks == MPI_COMM_NULL) return;
    comm_open(comm, ranks);
    if (ranks != MPI_COMM_SELF) MPI_Comm_free(&ranks);
}

Status comm_open_part(Comm *comm, bool member, Comm *part) {
    TRY(comm_agree(comm, OK));
    MPI_Comm ranks = MPI_COMM_NULL;
    MPI_Comm_split(comm->data, member ? 0 : MPI_UNDEFINED, comm->rank, &ranks);
    adopt(part, ranks);
    return OK;
}

Status comm_open_node(Comm *comm, Comm *node) {
    TRY(comm_agree(comm, OK));
    MPI_Comm ranks = MPI_COMM_SELF;
    if (comm->size > 1)
        MPI_Comm_split_type(comm->data, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &ranks);
    adopt(node, ranks);
    return OK;
}

void comm_close(Comm *comm) {
    if (comm->size && comm->data != MPI_COMM_SELF) {
        MPI_Comm_free(&comm->data);
        MPI_Comm_free(&comm->control);
    }
    comm->size = 0;
}

static void raise_alarm(const Comm *comm) {
    for (int r = 0; r < comm->size; ++r) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(NULL, 0, MPI_BYTE, r, ALARM_TAG, comm->control, &request);
        MPI_Request_free(&request);
    }
}

bool comm_alarmed(const Comm *comm) {
    int alarmed = 0;
    if (comm->size > 1) MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, comm->control, &alarmed, MPI_STATUS_IGNORE);
    return alarmed;
}

/* Returns comm->size if no rank failed. */
static int lowest_failed_rank(const Comm *comm, Status status) {
    int lowest = status == OK ? comm->size : comm->rank, done = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm->control, &request);
    for (double start = clock_now(); MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
        double waited = clock_now() - start;
        if (may_abort && status != OK && waited > COMM_PATIENCE) {
            log_error("%s", status_message());
            MPI_Abort(comm->control, (int)status);
        }
        clock_pause(waited);
    }
    return lowest;
}

static Status share_failure(const Comm *comm, Status status, int lowest) {
    int alarms = status != OK;
    MPI_Allreduce(MPI_IN_PLACE, &alarms, 1, MPI_INT, MPI_SUM, comm->control);
    while (alarms--) MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ALARM_TAG, comm->control, MPI_STATUS_IGNORE);
    struct {
        Status status;
        char message[MESSAGE_LIMIT];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", status_message());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, lowest, comm->control);
    return FAIL(failure.status, "%s", failure.message);
}

Status comm_agree(Comm *comm, Status status) {
    if (comm->verdict != OK) return comm->verdict;
    if (comm->size == 1 || comm->modelled) return comm->verdict = status;
    ++comm->exchanges;
    if (status != OK) raise_alarm(comm);
    int lowest = lowest_failed_rank(comm, status);
    if (lowest < comm->size) comm->verdict = share_failure(comm, status, lowest);
    return comm->verdict != OK ? comm->verdict : status;
}

Status comm_reduce(Comm *comm, void *values, int count, MPI_Datatype type, MPI_Op operation) {
    TRY(comm_agree(comm, OK));
    if (comm->size == 1 || comm->modelled) return OK;
    comm->sent += (double)count * comm_type_bytes(type);
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm->data);
    return OK;
}

Status comm_add_checksum(Comm *comm, uint64_t *sum) {
    int64_t halves[2] = {(int64_t)(*sum >> 32), (uint32_t)*sum};
    TRY(comm_reduce(comm, halves, 2, MPI_INT64_T, MPI_SUM));
    *sum = ((uint64_t)halves[0] << 32) + (uint64_t)halves[1];
    return OK;
}

Status comm_broadcast(Comm *comm, void *data, size_t bytes, int root) {
    TRY(comm_agree(comm, OK));
    if (comm->size == 1) return OK;
    if (comm->rank == root) comm->sent += (double)bytes;
    MPI_Bcast(data, (int)bytes, MPI_BYTE, root, comm->data);
    return OK;
}

Status comm_gather(Comm *comm, const void *mine, void *all, size_t bytes_each) {
    TRY(comm_agree(comm, OK));
    bool alike = comm->modelled || comm->size == 1;
    for (int r = 0; alike && r < comm->size; ++r) memcpy((char *)all + r * bytes_each, mine, bytes_each);
    comm->sent += (double)bytes_each * (comm->size - 1);
    if (!alike) MPI_Allgather(mine, (int)bytes_each, MPI_BYTE, all, (int)bytes_each, MPI_BYTE, comm->data);
    return OK;
}

Status comm_gather_slices(Comm *comm, void *all, size_t item_bytes, const Slice *slices) {
    SCOPED_POOL pool = {0};
    int *counts = NULL, *offsets = NULL;
    TRY(POOL_ALLOCATE(&pool, counts, comm->size));
    TRY(POOL_ALLOCATE(&pool, offsets, comm->size));
    for (int r = 0; r < comm->size; ++r) {
        counts[r] = (int)slices[r].count;
        offsets[r] = (int)slices[r].first;
    }
    TRY(comm_agree(comm, OK));
    if (comm->size == 1) return OK;
    comm->sent += (double)slices[comm->rank].count * (double)item_bytes * (comm->size - 1);
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Allgatherv(MPI_IN_PLACE, 0, item, all, counts, offsets, item, comm->data);
    MPI_Type_free(&item);
    return OK;
}

Status comm_swap(Comm *comm, void *items, size_t item_bytes) {
    TRY(comm_agree(comm, OK));
    comm->sent += (double)item_bytes * (comm->size - 1);
    if (comm->size > 1)
        MPI_Alltoall(MPI_IN_PLACE, (int)item_bytes, MPI_BYTE, items, (int)item_bytes, MPI_BYTE, comm->data);
    return OK;
}

Status comm_offsets(Comm *comm, int64_t *counts, int64_t *before, int length) {
    TRY(comm_agree(comm, OK));
    memcpy(before, counts, length * sizeof *counts);
    if (comm->size > 1) MPI_Scan(MPI_IN_PLACE, before, length, MPI_INT64_T, MPI_SUM, comm->data);
    for (int k = 0; k < length; ++k) before[k] -= counts[k];
    return comm_reduce(comm, counts, length, MPI_INT64_T, MPI_SUM);
}

Status comm_plan_trade(Comm *comm, int64_t *counts, Slice *to, Slice *from) {
    for (int r = 0; r < comm->size; ++r) slices_append(to, r, counts[r]);
    TRY(comm_swap(comm, counts, sizeof *counts));
    for (int r = 0; r < comm->size; ++r) slices_append(from, r, counts[r]);
    return OK;
}

/* Point to point, since most pairs of ranks have nothing for each other. */
Status comm_post_trade(Comm *comm, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                       size_t item_bytes, MPI_Request *requests, int *count) {
    if (slices_end(to, comm->size) > INT32_MAX || slices_end(from, comm->size) > INT32_MAX)
        return FAIL(FAILED, "rank %d would exchange more than 2^31 items; use more ranks", comm->rank);
    TRY(comm_agree(comm, OK));
    if (comm->size == 1 && to->count)
        memcpy((char *)inbox + from->first * item_bytes, (const char *)outbox + to->first * item_bytes,
               to->count * item_bytes);
    if (comm->size == 1) return OK;
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    comm->sent += slices_for_others(to, comm->size, comm->rank) * (double)item_bytes;
    for (int r = 0; r < comm->size; ++r) {
        if (from[r].count)
            MPI_Irecv((char *)inbox + from[r].first * item_bytes, (int)from[r].count, item, r, 0, comm->data,
                      &requests[(*count)++]);
        if (to[r].count)
            MPI_Isend((const char *)outbox + to[r].first * item_bytes, (int)to[r].count, item, r, 0,
                      comm->data, &requests[(*count)++]);
    }
    MPI_Type_free(&item);
    return OK;
}

Status comm_trade(Comm *comm, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                  size_t item_bytes) {
    SCOPED_POOL pool = {0};
    int count = 0;
    MPI_Request *requests = pool_allocate(&pool, 2 * (int64_t)comm->size, sizeof(MPI_Request));
    if (!requests) return FAILED;
    Status status = comm_post_trade(comm, outbox, to, inbox, from, item_bytes, requests, &count);
    if (count) MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    return status;
}
