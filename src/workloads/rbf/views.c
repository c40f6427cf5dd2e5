/* The files beside a result, from the estimates in it. */
#include "workloads/rbf/rbf.h"
#include <inttypes.h>

enum { PIECE_ROWS = 1024, PICTURE_SIDE = 8192 };
#define NO_DATA (-1e30)

static Label column_name(const void *context, int column) {
    const Inputs *inputs = &((const Rbf *)context)->inputs;
    if (column < inputs->dimensions)
        return inputs->dimensions > 3 ? label_print("x%d", column + 1) : label_print("%c", 'x' + column);
    column -= inputs->dimensions;
    if (column == inputs->columns) return label_print("variance");
    return inputs->columns > 1 ? label_print("estimate_%d", column + 1) : label_print("estimate");
}

static Status load_rows(const void *context, int64_t row) {
    const Rbf *self = context;
    const Array *targets = &self->inputs.targets;
    if (row % PIECE_ROWS) return OK;
    Slice rows = slice_piece((Slice){0, targets->rows}, row, PIECE_ROWS);
    TRY(array_read(targets, rows, self->csv_places));
    if (self->config.with_variance) TRY(output_read_rows(&self->variance, rows, self->csv_variance));
    return output_read_rows(&self->estimate, rows, self->csv_estimate);
}

static double cell(const void *context, int64_t row, int column) {
    const Rbf *self = context;
    int dimensions = self->inputs.dimensions, columns = self->inputs.columns;
    row %= PIECE_ROWS;
    if (column < dimensions) return self->csv_places[row * dimensions + column];
    column -= dimensions;
    return column < columns ? self->csv_estimate[row * columns + column] : self->csv_variance[row];
}

/* It shows the first column, with a pixel for each node unless that would be huge. */
static Status make_picture(const Rbf *self, Pool *pool, Picture *picture) {
    const double *grid = self->config.grid.values;
    int64_t across = (int64_t)grid[0], down = (int64_t)grid[1], columns = self->estimate.columns;
    *picture = (Picture){.width = (int)smaller(across, PICTURE_SIDE),
                         .height = (int)smaller(down, PICTURE_SIDE),
                         .low = INFINITY,
                         .high = -INFINITY,
                         .linear = true};
    double *line = NULL, *pixel = NULL;
    TRY(POOL_ALLOCATE(pool, line, across * columns));
    TRY(POOL_ALLOCATE(pool, pixel, (int64_t)picture->width * picture->height));
    picture->values = pixel;
    for (int y = 0; y < picture->height; ++y) {
        TRY(output_read_rows(&self->estimate, (Slice){y * down / picture->height * across, across}, line));
        for (int x = 0; x < picture->width; ++x, ++pixel) {
            *pixel = line[x * across / picture->width * columns];
            picture->low = fmin(picture->low, *pixel);
            picture->high = fmax(picture->high, *pixel);
        }
    }
    return OK;
}

Status views_find(void *state, Csv *table, Picture *picture) {
    Rbf *self = state;
    const Inputs *inputs = &self->inputs;
    Pool *pool = &self->estimate.output->pool;
    *table = (Csv){.rows = self->inputs.targets.rows,
                   .columns = inputs->dimensions + inputs->columns + self->config.with_variance,
                   .name = column_name,
                   .cell = cell,
                   .context = self,
                   .load = load_rows};
    TRY(POOL_ALLOCATE(pool, self->csv_places, (int64_t)PIECE_ROWS * inputs->dimensions));
    TRY(POOL_ALLOCATE(pool, self->csv_estimate, (int64_t)PIECE_ROWS * inputs->columns));
    TRY(POOL_ALLOCATE(pool, self->csv_variance, PIECE_ROWS));
    return self->config.grid.count == 2 ? make_picture(self, pool, picture) : OK;
}

const char *views_list(const Rbf *self) {
    if (self->config.grid.count != 2)
        return self->config.grid.count == 1 || self->inputs.targets.table ? "estimate.csv" : NULL;
    return self->config.with_variance ? "estimate.csv|estimate.png|estimate.asc|variance.asc"
                                      : "estimate.csv|estimate.png|estimate.asc";
}

/* ESRI's ASCII grid of the first column, with a cell round each node. Cells that are not square take GDAL's
 * dx and dy. Every number has its decimal point, or GDAL would take the file for whole numbers. */
Status views_print_raster(void *state, const char *name, FILE *file) {
    const Rbf *self = state;
    const OutputArray *array = *name == 'e' ? &self->estimate : &self->variance;
    const double *grid = self->config.grid.values, *ends = self->config.bounds.values;
    int64_t across = (int64_t)grid[0], down = (int64_t)grid[1];
    double dx = (ends[1] - ends[0]) / (grid[0] - 1), dy = (ends[3] - ends[2]) / (grid[1] - 1), *line = NULL;
    if (!(dx > 0) || isinf(dx))
        dx = self->config.cell > 0 ? self->config.cell : dy > 0 && isfinite(dy) ? dy : 1;
    if (!(dy > 0) || isinf(dy) || self->config.cell > 0)
        dy = dx = self->config.cell > 0 ? self->config.cell : dx;
    fprintf(file, "ncols %" PRId64 "\nnrows %" PRId64 "\nxllcenter %s\nyllcenter %s\n", across, down,
            label_number(ends[0]).text, label_number(ends[2]).text);
    fprintf(file, fabs(dx - dy) > 1e-12 * dx ? "dx %s\ndy %s\n" : "cellsize %s\n%.0s", label_number(dx).text,
            label_number(dy).text);
    if (self->inputs.drifts) fprintf(file, "NODATA_value %g\n", NO_DATA);
    SCOPED_POOL pool = {0};
    TRY(POOL_ALLOCATE(&pool, line, across * array->columns));
    for (int64_t y = down - 1; y >= 0; --y) {
        TRY(output_read_rows(array, (Slice){y * across, across}, line));
        for (int64_t x = 0; x < across; ++x)
            fprintf(file, "%#.10g%c", isnan(line[x * array->columns]) ? NO_DATA : line[x * array->columns],
                    x + 1 < across ? ' ' : '\n');
    }
    return OK;
}
