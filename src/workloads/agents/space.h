/* Getting agents ready to meet: each goes to the rank that owns its layer of cells, with a copy to the owners
 * of the layers beside, and every rank sorts what it then has by cell and id. */
#pragma once
#include "engine/route.h"
#include "workloads/agents/herd.h"

/* How one phase's layers are cut among the ranks. */
typedef struct {
    int32_t *host, *device; /* [ranks + 1] */
    int layers, age;
} Cuts;

typedef struct {
    Route route;
    int64_t *load, *host_load;
    Buffer cell, arrival, ids, packed, cell_count, cell_start, scratch;
    Cuts cuts[MODEL_LIST_LIMIT];
} Space;

/* The grid follows from the radius, the box and the population alone, so neighbours come in one order on any
 * split. */
CellGrid space_grid(const RecordLayout *layout, const ModelCall *call);

Status space_create(Space *space, const Herd *herd);

/* Takes the call's radius, and sets its grid, cells and own rows in herd->now. Collective. */
Status space_arrange(Space *space, Herd *herd, int phase, ModelCall *call);
