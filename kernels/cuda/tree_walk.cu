// A warp walks the tree for one group. Its lanes take turns at two parts: each tests one cell, and then each
// is one body of the group, and feels what all those tests found.
#include "cuda/pair_law.cuh"
#include "cuda/stream.cuh"
#include "math/tree.h"

static_assert(TREE_GROUP == WARP);
// A turn takes the children of up to four cells off the stack, and may put all of them back on.
constexpr int WALK_WARPS = 4, FAMILIES = WARP / 8, STACK = (WARP - FAMILIES) * TREE_DEPTH + WARP;

template <class Real> struct alignas(16) Point { Real x[3], mass; };
template <class Real> struct alignas(16) Cell { Real values[CELL_REALS]; };

template <class Real> struct WarpLists {
    Point<Real> group[WARP];
    union {
        Cell<Real> cells[WARP];
        Point<Real> sources[WARP];
    };
    uint32_t stack[STACK]; // a first child times 8, plus how many follow it
};

template <class Real, bool POTENTIAL> struct Walk {
    const TreeProblem &problem;
    WarpLists<Real> &lists;
    int first; // the group's first place
    int lane = threadIdx.x % WARP, cost = 0;
    Real softening2 = tree_softening2(&problem), theta2 = problem.theta * problem.theta;
    Point<Real> own = point_at(min(first + lane, (int)problem.count - 1));
    Real low[3], high[3], diagonal2 = 0, pull[4] = {};

    __device__ Point<Real> point_at(int place) const {
        return static_cast<const Point<Real> *>(problem.packed)[place];
    }
    __device__ int place_among(unsigned lanes) const { return __popc(lanes & ((1U << lane) - 1)); }

    __device__ void bound_group() {
        lists.group[lane] = own;
        for (int c = 0; c < 3; ++c) {
            low[c] = high[c] = own.x[c];
            for (int reach = WARP / 2; reach; reach /= 2) {
                low[c] = fmin(low[c], __shfl_xor_sync(ALL_LANES, low[c], reach));
                high[c] = fmax(high[c], __shfl_xor_sync(ALL_LANES, high[c], reach));
            }
            diagonal2 = fma(high[c] - low[c], high[c] - low[c], diagonal2);
        }
        __syncwarp();
    }

    // The group's own bodies come first, and are left out of the leaves, so only they need a test for the
    // body itself.
    __device__ void feel_group() {
        for (int k = 0; k < min(WARP, (int)problem.count - first); ++k) {
            Point<Real> source = lists.group[k];
            Real d[3] = {source.x[0] - own.x[0], source.x[1] - own.x[1], source.x[2] - own.x[2]};
            add_body_force(pull, d,
                           k == lane || source.mass == 0 ? 0
                                                         : lanes_inverse_root(softened_square(d, softening2)),
                           source.mass, POTENTIAL);
        }
    }

    __device__ bool too_near(const Real *cell) const {
        Real gaps[3], reach2 = cell[CELL_REACH] * cell[CELL_REACH];
        for (int c = 0; c < 3; ++c) gaps[c] = fmax(fmax(low[c] - cell[c], cell[c] - high[c]), Real(0));
        if (theta2 * softened_square(gaps, Real(0)) > reach2) return false;
        if (SPARSE_RATIO * SPARSE_RATIO * reach2 >= theta2 * diagonal2) return true;
        bool near = false;
        for (const Point<Real> &body : lists.group) {
            Real d[3] = {cell[0] - body.x[0], cell[1] - body.x[1], cell[2] - body.x[2]};
            near |= theta2 * softened_square(d, Real(0)) <= reach2;
        }
        return near;
    }

    __device__ void feel_cells(bool taken, const Cell<Real> &cell) {
        unsigned lanes = __ballot_sync(ALL_LANES, taken);
        if (taken) lists.cells[place_among(lanes)] = cell;
        __syncwarp();
        cost += CELL_COST * __popc(lanes);
#pragma unroll 2
        for (int k = 0; k < __popc(lanes); ++k) {
            Cell<Real> source = lists.cells[k];
            Real d[3] = {source.values[0] - own.x[0], source.values[1] - own.x[1],
                         source.values[2] - own.x[2]};
            add_cell_force(pull, d, softening2, source.values, POTENTIAL);
        }
        __syncwarp();
    }

    // Each lane has a run of bodies, or none. They are laid end to end, and fetched a warp's worth at a time.
    __device__ void feel_leaves(int start, int count) {
        if (!__any_sync(ALL_LANES, count)) return;
        int end = count;
        for (int reach = 1; reach < WARP; reach *= 2) {
            int below = __shfl_up_sync(ALL_LANES, end, reach);
            if (lane >= reach) end += below;
        }
        int total = __shfl_sync(ALL_LANES, end, WARP - 1);
        cost += total;
        for (int done = 0; done < total; done += WARP) {
            int holder = 0;
            for (int reach = WARP / 2; reach; reach /= 2)
                holder += __shfl_sync(ALL_LANES, end, holder + reach - 1) <= done + lane ? reach : 0;
            int place = __shfl_sync(ALL_LANES, start + count - end, holder) + done + lane;
            Point<Real> source = {};
            if (done + lane < total && (unsigned)(place - first) >= WARP) source = point_at(place);
            if (source.mass == 0) source.x[0] = 0x1p60F;
            lists.sources[lane] = source;
            __syncwarp();
            for (int k = 0; k < min(WARP, total - done); k += 4)
#pragma unroll
                for (int j = k; j < k + 4; ++j) {
                    source = lists.sources[j];
                    Real d[3] = {source.x[0] - own.x[0], source.x[1] - own.x[1], source.x[2] - own.x[2]};
                    add_body_force(pull, d, lanes_inverse_root(softened_square(d, softening2)), source.mass,
                                   POTENTIAL);
                }
            __syncwarp();
        }
    }

    // Returns the stack's new depth.
    __device__ int take_turn(int depth) {
        int family = depth - 1 - lane / 8;
        uint32_t entry = family >= 0 ? lists.stack[family] : 0;
        Cell<Real> cell = {};
        TreeLink link = {};
        if (family >= 0 && lane % 8 <= entry % 8) {
            cell = static_cast<const Cell<Real> *>(problem.cells)[entry / 8 + lane % 8];
            link = problem.links[entry / 8 + lane % 8];
        }
        // A cell that holds some of the group is opened, whatever its size, or they would be felt twice.
        bool forces = cell.values[CELL_MASS] > 0,
             shared = link.first < first + WARP && first < link.first + link.count;
        bool opened = forces && (shared || link.count <= FEW_BODIES || too_near(cell.values));
        unsigned parents = __ballot_sync(ALL_LANES, opened && link.children);
        depth = max(depth - FAMILIES, 0);
        __syncwarp();
        if (opened && link.children)
            lists.stack[depth + place_among(parents)] = link.child * 8U + link.children - 1;
        feel_cells(forces && !opened, cell);
        feel_leaves(link.first, opened && !link.children ? link.count : 0);
        return depth + __popc(parents);
    }
};

template <class Real, bool POTENTIAL>
static __global__ __launch_bounds__(WALK_WARPS *WARP) void walk(const __grid_constant__ TreeProblem problem) {
    __shared__ WarpLists<Real> all_lists[WALK_WARPS];
    int64_t group = problem.groups.first + thread_index() / WARP;
    if (group >= problem.groups.first + problem.groups.count) return;
    Walk<Real, POTENTIAL> walk = {problem, all_lists[threadIdx.x / WARP], (int)group * WARP};
    walk.lists.stack[0] = 0;
    walk.bound_group();
    walk.feel_group();
    double total[4] = {};
    for (int depth = 1; depth;) {
        depth = walk.take_turn(depth);
        for (int c = 0; c < 3 + POTENTIAL; ++c) {
            total[c] += walk.pull[c];
            walk.pull[c] = 0;
        }
    }
    static_cast<Point<Real> *>(problem.forces)[walk.first + walk.lane] = {
        {(Real)total[0], (Real)total[1], (Real)total[2]}, (Real)total[3]};
    problem.costs[group] = walk.cost;
}

void tree_walk(Stream *stream, const TreeProblem *problem) {
    auto kernel = problem->precision == F32
                      ? (problem->with_potential ? walk<float, true> : walk<float, false>)
                      : (problem->with_potential ? walk<double, true> : walk<double, false>);
    launch(stream, kernel, divide_up(problem->groups.count, WALK_WARPS), WALK_WARPS * WARP, *problem);
}
