#include "workloads/paths/batch.h"
#include "math/paths.h"
#include "workloads/paths/model.h"

enum { MOST_BUFFER_BYTES = 1 << 27, MOST_INTEGRAL_BYTES = 1 << 29 };

static int64_t moment_words(const PathModel *model) {
    return model->steps * MOMENT_DIGITS * path_moments(model);
}

int64_t sums_words(const PathModel *model) {
    return moment_words(model) + model->barriers * model->steps + 1 +
           (int64_t)(sizeof(ExactSum) / sizeof(int64_t)) * PRICE_SUMS * model->maturities *
               (model->strikes + 1);
}

Status sums_allocate(PathBatch *batch, Device *device, MemoryKind kind) {
    int64_t *words = batch->moments = device_allocate(device, sums_words(&batch->model), sizeof *words, kind);
    if (!words) return FAILED;
    batch->hits = words + moment_words(&batch->model);
    batch->overflows = batch->hits + batch->model.barriers * batch->model.steps;
    batch->prices = (ExactSum *)(batch->overflows + 1);
    return OK;
}

void sums_clear(const PathBatch *batch, Device *device) {
    device_fill(device, batch->moments, 0, sums_words(&batch->model) * sizeof(int64_t));
}

int64_t chunks_holding(const PathModel *model, int64_t paths) {
    return divide_up(paths, 2 * model->chunk_pairs);
}

/* From 1 to `most`. */
static int64_t as_many_as_fit(double bytes, double each, int64_t most) {
    return (int64_t)fmax(fmin(each > 0 ? bytes / each : INFINITY, (double)most), 1);
}

Status batch_allocate(PathBatch *batch, Team *team, int64_t keep, double pace, BatchRoom *room) {
    Device *device = team->device;
    const PathModel *model = &batch->model;
    TRY(model_allocate_tables(&batch->model, device));
    TRY(sums_allocate(batch, device, MEMORY_DEVICE));
    PathNeeds needs = device_path_needs(device, model);
    TRY(device_status(device));
    double share = team->shares[team->comm->rank], budget = device_spare_bytes(device);
    int64_t real = real_bytes(model->precision), paths = 2 * model->chunk_pairs;
    int64_t own = (int64_t)ceil(share * (double)chunks_holding(model, model->count)),
            own_stored = (int64_t)ceil(share * (double)chunks_holding(model, keep));
    double stored = (double)(smaller(paths, keep) * path_columns(model) * real),
           integrals = (double)(paths * model->maturities * 4 * real);
    double slot = (double)needs.slot_bytes;
    /* What is left after one of each goes in thirds to more slots, integrals and stored paths. */
    double third = fmax(budget - (double)needs.fixed_bytes - slot - stored - integrals, 0) / 3;

    batch->slots = as_many_as_fit(slot + third, slot, smaller(needs.slots, own));
    int64_t timely =
        larger((int64_t)(pace / (double)(paths * model->steps)) / batch->slots, 1) * batch->slots;
    room->summing =
        as_many_as_fit(fmin(integrals + third, MOST_INTEGRAL_BYTES), integrals, smaller(timely, own));
    room->buffers = own_stored > 1 && third >= stored ? 2 : 1;
    room->storing = as_many_as_fit(fmin((stored + third) / room->buffers, MOST_BUFFER_BYTES), stored,
                                   smaller(room->summing, own_stored));
    if (room->storing >= own_stored) room->buffers = 1;
    for (int k = 0; k < room->buffers; ++k)
        TRY(DEVICE_ALLOCATE(device, room->stored[k], room->storing * (int64_t)stored));
    batch->work =
        device_allocate(device, needs.fixed_bytes + batch->slots * needs.slot_bytes, 1, MEMORY_DEVICE);
    if (!batch->work) return FAILED;
    batch->integrals = device_allocate(device, room->summing * (int64_t)integrals, 1, MEMORY_DEVICE);
    return batch->integrals ? OK : FAILED;
}
