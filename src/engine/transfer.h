/* Moving a rank's rows between files and its device, a piece at a time, so that the host holds no second
 * copy. */
#pragma once
#include "comm/team.h"
#include "io/hdf5/output.h"

/* `column` is device memory for `rows.count` rows of the array's spec. */
Status transfer_in(Team *team, const Array *array, Slice rows, void *column);
/* The same for reals, which are rounded to f32 after `origin` (one a column, or NULL) is subtracted. */
Status transfer_in_f32(Team *team, const Array *array, Slice rows, const double *origin, float *column);

/* Writes some rows from device memory. */
Status transfer_rows(Team *team, const OutputArray *array, Slice rows, const void *column);
/* Of the `rows.count` rows of `column`, writes those whose label (host memory) is `label`, from `rows.first`
 * on. */
Status transfer_chosen(Team *team, const OutputArray *array, Slice rows, const void *column,
                       const int64_t *labels, int64_t label);

/* Makes the spec's dataset with `total` rows, and writes this rank's from device memory. Collective. */
Status transfer_out(Team *team, Output *output, const Field *spec, int64_t total, Slice rows,
                    const void *column);
