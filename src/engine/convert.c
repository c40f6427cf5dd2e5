#include "engine/convert.h"
#include "base/range.h"
#include <string.h>

RowsConvert convert_plan(RowsView from, RowsView to, int64_t rows, const Field *field) {
    Range range = range_parse(field->range);
    return (RowsConvert){.count = rows * field->columns,
                         .columns = field->columns,
                         .from = from,
                         .to = to,
                         .checks = !field->unchecked,
                         .low = range.low,
                         .high = range.high};
}

/* The findings are a few bytes for a moment, which no plan needs to count. */
Status convert_run(Team *team, RowsConvert work, Findings *found) {
    *found = (Findings){0};
    if (!work.count) return OK;
    SCOPED_DEVICE scratch = device_unplanned(team->device);
    TRY(DEVICE_ALLOCATE(&scratch, work.findings, FINDINGS));
    device_fill(team->device, work.findings, 0, sizeof *found);
    LAUNCH(team->device, rows_convert, &work);
    return team_copy(team, found, work.findings, sizeof *found);
}

Status array_convert(Team *team, const Array *array, Slice rows, const double *origin, RowsView to,
                     bool *done) {
    RowsView from = array_on_card(array, rows);
    *done = from.base && device_is_gpu(team->device);
    if (!*done) return OK;
    Field spec = *array->spec;
    spec.columns = array->columns * array_parts(array);
    RowsConvert work = convert_plan(from, to, rows.count, &spec);
    if (origin) memcpy(work.origin, origin, sizeof work.origin);
    Findings found;
    TRY(convert_run(team, work, &found));
    *done = !found.has[FOUND_REFUSED];
    return OK;
}

typedef struct {
    Team *team;
    double *next;
    int columns;
} Loading;

static Status upload_piece(void *context, Slice rows, const void *values) {
    Loading *self = context;
    TRY(TEAM_UPLOAD(self->team, self->next, values, rows.count * self->columns));
    self->next += rows.count * self->columns;
    return OK;
}

Status array_load(Team *team, const Array *array, Slice rows, double *to) {
    bool done = false;
    TRY(array_convert(team, array, rows, NULL, view_of(to, ELEMENT_F64, array->columns), &done));
    return done ? OK
                : array_scan(array, rows, upload_piece,
                             &(Loading){.team = team, .next = to, .columns = array->columns});
}
