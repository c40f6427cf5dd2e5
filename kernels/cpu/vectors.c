/* The kernels of api/vectors.h on a CPU. */
#include "math/vectors.h"
#include "cpu/kernels.h"

EACH_KERNEL(vectors_dots, VectorDots, 256)
EACH_KERNEL(vectors_blend, VectorBlend, 8192)
EACH_KERNEL(sparse_multiply, SparseRows, 256)
EACH_KERNEL(sparse_scatter, SparseRows, INT32_MAX)
EACH_KERNEL(sparse_finish, SparseRows, 8192)
