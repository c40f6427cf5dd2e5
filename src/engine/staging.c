#include "engine/staging.h"
#include "math/real.h"
#include <float.h>

enum { PIECE_BYTES = 1 << 21 }; /* stays in cache from the file to the device */

Status staging_create(Staging *staging, Device *device, Precision precision, int parts) {
    *staging = (Staging){.device = device,
                         .precision = precision,
                         .parts = parts,
                         .buffer = device_allocate(device, PIECE_BYTES, 1, MEMORY_PINNED)};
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

Status staging_load(const Staging *staging, const Array *array, Runs runs, void *to) {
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
        TRY(device_copy_aside(staging->device, (char *)to + start * bytes, staging->buffer,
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
    int64_t real = real_bytes(staging->precision), bytes = staging->parts * real,
            total = runs.count * runs.length;
    for (int64_t start = 0, place = 0; start < total; start = place) {
        int64_t end = smaller(start + PIECE_BYTES / bytes, total);
        TRY(device_copy_aside(staging->device, staging->buffer, (const char *)from + start * bytes,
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
