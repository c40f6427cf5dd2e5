/* A FieldSet's inputs and outputs. They go a piece at a time, so that the host holds no second copy, unless
 * rows must be put in order. */
#include "engine/convert.h"
#include "engine/fields.h"
#include "math/portable.h"

enum { PIECE_BYTES = 1 << 22 };

static size_t written_row_bytes(const Field *field) {
    return field->columns * element_bytes(field_written_as(field));
}

Status fields_download(const FieldSet *set, int k, Pool *pool, void *pointer) {
    void *values = pool_allocate(pool, set->rows.count, written_row_bytes(&set->fields[k]));
    memcpy(pointer, &values, sizeof values);
    return values ? fields_get(set, k, (Slice){0, set->rows.count}, values) : FAILED;
}

static Status scan_rows(const FieldSet *set, int k, Slice rows, ArrayUse *use, void *context) {
    int64_t bytes = (int64_t)written_row_bytes(&set->fields[k]),
            limit = smaller(rows.count, divide_up(PIECE_BYTES, bytes));
    SCOPED_POOL pool = {0};
    void *values = pool_allocate(&pool, limit, bytes);
    if (!values) return FAILED;
    for (int64_t done = 0; done < rows.count; done += limit) {
        Slice piece = slice_piece(rows, done, limit);
        TRY(fields_get(set, k, piece, values));
        TRY(use(context, (Slice){set->rows.first + piece.first, piece.count}, values));
    }
    return OK;
}

Status fields_scan(const FieldSet *set, int k, ArrayUse *use, void *context) {
    return scan_rows(set, k, (Slice){0, set->rows.count}, use, context);
}

Status fields_store(const FieldSet *set, int k, OutputArray *array) {
    if (!array->on_card || !fields_on_card(set) || set->fields[k].planar)
        return fields_scan(set, k, output_piece, array);
    return output_from_device(set->team, array, set->rows, fields_column(set, k));
}

typedef struct {
    const FieldSet *set;
    int field;
    int64_t first_row;
    const double *origin;
} Reading;

static Status put_piece(void *context, Slice rows, const void *values) {
    const Reading *reading = context;
    int columns = reading->set->fields[reading->field].columns;
    for (int64_t k = 0; reading->origin && k < rows.count * columns; k += columns)
        for (int c = 0; c < columns; ++c) ((double *)values)[k + c] -= reading->origin[c];
    return fields_put(reading->set, reading->field, (Slice){rows.first - reading->first_row, rows.count},
                      values);
}

Status fields_read(const FieldSet *set, int k, const Array *array, Slice rows, const double *origin) {
    bool done = false;
    if (fields_on_card(set))
        TRY(array_convert(set->team, array, rows, origin, fields_view(set, k, 0), &done));
    if (done) return OK;
    return array_scan(array, rows, put_piece,
                      &(Reading){.set = set, .field = k, .first_row = rows.first, .origin = origin});
}

Status fields_load(const FieldSet *set, const Array *arrays) {
    if (set->kind == MEMORY_DEVICE)
        device_fill(set->team->device, set->now.base, 0, set->now.capacity * set->record_bytes);
    for (int k = 0; k < set->field_count; ++k)
        if (arrays && fields_have(set, k) && array_given(&arrays[k]))
            TRY(fields_read(set, k, &arrays[k], set->rows, NULL));
    return OK;
}

Status fields_order(const FieldSet *set, Pool *pool, IdOrder *order) {
    int64_t *ids = NULL;
    TRY(fields_download(set, set->id, pool, &ids));
    return id_order_plan(order, pool, set->team->comm, ids, set->rows.count);
}

Status fields_sort_ids(const FieldSet *set, Device *scratch, CurveList *list) {
    int64_t count = set->rows.count;
    OrderKeys sorting = {.count = count, .bits = 63};
    TRY(DEVICE_ALLOCATE(scratch, sorting.keys, count));
    TRY(DEVICE_ALLOCATE(scratch, sorting.spare, count));
    TRY(DEVICE_ALLOCATE(scratch, sorting.items, count));
    TRY(DEVICE_ALLOCATE(scratch, sorting.spare_items, count));
    sorting.scratch = device_allocate(scratch, 1, order_scratch_bytes(count), MEMORY_DEVICE);
    if (!sorting.scratch) return FAILED;
    *list = (CurveList){.keys = sorting.keys, .order = sorting.items};
    CurveKeys keys = {.count = count, .rows = {.listed = fields_column(set, set->id)}, .list = *list};
    LAUNCH(scratch, curve_keys, &keys);
    if (count) LAUNCH(scratch, order_keys, &sorting);
    return OK;
}

static Status save_one(const FieldSet *set, int k, const IdOrder *order, Output *output) {
    OutputArray array;
    TRY(output_field(output, &set->fields[k], set->total, &array));
    if (output->outline) return OK;
    if (set->placement == ROWS_SLICED) return fields_store(set, k, &array);
    if (set->placement == ROWS_REPLICATED)
        return scan_rows(set, k, slice_even(set->total, output->comm->size, output->comm->rank), output_piece,
                         &array);
    assert(order->total == set->total);
    SCOPED_POOL pool = {0};
    char *values = NULL;
    TRY(fields_download(set, k, &pool, &values));
    TRY(id_order_apply(order, &pool, &values, written_row_bytes(&set->fields[k])));
    return output_rows(&array, order->rows, values);
}

Status fields_save(const FieldSet *set, Output *output) {
    IdOrder order = {0};
    if (set->placement == ROWS_BY_ID && !output->outline) TRY(fields_order(set, &output->pool, &order));
    for (int k = 0; k < set->field_count; ++k)
        if (fields_have(set, k) && !set->fields[k].internal) TRY(save_one(set, k, &order, output));
    return OK;
}
