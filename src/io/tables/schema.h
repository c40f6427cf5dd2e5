/* A table whose file declares its fields, and may hold its rows as binary records. */
#pragma once
#include "io/tables/table.h"

typedef struct {
    Pool *pool;
    const Source *source;
    Heading header;
    BinaryColumn *fields;
    int64_t bytes; /* of a record */
} Schema;

LOCAL Status schema_begin(Pool *pool, const Source *source, Schema **schema);
/* Adds a field of so many columns. Three are NAME_x to NAME_z, and others NAME_1, NAME_2 and so on. */
LOCAL Status schema_add(Schema *schema, Cell name, Scalar type, double count);
/* Makes the table of `place.count` records that start at byte `place.first`. */
LOCAL Status schema_table(Schema *schema, Slice place, Table *table);
