// The kernels of api/matrix.h on a GPU, through cuBLAS and cuSOLVER.
#include "cuda/library.cuh"
#include "cuda/stream.cuh"
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <vector>

LIBRARY(cublas_library, "libcublas", CUBLAS_VER_MAJOR)
LIBRARY(cusolver_library, "libcusolver", CUSOLVER_VER_MAJOR)
#define CUBLAS(name) SYMBOL(cublas_library, cublas##name)
#define CUSOLVER(name) SYMBOL(cusolver_library, cusolverDn##name)

struct Algebra {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    void *work;
    size_t work_bytes;
    std::vector<char> host_work;
};

static bool succeeded(Stream *stream, const char *library, int code) {
    if (code) stream_fail(stream, library, ("error " + std::to_string(code)).c_str());
    return !code;
}

static Algebra *algebra_of(Stream *stream) {
    if (!cublas_library() || !cusolver_library())
        stream_fail(stream, "dense algebra",
                    "cuBLAS or cuSOLVER was not found; install the CUDA Toolkit, or use --backend cpu");
    if (!stream->error[0] && !stream->algebra) {
        Algebra *algebra = stream->algebra = new Algebra{};
        succeeded(stream, "cuBLAS", CUBLAS(Create_v2)(&algebra->blas));
        succeeded(stream, "cuSOLVER", CUSOLVER(Create)(&algebra->solver));
    }
    if (!stream->error[0]) {
        succeeded(stream, "cuBLAS", CUBLAS(SetStream_v2)(stream->algebra->blas, stream->queue));
        succeeded(stream, "cuSOLVER", CUSOLVER(SetStream)(stream->algebra->solver, stream->queue));
    }
    return stream->error[0] ? nullptr : stream->algebra;
}

void matrix_close(Stream *stream) {
    Algebra *algebra = stream->algebra;
    if (!algebra) return;
    if (algebra->blas) CUBLAS(Destroy_v2)(algebra->blas);
    if (algebra->solver) CUSOLVER(Destroy)(algebra->solver);
    cudaFree(algebra->work);
    delete algebra;
}

void matrix_multiply(Stream *stream, const MatrixProduct *work) {
    if (!work->rows || !work->columns || !work->inner) return;
    if (Algebra *algebra = algebra_of(stream))
        succeeded(stream, "cuBLAS",
                  CUBLAS(Dgemm_v2_64)(algebra->blas, work->left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                      work->right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, work->rows,
                                      work->columns, work->inner, &work->scale, work->left.values,
                                      work->left.rows, work->right.values, work->right.rows, &work->kept,
                                      work->out, work->rows));
}

static bool reserve_work(Stream *stream, Algebra *algebra, size_t bytes, size_t host_bytes) {
    if (bytes <= algebra->work_bytes && host_bytes <= algebra->host_work.size()) return true;
    CHECK(stream, cudaStreamSynchronize(stream->queue));
    cudaFree(algebra->work);
    algebra->work = nullptr;
    algebra->host_work.resize(host_bytes);
    return CHECK(stream, cudaMalloc(&algebra->work, algebra->work_bytes = bytes));
}

void matrix_factor(Stream *stream, const MatrixSystem *work) {
    Algebra *algebra = algebra_of(stream);
    if (!algebra) return;
    constexpr auto F64 = CUDA_R_64F;
    constexpr auto LOWER = CUBLAS_FILL_MODE_LOWER;
    int64_t n = work->order;
    size_t bytes = 0, host_bytes = 0;
    int code = work->pivots ? CUSOLVER(Xgetrf_bufferSize)(algebra->solver, nullptr, n, n, F64, work->matrix,
                                                          n, F64, &bytes, &host_bytes)
                            : CUSOLVER(Xpotrf_bufferSize)(algebra->solver, nullptr, LOWER, n, F64,
                                                          work->matrix, n, F64, &bytes, &host_bytes);
    if (!succeeded(stream, "cuSOLVER", code) || !reserve_work(stream, algebra, bytes, host_bytes)) return;
    void *host = algebra->host_work.data();
    succeeded(stream, "cuSOLVER",
              work->pivots
                  ? CUSOLVER(Xgetrf)(algebra->solver, nullptr, n, n, F64, work->matrix, n, work->pivots, F64,
                                     algebra->work, bytes, host, host_bytes, work->breakdown)
                  : CUSOLVER(Xpotrf)(algebra->solver, nullptr, LOWER, n, F64, work->matrix, n, F64,
                                     algebra->work, bytes, host, host_bytes, work->breakdown));
}

void matrix_solve(Stream *stream, const MatrixSystem *work) {
    Algebra *algebra = algebra_of(stream);
    if (!algebra || !work->columns) return;
    int64_t n = work->order;
    if (work->pivots) {
        succeeded(stream, "cuSOLVER",
                  CUSOLVER(Xgetrs)(algebra->solver, nullptr, CUBLAS_OP_N, n, work->columns, CUDA_R_64F,
                                   work->matrix, n, work->pivots, CUDA_R_64F, work->sides, n,
                                   work->breakdown));
        return;
    }
    const double one = 1;
    for (cublasOperation_t turn : {CUBLAS_OP_N, CUBLAS_OP_T})
        succeeded(stream, "cuBLAS",
                  work->columns == 1
                      ? CUBLAS(Dtrsv_v2_64)(algebra->blas, CUBLAS_FILL_MODE_LOWER, turn, CUBLAS_DIAG_NON_UNIT,
                                            n, work->matrix, n, work->sides, 1)
                      : CUBLAS(Dtrsm_v2_64)(algebra->blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, turn,
                                            CUBLAS_DIAG_NON_UNIT, n, work->columns, &one, work->matrix, n,
                                            work->sides, n));
}

static __global__ void dots(const MatrixDots work) {
    int64_t column = thread_index() / WARP;
    if (column >= work.columns) return;
    double sum = 0;
    for (int64_t k = column * work.rows + threadIdx.x % WARP; k < (column + 1) * work.rows; k += WARP)
        sum = fma(work.first[k], work.second[k], sum);
    work.out[column] = warp_sum(sum);
}

void matrix_dots(Stream *stream, const MatrixDots *work) {
    launch_each(stream, dots, work->columns * WARP, *work);
}
