/* Reading and writing the state where both it and the caller's array are on the card. If that is not so on
 * every rank, or a value is refused, nothing is `done`, and the rows go by way of rows.h. */
#pragma once
#include "library/live/live.h"
#include "library/numbers.h"

/* Whether all ranks have a GPU, and all that have numbers have them there. Some must. */
COLLECTIVE Status card_has_all(simgpu_simulation *self, const Numbers *numbers, bool *all);

COLLECTIVE Status card_read(simgpu_simulation *self, int field, Slice rows, const Numbers *numbers,
                            bool *done);
/* `spec` is the field, with the range that values must be in. */
COLLECTIVE Status card_write(simgpu_simulation *self, int field, const Field *spec, Slice rows,
                             const Numbers *numbers, bool *done, bool *changed);
