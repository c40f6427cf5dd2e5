#include "math/paths.h"
#include "library/call.h"
#include "workloads/paths/batch.h"
#include "workloads/paths/model.h"

typedef struct {
    const char *settings;
    simgpu_array xi;
    Slice wanted;
    simgpu_array paths;
} Arguments;

static Status settle(Call *call, const Arguments *arguments, PathsConfig *config, Array *xi) {
    Slice wanted = arguments->wanted;
    if (wanted.first < 0 || wanted.count < 0 || (double)wanted.first + (double)wanted.count > 1e13)
        return FAIL(BAD_INPUT, "first and count must be 0 or more, and at most 1e13 together");
    TRY(call_settings(call->job, arguments->settings, paths_parameters,
                      "count|keep|precision|barrier|strike|maturity|xi", config));
    config->count = larger(wanted.first + wanted.count, 1);
    config->precision = arguments->paths.type == SIMGPU_F32 ? F32 : F64;
    if (!array_left_out(arguments->xi)) {
        double *values = NULL;
        TRY(array_require(arguments->xi, "xi", SIMGPU_F64, (double)arguments->xi.count));
        TRY(call_take_on_host(call, arguments->xi, &values));
        *xi = array_of_values("xi", values);
        xi->shape[xi->rank++] = arguments->xi.count;
    }
    return paths_settle(config, call->job, xi);
}

static Status allocate(Call *call, PathBatch *batch) {
    Device *device = call->device;
    PathNeeds needs = device_path_needs(device, &batch->model);
    double capacity = device_free_bytes(device) / 4 / (double)larger(needs.slot_bytes, 1);
    batch->slots = larger(smaller(smaller(needs.slots, batch->chunks.count), (int64_t)capacity), 1);
    TRY(model_allocate_tables(&batch->model, device));
    TRY(sums_allocate(batch, device, MEMORY_DEVICE));
    sums_clear(batch, device);
    batch->work =
        device_allocate(device, 1, needs.fixed_bytes + batch->slots * needs.slot_bytes, MEMORY_DEVICE);
    return batch->work ? OK : FAILED;
}

/* Kernels store whole chunks, so one that starts before the first path wanted goes through a buffer. */
static Status draw(Call *call, void *given) {
    const Arguments *arguments = given;
    Slice wanted = arguments->wanted;
    PathsConfig config;
    PathBatch batch = {.keep = wanted.first + wanted.count};
    PathModel *model = &batch.model;
    Array xi = {0};
    char *paths = NULL;
    TRY(settle(call, arguments, &config, &xi));
    TRY(model_choose_ring(&config));
    TRY(model_settle(model, &config));
    TRY(call_take(call, arguments->paths, "paths", arguments->paths.type,
                  (double)wanted.count * (double)path_columns(model), WRITES, &paths));
    if (!wanted.count) return OK;
    int64_t row_bytes = path_columns(model) * real_bytes(model->precision),
            aligned = chunks_holding(model, wanted.first);
    int64_t skipped = wanted.first % chunk_first_path(model, 1),
            head = smaller(chunk_first_path(model, aligned) - wanted.first, wanted.count);
    batch.chunks = (Slice){aligned, chunks_holding(model, batch.keep) - aligned};
    batch.stored = paths + head * row_bytes;
    TRY(allocate(call, &batch));
    TRY(model_upload_tables(model, &config, &xi, call->team));
    char *buffer = NULL;
    TRY(DEVICE_ALLOCATE(call->device, buffer, (skipped + head) * row_bytes));
    TRY(call_start_clock(call));
    if (batch.chunks.count) LAUNCH(call->device, paths_draw, &batch);
    if (!head) return OK;
    batch.chunks = (Slice){aligned - 1, 1};
    batch.stored = buffer;
    LAUNCH(call->device, paths_draw, &batch);
    device_copy(call->device, paths, buffer + skipped * row_bytes, head * row_bytes);
    return OK;
}

simgpu_status simgpu_paths(simgpu *context, const char *settings, simgpu_array xi, int64_t first,
                           int64_t count, simgpu_array paths) {
    Arguments arguments = {.settings = settings, .xi = xi, .wanted = {first, count}, .paths = paths};
    return call_local(context, REQUEST(draw, &arguments, xi, paths));
}
