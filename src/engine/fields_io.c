/* A FieldSet's inputs and outputs. They go a piece at a time, so that the host holds no second copy, unless
 * rows must be put in order. */
#include "engine/fields.h"
#include "engine/survey.h"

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

Status fields_accept(const FieldSet *set, int k, Slice rows, const double *values, bool *accepted,
                     bool *changes) {
    const Field *field = &set->fields[k];
    *accepted = values && set->kind == MEMORY_DEVICE && device_is_gpu(set->team->device) &&
                field->element == ELEMENT_F64 && !field->narrow && !field->planar;
    if (!*accepted) return OK;
    Survey survey;
    RowsSurvey work = survey_plan(values, rows.count * field->columns);
    if (changes) work.before = (const double *)fields_column(set, k) + rows.first * field->columns;
    TRY(survey_run(set->team, work, &survey));
    *accepted = survey_fits(&survey, field->range);
    if (changes) *changes = survey.changed;
    return OK;
}

Status fields_read(const FieldSet *set, int k, const Array *array, Slice rows, const double *origin) {
    const double *on_card = origin ? NULL : array_on_card(array, rows.first);
    bool accepted = false;
    TRY(fields_accept(set, k, (Slice){0, rows.count}, on_card, &accepted, NULL));
    if (accepted) return fields_put(set, k, (Slice){0, rows.count}, on_card);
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

Status fields_save_one(const FieldSet *set, int k, const IdOrder *order, Output *output) {
    OutputArray array;
    TRY(output_field(output, &set->fields[k], set->total, &array));
    if (set->placement == ROWS_SLICED) return fields_scan(set, k, output_piece, &array);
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
    if (set->placement == ROWS_BY_ID) TRY(fields_order(set, &output->pool, &order));
    for (int k = 0; k < set->field_count; ++k)
        if (fields_have(set, k)) TRY(fields_save_one(set, k, &order, output));
    return OK;
}
