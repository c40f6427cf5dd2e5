#include "workloads/paths/rounds.h"
#include "math/paths.h"
#include "workloads/paths/model.h"
#include "workloads/paths/sums.h"

enum { MOST_BUFFER_BYTES = 1 << 27, MOST_INTEGRAL_BYTES = 1 << 29 };

int64_t chunks_holding(const PathModel *model, int64_t paths) {
    return divide_up(paths, 2 * model->chunk_pairs);
}

/* From 1 to `most`. */
static int64_t as_many_as_fit(double room, double each, int64_t most) {
    return (int64_t)fmax(fmin(each > 0 ? room / each : INFINITY, (double)most), 1);
}

Room room_find(const PathModel *model, int64_t keep, PathNeeds needs, double pace, double share,
               double budget) {
    int64_t real = real_bytes(model->precision), paths = 2 * model->chunk_pairs;
    int64_t own = (int64_t)ceil(share * (double)chunks_holding(model, model->count)),
            own_stored = (int64_t)ceil(share * (double)chunks_holding(model, keep));
    double stored = (double)(smaller(paths, keep) * path_columns(model) * real),
           integrals = (double)(paths * model->maturities * 4 * real);
    double fixed = model_table_bytes(model) + (double)sums_words(model) * sizeof(int64_t),
           slot = (double)needs.slot_bytes;
    /* What is left after one of everything goes in thirds to more slots, more integrals and more stored
     * paths. */
    double third = fmax(budget - fixed - (double)needs.fixed_bytes - slot - stored - integrals, 0) / 3;

    Room room = {as_many_as_fit(slot + third, slot, smaller(needs.slots, own))};
    int64_t timely = larger((int64_t)(pace / (double)(paths * model->steps)) / room.slots, 1) * room.slots;
    room.summing =
        as_many_as_fit(fmin(integrals + third, MOST_INTEGRAL_BYTES), integrals, smaller(timely, own));
    room.buffers = own_stored > 1 && third >= stored ? 2 : 1;
    room.storing = as_many_as_fit(fmin((stored + third) / room.buffers, MOST_BUFFER_BYTES), stored,
                                  smaller(room.summing, own_stored));
    if (room.storing >= own_stored) room.buffers = 1;
    room.work_bytes = needs.fixed_bytes + room.slots * needs.slot_bytes;
    room.buffer_bytes = room.storing * (int64_t)stored;
    room.integral_bytes = room.summing * (int64_t)integrals;
    room.bytes = fixed + (double)(room.work_bytes + room.buffers * room.buffer_bytes + room.integral_bytes);
    return room;
}

/* The rank with the least room for its share sets the size of a round. */
static Status plan_stretch(Stretch *stretch, Slice chunks, int64_t room, Team *team) {
    Comm *comm = team->comm;
    double share = team->shares[comm->rank], size = (double)room / share;
    *stretch = (Stretch){chunks};
    TRY(POOL_ALLOCATE(&team->pool, stretch->counts, comm->size));
    TRY(comm_reduce(comm, &size, 1, MPI_DOUBLE, MPI_MIN));
    double own = fmin(fmax(round(size * share), 1), (double)room);
    TRY(comm_gather(comm, &own, stretch->counts, sizeof own));
    for (int r = 0; r < comm->size; ++r) stretch->size += (int64_t)stretch->counts[r];
    stretch->rounds = divide_up(chunks.count, larger(stretch->size, 1));
    return OK;
}

Status rounds_plan(PathRounds *rounds, const PathModel *model, int64_t keep, Room room, Team *team) {
    int64_t stored = chunks_holding(model, keep);
    rounds->comm = team->comm;
    TRY(plan_stretch(&rounds->storing, (Slice){0, stored}, room.storing, team));
    return plan_stretch(&rounds->summing, (Slice){stored, chunks_holding(model, model->count) - stored},
                        room.summing, team);
}

void rounds_skip(PathRounds *rounds, int64_t chunks) {
    Stretch *summing = &rounds->summing;
    summing->chunks = slice_piece(summing->chunks, chunks, INT64_MAX);
    summing->rounds = divide_up(summing->chunks.count, summing->size);
}

Slice rounds_chunks(const PathRounds *rounds, int64_t round) {
    bool storing = round >= rounds->summing.rounds;
    const Stretch *stretch = storing ? &rounds->storing : &rounds->summing;
    Slice all = slice_piece(
        stretch->chunks, (storing ? round - rounds->summing.rounds : round) * stretch->size, stretch->size);
    Slice own = slice_by_share(all.count, stretch->counts, rounds->comm->size, rounds->comm->rank);
    return (Slice){all.first + own.first, own.count};
}
