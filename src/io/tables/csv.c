#include "io/tables/csv.h"
#include <math.h>

Status csv_print(FILE *file, const void *context) {
    const Csv *table = context;
    for (int64_t row = -1; row < table->rows && !ferror(file); ++row) { /* row -1 is the header */
        if (row >= 0 && table->load) TRY(table->load(table->context, row));
        for (int column = 0; column < table->columns; ++column) {
            double value = row < 0 ? 0 : table->cell(table->context, row, column);
            if (!isnan(value))
                fputs((row < 0 ? table->name(table->context, column) : label_number(value)).text, file);
            fputc(column + 1 < table->columns ? ',' : '\n', file);
        }
    }
    return OK;
}
