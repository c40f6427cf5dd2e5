#include "engine/fourier/power_table.h"
#include "math/spectra.h"

enum { ROW_LIMIT = 1 << 24, K = 0, P = 1 };

/* A measured spectrum's rows stand in the middle of their shells, so half a shell more is covered. */
static Status check_cover(const PowerTable *table, const Grid *grid, double width) {
    double first = table->rows[0][K], last = table->rows[table->count - 1][K], least = INFINITY,
           most =
               sqrt(wave_at(grid, (int64_t[]){grid->length[0] / 2, grid->length[1] / 2, grid->length[2] / 2})
                        .squared);
    for (int axis = 0; axis < 3; ++axis)
        if (grid->length[axis] > 1) least = fmin(least, grid->wave[axis]);
    if (most == 0 || (first <= least * width * (1 + 1e-3) && last >= (most - 0.5) * width * (1 - 1e-6)))
        return OK;
    return FAIL(BAD_INPUT,
                "%s has k from %g to %g, but this shape and box have modes from %g to %g, in radians a unit; "
                "extend the "
                "table, with P = 0 where there is no power",
                table->origin, first, last, least * width, most * width);
}

/* A power law joins two rows, or a straight line if either has a 0. */
static PowerKnot knot_between(double width, double volume, const double low[2], const double high[2]) {
    double wave = low[K] / width, variance = low[P] / volume;
    PowerKnot knot = {.wave2 = wave * wave, .linear = !(wave * wave > 1e-30 && low[P] > 0 && high[P] > 0)};
    knot.inverse = knot.linear ? 0 : 1 / knot.wave2;
    knot.start = knot.linear ? variance : sqrt(variance);
    knot.slope = knot.linear ? (high[P] - low[P]) / volume / (high[K] - low[K]) * width
                             : (log(high[P]) - log(low[P])) / log(high[K] / low[K]) / 4;
    return knot;
}

Status power_table_read(PowerTable *table, Pool *pool, const Array *array) {
    if (array->rows < 2 || array->rows > ROW_LIMIT)
        return FAIL(BAD_INPUT, "%s has %s; it must have from 2 to 2^24", array->origin,
                    label_count(array->rows, "row").text);
    *table = (PowerTable){.origin = array->origin, .count = (int)array->rows};
    TRY(POOL_ALLOCATE(pool, table->rows, table->count));
    TRY(array_read(array, (Slice){0, table->count}, table->rows));
    for (int k = 1; k < table->count; ++k)
        if (!(table->rows[k][K] > table->rows[k - 1][K]))
            return FAIL(BAD_INPUT, "%s has k = %s in row %d (counted from 0), after %s; k must rise",
                        table->origin, label_number(table->rows[k][K]).text, k,
                        label_number(table->rows[k - 1][K]).text);
    return OK;
}

double power_table_at(const PowerTable *table, double k) {
    if (!(k >= table->rows[0][K] && k <= table->rows[table->count - 1][K])) return NAN;
    int row = 0;
    for (int left = table->count - 1; left > 1; left -= left / 2)
        if (table->rows[row + left / 2][K] <= k) row += left / 2;
    PowerKnot knot = knot_between(1, 1, table->rows[row], table->rows[row + 1]);
    return pow(knot_amplitude(&knot, k * k, false), 2);
}

Status power_table_knots(const PowerTable *table, const Grid *grid, double width, double volume, Pool *pool,
                         FftDraw *draw) {
    PowerKnot *knots = NULL;
    TRY(POOL_ALLOCATE(pool, knots, table->count));
    for (int k = 0; k < table->count; ++k) {
        const double *row = table->rows[k], beyond[2] = {2 * row[K], row[P]};
        knots[k] = knot_between(width, volume, row, k + 1 < table->count ? table->rows[k + 1] : beyond);
    }
    draw->knots = knots;
    draw->knot_count = table->count;
    return check_cover(table, grid, width);
}
