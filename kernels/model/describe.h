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

/* An unsigned type gets no bytes, and is refused. */
#define SIMGPU_LIST_NUMBERS(list, Struct, type, name)                                                    \
    item = simgpu_list(info, list, #name, "", (type)-1 > 0 ? 0 : sizeof(type), SIMGPU_IS_INTEGER(type)); \
    SIMGPU_EACH_NUMBER(type, name, item->width = -first_shift_)                                          \
    item->offset = (int)SIMGPU_OFFSET_IN(Struct, name) - item->width * (int)sizeof(type);
#define SIMGPU_FIELD(type, name) SIMGPU_LIST_NUMBERS(MODEL_FIELDS, Agent, type, name)
#define SIMGPU_LIST_GRID(type, name) SIMGPU_LIST_NUMBERS(MODEL_GRIDS, SimgpuCell, type, name)
#define SIMGPU_LIST_PARAM(type, name, fallback, help)                                           \
    item = simgpu_list(info, MODEL_PARAMS, #name, help, sizeof(type), SIMGPU_IS_INTEGER(type)); \
    if (item->integer)                                                                          \
        item->value.integer = (int64_t)(fallback);                                              \
    else                                                                                        \
        item->value.number = (double)(fallback);
#define SIMGPU_LIST_TALLY(name) \
    simgpu_list(info, MODEL_TALLIES, #name, "", 0, false)->offset = SIMGPU_TALLY_##name;
#define SIMGPU_LIST_KIND(name, list)                     \
    simgpu_list(info, MODEL_KINDS, #name, "", 0, false); \
    simgpu_list(info, MODEL_TALLIES, "count_" #name, "", 0, true)->offset = SIMGPU_OWN_SUMS + (int)(name);
#define SIMGPU_LIST_HISTOGRAM(name, bins, low, high)             \
    item = simgpu_list(info, MODEL_TALLIES, #name, "", 0, true); \
    item->offset = SIMGPU_TALLY_##name;                          \
    item->width = (bins) > 0 ? (bins) : -1;
#define SIMGPU_LIST_REPEAT(from, to, until)                        \
    item = simgpu_list(info, MODEL_REPEATS, #until, "", 0, false); \
    item->first = SIMGPU_IN_PHASES_##from;                         \
    item->last = SIMGPU_IN_PHASES_##to;                            \
    item->offset = SIMGPU_TALLY_##until;
#define SIMGPU_LIST_TABLE(name) simgpu_list(info, MODEL_TABLES, #name, "", 0, false);
#define SIMGPU_LIST_PHASE(name, radius)                          \
    item = simgpu_list(info, MODEL_PHASES, #name, "", 0, false); \
    item->value.number = (real)(radius);                         \
    item->of_cells = SIMGPU_OF_CELLS_##name;                     \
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
    info->linked = SIMGPU_LINKED;
    info->cell_bytes = (int)SIMGPU_OFFSET_IN(SimgpuCell, id);
    info->letter_bytes = SIMGPU_HAS_MAIL ? sizeof(SimgpuLetter) : 0;
    info->reach = (double)SIMGPU_REACH;
    info->creates = SIMGPU_HAS(init);
    info->creates_cells = SIMGPU_HAS(init_cells);
    info->observes = SIMGPU_HAS(observe);
    info->observes_cells = SIMGPU_HAS(observe_cells);
    info->stops = SIMGPU_HAS(stop);
    info->slots = simgpu_slots();

    SIMGPU_FIELDS
    SIMGPU_GRIDS(SIMGPU_LIST_GRID)
    PARAMS(SIMGPU_LIST_PARAM)
    TALLIES(SIMGPU_LIST_TALLY)
    SIMGPU_KINDS(SIMGPU_LIST_KIND)
    SIMGPU_MINIMA(SIMGPU_LIST_TALLY)
    SIMGPU_MAXIMA(SIMGPU_LIST_TALLY)
    SIMGPU_HISTOGRAMS(SIMGPU_LIST_HISTOGRAM)
    SIMGPU_REPEATS(SIMGPU_LIST_REPEAT)
    TABLES(SIMGPU_LIST_TABLE)
    PHASES(SIMGPU_LIST_PHASE)
}
