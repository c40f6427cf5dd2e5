/* Dense algebra in f64, through cuBLAS and cuSOLVER or through BLAS and LAPACK. Matrices are column-major,
 * with no gaps. */
#pragma once
#include "api/types.h"

#define MATRIX_KERNELS(K)             \
    K(matrix_multiply, MatrixProduct) \
    K(matrix_factor, MatrixSystem)    \
    K(matrix_solve, MatrixSystem)     \
    K(matrix_dots, MatrixDots)

typedef struct {
    const double *values;
    int64_t rows; /* as it is stored */
    bool transposed;
} MatrixFactor;

/* matrix_multiply: out ← scale × left × right + kept × out, which is rows × columns. */
typedef struct {
    int64_t rows, columns, inner;
    MatrixFactor left, right;
    double scale, kept;
    double *out;
} MatrixProduct;

/* matrix_factor works in place: by Cholesky's method on the lower triangle or, with `pivots`, by LU. It sets
 * `*breakdown` to other than 0 if that fails. matrix_solve then replaces right-hand sides by their solutions.
 */
typedef struct {
    int64_t order;
    double *matrix;
    int64_t *pivots; /* [order], or NULL */
    int32_t *breakdown;
    int64_t columns;
    double *sides;
} MatrixSystem;

/* matrix_dots: of each column of `first` with the same of `second`. */
typedef struct {
    int64_t rows, columns;
    const double *first, *second;
    double *out;
} MatrixDots;
