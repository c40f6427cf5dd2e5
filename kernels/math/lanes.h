/* For formulas that the lanes of a warp run together on a GPU: they share each loop that writes, and all
 * repeat each loop that only reads. */
#pragma once

#ifdef __CUDACC__
#define FOR_LANES(index, first, end) \
    for (int64_t index = (first) + threadIdx.x % 32; index < (end); index += 32)
#define MEET() __syncwarp()
#else
#define FOR_LANES(index, first, end) for (int64_t index = (first); index < (end); ++index) /* NOLINT */
#define MEET() (void)0
#endif
