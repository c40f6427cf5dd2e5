#include "library/live/card.h"
#include "engine/convert.h"
#include "library/live/rows.h"

/* One rank's part in moving a field's rows. */
typedef struct {
    simgpu_simulation *self;
    Team *team;
    Field plain;        /* the field, with no range */
    Slice has;          /* the rows of the state that this rank holds */
    RowsView state;     /* from the first of those on */
    bool usable, local; /* the second is whether each rank holds all the rows of its array */
} Move;

static Status on_all(const simgpu_simulation *self, bool *holds) {
    return comm_reduce(self->simulation.world, holds, 1, MPI_C_BOOL, MPI_LAND);
}

Status card_has_all(simgpu_simulation *self, const Numbers *numbers, bool *all) {
    bool flags[] = {device_is_gpu(&self->simulation.device) && (numbers->card || !numbers->count),
                    !numbers->count};
    TRY(comm_reduce(self->simulation.world, flags, 2, MPI_C_BOOL, MPI_LAND));
    *all = flags[0] && !flags[1];
    return OK;
}

/* Rows that lie on several ranks by their ids are put in order by the hosts. */
static Status begin(Move *move, simgpu_simulation *self, int field, Slice rows, const Numbers *numbers) {
    Simulation *simulation = &self->simulation;
    const FieldSet *set = simulation->team.comm ? simulation->task.plan.state : NULL;
    *move = (Move){
        .self = self, .team = &simulation->everyone, .plain = simulation->task.workload->fields[field]};
    move->plain.unchecked = true;
    TRY(card_has_all(self, numbers, &move->usable));
    move->usable &=
        !set || (fields_on_card(set) && (set->placement == ROWS_SLICED || set->team->comm->size == 1));
    TRY(on_all(self, &move->usable));
    if (!move->usable) return OK;
    if (set) {
        CurveList sorted = {0};
        if (set->placement == ROWS_BY_ID) TRY(fields_sort_ids(set, &self->card_scratch, &sorted));
        move->has = set->placement == ROWS_BY_ID ? (Slice){0, set->rows.count} : set->rows;
        move->state = fields_view(set, field, 0);
        move->state.rows = sorted.order;
    }
    move->local = slice_common(rows, move->has).count == rows.count;
    return on_all(self, &move->local);
}

static RowsView state_at(const Move *move, Slice rows) {
    RowsView view = move->state;
    int64_t skipped = rows.count ? rows.first - move->has.first : 0;
    if (view.rows)
        view.rows += skipped;
    else if (skipped)
        view.base = (char *)view.base + skipped * view.row_step * element_bytes(view.element);
    return view;
}

static Status copy(const Move *move, RowsView from, RowsView to, int64_t rows, bool *done) {
    Findings found;
    TRY(convert_run(move->team, convert_plan(from, to, rows, &move->plain), &found));
    *done &= !found.has[FOUND_REFUSED];
    return OK;
}

/* Rows travel with 8 bytes a number. */
static Status copy_wide(const Move *move, RowsView from, int64_t rows, RowsView *wide, bool *done) {
    int64_t *numbers = NULL;
    TRY(DEVICE_ALLOCATE(&move->self->card_scratch, numbers, rows * move->plain.columns));
    *wide = view_of(numbers, move->plain.element, move->plain.columns);
    return from.base ? copy(move, from, *wide, rows, done) : OK;
}

static Status trade(const Move *move, Slice has, RowsView outbox, Slice wants, RowsView inbox) {
    return rows_trade(move->self, (RowsTrade){.has = has,
                                              .wants = wants,
                                              .outbox = outbox.base,
                                              .inbox = inbox.base,
                                              .row_bytes = 8 * (size_t)move->plain.columns,
                                              .on_card = true});
}

Status card_read(simgpu_simulation *self, int field, Slice rows, const Numbers *numbers, bool *done) {
    Move move;
    TRY(begin(&move, self, field, rows, numbers));
    if (!(*done = move.usable)) return OK;
    RowsView from = move.local ? state_at(&move, rows) : (RowsView){0}, outbox;
    if (!move.local) {
        TRY(copy_wide(&move, move.state, move.has.count, &outbox, done));
        TRY(copy_wide(&move, (RowsView){0}, rows.count, &from, done));
        TRY(trade(&move, move.has, outbox, rows, from));
    }
    TRY(copy(&move, from, view_of(numbers->data, numbers->element, move.plain.columns), rows.count, done));
    return on_all(self, done);
}

/* Ranks that give the same rows are compared by the hosts. */
static Status check_apart(simgpu_simulation *self, Slice rows, bool *apart) {
    Comm *world = self->simulation.world;
    Slice *all = NULL;
    TRY(POOL_ALLOCATE(&self->scratch, all, world->size));
    TRY(comm_gather(world, &rows, all, sizeof rows));
    for (int r = 0; r < world->rank; ++r) *apart &= !slice_common(all[r], rows).count;
    return on_all(self, apart);
}

Status card_write(simgpu_simulation *self, int field, const Field *spec, Slice rows, const Numbers *numbers,
                  bool *done, bool *changed) {
    Move move;
    TRY(begin(&move, self, field, rows, numbers));
    *done = move.usable;
    if (*done && !move.local) TRY(check_apart(self, rows, done));
    if (!*done) return OK;
    RowsView from = view_of(numbers->data, numbers->element, spec->columns), outbox;
    if (!move.local) {
        TRY(copy_wide(&move, from, rows.count, &outbox, done));
        TRY(copy_wide(&move, move.state, move.has.count, &from, done));
        TRY(trade(&move, rows, outbox, move.has, from));
        rows = move.has;
    }
    Findings found;
    RowsConvert work = convert_plan(from, state_at(&move, rows), rows.count, spec);
    work.compares = true;
    TRY(convert_run(move.team, work, &found));
    bool flags[] = {*done && !found.has[FOUND_REFUSED], !found.has[FOUND_CHANGED]};
    TRY(comm_reduce(self->simulation.world, flags, 2, MPI_C_BOOL, MPI_LAND));
    *done = flags[0];
    *changed = *done && !flags[1];
    return *changed ? copy(&move, work.from, work.to, rows.count, done) : OK;
}
