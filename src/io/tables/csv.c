#include "io/tables/csv.h"
#include "io/folder/atomic_file.h"
#include <math.h>

typedef struct {
    const Csv *table;
    Status *loading;
    char *message; /* of a failure to load */
} Writing;

static bool write_table(FILE *file, const void *context) {
    const Writing *writing = context;
    const Csv *table = writing->table;
    for (int64_t row = -1; row < table->rows && !ferror(file); ++row) {
        if (row >= 0 && table->load && (*writing->loading = table->load(table->context, row)) != OK) {
            snprintf(writing->message, MESSAGE_LIMIT, "%s", status_message());
            return false;
        }
        for (int column = 0; column < table->columns; ++column) {
            double value = row < 0 ? 0 : table->cell(table->context, row, column);
            if (!isnan(value))
                fputs((row < 0 ? table->name(table->context, column) : label_number(value)).text, file);
            fputc(column + 1 < table->columns ? ',' : '\n', file);
        }
    }
    return true;
}

Status csv_write(const Csv *table, const Folder *folder, const char *name) {
    Status loading = OK;
    char message[MESSAGE_LIMIT];
    Status status = atomic_file_write(folder, name, write_table,
                                      &(Writing){.table = table, .loading = &loading, .message = message});
    return loading == OK ? status : FAIL(loading, "%s", message);
}
