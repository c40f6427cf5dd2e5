/* Kernels on vectors that have a value for each of a rank's places in a k-d tree. */
#pragma once
#include "api/kdtree.h"

#define VECTOR_KERNELS(K)          \
    K(vectors_dots, VectorDots)    \
    K(vectors_blend, VectorBlend)  \
    K(sparse_multiply, SparseRows) \
    K(sparse_scatter, SparseRows)  \
    K(sparse_finish, SparseRows)

/* So many vectors, one after another. With no `values`, there is one, and it is all ones. */
typedef struct {
    const double *values;
    int64_t count, length;
} Vectors;

/* vectors_dots: fills [vectors, nodes] with each leaf's part of their products with `other`. */
typedef struct {
    int64_t count, node_count;
    const KdNode *nodes;
    int64_t first; /* the place of the vectors' first values */
    Vectors vectors;
    const double *other;
    double *parts;
} VectorDots;

/* vectors_blend: out ← kept × out + `times` × Σ factor × vector. What is not kept is not read. */
enum { BLEND_LIMIT = 8 };
typedef struct {
    int64_t count;
    Vectors vectors;
    double kept, factors[BLEND_LIMIT];
    const double *times; /* or NULL */
    double *out;
} VectorBlend;

/* Gᵀ G v, for a sparse G. sparse_multiply gives each row's product, and raises `peak` to the greatest term
 * that will follow. sparse_scatter adds those terms to the limbs of math/scaled.h, and sparse_finish turns
 * `count` of these into `out`. */
typedef struct {
    int64_t count, pitch;
    const int32_t *slots; /* [count, pitch], like the entries */
    const double *entries, *vector;
    double *products;
    int64_t *peak, terms;
    int64_t *limbs; /* [slots, 2] */
    double *out;
} SparseRows;
