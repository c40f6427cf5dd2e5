/* Block steps of every body, on every rank; see api/hermite.h. */
#pragma once
#include "workloads/nbody/system.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    BodySystem *system;
    FieldSet all; /* every body */
    HermiteStep step;
    HermiteTally *tally; /* on the host */
    size_t tally_bytes;
    Slice *active; /* [ranks] */
    int64_t count; /* of block steps */
    double interactions;
} Blocks;

LOCAL Status blocks_allocate(Blocks *self, BodySystem *system);
/* These gather the system's bodies, and give it back its own. */
COLLECTIVE Status blocks_load(Blocks *self);
LOCAL Status blocks_store(const Blocks *self, bool with_step_sizes);

/* See HermiteStep for both arguments. */
COLLECTIVE Status blocks_take(Blocks *self, int64_t tick, bool renews);
LOCAL Status blocks_read_tally(Blocks *self);
LOCAL int64_t blocks_shortest_ticks(const Blocks *self);
