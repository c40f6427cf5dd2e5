#include "workloads/paths/sizes.h"
#include "math/paths.h"

enum { MOST_BUFFER_BYTES = 1 << 27, MOST_INTEGRAL_BYTES = 1 << 29 };

int64_t chunks_holding(const PathModel *model, int64_t paths) {
    return divide_up(paths, 2 * model->chunk_pairs);
}

/* From 1 to `most`. */
static int64_t as_many_as_fit(double bytes, double each, int64_t most) {
    return (int64_t)fmax(fmin(each > 0 ? bytes / each : INFINITY, (double)most), 1);
}

RoundSizes round_sizes(const PathModel *model, int64_t keep, PathNeeds needs, double pace, double share,
                       double budget) {
    int64_t real = real_bytes(model->precision), paths = 2 * model->chunk_pairs;
    int64_t own = (int64_t)ceil(share * (double)chunks_holding(model, model->count)),
            own_stored = (int64_t)ceil(share * (double)chunks_holding(model, keep));
    double stored = (double)(smaller(paths, keep) * path_columns(model) * real),
           integrals = (double)(paths * model->maturities * 4 * real);
    double slot = (double)needs.slot_bytes;
    /* What is left after one of each goes in thirds to more slots, integrals and stored paths. */
    double third = fmax(budget - (double)needs.fixed_bytes - slot - stored - integrals, 0) / 3;

    RoundSizes sizes = {.slots = as_many_as_fit(slot + third, slot, smaller(needs.slots, own))};
    int64_t timely = larger((int64_t)(pace / (double)(paths * model->steps)) / sizes.slots, 1) * sizes.slots;
    sizes.summing =
        as_many_as_fit(fmin(integrals + third, MOST_INTEGRAL_BYTES), integrals, smaller(timely, own));
    sizes.buffers = own_stored > 1 && third >= stored ? 2 : 1;
    sizes.storing = as_many_as_fit(fmin((stored + third) / sizes.buffers, MOST_BUFFER_BYTES), stored,
                                   smaller(sizes.summing, own_stored));
    if (sizes.storing >= own_stored) sizes.buffers = 1;
    sizes.work_bytes = needs.fixed_bytes + sizes.slots * needs.slot_bytes;
    sizes.buffer_bytes = sizes.storing * (int64_t)stored;
    sizes.integral_bytes = sizes.summing * (int64_t)integrals;
    return sizes;
}
