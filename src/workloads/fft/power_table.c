/* The table of k and P that a random field is drawn from. */
#include "workloads/fft/config.h"
#include <inttypes.h>

enum { ROW_LIMIT = 1 << 24, K = 0, P = 1 };

/* A measured spectrum's rows stand in the middle of their shells, so half a shell more is covered. */
static Status check_cover(const Problem *problem, const Array *table, double first, double last) {
    const Grid *grid = &problem->grid;
    double width = problem->shell_width, least = INFINITY,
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
static PowerKnot knot_between(const Problem *problem, const double low[2], const double high[2]) {
    double wave = low[K] / problem->shell_width, variance = low[P] / problem->volume;
    PowerKnot knot = {.wave2 = wave * wave, .linear = !(wave * wave > 1e-30 && low[P] > 0 && high[P] > 0)};
    knot.inverse = knot.linear ? 0 : 1 / knot.wave2;
    knot.start = knot.linear ? variance : sqrt(variance);
    knot.slope = knot.linear
                     ? (high[P] - low[P]) / problem->volume / (high[K] - low[K]) * problem->shell_width
                     : (log(high[P]) - log(low[P])) / log(high[K] / low[K]) / 4;
    return knot;
}

Status power_table_read(Problem *problem, Job *job, const Array *table) {
    if (table->rows < 2 || table->rows > ROW_LIMIT)
        return FAIL(BAD_INPUT, "%s has %s; it must have from 2 to 2^24", table->origin,
                    label_count(table->rows, "row").text);
    SCOPED_POOL pool = {0};
    double(*rows)[2] = NULL;
    PowerKnot *knots = NULL;
    int count = (int)table->rows - 1;
    TRY(POOL_ALLOCATE(&pool, rows, table->rows));
    TRY(POOL_ALLOCATE(&job->pool, knots, count + 1));
    TRY(array_read(table, (Slice){0, table->rows}, rows));
    for (int k = 0; k < count; ++k) {
        if (!(rows[k + 1][K] > rows[k][K]))
            return FAIL(BAD_INPUT, "%s has k = %s in row %d (counted from 0), after %s; k must rise",
                        table->origin, label_number(rows[k + 1][K]).text, k + 1,
                        label_number(rows[k][K]).text);
        knots[k] = knot_between(problem, rows[k], rows[k + 1]);
    }
    knots[count] = knot_between(problem, rows[count], (double[]){2 * rows[count][K], rows[count][P]});
    problem->draw.knots = knots;
    problem->draw.knot_count = count + 1;
    return check_cover(problem, table, rows[0][K], rows[count][K]);
}
