/* The caller's own systems. A row-major matrix is the transpose of the kernels' column-major one. */
#include "library/call.h"
#include <limits.h>

static Status check_extents(int64_t rows, int64_t inner, int64_t columns) {
    if ((uint64_t)rows <= INT_MAX && (uint64_t)inner <= INT_MAX && (uint64_t)columns <= INT_MAX) return OK;
    return FAIL(BAD_INPUT, "each size of a matrix must be from 0 to 2^31 - 1");
}

static Status solve(Call *call, void *given) {
    const simgpu_array *arrays = call->request->arrays;
    MatrixSystem system = *(const MatrixSystem *)given;
    double order = (double)system.order;
    TRY(check_extents(system.order, system.order, system.columns));
    TRY(call_take(call, arrays[0], "matrix", SIMGPU_F64, order * order, READS, &system.matrix));
    TRY(call_take(call, arrays[1], "sides", SIMGPU_F64, order * (double)system.columns, READS | WRITES,
                  &system.sides));
    if (!arrays[1].count) return OK;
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
    MatrixSystem system = {.order = order, .columns = order > 0 ? sides.count / order : 0};
    return call_local(context, REQUEST(solve, &system, matrix, sides));
}

static Status multiply(Call *call, void *given) {
    const simgpu_array *arrays = call->request->arrays;
    MatrixProduct product = *(const MatrixProduct *)given;
    double rows = (double)product.columns, inner = (double)product.inner, columns = (double)product.rows;
    TRY(check_extents(product.rows, product.inner, product.columns));
    TRY(call_take(call, arrays[0], "matrix", SIMGPU_F64, rows * inner, READS, &product.right.values));
    TRY(call_take(call, arrays[1], "weights", SIMGPU_F64, inner * columns, READS, &product.left.values));
    TRY(call_take(call, arrays[2], "out", SIMGPU_F64, rows * columns, WRITES, &product.out));
    TRY(call_start_clock(call));
    if (!product.inner) device_fill(call->device, product.out, 0, arrays[2].count * sizeof *product.out);
    LAUNCH(call->device, matrix_multiply, &product);
    return OK;
}

simgpu_status simgpu_multiply(simgpu *context, int64_t rows, int64_t centres, int64_t columns,
                              simgpu_array matrix, simgpu_array weights, simgpu_array out) {
    MatrixProduct product = {.rows = columns,
                             .columns = rows,
                             .inner = centres,
                             .left = {.rows = columns},
                             .right = {.rows = centres},
                             .scale = 1};
    return call_local(context, REQUEST(multiply, &product, matrix, weights, out));
}
