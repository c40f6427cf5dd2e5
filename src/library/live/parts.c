#include "library/live/parts.h"
#include "library/live/card.h"
#include "library/live/rows.h"
#include "simulation/setup.h"
#include <inttypes.h>

typedef struct Part {
    Numbers given, *held;
    int64_t total, width; /* rows, and numbers in each */
    struct Part *next;
} Part;

Status parts_add(simgpu_simulation *self, Array *array) {
    Part *part = NULL;
    TRY(POOL_ALLOCATE(&self->pool, part, 1));
    *part = (Part){.given = *(Numbers *)array->source,
                   .held = array->source,
                   .total = array->shape[0],
                   .next = self->parts};
    double width = array_parts(array);
    for (int axis = 1; axis < array->rank; ++axis) width *= (double)array->shape[axis];
    part->width = width >= 1 && width < INT32_MAX / 8 ? (int64_t)width : 0;
    if (!part->width || part->given.count % part->width)
        return FAIL(BAD_INPUT, "a part of %s must have whole rows of the shape %s", array->origin,
                    array_shape_label(array).text);
    int64_t rows = part->given.count / part->width;
    TRY(comm_offsets(&self->context->machine.world, &rows, &part->given.first_row, 1));
    if (rows != part->total)
        return FAIL(BAD_INPUT, "the parts of %s have %" PRId64 " rows in all, but its shape is %s",
                    array->origin, rows, array_shape_label(array).text);
    self->parts = part;
    return OK;
}

static Status hold(simgpu_simulation *self, const Part *part, Slice wanted) {
    const Numbers *given = &part->given;
    size_t row_bytes = part->width * element_bytes(given->element);
    Slice own = {given->first_row, given->count / part->width};
    char *outbox = given->data, *inbox = NULL;
    bool on_card = false;
    TRY(card_has_all(self, given, &on_card));
    if (given->card && !on_card) {
        TRY(POOL_ALLOCATE(&self->scratch, outbox, own.count * row_bytes));
        TRY(device_copy_aside(given->card, outbox, given->data, own.count * row_bytes));
    }
    TRY(on_card ? DEVICE_ALLOCATE(&self->card_scratch, inbox, wanted.count * row_bytes)
                : POOL_ALLOCATE(&self->scratch, inbox, wanted.count * row_bytes));
    *part->held = (Numbers){.name = given->name,
                            .data = inbox,
                            .count = wanted.count * part->width,
                            .element = given->element,
                            .card = on_card ? &self->simulation.device : NULL,
                            .first_row = wanted.first};
    return rows_trade(self, (RowsTrade){.has = own,
                                        .outbox = outbox,
                                        .wants = wanted,
                                        .inbox = inbox,
                                        .row_bytes = row_bytes,
                                        .on_card = on_card});
}

/* So few values may be one row that serves all. */
static bool is_small(const Part *part) {
    return part->total <= 3;
}

Status parts_for_plan(simgpu_simulation *self) {
    const Comm *world = self->simulation.world;
    const Workload *workload = self->simulation.task.workload;
    if (self->parts && !workload->reads_slices)
        return FAIL(BAD_INPUT, "%s takes no input in parts; pass each whole on every rank", workload->name);
    for (const Part *part = self->parts; part; part = part->next)
        TRY(hold(self, part,
                 is_small(part) ? (Slice){0, part->total}
                                : slice_even(part->total, world->size, world->rank)));
    return OK;
}

static Status find_rows(Simulation *simulation, void *rows) {
    const Plan *plan = &simulation->task.plan;
    *(Slice *)rows = team_slice(&simulation->team, plan->items);
    return OK;
}

Status parts_for_load(simgpu_simulation *self) {
    Slice rows = {0};
    if (self->parts) TRY(simulation_on_team(&self->simulation, find_rows, &rows));
    for (const Part *part = self->parts; part; part = part->next)
        if (!is_small(part)) TRY(hold(self, part, rows));
    return OK;
}
