/* The caller's own systems. A row-major matrix is the transpose of the kernels' column-major one. */
#include "library/call.h"
#include <limits.h>

typedef struct {
    int64_t rows, inner, columns;
    simgpu_array matrix, weights, out;
} Arguments;

static Status check_extents(const Arguments *arguments) {
    if ((uint64_t)arguments->rows <= INT_MAX && (uint64_t)arguments->inner <= INT_MAX &&
        (uint64_t)arguments->columns <= INT_MAX)
        return OK;
    return FAIL(BAD_INPUT, "each size of a matrix must be from 0 to 2^31 - 1");
}

static Status solve(Call *call, void *given) {
    const Arguments *arguments = given;
    MatrixSystem system = {.order = arguments->rows, .columns = arguments->columns};
    double order = (double)system.order;
    TRY(check_extents(arguments));
    TRY(call_take(call, arguments->matrix, "matrix", SIMGPU_F64, order * order, READS, &system.matrix));
    TRY(call_take(call, arguments->out, "sides", SIMGPU_F64, order * (double)system.columns, READS | WRITES,
                  &system.sides));
    if (!arguments->out.count) return OK;
    int32_t breakdown = 0;
    TRY(DEVICE_ALLOCATE(call->device, system.breakdown, 1));
    TRY(call_start_clock(call));
    LAUNCH(call->device, matrix_factor, &system);
    TRY(team_copy(call->team, &breakdown, system.breakdown, sizeof breakdown));
    if (breakdown)
        return FAIL(
            BAD_INPUT,
            "matrix is not positive definite: Cholesky's method broke down in row %d (counted from 0)",
            breakdown - 1);
    LAUNCH(call->device, matrix_solve, &system);
    return OK;
}

simgpu_status simgpu_solve(simgpu *context, int64_t order, simgpu_array matrix, simgpu_array sides) {
    Arguments arguments = {.rows = order,
                           .inner = order,
                           .columns = order > 0 ? sides.count / order : 0,
                           .matrix = matrix,
                           .out = sides};
    return call_local(context, REQUEST(solve, &arguments, matrix, sides));
}

static Status multiply(Call *call, void *given) {
    const Arguments *arguments = given;
    MatrixProduct product = {.rows = arguments->columns,
                             .columns = arguments->rows,
                             .inner = arguments->inner,
                             .left = {.rows = arguments->columns},
                             .right = {.rows = arguments->inner},
                             .scale = 1,
                             .kept = 0};
    double rows = (double)arguments->rows, inner = (double)arguments->inner,
           columns = (double)arguments->columns;
    TRY(check_extents(arguments));
    TRY(call_take(call, arguments->matrix, "matrix", SIMGPU_F64, rows * inner, READS, &product.right.values));
    TRY(call_take(call, arguments->weights, "weights", SIMGPU_F64, inner * columns, READS,
                  &product.left.values));
    TRY(call_take(call, arguments->out, "out", SIMGPU_F64, rows * columns, WRITES, &product.out));
    TRY(call_start_clock(call));
    if (!arguments->inner)
        device_fill(call->device, product.out, 0, arguments->out.count * sizeof *product.out);
    LAUNCH(call->device, matrix_multiply, &product);
    return OK;
}

simgpu_status simgpu_multiply(simgpu *context, int64_t rows, int64_t centres, int64_t columns,
                              simgpu_array matrix, simgpu_array weights, simgpu_array out) {
    Arguments arguments = {
        .rows = rows, .inner = centres, .columns = columns, .matrix = matrix, .weights = weights, .out = out};
    return call_local(context, REQUEST(multiply, &arguments, matrix, weights, out));
}
