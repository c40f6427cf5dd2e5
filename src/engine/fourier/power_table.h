/* The table of k and P that a random field is drawn from. */
#pragma once
#include "api/fft.h"
#include "io/arrays/array.h"

/* The start of its row in a table of fields. */
#define POWER_TABLE_FIELD                                                             \
    FIELD("input_power", 2), .range = "[0, inf)", .headings = (const char *const[]) { \
        "k|k/h|kh", "P|power|pk"                                                      \
    }

typedef struct {
    const char *origin;
    int count;
    double (*rows)[2];
} PowerTable;

/* The pool owns the memory, of this and of the knots. */
LOCAL Status power_table_read(PowerTable *table, Pool *pool, const Array *array);
/* NaN beyond its ends. */
LOCAL double power_table_at(const PowerTable *table, double k);
/* For a grid whose shells are `width` apart, which the table must cover. */
LOCAL Status power_table_knots(const PowerTable *table, const Grid *grid, double width, double volume,
                               Pool *pool, FftDraw *draw);
