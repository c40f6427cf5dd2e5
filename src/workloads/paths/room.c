#include "workloads/paths/room.h"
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
