/* Moving a rank's rows between files and its device, a piece at a time, so that the host holds no second
 * copy. */
#pragma once
#include "comm/team.h"
#include "io/output.h"

/* `column` is device memory for `rows.count` rows of the array's spec. */
Status transfer_in(Team *team, const Array *array, Slice rows, void *column);

/* Makes the spec's dataset with `total` rows, and writes this rank's from device memory. Collective. */
Status transfer_out(Team *team, Output *output, const ArraySpec *spec, int64_t total, Slice rows,
                    const void *column);

/* Copies an input array to the dataset of its name, each rank an equal part. Collective. */
Status transfer_copy(Output *output, const Array *array);
