// Collectives through NCCL. It is no part of the CUDA Toolkit, so it is loaded when first asked for.
#include "cuda/stream.cuh"

#if __has_include(<nccl.h>)
#include <cstdlib>
#include <dlfcn.h>
#include <nccl.h>

#define NCCL_CALLS(X)     \
    X(GetVersion);        \
    X(GetUniqueId);       \
    X(GetErrorString);    \
    X(CommInitRank);      \
    X(CommDestroy);       \
    X(CommAbort);         \
    X(CommGetAsyncError); \
    X(GroupStart);        \
    X(GroupEnd);          \
    X(AllGather);         \
    X(Broadcast);         \
    X(Send);              \
    X(Recv);

static struct {
#define MEMBER(name) decltype(&nccl##name) name
    NCCL_CALLS(MEMBER)
} nccl;

struct NcclState {
    ncclComm_t comm;
    int rank, ranks;
    int timed; // collectives since take_seconds
    cudaEvent_t events[LINK_QUEUE][2];
    cudaStream_t aside; // for trades
    cudaEvent_t baton;
};

static void nccl_check(Stream *stream, ncclResult_t code) {
    if (code == ncclSuccess) return;
    cudaError_t own = cudaStreamQuery(stream->queue);
    if (own != cudaErrorNotReady) stream_check(stream, "a kernel", own);
    stream_fail(stream, LINK_ERROR, nccl.GetErrorString(code));
}

static int load() {
    void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library) return 0;
#define LOOK_UP(name) \
    if (!(nccl.name = reinterpret_cast<decltype(nccl.name)>(dlsym(library, "nccl" #name)))) return 0
    NCCL_CALLS(LOOK_UP)
    int version = 0;
    nccl.GetVersion(&version);
    return version;
}

static_assert(sizeof(LinkToken) == sizeof(ncclUniqueId));

static void make_token(Stream *stream, LinkToken *token) {
    nccl_check(stream, nccl.GetUniqueId(reinterpret_cast<ncclUniqueId *>(token)));
}

static void join(Stream *stream, const LinkToken *token, int rank, int ranks) {
    ncclComm_t comm = nullptr;
    nccl_check(stream, nccl.CommInitRank(&comm, ranks, *reinterpret_cast<const ncclUniqueId *>(token), rank));
    if (stream->error[0]) return;
    stream->nccl = new NcclState{comm, rank, ranks, 0, {}, nullptr, nullptr};
    int least = 0, greatest = 0;
    cudaDeviceGetStreamPriorityRange(&least, &greatest);
    CHECK(stream, cudaStreamCreateWithPriority(&stream->nccl->aside, cudaStreamNonBlocking, greatest));
    CHECK(stream, cudaEventCreateWithFlags(&stream->nccl->baton, cudaEventDisableTiming));
    for (auto &pair : stream->nccl->events)
        for (cudaEvent_t &event : pair) CHECK(stream, cudaEventCreate(&event));
}

static void leave(Stream *stream, bool abandon) {
    if (strstr(stream->error, "(in " LINK_ERROR ")")) stream->error[0] = 0;
    if (!stream->nccl) return;
    (abandon ? nccl.CommAbort : nccl.CommDestroy)(stream->nccl->comm);
    for (auto &pair : stream->nccl->events)
        for (cudaEvent_t event : pair) cudaEventDestroy(event);
    cudaEventDestroy(stream->nccl->baton);
    cudaStreamDestroy(stream->nccl->aside);
    delete stream->nccl;
    stream->nccl = nullptr;
}

void nccl_poll(Stream *stream) {
    ncclResult_t code = ncclSuccess;
    if (stream->nccl) nccl.CommGetAsyncError(stream->nccl->comm, &code);
    nccl_check(stream, code);
}

static void begin_collective(Stream *stream, cudaStream_t queue) {
    CHECK(stream, cudaEventRecord(stream->nccl->events[stream->nccl->timed][0], queue));
    nccl_check(stream, nccl.GroupStart());
}

static void end_collective(Stream *stream, cudaStream_t queue) {
    nccl_check(stream, nccl.GroupEnd());
    CHECK(stream, cudaEventRecord(stream->nccl->events[stream->nccl->timed++][1], queue));
}

// NCCL's own all-gather takes only such slices. Others cost one call a rank, in one group.
static bool equal_and_adjoining(const Slice *slices, int ranks) {
    for (int r = 0; r < ranks; ++r)
        if (slices[r].count != slices[0].count || slices[r].first != r * slices[0].count) return false;
    return slices[0].count > 0;
}

static void gather(Stream *stream, void *all, size_t item_bytes, const Slice *slices) {
    if (stream->error[0]) return;
    const NcclState *state = stream->nccl;
    char *bytes = static_cast<char *>(all);
    begin_collective(stream, stream->queue);
    if (equal_and_adjoining(slices, state->ranks)) {
        size_t size = slices[0].count * item_bytes;
        nccl_check(stream, nccl.AllGather(bytes + state->rank * size, all, size, ncclChar, state->comm,
                                          stream->queue));
    } else {
        for (int r = 0; r < state->ranks; ++r) {
            char *piece = bytes + slices[r].first * item_bytes;
            if (slices[r].count)
                nccl_check(stream, nccl.Broadcast(piece, piece, slices[r].count * item_bytes, ncclChar, r,
                                                  state->comm, stream->queue));
        }
    }
    end_collective(stream, stream->queue);
}

static void follow(Stream *stream, cudaStream_t later, cudaStream_t earlier) {
    CHECK(stream, cudaEventRecord(stream->nccl->baton, earlier));
    CHECK(stream, cudaStreamWaitEvent(later, stream->nccl->baton));
}

static void trade(Stream *stream, const void *outbox, const Slice *to, void *inbox, const Slice *from,
                  size_t item_bytes) {
    if (stream->error[0]) return;
    const NcclState *state = stream->nccl;
    follow(stream, state->aside, stream->queue);
    begin_collective(stream, state->aside);
    for (int r = 0; r < state->ranks; ++r) {
        if (to[r].count)
            nccl_check(stream, nccl.Send(static_cast<const char *>(outbox) + to[r].first * item_bytes,
                                         to[r].count * item_bytes, ncclChar, r, state->comm, state->aside));
        if (from[r].count)
            nccl_check(stream, nccl.Recv(static_cast<char *>(inbox) + from[r].first * item_bytes,
                                         from[r].count * item_bytes, ncclChar, r, state->comm, state->aside));
    }
    end_collective(stream, state->aside);
}

static void await_trades(Stream *stream) {
    if (!stream->error[0]) follow(stream, stream->queue, stream->nccl->aside);
}

static double take_seconds(Stream *stream) {
    double seconds = 0;
    for (NcclState *state = stream->nccl; state->timed;) {
        float milliseconds = 0;
        cudaEvent_t *pair = state->events[--state->timed];
        CHECK(stream, cudaEventElapsedTime(&milliseconds, pair[0], pair[1]));
        seconds += milliseconds * 1e-3;
    }
    return seconds;
}

const Link nccl_link = {load, make_token, join, leave, gather, trade, await_trades, take_seconds};

#else

// Built without NCCL's header, the module finds no NCCL, and ranks exchange through MPI.
void nccl_poll(Stream *) {}
const Link nccl_link = {.load = [] { return 0; }};

#endif
