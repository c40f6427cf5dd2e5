// The walk in a periodic box. As in tree_walk.cu, a warp's lanes take turns at testing cells and at being the
// group's bodies. Each source is taken relative to the group's centre once, as it is fetched.
#include "cuda/tree_walk.cuh"
#include "math/short_range.h"
#include <type_traits>

constexpr int WALK_WARPS = 4, WALK_BLOCKS = 5, AT_ONCE = 4;

template <class Real> struct BoxLists {
    Real sizes2[SOFTENING_CLASSES];
    Point<Real> group[WARP];
    union {
        Moments<Real> cells[WARP];
        Point<Real> sources[WARP];
    };
    alignas(16) Real sizes[WARP];
    uint32_t stack[STACK]; // a first child times 8, plus how many follow it
};

template <class Real, bool POTENTIAL, bool SPLINE> struct BoxWalk : Group {
    static constexpr bool INTEGERS = sizeof(Real) == 4;
    using Place = std::conditional_t<INTEGERS, int32_t, double>;

    BoxLists<Real> &lists;
    Real size2 = tree_own_size2(&problem, place), most2 = warp_most(size2);
    Real per_theta2 = 1 / (problem.theta * problem.theta),
         unit = INTEGERS ? problem.period / (1 << BOX_BITS) : 1;
    Place centre[3], origin[3]; // the second is the first as the image at hand sees it
    Real own[3], half[3], diagonal2 = 0, pull[4] = {};
    bool at_home = true;

    __device__ static Place place_of(Real stored) {
        if constexpr (INTEGERS)
            return __float_as_int(stored);
        else
            return stored;
    }
    __device__ void from_origin(Real x[3]) const {
        for (int c = 0; c < 3; ++c)
            if constexpr (INTEGERS)
                x[c] = (int32_t)((uint32_t)place_of(x[c]) - origin[c]) * unit;
            else
                x[c] -= origin[c];
    }
    __device__ Point<Real> point_at(int place) const {
        Point<Real> point = static_cast<const Point<Real> *>(problem.packed)[place];
        from_origin(point.x);
        return point;
    }
    __device__ Real size_of(Real mass) const { return lists.sizes2[tree_class_of(&mass)]; }
    __device__ Real squared_gap(const Real *point) const {
        Real gaps[3];
        for (int c = 0; c < 3; ++c) gaps[c] = fmax(fabs(point[c]) - half[c], Real(0));
        return dot_product(gaps, gaps);
    }

    // Returns a bit for each image that it must walk.
    __device__ uint32_t bound_group() {
        uint32_t images = ~0U;
        if (lane < SOFTENING_CLASSES)
            lists.sizes2[lane] = problem.sizes2[problem.softening.classes > 1 ? lane : 0];
        for (int c = 0; c < 3; ++c) {
            double x = place_of(static_cast<const Point<Real> *>(problem.packed)[place].x[c]),
                   low = -warp_most(-x), high = warp_most(x);
            centre[c] = origin[c] = (Place)((low + high) / 2);
            images &= images_in_reach(&problem, c, low * unit, high * unit);
        }
        Point<Real> point = lists.group[lane] = point_at(place);
        for (int c = 0; c < 3; ++c) {
            half[c] = warp_most(fabs(own[c] = point.x[c]));
            diagonal2 = fma(2 * half[c], 2 * half[c], diagonal2);
        }
        __syncwarp();
        return images;
    }

    __device__ void turn_to(int image) {
        at_home = image == OWN_IMAGE;
        for (int c = 0; c < 3; ++c)
            if constexpr (INTEGERS)
                origin[c] = (uint32_t)centre[c] - image_shift(image, c) * (1 << BOX_BITS);
            else
                origin[c] = centre[c] - image_shift(image, c) * problem.period;
    }

    // The group's own bodies are left out of the leaves.
    __device__ void feel_group() {
        for (int k = 0; k < size; ++k) {
            Point<Real> source = lists.group[k];
            Real d[3] = {source.x[0] - own[0], source.x[1] - own[1], source.x[2] - own[2]};
            if (k != lane && source.mass != 0)
                add_short_body(pull, d, fmax(size2, size_of(source.mass)), SPLINE, source.mass, POTENTIAL);
        }
    }

    __device__ bool too_near(const Real *cell, Real gap2, Real radius2) const {
        if (gap2 > radius2) return false;
        if (SPARSE_RATIO * SPARSE_RATIO * radius2 >= diagonal2) return true;
        bool near = false;
#pragma unroll 4
        for (const Point<Real> &body : lists.group) {
            Real d[3] = {cell[0] - body.x[0], cell[1] - body.x[1], cell[2] - body.x[2]};
            near |= dot_product(d, d) <= radius2;
        }
        return near;
    }

    // A list has the sources that the softening may reach, then the others that are felt, and then the rest.
    struct Sorted {
        int slot, softened, felt;
    };
    __device__ Sorted sort_out(bool felt, Real gap2, Real source_size2) const {
        bool within = felt && (!SPLINE || gap2 < fmax(most2, source_size2));
        unsigned soft = __ballot_sync(ALL_LANES, within), all = __ballot_sync(ALL_LANES, felt);
        return {within ? place_among(soft)
                : felt ? __popc(soft) + place_among(all & ~soft)
                       : __popc(all) + place_among(~all),
                __popc(soft), __popc(all)};
    }

    template <bool NEWTONIAN> __device__ void feel_listed_cells(int from, int to) {
#pragma unroll 2
        for (int k = from; k < to; ++k) {
            Moments<Real> source = lists.cells[k];
            Real d[3] = {source.values[0] - own[0], source.values[1] - own[1], source.values[2] - own[2]};
            add_short_cell(pull, d, NEWTONIAN ? 0 : fmax(size2, source.values[CELL_REACH]),
                           SPLINE && !NEWTONIAN, source.values, POTENTIAL);
        }
    }

    // Its mean size has taken the place of its reach.
    __device__ void feel_cells(bool felt, Real gap2, const Moments<Real> &cell) {
        Sorted sorted = sort_out(felt, gap2, cell.values[CELL_REACH]);
        if (felt) lists.cells[sorted.slot] = cell;
        __syncwarp();
        cost += CELL_COST * sorted.felt;
        feel_listed_cells<false>(0, sorted.softened);
        if (SPLINE) feel_listed_cells<true>(sorted.softened, sorted.felt);
        __syncwarp();
    }

    template <bool NEWTONIAN> __device__ void feel_listed_bodies(int from, int to) {
        for (int k = from; k < to; k += AT_ONCE)
#pragma unroll
            for (int j = k; j < k + AT_ONCE; ++j) {
                Point<Real> source = lists.sources[j];
                Real d[3] = {source.x[0] - own[0], source.x[1] - own[1], source.x[2] - own[2]};
                add_short_body(pull, d, NEWTONIAN ? 0 : fmax(size2, lists.sizes[j]), SPLINE && !NEWTONIAN,
                               source.mass, POTENTIAL);
            }
    }

    __device__ void feel_leaves(int start, int count) {
        if (!__any_sync(ALL_LANES, count)) return;
        Leaves leaves(start, count);
        for (int done = 0; done < leaves.total; done += WARP) {
            int other = leaves.place(done + lane);
            Point<Real> source = {};
            if (done + lane < leaves.total && !(at_home && is_member(other))) source = point_at(other);
            Real gap2 = squared_gap(source.x), source_size2 = size_of(source.mass);
            bool felt = isnan(source.mass) || (source.mass != 0 && gap2 < 1);
            if (!felt) source = {{0x1p20F}, 0};
            Sorted sorted = sort_out(felt, gap2, source_size2);
            int softened = (sorted.softened + AT_ONCE - 1) / AT_ONCE * AT_ONCE;
            lists.sources[sorted.slot] = source;
            lists.sizes[sorted.slot] = source_size2;
            __syncwarp();
            cost += BODY_COST * sorted.felt;
            feel_listed_bodies<false>(0, softened);
            if (SPLINE) feel_listed_bodies<true>(softened, sorted.felt);
            __syncwarp();
        }
    }

    // Returns the stack's new depth.
    __device__ int take_turn(int depth) {
        int family = depth - 1 - lane / 8;
        uint32_t entry = family >= 0 ? lists.stack[family] : 0;
        Cell<Real> cell = {};
        if (family >= 0 && lane % 8 <= entry % 8)
            cell = static_cast<const Cell<Real> *>(problem.cells)[entry / 8 + lane % 8];
        Real *values = cell.moments.values, reach = values[CELL_REACH], least2 = lists.sizes2[cell.link.low],
             spread2 = lists.sizes2[cell.link.high] - least2;
        from_origin(values);
        Real gap2 = squared_gap(values), reach2 = fmax(reach * reach, tree_mixed_part(SPLINE) * spread2);
        bool pulls = values[CELL_MASS] > 0,
             opened = pulls && too_near(values, gap2, short_opening2(reach, reach2, per_theta2));
        int children = cell.link.children;
        unsigned parents = __ballot_sync(ALL_LANES, opened && children);
        depth = max(depth - FAMILIES, 0);
        __syncwarp();
        if (opened && children)
            lists.stack[depth + place_among(parents)] = cell.link.child * 8U + children - 1;
        values[CELL_REACH] = fma((Real)(int)cell.link.share * (Real(1) / WHOLE_SHARE), spread2, least2);
        feel_cells(pulls && !opened && gap2 < 1, gap2, cell.moments);
        feel_leaves(cell.link.first, opened && !children ? cell.link.count : 0);
        return depth + __popc(parents);
    }
};

template <class Real, bool POTENTIAL, bool SPLINE>
static __global__ __launch_bounds__(WALK_WARPS *WARP, sizeof(Real) == 4 ? WALK_BLOCKS : 1) void walk_in_box(
    const __grid_constant__ TreeProblem problem) {
    __shared__ BoxLists<Real> all_lists[WALK_WARPS];
    Group group = group_of_warp(problem);
    if (!group.size) return;
    BoxWalk<Real, POTENTIAL, SPLINE> walk = {group, all_lists[threadIdx.x / WARP]};
    uint32_t images = walk.bound_group();
    walk.feel_group();
    double total[4] = {};
    for (; images; images &= images - 1) {
        walk.turn_to(__ffs(images) - 1);
        if (walk.lane == 0) walk.lists.stack[0] = problem.root * 8U;
        __syncwarp();
        for (int depth = 1; depth;) {
            depth = walk.take_turn(depth);
            for (int c = 0; c < 3 + POTENTIAL; ++c) {
                total[c] += walk.pull[c];
                walk.pull[c] = 0;
            }
        }
    }
    walk.store(total);
}

template <class Real> static auto walk_for(bool potential, bool spline) {
    return potential ? (spline ? walk_in_box<Real, true, true> : walk_in_box<Real, true, false>)
                     : (spline ? walk_in_box<Real, false, true> : walk_in_box<Real, false, false>);
}

void tree_walk_in_box(Stream *stream, const TreeProblem *problem) {
    auto choose = problem->precision == F32 ? walk_for<float> : walk_for<double>;
    launch(stream, choose(problem->with_potential, problem->softening.kernel == KERNEL_SPLINE),
           problem->blocks * BLOCK_GROUPS / WALK_WARPS, WALK_WARPS * WARP, *problem);
}
