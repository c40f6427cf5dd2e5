/* Converting and checking numbers where they lie on a device. What is refused there is left to the host,
 * which names it. */
#pragma once
#include "comm/team.h"
#include "io/arrays/array.h"

/* Rows with no gaps. */
static inline RowsView view_of(const void *base, Element element, int64_t columns) {
    return (RowsView){.base = (void *)base, .element = element, .row_step = columns, .column_step = 1};
}

/* For so many rows, which are checked against a range of base/range.h unless they are `unchecked`. */
LOCAL RowsConvert convert_plan(RowsView from, RowsView to, int64_t rows, const Field *field);

typedef struct {
    int32_t has[FINDINGS];
} Findings;
/* It waits for the device. */
LOCAL Status convert_run(Team *team, RowsConvert work, Findings *found);

/* Converts rows of an array that is on the card, less an `origin` for each column unless it is NULL. They are
 * not `done` if they are elsewhere, or if one is refused. */
LOCAL Status array_convert(Team *team, const Array *array, Slice rows, const double *origin, RowsView to,
                           bool *done);
/* Reads rows of reals onto the device, from wherever they are. */
LOCAL Status array_load(Team *team, const Array *array, Slice rows, double *to);
