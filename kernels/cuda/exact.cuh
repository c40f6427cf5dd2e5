// Exact sums from many threads.
#pragma once
#include "cuda/warp.cuh"
#include "math/exact.h"

// Adds every lane's value. Lanes whose values start at the same digit, as most do, share their atomics.
// All lanes of the warp must call it.
__device__ inline void warp_add_exact(ExactSum *sum, double value) {
    if (!isfinite(value)) {
        atomic_add(&sum->invalid, 1);
        value = 0;
    }
    ExactTerm term = exact_term(value, EXACT_BOTTOM);
    for (unsigned waiting = __ballot_sync(ALL_LANES, value != 0); waiting;) {
        int first = __shfl_sync(ALL_LANES, term.first, __ffs(waiting) - 1);
        for (int k = 0; k < 3; ++k) {
            int64_t digit = warp_sum(term.first == first ? term.digit[k] : 0);
            if (digit && threadIdx.x % WARP == 0) atomic_add(&sum->digit[first + k], digit);
        }
        waiting &= ~__ballot_sync(ALL_LANES, term.first == first);
    }
}
