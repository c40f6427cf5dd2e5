/* The formulas of api/vectors.h. */
#pragma once
#include "api/vectors.h"
#include "math/atomic.h"
#include "math/scaled.h"

FORMULA double vectors_at(Vectors vectors, int64_t which, int64_t k) {
    return vectors.values ? vectors.values[which * vectors.length + k] : 1;
}

FORMULA void vectors_dots_one(const VectorDots *work, int64_t number) {
    const KdNode *node = work->nodes + number % work->node_count;
    int64_t which = number / work->node_count, first = node->first - work->first;
    double sum = 0;
    for (int64_t k = first; node->axis == KD_NO_AXIS && k < first + node->count; ++k)
        sum += vectors_at(work->vectors, which, k) * work->other[k];
    work->parts[number] = sum;
}

FORMULA void vectors_blend_one(const VectorBlend *work, int64_t k) {
    double sum = 0;
    for (int which = 0; which < work->vectors.count; ++which)
        sum += work->factors[which] * vectors_at(work->vectors, which, k);
    if (work->times) sum *= work->times[k];
    work->out[k] = work->kept != 0 ? work->kept * work->out[k] + sum : sum;
}

SHARED_FORMULA void sparse_multiply_one(const SparseRows *work, int64_t row) {
    double product = 0, greatest = 0;
    for (int64_t k = row * work->pitch; k < (row + 1) * work->pitch; ++k) {
        product += work->entries[k] * work->vector[work->slots[k]];
        if (fabs(work->entries[k]) > greatest) greatest = fabs(work->entries[k]);
    }
    work->products[row] = product;
    raise_to(work->peak, peak_of(product * greatest));
}

/* A CPU has one thread for it, which is faster than atomic sums. */
SHARED_FORMULA void sparse_scatter_one(const SparseRows *work, int64_t row) {
    if (!peak_is_finite(*work->peak)) return;
    SumScale scale = sum_scale(*work->peak, work->terms);
    for (int64_t k = row * work->pitch; k < (row + 1) * work->pitch; ++k) {
        Limbs limbs = limbs_of(work->entries[k] * work->products[row], scale);
        int64_t *sum = work->limbs + 2 * (int64_t)work->slots[k];
#ifdef __CUDACC__
        if (limbs.high) atomic_add(sum, limbs.high);
        if (limbs.low) atomic_add(sum + 1, limbs.low);
#else
        sum[0] += limbs.high;
        sum[1] += limbs.low;
#endif
    }
}

FORMULA void sparse_finish_one(const SparseRows *work, int64_t k) {
    SumScale scale = sum_scale(*work->peak, work->terms);
    double total = (double)work->limbs[2 * k] + (double)work->limbs[2 * k + 1] / scale.fine;
    work->out[k] = peak_is_finite(*work->peak) ? total / scale.coarse : NAN;
}
