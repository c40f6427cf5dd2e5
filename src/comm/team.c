#include "comm/team.h"
#include "base/clock.h"
#include "math/portable.h"
#include <stdio.h>

Status team_open(Team *team, Comm *comm, Device *device, const double *shares) {
    *team = (Team){.comm = comm, .device = device, .shares = shares, .staging = {.kind = MEMORY_PINNED}};
    team->requests = pool_allocate(&team->pool, (int64_t)comm->size * 2 * TRADE_LIMIT, sizeof(MPI_Request));
    if (!team->requests) return FAILED;
    for (int k = 0; k < TRADE_LIMIT; ++k) team->trades[k].staging.kind = MEMORY_PINNED;
    return OK;
}

/* NCCL connects only when it first has to. */
static Status try_link(Team *team, Slice *slices, int64_t *words) {
    Comm *comm = team->comm;
    Device *device = team->device;
    const Link *link = device->backend->link;
    LinkToken token = {0};
    if (comm->rank == 0) link->make_token(device->stream, &token);
    TRY(device_status(device));
    TRY(comm_broadcast(comm, &token, sizeof token, 0));
    link->join(device->stream, &token, comm->rank, comm->size);
    TRY(comm_agree(comm, device_status(device)));
    team->link = link;
    Slice *to = slices + comm->size, *from = to + comm->size;
    for (int r = 0; r < comm->size; ++r) slices[r] = (Slice){r, 1};
    to[(comm->rank + 1) % comm->size].count = from[(comm->rank + comm->size - 1) % comm->size].count = 1;
    device_fill(device, words, 0, comm->size * sizeof *words);
    TRY(team_gather(team, words, sizeof *words, slices));
    TRY(team_wait(team));
    TRY(team_trade(team, words, to, words + comm->size, from, sizeof *words));
    return team_wait(team);
}

/* The trial has a communicator of its own, since a failure's verdict sticks. A rank that fails leaves the
 * link at once, so that no other waits for it there. */
Status team_join_link(Team *team, char cause[MESSAGE_LIMIT]) {
    Comm *comm = team->comm, trial;
    Device *device = team->device;
    Slice *slices = NULL;
    int64_t *words = NULL;
    *cause = 0;
    if (comm->size == 1) return OK;
    TRY(POOL_ALLOCATE(&team->pool, slices, 3 * (int64_t)comm->size));
    TRY(DEVICE_ALLOCATE(device, words, comm->size + 1));
    TRY(comm_agree(comm, OK));
    comm_open(&trial, comm->data);
    team->comm = &trial;
    Status status = try_link(team, slices, words);
    if (status != OK) device->backend->link->leave(device->stream, true);
    status = comm_agree(&trial, status);
    team->comm = comm;
    comm_close(&trial);
    team->seconds = 0;
    if (status == OK) return OK;
    snprintf(cause, MESSAGE_LIMIT, "%s", status_message());
    device->backend->link->leave(device->stream, true);
    team->link = NULL;
    team->queued = team->trade_count = 0;
    return device_status(device);
}

void team_close(Team *team) {
    /* Every rank posted its side of these, so they end even after a failure. */
    if (team->request_count) MPI_Waitall(team->request_count, team->requests, MPI_STATUSES_IGNORE);
    if (team->device) device_release_all(team->device);
    pool_clear(&team->pool);
    *team = (Team){0};
}

Status team_count(const Device *device, int rank, int ranks, const double *shares, TeamAllocate *allocate,
                  void *context, double *bytes) {
    Device counter = device_view(device);
    counter.counting = true;
    counter.used = counter.peak = device->used;
    Comm comm = {.rank = rank, .size = ranks, .modelled = true};
    Team team;
    Status status = team_open(&team, &comm, &counter, shares);
    if (status == OK) status = allocate(context, &team);
    *bytes = status == OK ? (double)counter.peak : INFINITY;
    team_close(&team);
    return status;
}

void team_rewind(Team *team, TeamMark mark) {
    pool_rewind(&team->device->buffers, mark.device);
    pool_rewind(&team->pool, mark.host);
    team->piece = NULL;
}

Slice team_slice(const Team *team, int64_t total) {
    return slice_by_share(total, team->shares, team->comm->size, team->comm->rank);
}

Status team_wait(Team *team) {
    for (double start = clock_now(); !device_idle(team->device); clock_pause(clock_now() - start))
        if (team->link && comm_alarmed(team->comm)) return comm_agree(team->comm, OK);
    TRY(device_status(team->device));
    if (team->trade_count) return OK; /* those are still under way, and cannot be timed */
    if (team->link) team->seconds += team->link->take_seconds(team->device->stream);
    team->queued = 0;
    return OK;
}

/* A copy to or from unpinned memory blocks until earlier work is done, which a failed rank could prevent. */
Status team_copy(Team *team, void *to, const void *from, size_t bytes) {
    if (team->queued) TRY(team_wait(team));
    device_copy(team->device, to, from, bytes);
    return team_wait(team);
}

Status team_reserve(Team *team, Buffer *buffer, size_t bytes) {
    if (buffer->memory && bytes <= buffer->bytes) return OK;
    TRY(team_wait(team));
    return buffer_replace(buffer, team->device, buffer->memory ? bytes + bytes / 4 : bytes);
}

Status team_extend(Team *team, Buffer *buffer, size_t bytes, size_t kept) {
    if (buffer->memory && bytes <= buffer->bytes) return OK;
    TRY(team_wait(team));
    Buffer old = *buffer;
    buffer->memory = NULL;
    Status status = buffer_replace(buffer, team->device, bytes + bytes / 4);
    if (status == OK) status = team_copy(team, buffer->memory, old.memory, kept);
    buffer_release(&old);
    return status;
}

/* Passes on the status of an exchange that began at `start`. */
static Status timed(Team *team, double start, Status status) {
    if (team->comm->size > 1) team->seconds += clock_now() - start;
    return status;
}

Status team_reduce(Team *team, void *values, int count, MPI_Datatype type, MPI_Op operation) {
    if (team->comm->size == 1) return OK;
    double start = clock_now();
    return timed(team, start, comm_reduce(team->comm, values, count, type, operation));
}

Status team_share(Team *team, const void *mine, void *all, size_t bytes) {
    double start = clock_now();
    return timed(team, start, comm_gather(team->comm, mine, all, bytes));
}

Status team_share_slices(Team *team, void *all, size_t item_bytes, const Slice *slices) {
    double start = clock_now();
    return timed(team, start, comm_gather_slices(team->comm, all, item_bytes, slices));
}

Status team_swap(Team *team, void *items, size_t item_bytes) {
    double start = clock_now();
    return timed(team, start, comm_swap(team->comm, items, item_bytes));
}

Status team_plan_trade(Team *team, int64_t *counts, Slice *to, Slice *from) {
    double start = clock_now();
    return timed(team, start, comm_plan_trade(team->comm, counts, to, from));
}

Status team_total(Team *team, void *totals, const void *values, int count, MPI_Datatype type,
                  MPI_Op operation) {
    TRY(team_copy(team, totals, values, count * comm_type_bytes(type)));
    return team_reduce(team, totals, count, type, operation);
}

enum { PIECE = 1 << 16, VALUE_BYTES = 8 };

/* With no `use`, the totals go back. */
static Status total_pieces(Team *team, char *values, int64_t count, MPI_Datatype type, MPI_Op operation,
                           PieceUse *use, void *context) {
    if (!team->piece) team->piece = pool_allocate(&team->pool, PIECE, VALUE_BYTES);
    if (!team->piece) return FAILED;
    for (int64_t done = 0; done < count; done += PIECE) {
        Slice piece = slice_piece((Slice){0, count}, done, PIECE);
        char *place = values + done * VALUE_BYTES;
        TRY(team_total(team, team->piece, place, (int)piece.count, type, operation));
        TRY(use ? use(context, piece, team->piece)
                : team_copy(team, place, team->piece, piece.count * VALUE_BYTES));
    }
    return OK;
}

Status team_combine(Team *team, void *values, int64_t count, MPI_Datatype type, MPI_Op operation) {
    return total_pieces(team, values, count, type, operation, NULL, NULL);
}

Status team_sum_pieces(Team *team, const void *values, int64_t count, MPI_Datatype type, PieceUse *use,
                       void *context) {
    return total_pieces(team, (char *)values, count, type, MPI_SUM, use, context);
}

/* Bounding the queue keeps a launch from blocking where no alarm would be heard. */
static Status count_queued(Team *team, int collectives) {
    team->queued += collectives;
    return team->queued > LINK_QUEUE - TRADE_LIMIT ? team_wait(team) : OK;
}

static Status gather_on_host(Team *team, char *all, size_t item_bytes, const Slice *slices) {
    Comm *comm = team->comm;
    bool staged = device_is_gpu(team->device);
    size_t bytes = slices_end(slices, team->comm->size) * item_bytes,
           own = slices[comm->rank].first * item_bytes;
    TRY(team_wait(team));
    double start = clock_now();
    if (staged) TRY(team_reserve(team, &team->staging, bytes));
    char *host = staged ? team->staging.memory : all;
    if (staged) TRY(team_copy(team, host + own, all + own, slices[comm->rank].count * item_bytes));
    TRY(comm_gather_slices(comm, host, item_bytes, slices));
    if (staged) TRY(team_copy(team, all, host, bytes));
    team->seconds += clock_now() - start;
    return OK;
}

Status team_gather(Team *team, void *all, size_t item_bytes, const Slice *slices) {
    if (team->comm->size == 1) return OK;
    if (!team->link) return gather_on_host(team, all, item_bytes, slices);
    team->comm->sent += (double)slices[team->comm->rank].count * (double)item_bytes * (team->comm->size - 1);
    team->link->gather(team->device->stream, all, item_bytes, slices);
    return count_queued(team, 1);
}

/* From the first item of any of the slices to the last. */
static Slice hull_of(const Slice *slices, int ranks) {
    Slice hull = {0};
    for (int r = 0; r < ranks; ++r) hull = slice_hull(hull, slices[r]);
    return hull;
}

/* Points the boxes at pinned memory in which the slices lie as they do on the device. */
static Status stage(Team *team, StagedTrade *trade, const char **outbox, const Slice *to, char **inbox,
                    const Slice *from, int64_t item_bytes) {
    int ranks = team->comm->size;
    Slice leaving = hull_of(to, ranks), arriving = hull_of(from, ranks);
    trade->inbox = *inbox + arriving.first * item_bytes;
    trade->bytes = arriving.count * item_bytes;
    TRY(team_reserve(team, &trade->staging, (arriving.count + leaving.count) * item_bytes));
    char *host = trade->staging.memory;
    bool has_gaps = slices_for_others(from, ranks, -1) < (double)arriving.count;
    if (has_gaps) device_copy(team->device, host, trade->inbox, trade->bytes);
    TRY(team_copy(team, host + trade->bytes, *outbox + leaving.first * item_bytes,
                  leaving.count * item_bytes));
    *inbox = host - arriving.first * item_bytes;
    *outbox = host + trade->bytes - leaving.first * item_bytes;
    return OK;
}

Status team_begin_trade(Team *team, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                        size_t item_bytes) {
    assert(team->trade_count < TRADE_LIMIT);
    StagedTrade *trade = &team->trades[team->trade_count++];
    if (team->link) {
        /* NCCL connects two ranks at their first message, and cannot be told there that one has failed. */
        TRY(comm_agree(team->comm, OK));
        team->comm->sent += slices_for_others(to, team->comm->size, team->comm->rank) * (double)item_bytes;
        team->link->trade(team->device->stream, outbox, to, inbox, from, item_bytes);
        return OK;
    }
    TRY(team_wait(team));
    double start = clock_now();
    const char *leaving = outbox;
    char *arriving = inbox;
    if (device_is_gpu(team->device))
        TRY(stage(team, trade, &leaving, to, &arriving, from, (int64_t)item_bytes));
    TRY(comm_post_trade(team->comm, leaving, to, arriving, from, item_bytes, team->requests,
                        &team->request_count));
    team->seconds += clock_now() - start;
    return OK;
}

bool team_trades_arrived(Team *team) {
    int done = true;
    double start = clock_now();
    if (team->request_count) MPI_Testall(team->request_count, team->requests, &done, MPI_STATUSES_IGNORE);
    team->seconds += clock_now() - start;
    return done;
}

Status team_end_trades(Team *team) {
    int trades = team->trade_count;
    team->trade_count = 0;
    if (team->link) {
        team->link->await_trades(team->device->stream);
        return count_queued(team, trades);
    }
    double start = clock_now();
    if (team->request_count) MPI_Waitall(team->request_count, team->requests, MPI_STATUSES_IGNORE);
    team->request_count = 0;
    for (const StagedTrade *trade = team->trades; trade < team->trades + trades; ++trade)
        if (trade->inbox) TRY(team_copy(team, trade->inbox, trade->staging.memory, trade->bytes));
    team->seconds += clock_now() - start;
    return OK;
}

Status team_trade(Team *team, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                  size_t item_bytes) {
    TRY(team_begin_trade(team, outbox, to, inbox, from, item_bytes));
    return team_end_trades(team);
}
