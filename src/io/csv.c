#include "io/csv.h"
#include "io/whole_file.h"
#include <math.h>

static bool write_table(FILE *file, const void *context) {
    const Csv *table = context;
    for (int64_t row = -1; row < table->rows; ++row)
        for (int column = 0; column < table->columns; ++column) {
            double value = row < 0 ? 0 : table->cell(table->context, row, column);
            if (!isnan(value))
                fputs((row < 0 ? table->name(table->context, column) : label_number(value)).text, file);
            fputc(column + 1 < table->columns ? ',' : '\n', file);
        }
    return true;
}

Status csv_write(const Csv *table, const char *path) {
    return whole_file_write(path, write_table, table);
}
