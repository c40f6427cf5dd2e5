/* Choosing a table's columns: `x,y`, `3`, `3-5`, any mixture of them, or nothing for all. */
#pragma once
#include "io/table.h"

enum { NO_COLUMN = -1 };

/* The column of this name in any letter case, from 0, or NO_COLUMN. Two of one name are an error. */
Status table_find(const Table *table, const char *name, int *column);
/* Records that there is no such column, and which there are. */
Status table_lacks(const Table *table, const char *name);

/* The selection must have as many columns as the spec: a table is never taken as transposed. */
Status table_select(Pool *pool, Table *table, const char *selector, const ArraySpec *spec, Array *array);
