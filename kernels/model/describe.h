/* simgpu_describe: a model's lists as data. It runs on the rank's own device, so a GPU needs no C compiler.
 */
#pragma once
#include "model/context.h"

#ifdef __CUDACC__
#define SIMGPU_RARE static __device__ __noinline__
#else
#define SIMGPU_RARE static SIMGPU_UNUSED
#endif

/* A name that is too long keeps no end, and a list that is too long only counts. The program refuses both. */
SIMGPU_RARE ModelItem *simgpu_list(ModelInfo *info, int list, const char *name, const char *help, int bytes,
                                   bool integer) {
    ModelItem *item = &info->items[list][smaller(info->count[list]++, MODEL_LIST_LIMIT - 1)];
    for (int k = 0; k < MODEL_NAME_LIMIT && name[k]; ++k) item->name[k] = name[k];
    for (int k = 0; k < (int)sizeof item->help - 1 && help[k]; ++k) item->help[k] = help[k];
    item->bytes = bytes;
    item->integer = integer;
    return item;
}

#define SIMGPU_LIST_FIELD(type, name)                                                                    \
    simgpu_list(info, MODEL_FIELDS, #name, "", (type)-1 > 0 ? 0 : sizeof(type), SIMGPU_IS_INTEGER(type)) \
        ->offset = (int)SIMGPU_OFFSET(name);
#define SIMGPU_LIST_PARAM(type, name, fallback, help)                                           \
    item = simgpu_list(info, MODEL_PARAMS, #name, help, sizeof(type), SIMGPU_IS_INTEGER(type)); \
    if (item->integer)                                                                          \
        item->value.integer = (int64_t)(fallback);                                              \
    else                                                                                        \
        item->value.number = (double)(fallback);
#define SIMGPU_LIST_TALLY(name) simgpu_list(info, MODEL_TALLIES, #name, "", 0, false);
#define SIMGPU_LIST_TABLE(name) simgpu_list(info, MODEL_TABLES, #name, "", 0, false);
#define SIMGPU_LIST_PHASE(name, radius)                          \
    item = simgpu_list(info, MODEL_PHASES, #name, "", 0, false); \
    item->value.number = (real)(radius);                         \
    item->in_place = SIMGPU_IN_PLACE(radius);

/* `info` starts zeroed. The radii follow from the call's parameters and box. */
SIMGPU_ENTRY(simgpu_describe) {
    ModelInfo *info = SIMGPU_CALL->info;
    ModelItem *item SIMGPU_UNUSED = NULL;
    const Params param SIMGPU_UNUSED = simgpu_params(SIMGPU_CALL);
    const real box[3] SIMGPU_UNUSED = {(real)SIMGPU_CALL->box[0], (real)SIMGPU_CALL->box[1],
                                       (real)SIMGPU_CALL->box[2]};
    info->dimensions = DIM;
    info->won_offset = sizeof(Agent);
    info->dynamic = SIMGPU_DYNAMIC;
    info->observes = SIMGPU_OBSERVES;

    FIELDS(SIMGPU_LIST_FIELD)
    PARAMS(SIMGPU_LIST_PARAM)
    TALLIES(SIMGPU_LIST_TALLY)
    TABLES(SIMGPU_LIST_TABLE)
    PHASES(SIMGPU_LIST_PHASE)
}
