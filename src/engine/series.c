#include "engine/series.h"
#include "io/hdf5/dataset.h"
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

Label series_heading(const SeriesColumn *column, int part) {
    if (column->bins) return label_print("%s_%d", column->name, part);
    return label_print(column->width > 1 ? "%s_%c" : "%s", column->name, 'x' + part);
}

Series series_start(const SeriesColumn *columns, bool keeps) {
    Series series = {.columns = columns, .keeps = keeps};
    for (const SeriesColumn *column = columns; column->name; ++column) series.width += column->width;
    assert(series.width <= SERIES_WIDTH_LIMIT);
    return series;
}

Status series_add(Series *series, int64_t step, const double *values) {
    int64_t index = series->count++, length = 1 + series->width;
    series->last_step = step;
    if (!series->keeps) return OK;
    if (index == series->capacity) {
        series->capacity = 2 * series->capacity + 64;
        double *rows = reallocarray(series->rows, series->capacity, length * sizeof *rows);
        if (!rows) return FAIL(FAILED, "the host has no room for the series; raise series_every");
        series->rows = rows;
    }
    series->rows[index * length] = (double)step;
    memcpy(series->rows + index * length + 1, values, series->width * sizeof *values);
    return OK;
}

void series_forget(Series *series, int64_t step) {
    if (!series->count || series->last_step != step) return;
    --series->count;
    series->last_step = -1;
}

Status series_restore(Series *series, const Job *file, int64_t step, int64_t *first_step) {
    SCOPED_POOL pool = {0};
    series->count = 0;
    int64_t count = dataset_count(file->file, "series/step"), *steps = NULL;
    double *columns = NULL, row[SERIES_WIDTH_LIMIT] = {0};
    TRY(POOL_ALLOCATE(&pool, steps, count + 1));
    TRY(POOL_ALLOCATE(&pool, columns, series->keeps ? count * series->width : 0));
    TRY(job_read_dataset(file, "series/step", ELEMENT_I64, count, steps));
    *first_step = steps[0];
    double *next = columns;
    for (const SeriesColumn *column = series->columns; series->keeps && column->name;
         next += count * column++->width) {
        Label path = label_print("series/%s", column->name);
        for (int64_t k = 0; k < count * column->width; ++k) next[k] = NAN;
        if (!column->late || hdf5_has(file->file, path.text, H5I_DATASET))
            TRY(job_read_dataset(file, path.text, ELEMENT_F64, count * column->width, next));
    }
    for (int64_t k = 0; k < count && steps[k] < step; ++k) {
        int offset = 0;
        for (const SeriesColumn *column = series->columns; series->keeps && column->name;
             offset += column++->width)
            memcpy(row + offset, columns + count * offset + k * column->width, column->width * sizeof *row);
        TRY(series_add(series, steps[k], row));
    }
    return OK;
}

static Status save_column(const Series *series, Output *output, SeriesColumn column, int offset) {
    Element element = column.integer ? ELEMENT_I64 : ELEMENT_F64;
    OutputArray array;
    TRY(output_array(output, label_print("series/%s", column.name).text, element, series->count, column.width,
                     &array));
    if (!series->keeps) return OK;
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
    TRY(save_column(series, output, (SeriesColumn){.name = "step", .width = 1, .integer = true}, 0));
    int offset = 1;
    for (const SeriesColumn *column = series->columns; column->name; ++column) {
        TRY(save_column(series, output, *column, offset));
        offset += column->width;
    }
    return OK;
}
