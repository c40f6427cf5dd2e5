// The kernels of api/vectors.h on a GPU.
#include "cuda/stream.cuh"
#include "math/vectors.h"

EACH_KERNEL(vectors_dots, VectorDots)
EACH_KERNEL(vectors_blend, VectorBlend)
EACH_KERNEL(sparse_multiply, SparseRows)
EACH_KERNEL(sparse_scatter, SparseRows)
EACH_KERNEL(sparse_finish, SparseRows)
