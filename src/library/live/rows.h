/* The rows of a live simulation's state, between the ranks that hold them and those that ask. Rows are
 * numbered as outputs have them. All functions are collective over the world. */
#pragma once
#include "library/live/live.h"

/* Each rank sends the part of its `has` that another `wants`. The boxes of all are on the card, or of none.
 */
typedef struct {
    Slice has, wants;
    const char *outbox;
    char *inbox;
    size_t row_bytes;
    bool on_card;
} RowsTrade;
COLLECTIVE Status rows_trade(simgpu_simulation *self, RowsTrade trade);
/* Gives each rank the rows that it wants of a field, as outputs hold them, in the call's scratch. */
COLLECTIVE Status rows_fetch(simgpu_simulation *self, int field, size_t row_bytes, Slice wanted,
                             char **values);
/* Takes each rank's rows, as inputs are read. `*changed` is whether any value is new. */
COLLECTIVE Status rows_deliver(simgpu_simulation *self, int field, size_t row_bytes, Slice given,
                               const char *values, bool *changed);
