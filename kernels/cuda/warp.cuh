// Work that the lanes of a warp share. Agent models include this too.
#pragma once
#include "math/atomic.h"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

// Every lane gets the same bits.
template <class SummedType> __device__ inline SummedType warp_sum(SummedType value) {
    for (int reach = WARP / 2; reach; reach /= 2) value += __shfl_xor_sync(ALL_LANES, value, reach);
    return value;
}
