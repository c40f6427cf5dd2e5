#include "io/tables/schema.h"

Status schema_begin(Pool *pool, const Source *source, Schema **schema) {
    TRY(POOL_ALLOCATE(pool, *schema, 1));
    **schema = (Schema){.pool = pool, .source = source, .header = {.text = ""}};
    TRY(POOL_ALLOCATE(pool, (*schema)->fields, TABLE_COLUMN_LIMIT));
    return POOL_ALLOCATE(pool, (*schema)->header.names, TABLE_COLUMN_LIMIT);
}

Status schema_add(Schema *schema, Cell name, Scalar type, double count) {
    Heading *header = &schema->header;
    if (!(count >= 0 && header->count + count <= TABLE_COLUMN_LIMIT))
        return FAIL(BAD_INPUT, "%s declares more columns than the limit of %d", schema->source->path,
                    TABLE_COLUMN_LIMIT);
    for (int k = 1; k <= count; ++k, schema->bytes += type.size) {
        schema->fields[header->count] = (BinaryColumn){.offset = schema->bytes, .type = type};
        TRY(pool_print(schema->pool, &header->names[header->count++],
                       count == 3  ? "%.*s_%c"
                       : count > 1 ? "%.*s_%d"
                                   : "%.*s",
                       name.length < 80 ? name.length : 80, name.text, count == 3 ? 'w' + k : k));
    }
    return OK;
}

static BinaryColumn selected_field(const void *context, int64_t column) {
    const Selection *selection = context;
    return ((const Schema *)selection->table->source)->fields[selection->columns[column]];
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    const Selection *selection = array->source;
    const Table *table = selection->table;
    for (const int *column = selection->columns; column < selection->columns + selection->count; ++column)
        if (!table->numeric[*column])
            return FAIL(BAD_INPUT, "%s: column %d (%s) holds no real numbers; select others", table->path,
                        *column + 1, table_name(table, *column));
    Columnar file = {.source = ((const Schema *)table->source)->source,
                     .width = selection->count,
                     .parts = 1,
                     .column_of = selected_field,
                     .context = selection};
    return columnar_read(&file, (Slice){rows.first * array->columns, rows.count * array->columns},
                         array_element(array), values);
}

Status schema_table(Schema *schema, Slice place, Table *table) {
    bool *numeric = NULL;
    if (!schema->header.count || !schema->bytes)
        return FAIL(BAD_INPUT, "%s declares no columns", table->path);
    TRY(source_require(schema->source, (double)place.first + (double)place.count * (double)schema->bytes));
    TRY(POOL_ALLOCATE(schema->pool, numeric, schema->header.count));
    for (int c = 0; c < schema->header.count; ++c) {
        schema->fields[c].offset += place.first;
        schema->fields[c].stride = schema->bytes;
        numeric[c] = scalar_is_number(schema->fields[c].type);
    }
    table->rows = place.count;
    table->columns = schema->header.count;
    table->numeric = numeric;
    table->header = table->preamble = &schema->header;
    table->source = schema;
    table->read = read_rows;
    return OK;
}
