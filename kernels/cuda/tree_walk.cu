// A warp walks the tree for one group. Its lanes take turns at two parts: each tests one cell, and adds a far
// one to its own share of the local expansion; and then each is one body of the group, and feels the near
// cells and leaves that all those tests found.
#include "cuda/tree_walk.cuh"
#include "cuda/two.cuh"
#include "math/local_expansion.h"

// Four such blocks on a multiprocessor leave each thread the registers for its expansion in f32.
constexpr int WALK_WARPS = 4, WALK_BLOCKS = 4;

__device__ inline int rough_log(float value) {
    return rough_log_f32(value);
}
__device__ inline int rough_log(double value) {
    return rough_log_f64(value);
}

template <class Real> __device__ inline Real rough_root(Real square) {
    return square > 0 ? square * lanes_inverse_root(square) : 0;
}

template <class Real> __device__ inline Real size_between(Real own, Real mean, Real base, Real slope) {
    return fmax(fmax(own, mean), fma(slope, own, base));
}

// See tree_mean_size2.
template <class Real> struct CellSize { Real mean, base, slope, high, span; };

template <class Real> struct WarpLists {
    Real sizes2[SOFTENING_CLASSES];
    Point<Real> group[WARP];
    union {
        Moments<Real> cells[WARP];
        Point<Real> sources[WARP];
    };
    alignas(16)
        Real sizes[2][WARP]; // of the sources; or the cells' base and slope, whose mean replaces their reach
    int32_t far[2 * WARP];   // cells that wait until every lane can have one
    uint32_t stack[STACK];   // a first child times 8, plus how many follow it
    int16_t strongest[STACK];
};

template <class Real, bool POTENTIAL, PairLaw LAW> struct Walk : Group {
    static constexpr bool SPLINE = LAW == SPLINE_BY_TYPE, BY_TYPE = LAW != ONE_PLUMMER,
                          SPREADS = LAW == PLUMMER_BY_TYPE;
    WarpLists<Real> &lists;
    int far_count = 0, far_term;
    Real size2 = BY_TYPE ? tree_own_size2(&problem, place) : problem.sizes2[0],
         theta2 = problem.theta * problem.theta;
    Real least2 = BY_TYPE ? -warp_most(-size2) : size2, most2 = BY_TYPE ? warp_most(size2) : size2;
    Point<Real> own = point_at(place);
    Real low[3], high[3], diagonal2 = 0, radius, far2, pull[4] = {}, local[LOCAL_TERMS] = {},
                          spread[SPREAD_TERMS] = {};

    __device__ Real size_of(Real mass) const { return lists.sizes2[tree_class_of(&mass)]; }
    __device__ CellSize<Real> size_of(TreeLink link) const {
        Real low2 = lists.sizes2[link.low], high2 = lists.sizes2[link.high],
             share = (Real)(int)link.share * (Real(1) / WHOLE_SHARE);
        return {fma(share, high2 - low2, low2), share * high2, 1 - share, high2, high2 - low2};
    }
    __device__ Real squared_gap(const Real *point) const {
        Real gaps[3];
        for (int c = 0; c < 3; ++c) gaps[c] = fmax(fmax(low[c] - point[c], point[c] - high[c]), Real(0));
        return dot_product(gaps, gaps);
    }
    __device__ Point<Real> point_at(int place) const {
        return static_cast<const Point<Real> *>(problem.packed)[place];
    }
    __device__ const Cell<Real> &cell_at(unsigned index) const {
        return static_cast<const Cell<Real> *>(problem.cells)[index];
    }
    __device__ void from_centre(const Real *point, Real d[3]) const {
        for (int c = 0; c < 3; ++c) d[c] = fma(low[c] + high[c], Real(-0.5), point[c]);
    }

    __device__ void bound_group() {
        lists.group[lane] = own;
        if (BY_TYPE && lane < SOFTENING_CLASSES)
            lists.sizes2[lane] = problem.sizes2[problem.softening.classes > 1 ? lane : 0];
        for (int c = 0; c < 3; ++c) {
            low[c] = -warp_most(-own.x[c]);
            high[c] = warp_most(own.x[c]);
            diagonal2 = fma(high[c] - low[c], high[c] - low[c], diagonal2);
        }
        Real d[3];
        from_centre(own.x, d);
        Real radius2 = warp_most(dot_product(d, d));
        radius = sqrt(radius2);
        far_term = tree_far_term(&problem, radius);
        far2 = FAR_RADII * FAR_RADII * radius2;
        __syncwarp();
    }

    // The group's own bodies come first, and are left out of the leaves, so only they need a test for the
    // body itself. A cell that has one of them with mass is always too near.
    __device__ void feel_group() {
        for (int k = 0; k < size; ++k) {
            Point<Real> source = lists.group[k];
            Real d[3] = {source.x[0] - own.x[0], source.x[1] - own.x[1], source.x[2] - own.x[2]};
            if (k != lane && source.mass != 0)
                add_body_force(pull, d, BY_TYPE ? fmax(size2, size_of(source.mass)) : size2, SPLINE,
                               source.mass, POTENTIAL);
        }
    }

    __device__ bool too_near(const Real *cell, TreeLink link) const {
        Real reach2 = cell[CELL_REACH] * cell[CELL_REACH];
        if (BY_TYPE) reach2 = fmax(reach2, tree_mixed_part(SPLINE) * size_of(link).span);
        if (theta2 * squared_gap(cell) > reach2) return false;
        if (SPARSE_RATIO * SPARSE_RATIO * reach2 >= theta2 * diagonal2) return true;
        bool near = false;
#pragma unroll 4
        for (const Point<Real> &body : lists.group) {
            Real d[3] = {cell[0] - body.x[0], cell[1] - body.x[1], cell[2] - body.x[2]};
            near |= theta2 * dot_product(d, d) <= reach2;
        }
        return near;
    }

    // The strongest of the pulls of this lane's family.
    __device__ int family_pull(const Real *cell, Real distance2) const {
        Real clear = cell[CELL_REACH] + radius;
        int strongest = cell[CELL_MASS] > 0 && distance2 > clear * clear
                            ? tree_pull(rough_log(cell[CELL_MASS]), rough_log(cell[CELL_TRACE]),
                                        rough_log(distance2 + (SPLINE ? least2 / 8 : least2)))
                            : NO_PULL;
        for (int reach = 4; reach; reach /= 2)
            strongest = max(strongest, __shfl_xor_sync(ALL_LANES, strongest, reach));
        return strongest;
    }

    // What a cell's Plummer length is, squared, for the group's least and greatest.
    __device__ Two<Real> felt_sizes(TreeLink link) const {
        CellSize<Real> cell = size_of(link);
        return {size_between<Real>(least2, cell.mean, cell.base, cell.slope),
                size_between<Real>(most2, cell.mean, cell.base, cell.slope)};
    }

    __device__ bool may_expand(const Cell<Real> &cell, Real distance2) const {
        if (SPLINE) {
            Real clear = radius + cell.moments.values[CELL_REACH] / 2 +
                         rough_root(fmax(most2, size_of(cell.link).high));
            return distance2 > clear * clear;
        }
        Two<Real> felt = SPREADS ? felt_sizes(cell.link) : Two<Real>{};
        return !SPREADS || 8 * (felt.y - felt.x) <= theta2 * distance2;
    }

    // Takes the last so many off the list.
    __device__ void expand_far_cells(int count) {
        far_count -= count;
        cost += FAR_COST * count;
        if (lane < count) {
            const Cell<Real> &whole = cell_at(lists.far[far_count + lane]);
            Moments<Real> cell = whole.moments;
            Real d[3], softening2 = SPLINE ? 0 : size2;
            from_centre(cell.values, d);
            if (SPREADS) {
                Two<Real> felt = felt_sizes(whole.link);
                softening2 = (felt.x + felt.y) / 2;
                add_to_spread(spread, d, softening2, felt.y - felt.x, cell.values[CELL_MASS]);
            }
            add_to_local(local, d, radius, softening2, cell.values, POTENTIAL);
        }
        __syncwarp();
    }

    __device__ void feel_local() {
        expand_far_cells(far_count);
#pragma unroll
        for (Real &term : local) term = warp_sum(term);
        Real xi[3];
        from_centre(own.x, xi);
        if (SPREADS && most2 > least2) {
#pragma unroll
            for (Real &term : spread) term = warp_sum(term);
            add_spread_force(pull, spread, xi, (size2 - least2) / (most2 - least2) - Real(0.5));
        }
        for (Real &part : xi) part = radius > 0 ? part / radius : 0;
        add_local_force(pull, local, xi, radius);
    }

    // Where the spline cannot reach the group, the loop is as short as Plummer's.
    template <bool NEWTONIAN> __device__ void feel_listed_cells(int from, int to) {
#pragma unroll 2
        for (int k = from; k < to; ++k) {
            Moments<Real> source = lists.cells[k];
            Real d[3] = {source.values[0] - own.x[0], source.values[1] - own.x[1],
                         source.values[2] - own.x[2]};
            Real felt = NEWTONIAN ? 0
                        : SPREADS ? size_between(size2, source.values[CELL_REACH], lists.sizes[0][k],
                                                 lists.sizes[1][k])
                        : SPLINE  ? fmax(size2, source.values[CELL_REACH])
                                  : size2;
            add_cell_force(pull, d, felt, SPLINE && !NEWTONIAN, source.values, POTENTIAL);
        }
    }

    __device__ void feel_cells(bool taken, Moments<Real> cell, TreeLink link) {
        CellSize<Real> felt = BY_TYPE ? size_of(link) : CellSize<Real>{};
        bool beyond = SPLINE && taken && squared_gap(cell.values) >= fmax(most2, felt.mean);
        unsigned lanes = __ballot_sync(ALL_LANES, taken && !beyond),
                 others = SPLINE ? __ballot_sync(ALL_LANES, beyond) : 0;
        int slot = beyond ? __popc(lanes) + place_among(others) : place_among(lanes);
        if (BY_TYPE) cell.values[CELL_REACH] = felt.mean;
        if (SPREADS && taken) lists.sizes[0][slot] = felt.base, lists.sizes[1][slot] = felt.slope;
        if (taken) lists.cells[slot] = cell;
        __syncwarp();
        cost += CELL_COST * __popc(lanes | others);
        feel_listed_cells<false>(0, __popc(lanes));
        if (SPLINE) feel_listed_cells<true>(__popc(lanes), __popc(lanes | others));
        __syncwarp();
    }

    template <bool NEWTONIAN> __device__ void feel_listed_bodies(int from, int to) {
        for (int k = from; k < to; k += 4)
#pragma unroll
            for (int j = k; j < k + 4; ++j) {
                Point<Real> source = lists.sources[j];
                Real d[3] = {source.x[0] - own.x[0], source.x[1] - own.x[1], source.x[2] - own.x[2]};
                add_body_force(pull, d,
                               NEWTONIAN ? 0
                               : BY_TYPE ? fmax(size2, lists.sizes[0][j])
                                         : size2,
                               SPLINE && !NEWTONIAN, source.mass, POTENTIAL);
            }
    }

    __device__ void feel_leaves(int start, int count) {
        if (!__any_sync(ALL_LANES, count)) return;
        Leaves leaves(start, count);
        int total = leaves.total;
        cost += BODY_COST * total;
        for (int done = 0; done < total; done += WARP) {
            int other = leaves.place(done + lane);
            Point<Real> source = {};
            if (done + lane < total && !is_member(other)) source = point_at(other);
            if (source.mass == 0) source.x[0] = 0x1p60F;
            Real felt = BY_TYPE ? size_of(source.mass) : 0;
            bool within = SPLINE && source.mass != 0 && squared_gap(source.x) < fmax(most2, felt);
            unsigned soft = SPLINE ? __ballot_sync(ALL_LANES, within) : 0;
            int slot = within   ? place_among(soft)
                       : SPLINE ? __popc(soft) + place_among(~soft)
                                : lane,
                listed = min(WARP, total - done), softened = SPLINE ? (__popc(soft) + 3) / 4 * 4 : listed;
            lists.sources[slot] = source;
            if (BY_TYPE) lists.sizes[0][slot] = felt;
            __syncwarp();
            feel_listed_bodies<false>(0, softened);
            if (SPLINE) feel_listed_bodies<true>(softened, listed);
            __syncwarp();
        }
    }

    // Returns the stack's new depth.
    __device__ int take_turn(int depth) {
        int family = depth - 1 - lane / 8;
        uint32_t entry = family >= 0 ? lists.stack[family] : 0, index = entry / 8 + lane % 8;
        Cell<Real> cell = {};
        if (family >= 0 && lane % 8 <= entry % 8) cell = cell_at(index);
        Real d[3];
        from_centre(cell.moments.values, d);
        Real distance2 = dot_product(d, d), mass = cell.moments.values[CELL_MASS];
        int strongest =
            max(family >= 0 ? lists.strongest[family] : NO_PULL, family_pull(cell.moments.values, distance2));
        bool pulls = mass > 0, opened = pulls && too_near(cell.moments.values, cell.link),
             far = pulls && !opened && distance2 > far2 &&
                   tree_weakness(far_term, rough_log(mass), rough_log(distance2)) < strongest &&
                   may_expand(cell, distance2);
        int children = cell.link.children;
        unsigned parents = __ballot_sync(ALL_LANES, opened && children), fars = __ballot_sync(ALL_LANES, far);
        depth = max(depth - FAMILIES, 0);
        __syncwarp();
        if (opened && children) {
            lists.stack[depth + place_among(parents)] = cell.link.child * 8U + children - 1;
            lists.strongest[depth + place_among(parents)] = (int16_t)strongest;
        }
        if (far) lists.far[far_count + place_among(fars)] = index;
        far_count += __popc(fars);
        feel_cells(pulls && !opened && !far, cell.moments, cell.link);
        feel_leaves(cell.link.first, opened && !children ? cell.link.count : 0);
        if (far_count >= WARP) expand_far_cells(WARP);
        return depth + __popc(parents);
    }
};

template <class Real, bool POTENTIAL, PairLaw LAW>
static __global__ __launch_bounds__(WALK_WARPS *WARP, sizeof(Real) == 4 ? WALK_BLOCKS : 1) void walk(
    const __grid_constant__ TreeProblem problem) {
    __shared__ WarpLists<Real> all_lists[WALK_WARPS];
    Group group = group_of_warp(problem);
    if (!group.size) return;
    Walk<Real, POTENTIAL, LAW> walk = {group, all_lists[threadIdx.x / WARP]};
    walk.lists.stack[0] = problem.root * 8U;
    walk.lists.strongest[0] = NO_PULL;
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
    walk.feel_local();
    for (int c = 0; c < 3 + POTENTIAL; ++c) total[c] += walk.pull[c];
    walk.store(total);
}

template <class Real, bool POTENTIAL> static auto walk_for(PairLaw law) {
    return law == ONE_PLUMMER       ? walk<Real, POTENTIAL, ONE_PLUMMER>
           : law == PLUMMER_BY_TYPE ? walk<Real, POTENTIAL, PLUMMER_BY_TYPE>
                                    : walk<Real, POTENTIAL, SPLINE_BY_TYPE>;
}

void tree_walk(Stream *stream, const TreeProblem *problem) {
    if (problem->period > 0) return tree_walk_in_box(stream, problem);
    auto choose = problem->precision == F32
                      ? (problem->with_potential ? walk_for<float, true> : walk_for<float, false>)
                      : (problem->with_potential ? walk_for<double, true> : walk_for<double, false>);
    launch(stream, choose(pair_law_of(&problem->softening)), problem->blocks * BLOCK_GROUPS / WALK_WARPS,
           WALK_WARPS * WARP, *problem);
}
