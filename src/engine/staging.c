#include "engine/staging.h"
#include "engine/convert.h"
#include "math/real.h"
#include <float.h>

enum { PIECE_BYTES = 1 << 21 }; /* stays in cache from the file to the device */

Status staging_create(Staging *staging, Team *team, Precision precision, int parts) {
    *staging = (Staging){.team = team,
                         .precision = precision,
                         .parts = parts,
                         .buffer = device_allocate(team->device, PIECE_BYTES, 1, MEMORY_PINNED)};
    return staging->buffer ? OK : FAILED;
}

/* The values of the file from the runs' `place` on, up to the end of a run or to place `end`. */
static Slice stretch_at(Runs runs, int64_t place, int64_t end) {
    int64_t within = place % runs.length;
    return (Slice){runs.first + place / runs.length * runs.step + within,
                   smaller(runs.length - within, end - place)};
}

static void add_imaginary_parts(Precision precision, void *values, int64_t count) {
    for (int64_t k = count - 1; k >= 0; --k) {
        set_real(precision, values, 2 * k, real_at(precision, values, k));
        set_real(precision, values, 2 * k + 1, 0);
    }
}

static void drop_imaginary_parts(Precision precision, void *values, int64_t count) {
    for (int64_t k = 0; k < count; ++k) set_real(precision, values, k, real_at(precision, values, 2 * k));
}

/* Each run is a row, whose columns are the numbers that the array has. */
static Status convert_runs(const Staging *staging, Runs runs, int parts, RowsConvert work, bool *done) {
    Findings found;
    work.columns = runs.length * parts;
    work.count = runs.count * work.columns;
    work.checks = true;
    work.high = -(work.low = -DBL_MAX);
    TRY(convert_run(staging->team, work, &found));
    *done = !found.has[FOUND_REFUSED];
    return OK;
}

static RowsView on_device(const Staging *staging, const void *values, Runs runs, int parts) {
    RowsView view = view_of(values, element_of(staging->precision), runs.length * staging->parts);
    view.column_step = staging->parts / parts;
    return view;
}

static Status load_from_card(const Staging *staging, const Array *array, Runs runs, void *to, bool *done) {
    int parts = array_parts(array);
    RowsView from = array_on_card(array, (Slice){runs.first, (runs.count - 1) * runs.step + runs.length});
    if (!from.base) return OK;
    from.row_step = runs.step * parts;
    if (parts < staging->parts)
        device_fill(staging->team->device, to, 0,
                    runs.count * runs.length * 2 * real_bytes(staging->precision));
    return convert_runs(staging, runs, parts,
                        (RowsConvert){.from = from, .to = on_device(staging, to, runs, parts)}, done);
}

Status staging_load(const Staging *staging, const Array *array, Runs runs, void *to) {
    bool done = !runs.count || !runs.length;
    if (!done) TRY(load_from_card(staging, array, runs, to, &done));
    if (done) return OK;
    int64_t real = real_bytes(staging->precision), bytes = staging->parts * real,
            total = runs.count * runs.length;
    for (int64_t start = 0, place = 0; start < total; start = place) {
        int64_t end = smaller(start + PIECE_BYTES / bytes, total);
        for (Slice stretch; place < end; place += stretch.count) {
            stretch = stretch_at(runs, place, end);
            void *values = staging->buffer + (place - start) * array_parts(array) * real;
            TRY(staging->precision == F32 ? array_read_single(array, stretch, values)
                                          : array_read(array, stretch, values));
        }
        if (array_parts(array) < staging->parts)
            add_imaginary_parts(staging->precision, staging->buffer, end - start);
        TRY(device_copy_aside(staging->team->device, (char *)to + start * bytes, staging->buffer,
                              (end - start) * bytes));
    }
    return OK;
}

static bool scale_within_f32(float *values, int64_t count, float factor) {
    int outside = 0;
    for (int64_t k = 0; k < count; ++k) outside |= !(fabsf(values[k] *= factor) <= FLT_MAX);
    return !outside;
}

static bool scale_within_f64(double *values, int64_t count, double factor) {
    int64_t outside = 0;
    for (int64_t k = 0; k < count; ++k) outside |= !(fabs(values[k] *= factor) <= DBL_MAX);
    return !outside;
}

static Status scale(const Staging *staging, int64_t count, double factor) {
    bool single = staging->precision == F32;
    void *values = staging->buffer;
    if (single ? scale_within_f32(values, count, (float)factor) : scale_within_f64(values, count, factor))
        return OK;
    return FAIL(FAILED, "the result overflows %s; %s", single ? "f32" : "f64",
                single ? "use precision=f64" : "choose other units");
}

Status staging_store(const Staging *staging, const OutputArray *array, Runs runs, const void *from,
                     double factor) {
    bool done = !runs.count || !runs.length;
    if (array->on_card && !done) {
        RowsConvert work = {
            .from = on_device(staging, from, runs, array->columns),
            .to = view_of(output_claim(array, runs.first, (runs.count - 1) * runs.step + runs.length,
                                       runs.count * runs.length),
                          array->element, runs.step * array->columns),
            .factor = staging->precision == F32 ? (float)factor : factor};
        TRY(convert_runs(staging, runs, array->columns, work, &done));
    }
    if (done) return OK;
    int64_t real = real_bytes(staging->precision), bytes = staging->parts * real,
            total = runs.count * runs.length;
    for (int64_t start = 0, place = 0; start < total; start = place) {
        int64_t end = smaller(start + PIECE_BYTES / bytes, total);
        TRY(device_copy_aside(staging->team->device, staging->buffer, (const char *)from + start * bytes,
                              (end - start) * bytes));
        if (array->columns < staging->parts)
            drop_imaginary_parts(staging->precision, staging->buffer, end - start);
        TRY(scale(staging, (end - start) * array->columns, factor));
        for (Slice stretch; place < end; place += stretch.count) {
            stretch = stretch_at(runs, place, end);
            TRY(output_rows(array, stretch, staging->buffer + (place - start) * array->columns * real));
        }
    }
    return OK;
}
