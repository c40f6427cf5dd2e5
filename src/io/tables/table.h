/* Rows and columns that may have names, from a file of any format, as arrays. Each rank reads only the rows
 * that it asks for. */
#pragma once
#include "io/arrays/source.h"
#include "io/tables/names.h"

enum { NO_COLUMN = -1 };

typedef struct Table {
    const char *path;
    int64_t rows;
    int columns;
    const bool *numeric;     /* by column, in a typical row */
    const Heading *preamble; /* the nearest line above the rows, or NULL */
    const Heading *header;   /* the line that names the columns, or NULL */
    Label lines;             /* that hold the rows, if it is text */
    const char *warning;     /* of what was left out, or NULL */
    bool mesh;               /* the rows are vertices */
    int64_t grid[2];         /* the shape, if the cells are one field */
    Dimension grid_axes[2];  /* where that lies */
    double no_data;          /* the number that marks its gaps, or NaN */
    struct Table *next;
    void *source;
    Status (*read)(const Array *array, Slice rows, void *values);
} Table;

/* The source of a table's array. */
typedef struct {
    const Table *table;
    int count, columns[];
} Selection;

/* Makes the line that has most of these names the header, and gives their columns, from 0, or NO_COLUMN. */
LOCAL Status table_find(Table *table, const char *const *names, int count, int *columns);
/* Records that there is no such column, and which there are. */
LOCAL Status table_lacks(const Table *table, const char *name);
/* Empty if it has none. */
LOCAL const char *table_name(const Table *table, int column);
/* The same, fit for a message. */
LOCAL Label table_label(const Table *table, int column);

/* An array of shape [rows, count]. The columns are copied. */
LOCAL Status table_array(Pool *pool, Table *table, const int *columns, int count, Array *array);
/* The same for a selector: `x,y`, `3`, `3-5`, any mixture, or nothing for all. It must have as many columns
 * as the spec, as a table is never taken as transposed. */
LOCAL Status table_select(Pool *pool, Table *table, const char *selector, const Field *spec, Array *array);
