/* A table of text. Opening scans the file once, to count and index its rows; numbers are parsed only in the
 * rows that are read. */
#pragma once
#include "io/tables/layout.h"
#include "io/tables/table.h"

typedef struct {
    Lines lines;
    Layout layout;
    Row row;      /* the one being read */
    Place *index; /* of every INDEX_STRIDE-th row */
    /* The marks that some cell shows beyond doubt: in each column, and anywhere. */
    unsigned char column_marks[TABLE_COLUMN_LIMIT + 1];
    int marks;
} TextTable;

LOCAL Status text_table_open(Pool *pool, const Source *source, TextTable **text);
/* Scans a file of a format that declares its rows. Leaves the table without `read` if the file is of none. */
LOCAL Status declared_open(Pool *pool, TextTable *text, Table *table);
/* Counts and indexes the rows, once the layout has been declared or found. */
LOCAL Status text_table_scan(Pool *pool, TextTable *text, Table *table);
