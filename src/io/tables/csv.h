/* A table of numbers as CSV. */
#pragma once
#include "base/text.h"
#include <stdio.h>

typedef struct {
    int64_t rows;
    int columns;
    Label (*name)(const void *context, int column);               /* a plain word */
    double (*cell)(const void *context, int64_t row, int column); /* NaN leaves it empty */
    const void *context;
    Status (*load)(const void *context, int64_t row); /* optional: called before each row's cells */
} Csv;

LOCAL Status csv_print(FILE *file, const void *context); /* a FileWriter of a Csv */
