#include "engine/series.h"
#include "io/folder/owners.h"
#include "io/hdf5/dataset.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Status end_line(Series *series) {
    if (series->csv && fputc('\n', series->csv) != EOF && fflush(series->csv) == 0) {
        series->csv_bytes = ftello(series->csv);
        return OK;
    }
    Status status = FAIL(FAILED, "cannot write %s: %s", series->csv_path, strerror(errno));
    /* Part of a row would read as wrong numbers. */
    if (series->csv && ftruncate(fileno(series->csv), series->csv_bytes) != 0) unlink(series->csv_path);
    return status;
}

/* The manifest knows the file by its first line. */
static Status note_header(const Folder *folder, const char *header) {
    Owners owners;
    Proof proof = proof_of_start(header, SERIES_NAME);
    Status status = owners_open(&owners, folder);
    Slice found = manifest_find(&owners.manifest, SERIES_NAME);
    const Proof *last = found.count ? &owners.manifest.proofs[found.first + found.count - 1] : NULL;
    bool noted = last && last->growing && last->sum == proof.sum && last->job == folder->job;
    owners_close(&owners);
    return status != OK || noted ? status : manifest_journal(folder, proof);
}

Status series_open(Series *series, const SeriesColumn *columns, const Folder *folder) {
    *series = (Series){.columns = columns};
    for (const SeriesColumn *column = columns; column->name; ++column) series->width += column->width;
    if (!folder) return OK;
    const char *header = "step";
    for (const SeriesColumn *column = columns; column->name; ++column)
        for (int c = 0; c < column->width; ++c)
            TRY(pool_print(&series->pool, &header, column->width > 1 ? "%s,%s_%c" : "%s,%s", header,
                           column->name, 'x' + c));
    TRY(pool_print(&series->pool, &series->csv_path, "%s", folder_file(&folder->path, SERIES_NAME).path));
    TRY(owners_allow(folder, SERIES_NAME));
    TRY(note_header(folder, header));
    series->csv = fopen(series->csv_path, "we");
    if (series->csv) fputs(header, series->csv);
    return end_line(series);
}

Status series_vouch(const Series *series, const Folder *folder) {
    Proof proof;
    if (!series->csv) return OK;
    TRY(proof_of_file(&proof, series->csv_path, SERIES_NAME));
    return manifest_journal(folder, proof);
}

void series_close(Series *series) {
    if (series->csv) fclose(series->csv);
    free(series->rows);
    pool_clear(&series->pool);
}

Status series_add(Series *series, int64_t step, const double *values) {
    int64_t index = series->count++, length = 1 + series->width;
    if (!series->csv) return OK;
    if (index == series->capacity) {
        series->capacity = 2 * series->capacity + 64;
        double *rows = reallocarray(series->rows, series->capacity, length * sizeof *rows);
        if (!rows) return FAIL(FAILED, "the host has no room for the series; raise series_every");
        series->rows = rows;
    }
    series->rows[index * length] = (double)step;
    memcpy(series->rows + index * length + 1, values, series->width * sizeof *values);
    fprintf(series->csv, "%" PRId64, step);
    for (int k = 0; k < series->width; ++k) fprintf(series->csv, ",%s", label_number(values[k]).text);
    return end_line(series);
}

static Status restore_rows(Series *series, Pool *pool, const Job *file, int64_t step, int64_t *first_step) {
    int64_t count = dataset_count(file->file, "series/step"), *steps = NULL;
    double *columns = NULL, row[SERIES_WIDTH_LIMIT] = {0};
    TRY(POOL_ALLOCATE(pool, steps, count + 1));
    TRY(POOL_ALLOCATE(pool, columns, series->csv ? count * series->width : 0));
    TRY(dataset_read_all(file, "series/step", ELEMENT_I64, count, steps));
    *first_step = steps[0];
    double *next = columns;
    for (const SeriesColumn *column = series->columns; series->csv && column->name;
         next += count * column++->width)
        TRY(dataset_read_all(file, label_print("series/%s", column->name).text, ELEMENT_F64,
                             count * column->width, next));
    for (int64_t k = 0; k < count && steps[k] < step; ++k) {
        int offset = 0;
        for (const SeriesColumn *column = series->columns; series->csv && column->name;
             offset += column++->width)
            memcpy(row + offset, columns + count * offset + k * column->width, column->width * sizeof *row);
        TRY(series_add(series, steps[k], row));
    }
    return OK;
}

Status series_restore(Series *series, const Job *file, int64_t step, int64_t *first_step) {
    Pool pool = {0};
    Status status = restore_rows(series, &pool, file, step, first_step);
    pool_clear(&pool);
    return status;
}

static Status save_column(const Series *series, Output *output, SeriesColumn column, int offset) {
    Element element = column.integer ? ELEMENT_I64 : ELEMENT_F64;
    OutputArray array;
    TRY(output_array(output, label_print("series/%s", column.name).text, element, series->count, column.width,
                     &array));
    if (!series->csv) return OK;
    union {
        double real;
        int64_t integer;
    } *values = NULL;
    TRY(POOL_ALLOCATE(&output->pool, values, series->count * column.width));
    for (int64_t k = 0; k < series->count * column.width; ++k) {
        double value = series->rows[k / column.width * (1 + series->width) + offset + k % column.width];
        if (element == ELEMENT_I64)
            values[k].integer = (int64_t)value;
        else
            values[k].real = value;
    }
    return output_rows(&array, (Slice){0, series->count}, values);
}

Status series_save(const Series *series, Output *output) {
    TRY(output_group(output, "series"));
    TRY(save_column(series, output, (SeriesColumn){"step", 1, .integer = true}, 0));
    int offset = 1;
    for (const SeriesColumn *column = series->columns; column->name; ++column) {
        TRY(save_column(series, output, *column, offset));
        offset += column->width;
    }
    return OK;
}
