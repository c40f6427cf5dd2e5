/* Text tables as arrays. Opening scans the file once, to count and index its rows; numbers are parsed only in
 * the rows that are read. Every rank opens a table for itself. */
#pragma once
#include "io/array.h"
#include "io/table_layout.h"

typedef struct Table Table;

/* The pool owns the table, and `path` must last as long. */
Status table_open(Pool *pool, const char *path, Table **opened);
const char *table_path(const Table *table);
const Layout *table_layout(const Table *table);

/* An array of shape [rows, count]. `columns` count from 0, and are copied. */
Status table_array(Pool *pool, Table *table, const int *columns, int count, Array *array);

/* The table at `path` if one of these arrays has opened it, which saves a scan; else NULL. */
Table *table_among(const Array *arrays, int count, const char *path);
bool array_is_table(const Array *array);
