/* What agents and tables need beside their FieldSet's own inputs and outputs. */
#pragma once
#include "engine/fields.h"

/* Refuses an id that repeats, and raises `*next_id` above them all. */
COLLECTIVE Status state_check_ids(const FieldSet *agents, const char *origin, int64_t *next_id);
/* Adds positions on a line once more, as XDMF_LINE. */
COLLECTIVE Status state_save_line(const FieldSet *agents, Output *output);

typedef struct {
    int count;
    ModelTable host[MODEL_LIST_LIMIT], *device;
} Tables;

/* `arrays` are the tables' own. The second points them at copies on the host. The team owns the memory. */
LOCAL Status tables_allocate(Tables *tables, Team *team, const Array *arrays, int count);
LOCAL Status tables_load(const Tables *tables, Team *team, Array *arrays);
