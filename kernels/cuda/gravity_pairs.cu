// Every pair of sources, once.
//
// A warp takes a part of a tile. Each lane keeps ROWS bodies and their sums in registers. The columns come 32
// at a time: every lane meets each of them in turn, while the reactions travel round the warp by shuffle.
// Warps share nothing but the exact sums, so there are no barriers.
#include "cuda/force_sum.cuh"
#include "cuda/stream.cuh"
#include "math/tiles.h"

// 32 columns in shared memory: twice over, so that no index wraps, and in 16-byte parts, so that no banks
// clash.
template <class Real> struct Ring {
    static constexpr int PARTS = sizeof(Source<Real>) / sizeof(uint4);
    uint4 part[PARTS][2 * WARP];

    __device__ void store(int lane, Source<Real> source) {
        uint4 parts[PARTS];
        memcpy(parts, &source, sizeof source);
        for (int p = 0; p < PARTS; ++p) part[p][lane] = part[p][lane + WARP] = parts[p];
    }
    __device__ Source<Real> load(int place) const {
        uint4 parts[PARTS];
        for (int p = 0; p < PARTS; ++p) parts[p] = part[p][place];
        Source<Real> source;
        memcpy(&source, parts, sizeof source);
        return source;
    }
};

// Adds a term to the digits that its bits fall in. The conversion unit does the cutting, in a quarter of the
// instructions that exact_term needs.
template <class Real> __device__ inline void add_term(int64_t *digits, double term, int bottom) {
    constexpr int SPAN = sizeof(Real) == 4 ? 2 : 3, FRACTION_BITS = sizeof(Real) == 4 ? 23 : 52;
    int lowest_bit = (__double2hiint(term) >> 20 & 0x7ff) - 1023 - FRACTION_BITS;
    int first = min(max((lowest_bit - bottom) >> 5, 0), GRAVITY_DIGITS - SPAN), upper = first + SPAN - 2;
    double scaled = term * power_of_two(-bottom - 32 * upper);
    int64_t integer = __double2ll_rz(scaled);
    if (SPAN == 3)
        atomic_add(digits + first * GRAVITY_GROUP, __double2ll_rz((scaled - (double)integer) * 0x1p32));
    atomic_add(digits + upper * GRAVITY_GROUP, (uint32_t)integer);
    atomic_add(digits + (upper + 1) * GRAVITY_GROUP, integer >> 32);
}

// The factor is negative for a reaction.
template <bool POTENTIAL, class Real>
__device__ inline void add_to_sums(const GravityProblem &problem, int source, ForceSum<Real> force,
                                   Real factor) {
    if (source >= problem.sources) return;
    int64_t *words = problem.sums + gravity_word((unsigned)source, POTENTIAL);
    int bottom = gravity_bottom(&problem, source);
    const Real terms[4] = {factor * force.x, factor * force.y, factor * force.z,
                           fabs(factor) * force.potential};
#pragma unroll
    for (int c = 0; c < gravity_components(POTENTIAL); ++c) {
        if (gravity_fits(terms[c], bottom))
            add_term<Real>(words + gravity_plane(c) * GRAVITY_GROUP, terms[c], bottom);
        else
            atomic_add(words, 1);
    }
}

// On the diagonal, a row meets only the columns after it. Where the rows have one mass and the columns have
// one too, as in most parts of most models, those multiply the sums and not each term.
enum Meeting { ON_DIAGONAL, ANY_MASSES, LIKE_MASSES };

// Meets the ring's columns, which start `lead` bodies after the warp's rows. Returns the reaction on this
// lane's column.
template <bool POTENTIAL, Meeting MEETING, class Real, int ROWS>
__device__ inline ForceSum<Real> meet(const Source<Real> (&row)[ROWS], ForceSum<Real> (&action)[ROWS],
                                      const Ring<Real> &ring, Real softening2, int lead) {
    constexpr int UNROLL = MEETING == ON_DIAGONAL || ROWS > 8 ? 1 : 2;
    int lane = threadIdx.x;
    ForceSum<Real> reaction = {};
#pragma unroll UNROLL
    for (int turn = 0; turn < WARP; ++turn) {
        Source<Real> column = ring.load(lane + turn);
        int ahead = lead + (lane + turn) % WARP - lane;
#pragma unroll
        for (int k = 0; k < ROWS; ++k) {
            Real dx = column.x - row[k].x, dy = column.y - row[k].y, dz = column.z - row[k].z;
            Real r2 = fma(dz, dz, fma(dy, dy, fma(dx, dx, softening2)));
            Real weight = inverse_cube(r2);
            if (MEETING == ON_DIAGONAL && ahead <= k * WARP) weight = 0;
            bool like = MEETING == LIKE_MASSES;
            force_sum_add<POTENTIAL>(action[k], like ? weight : column.mass * weight, dx, dy, dz, r2);
            force_sum_add<POTENTIAL>(reaction, like ? weight : row[k].mass * weight, dx, dy, dz, r2);
        }
        reaction.x = __shfl_sync(ALL_LANES, reaction.x, lane + 1);
        reaction.y = __shfl_sync(ALL_LANES, reaction.y, lane + 1);
        reaction.z = __shfl_sync(ALL_LANES, reaction.z, lane + 1);
        if (POTENTIAL) reaction.potential = __shfl_sync(ALL_LANES, reaction.potential, lane + 1);
    }
    return reaction;
}

// The mass that all of some whole warps of sources have, or 0 if they differ.
template <class Real> __device__ inline Real common_mass(const GravityProblem &problem, int first, int end) {
    Real mass = load_source<Real>(problem, first).mass;
    bool alike = true;
#pragma unroll 4
    for (; first < end; first += WARP) alike &= load_source<Real>(problem, first + threadIdx.x).mass == mass;
    return __all_sync(ALL_LANES, alike) ? mass : 0;
}

// As many warps on a multiprocessor as leave room for the rows in registers.
template <class Real, int ROWS> constexpr int RESIDENT_WARPS = ROWS * sizeof(Real) <= 32 ? 16 : 12;

// A warp's part of a tile is ROWS × 32 rows by `span` columns.
template <class Real, int ROWS, bool POTENTIAL>
static __global__ __launch_bounds__(WARP, (RESIDENT_WARPS<Real, ROWS>)) void pairs(
    const __grid_constant__ GravityProblem problem, int64_t first_tile, int side, int span) {
    __shared__ Ring<Real> ring;
    int lane = threadIdx.x, spans = side / span, parts = side / (ROWS * WARP) * spans,
        part = blockIdx.x % parts;
    Tile tile = tile_of(&problem.tiles, first_tile + blockIdx.x / parts, side);
    int first_row = (int)tile.row + part / spans * ROWS * WARP,
        first_column = (int)tile.column + part % spans * span;
    int end_column = min(first_column + span, (int)problem.sources);
    first_column = max(first_column, first_row);
    if (first_column >= end_column) return;

    Real softening2 = (Real)frame_softening2(&problem, frame_of(problem)->shift);
    Source<Real> row[ROWS];
    ForceSum<Real> action[ROWS] = {};
#pragma unroll
    for (int k = 0; k < ROWS; ++k) row[k] = load_source<Real>(problem, first_row + k * WARP + lane);
    Real row_mass = common_mass<Real>(problem, first_row, first_row + ROWS * WARP),
         column_mass = row_mass > 0 && first_column >= first_row + ROWS * WARP
                           ? common_mass<Real>(problem, first_column, end_column)
                           : 0;
    bool like = column_mass > 0;
    for (int column = first_column; column < end_column; column += WARP) {
        __syncwarp();
        ring.store(lane, load_source<Real>(problem, column + lane));
        __syncwarp();
        int lead = column - first_row;
        ForceSum<Real> reaction = like ? meet<POTENTIAL, LIKE_MASSES>(row, action, ring, softening2, lead)
                                  : lead < ROWS * WARP
                                      ? meet<POTENTIAL, ON_DIAGONAL>(row, action, ring, softening2, lead)
                                      : meet<POTENTIAL, ANY_MASSES>(row, action, ring, softening2, lead);
        add_to_sums<POTENTIAL>(problem, column + lane, reaction, like ? -row_mass : -1);
    }
#pragma unroll
    for (int k = 0; k < ROWS; ++k)
        add_to_sums<POTENTIAL>(problem, first_row + k * WARP + lane, action[k], like ? column_mass : 1);
}

template <class Real, int ROWS>
static void launch_pairs(Stream *stream, const GravityProblem *problem, int span) {
    constexpr int64_t TILES_A_LAUNCH = 1 << 20;
    int side = tile_side(problem->sources), parts = side / (ROWS * WARP) * (side / span);
    auto kernel = problem->with_potential ? pairs<Real, ROWS, true> : pairs<Real, ROWS, false>;
    for (int64_t done = 0; done < problem->tiles.count; done += TILES_A_LAUNCH)
        launch(stream, kernel, smaller(problem->tiles.count - done, TILES_A_LAUNCH) * parts, WARP, *problem,
               done, side, span);
}

// Small problems need small parts to fill a card. Parts decide the rounding, so they follow from n alone. The
// rate depends by a tenth on which registers the compiler picks, so measure it after any change here.
void gravity_pairs(Stream *stream, const GravityProblem *problem) {
    int64_t n = problem->sources;
    int span = n <= 4096 ? 32 : n <= 8192 ? 64 : n <= 32768 ? 256 : n <= 131072 ? 512 : 2048;
    if (problem->precision == F32)
        (n <= 4096     ? launch_pairs<float, 2>
         : n <= 131072 ? launch_pairs<float, 8>
                       : launch_pairs<float, 16>)(stream, problem, span);
    else
        (n <= 32768 ? launch_pairs<double, 4> : launch_pairs<double, 8>)(stream, problem, span);
}
