// What the walks in open space and in a box share. A warp takes one group.
#pragma once
#define PAIRS_ARE_NEAR true
#include "cuda/pair_law.cuh"
#include "cuda/stream.cuh"
#include "math/tree.h"

static_assert(TREE_GROUP == WARP);
// A turn takes the children of up to four cells off the stack, and may put all of them back on.
constexpr int FAMILIES = WARP / 8, STACK = (WARP - FAMILIES) * TREE_DEPTH + WARP;

template <class Real> struct alignas(16) Point { Real x[3], mass; };
template <class Real> struct alignas(16) Moments { Real values[CELL_REALS]; };
template <class Real> struct Cell {
    Moments<Real> moments;
    TreeLink link;
};

template <class Real> __device__ inline Real warp_most(Real value) {
    for (int reach = WARP / 2; reach; reach /= 2)
        value = fmax(value, __shfl_xor_sync(ALL_LANES, value, reach));
    return value;
}

struct Group {
    const TreeProblem &problem;
    int size, place; // the second is this lane's, or the last
    int lane = threadIdx.x % WARP;
    int first = __shfl_sync(ALL_LANES, place, 0), span = __shfl_sync(ALL_LANES, place, WARP - 1) - first;
    unsigned cost = 0;

    __device__ bool is_member(int other) const {
        return (unsigned)(other - first) <= span &&
               (!problem.active || problem.active[other / WARP] >> other % WARP & 1);
    }
    __device__ int place_among(unsigned lanes) const { return __popc(lanes & ((1U << lane) - 1)); }

    __device__ void store(const double sums[4]) const {
        uint64_t fault = lane < size ? tree_store(&problem, place, sums) : GRAVITY_NO_FAULT;
        if (fault != GRAVITY_NO_FAULT)
            atomicMin(reinterpret_cast<unsigned long long *>(problem.fault), fault);
        if (lane == 0) atomic_add(problem.costs + first / CURVE_BLOCK, cost);
    }
};

// Its size is 0 if there is none.
__device__ inline Group group_of_warp(const TreeProblem &problem) {
    int64_t item = thread_index() / WARP, block = tree_block_at(&problem, item / BLOCK_GROUPS),
            group = block * BLOCK_GROUPS + item % BLOCK_GROUPS;
    int size = block < 0 ? 0 : tree_group_size(&problem, group);
    return {problem, size, size ? (int)tree_member(&problem, group, min(threadIdx.x % WARP, size - 1)) : 0};
}

// Each lane has a run of bodies, or none. They are laid end to end, to be fetched a warp's worth at a time.
struct Leaves {
    int end, offset, total;

    __device__ Leaves(int start, int count) : end(count) {
        for (int reach = 1; reach < WARP; reach *= 2) {
            int below = __shfl_up_sync(ALL_LANES, end, reach);
            if (threadIdx.x % WARP >= reach) end += below;
        }
        offset = start + count - end;
        total = __shfl_sync(ALL_LANES, end, WARP - 1);
    }

    // All lanes call it together.
    __device__ int place(int item) const {
        int holder = 0;
        for (int reach = WARP / 2; reach; reach /= 2)
            holder += __shfl_sync(ALL_LANES, end, holder + reach - 1) <= item ? reach : 0;
        return __shfl_sync(ALL_LANES, offset, holder) + item;
    }
};

void tree_walk_in_box(Stream *stream, const TreeProblem *problem);
