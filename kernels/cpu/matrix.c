/* The kernels of api/matrix.h on a CPU, through OpenBLAS. */
#include "cpu/kernels.h"
#include "math/portable.h"
#include <cblas.h>
#include <lapacke.h>

_Static_assert(sizeof(lapack_int) <= sizeof(int64_t), "the pivots must fit");

/* Waking threads costs more than a small system does. */
static void use_threads(const Stream *stream, int64_t order) {
    openblas_set_num_threads(order < 256 ? 1 : stream->threads);
}

void AT_LEVEL(matrix_multiply)(Stream *stream, const MatrixProduct *work) {
    if (!work->rows || !work->columns || !work->inner) return;
    use_threads(stream, larger(larger(work->rows, work->columns), work->inner));
    cblas_dgemm(CblasColMajor, work->left.transposed ? CblasTrans : CblasNoTrans,
                work->right.transposed ? CblasTrans : CblasNoTrans, (int)work->rows, (int)work->columns,
                (int)work->inner, work->scale, work->left.values, (int)work->left.rows, work->right.values,
                (int)work->right.rows, work->kept, work->out, (int)work->rows);
}

void AT_LEVEL(matrix_factor)(Stream *stream, const MatrixSystem *work) {
    lapack_int order = (lapack_int)work->order;
    use_threads(stream, work->order);
    *work->breakdown = work->pivots ? LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, order, order, work->matrix, order,
                                                          (lapack_int *)work->pivots)
                                    : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', order, work->matrix, order);
}

void AT_LEVEL(matrix_solve)(Stream *stream, const MatrixSystem *work) {
    lapack_int order = (lapack_int)work->order, columns = (lapack_int)work->columns;
    use_threads(stream, larger(work->order, work->columns));
    if (work->pivots)
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', order, columns, work->matrix, order,
                            (lapack_int *)work->pivots, work->sides, order);
    else
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', order, columns, work->matrix, order, work->sides, order);
}

void AT_LEVEL(matrix_dots)(Stream *stream, const MatrixDots *work) {
    use_threads(stream, work->rows);
    for (int64_t c = 0; c < work->columns; ++c)
        work->out[c] =
            cblas_ddot((int)work->rows, work->first + c * work->rows, 1, work->second + c * work->rows, 1);
}
