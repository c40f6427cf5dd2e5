#include "engine/domain/domain.h"
#include "engine/pick.h"
#include "math/gravity.h"
#include <inttypes.h>
#include <stdlib.h>

/* The rows' numbers travel as one more column, after the fields. It is NULL where a field is absent. */
static int64_t *column_of(const FieldSet *set, int k, int *words) {
    assert(k == set->field_count || !(set->fields[k].narrow || set->fields[k].planar));
    *words = k < set->field_count ? set->fields[k].columns : 1;
    return k < set->field_count ? fields_column(set, k) : set->row_numbers;
}

static Status allocate_list(Device *device, CurveList *list, int64_t count) {
    TRY(DEVICE_ALLOCATE(device, list->keys, count));
    return DEVICE_ALLOCATE(device, list->order, count);
}

Status domain_allocate(Domain *self, FieldSet *set, size_t outbox_bytes) {
    Team *team = set->team;
    *self = (Domain){.set = set};
    int64_t room = domain_room(self), ranks = team->comm->size;
    if (room > DOMAIN_ROW_LIMIT)
        return FAIL(BAD_INPUT,
                    "a rank would hold up to %" PRId64 " points, but the limit is 2^30; use more ranks",
                    room);
    TRY(cuts_allocate(&self->cuts, set));
    TRY(POOL_ALLOCATE(&team->pool, self->counts, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->to, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->from, ranks));
    TRY(allocate_list(team->device, &self->list, room));
    TRY(allocate_list(team->device, &self->spare, room));
    TRY(DEVICE_ALLOCATE(team->device, self->sample, INT64_C(3) * FRAME_SAMPLE));
    TRY(DEVICE_ALLOCATE(team->device, self->tallies, 2));
    if (ranks > 1) TRY(DEVICE_ALLOCATE(team->device, set->row_numbers, room));
    for (int k = 0; ranks > 1 && k < set->field_count; ++k)
        outbox_bytes = larger((int64_t)outbox_bytes, room * set->fields[k].columns * 8);
    self->sort_scratch = device_allocate(team->device, 1, order_scratch_bytes(room), MEMORY_DEVICE);
    return self->sort_scratch ? team_reserve(team, &self->outbox, outbox_bytes) : FAILED;
}

static double sorted_middle(double *values, int count) {
    for (int k = 1; k < count; ++k)
        for (int j = k; j > 0 && values[j] < values[j - 1]; --j) {
            double was = values[j];
            values[j] = values[j - 1];
            values[j - 1] = was;
        }
    return values[count / 2];
}

/* Medians of a sample, so that a far point neither costs the others their digits nor crowds them into one
 * cell. */
static Status choose_frame(Domain *self, const double *position, double length) {
    const FieldSet *set = self->set;
    CurveFrame *frame = &self->frame;
    int size = frame_sample_size(set->total);
    int64_t rows[FRAME_SAMPLE] = {0};
    double sample[FRAME_SAMPLE][3], values[FRAME_SAMPLE] = {0}, distances[FRAME_SAMPLE] = {0};
    for (int k = 0; k < size; ++k) rows[k] = frame_sample_point(set->total, k);
    PickedFrom points = {
        .vectors = position, .width = 3, .count = set->rows.count, .rows = fields_row_numbers(set)};
    TRY(pick_vectors(set->team, points, rows, size, self->sample, sample));
    for (int c = 0; c < 3; ++c) {
        for (int k = 0; k < size; ++k) values[k] = sample[k][c];
        frame->origin[c] = sorted_middle(values, size);
        for (int k = 0; k < size; ++k)
            distances[k] = fmax(distances[k], fabs(sample[k][c] - frame->origin[c]));
    }
    double scale = sorted_middle(distances, size);
    if (!(scale > 0)) scale = distances[size - 1] > 0 ? distances[size - 1] : length > 0 ? length : 1;
    frame->shift = -ilogb(fmin(fmax(fmax(scale, length * 0x1p-20), 0x1p-900), 0x1p900));
    /* Keys stay even out to a second clump, as long as the first keeps about a cell for each point. */
    double widest = ldexp(scale, CURVE_DEPTH - 1 - ilogb((double)set->total) / 3);
    frame->squeeze = fmax(32 * scale, fmin(distances[size * 9 / 10], widest)) * power_of_two(frame->shift);
    return OK;
}

/* Fills `list` from entry `first` on with this rank's rows from that one on, in order of key. */
static void sort_rows(const Domain *self, const double *position, int64_t first, CurveList list,
                      CurveList other) {
    const FieldSet *set = self->set;
    CurveKeys keys = {.count = set->rows.count - first,
                      .first = first,
                      .frame = self->frame,
                      .position = position,
                      .rows = fields_row_numbers(set),
                      .listing = set->placement == ROWS_SLICED ? set->row_numbers : NULL,
                      .list = list};
    OrderKeys sorting = {.count = keys.count,
                         .bits = position ? 3 * CURVE_DEPTH : ilogb((double)set->total) + 1,
                         .keys = list.keys + first,
                         .spare = other.keys + first,
                         .scratch = self->sort_scratch,
                         .items = list.order + first,
                         .spare_items = other.order + first};
    LAUNCH(set->team->device, curve_keys, &keys);
    if (keys.count) LAUNCH(set->team->device, order_keys, &sorting);
}

/* Fills the list with all this rank's rows, given the first `sorted` of them in order in the spare one. */
static void merge_rows(const Domain *self, const double *position, int64_t sorted) {
    const FieldSet *set = self->set;
    CurveMerge merge = {.count = set->rows.count,
                        .split = sorted,
                        .rows = set->row_numbers,
                        .from = self->spare,
                        .to = self->list};
    sort_rows(self, position, sorted, self->spare, self->list);
    LAUNCH(set->team->device, curve_merge, &merge);
}

/* The rows that leave go through the outbox, the last ones that stay fill their holes, and arrivals follow.
 */
static Status move_column(const Domain *self, const CurveCompact *compact, int64_t *column, int words) {
    Team *team = self->set->team;
    Slice staying = compact->staying;
    int64_t *outbox = self->outbox.memory, end = staying.first + staying.count,
            leaving = self->set->rows.count - staying.count;
    RowsCopy below = {.count = staying.first,
                      .words = words,
                      .from = column,
                      .to = outbox,
                      .from_rows = self->list.order},
             above = {.count = leaving - staying.first,
                      .words = words,
                      .from = column,
                      .to = outbox + staying.first * words,
                      .from_rows = self->list.order + end},
             fill = {.count = smaller(leaving, staying.count),
                     .limit = self->tallies,
                     .words = words,
                     .from = column,
                     .to = column,
                     .from_rows = compact->movers,
                     .to_rows = compact->holes};
    LAUNCH(team->device, rows_copy, &below);
    LAUNCH(team->device, rows_copy, &above);
    LAUNCH(team->device, rows_copy, &fill);
    return team_trade(team, outbox, self->to, column + staying.count * words, self->from,
                      words * sizeof *column);
}

/* Sends `counts` entries of the list to each rank, and makes the list again. */
static Status migrate(Domain *self, const double *position, uint64_t dropped) {
    FieldSet *set = self->set;
    Team *team = set->team;
    int64_t stay = self->counts[team->comm->rank];
    self->counts[team->comm->rank] = 0;
    TRY(team_plan_trade(team, self->counts, self->to, self->from));
    CurveCompact compact = {.count = set->rows.count - stay,
                            .staying = {self->to[team->comm->rank].first, stay},
                            .from = self->list,
                            .to = self->spare,
                            .holes = self->spare.order + stay,
                            .movers = (int32_t *)(self->spare.keys + stay),
                            .tallies = self->tallies};
    device_fill(team->device, self->tallies, 0, 2 * sizeof *self->tallies);
    LAUNCH(team->device, curve_compact, &compact);
    compact.count = stay;
    compact.fills = true;
    LAUNCH(team->device, curve_compact, &compact);
    for (int k = 0, words = 0; k <= set->field_count; ++k) {
        int64_t *column = column_of(set, k, &words);
        if (column && !(dropped >> k & 1)) TRY(move_column(self, &compact, column, words));
    }
    set->placement = ROWS_ON_CURVE;
    set->rows.count = stay + slices_end(self->from, team->comm->size);
    assert(set->rows.count <= domain_room(self));
    merge_rows(self, position, stay);
    return OK;
}

Status domain_sync(Domain *self, int field, double length, uint64_t dropped) {
    FieldSet *set = self->set;
    const double *position = fields_column(set, field);
    if (!(self->frame.box > 0)) TRY(choose_frame(self, position, length));
    if (set->team->comm->size == 1) {
        sort_rows(self, position, 0, self->list, self->spare); /* which keeps the order of equal keys */
    } else {
        TRY(cuts_balance(&self->cuts));
        merge_rows(self, position, 0);
        TRY(cuts_find(&self->cuts, self->list, self->counts));
        TRY(migrate(self, position, dropped));
    }
    assert(set->rows.count == self->cuts.places[set->team->comm->rank].count);
    device_fill(set->team->device, self->cuts.costs, 0,
                divide_up(set->rows.count, CURVE_BLOCK) * sizeof *self->cuts.costs);
    self->cuts.seconds = 0;
    return OK;
}

Status domain_return(Domain *self) {
    FieldSet *set = self->set;
    Device *device = set->team->device;
    if (set->placement != ROWS_ON_CURVE) return OK;
    sort_rows(self, NULL, 0, self->list, self->spare);
    TRY(cuts_find_slices(&self->cuts, self->list, self->counts));
    TRY(migrate(self, NULL, 0));
    RowsCopy copy = {.count = set->rows.count, .to = self->outbox.memory, .from_rows = self->list.order};
    for (int k = 0; k < set->field_count; ++k) {
        int64_t *column = column_of(set, k, &copy.words);
        if (!column) continue;
        copy.from = column;
        LAUNCH(device, rows_copy, &copy);
        device_copy(device, column, copy.to, copy.count * copy.words * sizeof *column);
    }
    set->placement = ROWS_SLICED;
    assert(set->rows.count == set->slices[set->team->comm->rank].count);
    return team_wait(set->team);
}
