#include "workloads/rbf/export.h"
#include "math/portable.h"

enum { PIECE_ROWS = 1024, PICTURE_SIDE = 8192 };

/* Every rank has all the rows, and writes its share. */
static Status write_rows(Output *output, const char *name, int64_t rows, int columns, bool two_axes,
                         const double *values) {
    OutputArray array;
    TRY((two_axes ? output_matrix : output_array)(output, name, ELEMENT_F64, rows, columns, &array));
    Slice own = slice_even(rows, output->comm->size, output->comm->rank);
    return output_rows(&array, own, values + own.first * columns);
}

static Status write_smoothing(Output *output, const Samples *samples) {
    for (int64_t i = 1; i < samples->count; ++i)
        if (samples->smoothing[i] != samples->smoothing[0])
            return fields_save_one(&samples->set, RBF_SMOOTHING, NULL, output);
    return output_real(output, "/", rbf_arrays[RBF_SMOOTHING].name, samples->smoothing[0]);
}

static Status write_axes(Output *output, const RbfConfig *config) {
    for (int axis = 0; axis < config->grid.count; ++axis) {
        int64_t count = (int64_t)config->grid.values[axis];
        double *nodes = NULL;
        TRY(POOL_ALLOCATE(&output->pool, nodes, count));
        for (int64_t node = 0; node < count; ++node) nodes[node] = grid_node(config, axis, node);
        TRY(write_rows(output, label_print("axis_%d", axis + 1).text, count, 1, false, nodes));
    }
    return OK;
}

Status export_fit(Fit *fit, const Targets *targets, Output *output) {
    const Samples *samples = fit->method->samples;
    int64_t count = samples->count;
    int columns = samples->columns;
    bool matrix = samples->set.fields[RBF_VALUES].matrix;
    TRY(fields_save_one(&samples->set, RBF_POINTS, NULL, output));
    TRY(fields_save_one(&samples->set, RBF_VALUES, NULL, output));
    TRY(write_smoothing(output, samples));
    if (fit->method->kind != FIT_LOCAL) {
        fit_order_weights(fit);
        TRY(write_rows(output, rbf_arrays[RBF_WEIGHTS].name, count, columns, matrix, fit->scratch));
        TRY(write_rows(output, rbf_arrays[RBF_POLYNOMIAL].name, fit->method->shape.monomials, columns, matrix,
                       fit->coefficients));
    }
    if (targets->grid) TRY(write_axes(output, targets->grid));
    double figures[] = {fit->residual, fit->seconds};
    TRY(comm_reduce(output->comm, figures, 2, MPI_DOUBLE, MPI_MAX));
    TRY(output_group(output, "run"));
    TRY(output_real(output, "run", "residual", figures[0]));
    TRY(output_real(output, "run", "seconds_fit", figures[1]));
    return output_integer(output, "run", "iterations", fit->iterative.iterations);
}

typedef struct {
    const Estimator *estimator;
    int dimensions, columns;
    double *places, *estimate, *variance; /* PIECE_ROWS of each */
} Sheet;

static Label column_name(const void *context, int column) {
    const Sheet *sheet = context;
    if (column < sheet->dimensions)
        return sheet->dimensions > 3 ? label_print("x%d", column + 1) : label_print("%c", 'x' + column);
    column -= sheet->dimensions;
    return column == sheet->columns ? label_print("variance")
           : sheet->columns > 1     ? label_print("estimate_%d", column + 1)
                                    : label_print("estimate");
}

static Status load_rows(const void *context, int64_t row) {
    const Sheet *sheet = context;
    const Estimator *estimator = sheet->estimator;
    if (row % PIECE_ROWS) return OK;
    Slice rows = slice_piece((Slice){0, estimator->targets->places.rows}, row, PIECE_ROWS);
    TRY(array_read(&estimator->targets->places, rows, sheet->places));
    if (estimator->fit->method->with_variance)
        TRY(output_read_rows(&estimator->variance_output, rows, sheet->variance));
    return output_read_rows(&estimator->estimate_output, rows, sheet->estimate);
}

static double cell(const void *context, int64_t row, int column) {
    const Sheet *sheet = context;
    row %= PIECE_ROWS;
    if (column < sheet->dimensions) return sheet->places[row * sheet->dimensions + column];
    column -= sheet->dimensions;
    return column < sheet->columns ? sheet->estimate[row * sheet->columns + column] : sheet->variance[row];
}

static Status make_table(const Estimator *estimator, Pool *pool, Csv *table) {
    const Method *method = estimator->fit->method;
    Sheet *sheet = NULL;
    TRY(POOL_ALLOCATE(pool, sheet, 1));
    *sheet =
        (Sheet){.estimator = estimator, .dimensions = method->shape.dimensions, .columns = method->columns};
    *table = (Csv){.rows = estimator->targets->places.rows,
                   .columns = sheet->dimensions + sheet->columns + method->with_variance,
                   .name = column_name,
                   .cell = cell,
                   .context = sheet,
                   .load = load_rows};
    TRY(POOL_ALLOCATE(pool, sheet->places, (int64_t)PIECE_ROWS * sheet->dimensions));
    TRY(POOL_ALLOCATE(pool, sheet->estimate, (int64_t)PIECE_ROWS * sheet->columns));
    return POOL_ALLOCATE(pool, sheet->variance, PIECE_ROWS);
}

/* A pixel a node of the first column, unless that would be huge. */
static Status make_picture(const Estimator *estimator, Pool *pool, Picture *made) {
    const int64_t *shape = estimator->targets->shape;
    int64_t columns = estimator->estimate_output.columns;
    Picture picture = {.width = (int)smaller(shape[1], PICTURE_SIDE),
                       .height = (int)smaller(shape[0], PICTURE_SIDE),
                       .low = INFINITY,
                       .high = -INFINITY,
                       .linear = true};
    double *line = NULL, *pixel = NULL;
    TRY(POOL_ALLOCATE(pool, line, shape[1] * columns));
    TRY(POOL_ALLOCATE(pool, pixel, (int64_t)picture.width * picture.height));
    picture.values = pixel;
    for (int y = 0; y < picture.height; ++y) {
        TRY(output_read_rows(&estimator->estimate_output,
                             (Slice){y * shape[0] / picture.height * shape[1], shape[1]}, line));
        for (int x = 0; x < picture.width; ++x, ++pixel) {
            *pixel = line[x * shape[1] / picture.width * columns];
            picture.low = fmin(picture.low, *pixel);
            picture.high = fmax(picture.high, *pixel);
        }
    }
    *made = picture;
    return OK;
}

static bool has_picture(const Targets *targets) {
    return targets->grid && targets->rank == 2;
}

const char *export_names(const Targets *targets) {
    if (has_picture(targets)) return "estimate.csv|estimate.png";
    return (targets->grid ? targets->rank == 1 : targets->places.table != NULL) ? "estimate.csv" : NULL;
}

Status export_views(const Estimator *estimator, Csv *table, Picture *picture) {
    Pool *pool = &estimator->estimate_output.output->pool;
    TRY(make_table(estimator, pool, table));
    return has_picture(estimator->targets) ? make_picture(estimator, pool, picture) : OK;
}
