/* Gravity's loops in the pair precision. */
#include "cpu/vector.h"
#include "math/gravity.h"
#include "math/tiles.h"
#include <omp.h>

/* inverse_cube gives r⁻³ / MASS_FACTOR from r², and packed masses carry the factor. AVX-512 refines a 14-bit
 * estimate y through r⁻³ = y³ (r² y²)^(−3/2). AVX2's estimate differs between makers, so other levels divide.
 */
#if defined(__AVX512F__) && REAL_BITS == 32
#define MASS_FACTOR 1.5
INLINE Vector inverse_cube(Vector r2) {
    Vector y = WIDE(rsqrt14)(r2), y2 = y * y;
    return y2 * y * multiply_add(-r2, y2, splat(5.0F / 3));
}
#elif defined(__AVX512F__)
#define MASS_FACTOR 1
INLINE Vector inverse_cube(Vector r2) {
    Vector y = WIDE(rsqrt14)(r2), y2 = y * y, e = multiply_add(-r2, y2, splat(1));
    Vector series = multiply_add(multiply_add(e, splat(2.1875), splat(1.875)), e, splat(1.5));
    return y2 * y * multiply_add(series, e, splat(1));
}
#else
#define MASS_FACTOR 1
INLINE Vector inverse_cube(Vector r2) {
    return 1 / (r2 * square_root(r2));
}
#endif

void AT_PRECISION(gravity_fill)(Stream *stream, const GravityProblem *problem) {
    int64_t stride = gravity_stride(problem->sources),
            group_words = gravity_words(1, problem->with_potential);
    Real *packed = problem->packed;
#pragma omp parallel for num_threads(threads_for(stream, problem->packing.count, LIGHT_GRAIN))
    for (int64_t first = problem->packing.first; first < problem->packing.first + problem->packing.count;
         first += GRAVITY_GROUP) {
        for (int64_t i = first; i < first + GRAVITY_GROUP; ++i) {
            double source[4];
            frame_source(problem, problem->scratch, i, source);
            source[3] *= MASS_FACTOR;
            for (int c = 0; c < 4; ++c) packed[c * stride + i] = (Real)source[c];
        }
        if (problem->clears && first < problem->sources)
            memset(problem->sums + gravity_word(first, problem->with_potential), 0,
                   group_words * sizeof(int64_t));
    }
}

/* d, r² and r⁻³ / MASS_FACTOR for a vector of pairs. */
typedef struct {
    Vector d[3], r2, weight;
} Pairs;

INLINE void pairs_weigh(Pairs *pairs, Vector softening2) {
    pairs->r2 = softening2;
    UNROLLED for (int c = 0; c < 3; ++c) pairs->r2 = multiply_add(pairs->d[c], pairs->d[c], pairs->r2);
    pairs->weight = inverse_cube(pairs->r2);
}

/* Adds m d / r³ to force[0…2], and with four components m / r to force[3]. */
INLINE void pair_forces(const Pairs *pairs, Vector mass, Vector *force, int components) {
    Vector strength = mass * pairs->weight;
    UNROLLED for (int c = 0; c < components; ++c) force[c] =
        multiply_add(strength, c < 3 ? pairs->d[c] : pairs->r2, force[c]);
}

/* Rows that meet a vector of columns together; as many as the registers hold. */
enum { ROWS = VECTOR_BYTES == 64 ? 4 : 2 };

/* One thread's tile: its bodies, and the sums of both its sides. The padding keeps the rows of each array
 * from falling into one cache set. */
typedef struct {
    Real body[2][4][TILE_SIDE_LIMIT + 48] __attribute__((aligned(64)));
    Real force[2][4][TILE_SIDE_LIMIT + 48] __attribute__((aligned(64)));
    Vector softening2;
} TileWork;
enum { ROW_SIDE, COLUMN_SIDE };

/* On the diagonal, a row meets only the columns after it. */
INLINE void meet(TileWork *work, int row, int column, Vector action[ROWS][4], int components, bool diagonal) {
    Vector other[4], reaction[4];
    UNROLLED for (int c = 0; c < 4; ++c) other[c] = *(Vector *)&work->body[COLUMN_SIDE][c][column];
    UNROLLED for (int c = 0; c < components; ++c) reaction[c] =
        *(Vector *)&work->force[COLUMN_SIDE][c][column];
    Pairs pairs[ROWS];
    UNROLLED for (int k = 0; k < ROWS; ++k) {
        UNROLLED for (int c = 0; c < 3; ++c) pairs[k].d[c] = other[c] - work->body[ROW_SIDE][c][row + k];
        pairs_weigh(&pairs[k], work->softening2);
        if (diagonal)
            pairs[k].weight = keep_where(lane_numbers() > (Real)(row + k - column), pairs[k].weight);
    }
    UNROLLED for (int k = 0; k < ROWS; ++k) {
        pair_forces(&pairs[k], other[3], action[k], components);
        pair_forces(&pairs[k], splat(work->body[ROW_SIDE][3][row + k]), reaction, components);
    }
    UNROLLED for (int c = 0; c < components; ++c) * (Vector *)&work->force[COLUMN_SIDE][c][column] =
        reaction[c];
}

INLINE void sweep(TileWork *work, int rows, int columns, int components, bool diagonal) {
    for (int row = 0; row < rows; row += ROWS) {
        Vector action[ROWS][4] = {0};
        int column = diagonal ? row / LANES * LANES : 0;
        for (; diagonal && column < row + ROWS; column += LANES)
            meet(work, row, column, action, components, true);
        for (; column < columns; column += LANES) meet(work, row, column, action, components, false);
        UNROLLED for (int k = 0; k < ROWS; ++k) UNROLLED for (int c = 0; c < components; ++c)
            work->force[ROW_SIDE][c][row + k] = lane_sum(action[k][c]);
    }
}

typedef double Doubles __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int64_t Words __attribute__((vector_size(VECTOR_BYTES), may_alias));
enum { WORDS = sizeof(Words) / sizeof(int64_t) };

/* Adds terms, in units of the lowest digit, to a component's digits. Adding 1.5 × 2⁵² units rounds a number
 * to whole units and leaves their count in its low bits, which vectorises where a conversion would not. */
INLINE void add_terms(int64_t *invalid, int64_t *digits, Doubles terms) {
    double limit = power_of_two(32 * GRAVITY_DIGITS - 2);
    Words fits = (Words)((terms < limit) & (terms > -limit));
    *(Words *)invalid += fits + 1;
    terms = (Doubles)((Words)terms & fits);
    UNROLLED for (int d = GRAVITY_DIGITS - 1; d >= 0; --d) {
        double rounder = 1.5 * power_of_two(52 + 32 * d);
        Doubles rounded = terms + rounder;
        *(Words *)(digits + (ptrdiff_t)d * GRAVITY_GROUP) += (Words)rounded - (int64_t)bits_of(rounder);
        terms -= rounded - rounder;
    }
}

static void add_side(const GravityProblem *problem, const TileWork *work, int side, int64_t first,
                     int count) {
    for (int i = 0; i < count; i += WORDS) {
        int64_t *words = problem->sums + gravity_word(first + i, problem->with_potential);
        Doubles scale = power_of_two(-GRAVITY_BOTTOM) - (Doubles){0};
        int64_t heaviest = problem->heaviest - (first + i);
        if (heaviest >= 0 && heaviest < WORDS)
            scale[heaviest] = power_of_two(-gravity_bottom(problem, problem->heaviest));
        for (int c = 0; c < gravity_components(problem->with_potential); ++c) {
            Doubles terms;
            for (int lane = 0; lane < WORDS; ++lane) terms[lane] = work->force[side][c][i + lane];
            add_terms(words, words + (ptrdiff_t)gravity_plane(c) * GRAVITY_GROUP,
                      terms * (side == COLUMN_SIDE && c < 3 ? -scale : scale));
        }
    }
}

enum { LOCKS = 64 };

/* Threads share the sums, and take a lock for each side of a tile. */
static void do_tile(const GravityProblem *problem, int64_t index, omp_lock_t *locks) {
    TileWork work;
    int side_length = tile_side(problem->sources), count[2];
    int64_t stride = gravity_stride(problem->sources);
    Tile tile = tile_of(&problem->tiles, index, side_length);
    const int64_t first[2] = {tile.row, tile.column};
    work.softening2 = splat((Real)frame_softening2(problem, ((const GravityFrame *)problem->scratch)->shift));
    for (int side = 0; side < 2; ++side) {
        count[side] = (int)smaller(side_length, problem->sources - first[side]);
        size_t bytes = divide_up(count[side], GRAVITY_GROUP) * GRAVITY_GROUP * sizeof(Real);
        for (int c = 0; c < 4; ++c) {
            memcpy(work.body[side][c], (const Real *)problem->packed + c * stride + first[side], bytes);
            memset(work.force[side][c], 0, bytes);
        }
    }
    if (problem->with_potential)
        sweep(&work, count[ROW_SIDE], count[COLUMN_SIDE], 4, tile.row == tile.column);
    else
        sweep(&work, count[ROW_SIDE], count[COLUMN_SIDE], 3, tile.row == tile.column);
    for (int side = 0; side < 2; ++side) {
        if (locks) omp_set_lock(&locks[first[side] / side_length % LOCKS]);
        add_side(problem, &work, side, first[side], count[side]);
        if (locks) omp_unset_lock(&locks[first[side] / side_length % LOCKS]);
    }
}

void AT_PRECISION(gravity_pairs)(Stream *stream, const GravityProblem *problem) {
    int threads = threads_for(stream, problem->tiles.count, 1);
    if (threads == 1) {
        for (int64_t k = 0; k < problem->tiles.count; ++k) do_tile(problem, k, NULL);
        return;
    }
    omp_lock_t locks[LOCKS];
    for (int k = 0; k < LOCKS; ++k) omp_init_lock(&locks[k]);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t k = 0; k < problem->tiles.count; ++k) do_tile(problem, k, locks);
    for (int k = 0; k < LOCKS; ++k) omp_destroy_lock(&locks[k]);
}

/* One tracer a lane, from order[first] on. Returns the lowest fault code. */
static uint64_t sum_for_tracers(const GravityProblem *problem, int64_t first) {
    int count = (int)smaller(LANES, problem->bodies.count - first), shift[LANES];
    Vector position[3], shrink, softening2;
    for (int lane = 0; lane < LANES; ++lane) {
        GravityTracer tracer = frame_tracer(problem, problem->scratch, first + (lane < count ? lane : 0));
        for (int c = 0; c < 3; ++c) position[c][lane] = (Real)tracer.position[c];
        shrink[lane] = (Real)tracer.shrink;
        softening2[lane] = (Real)tracer.softening2;
        shift[lane] = tracer.shift;
    }
    const Real *packed = problem->packed;
    int64_t stride = gravity_stride(problem->sources);
    double total[LANES][4] = {0};
    for (int64_t run = 0; run < problem->sources; run += GRAVITY_RUN) {
        Vector force[4] = {0};
        for (int64_t j = run; j < smaller(run + GRAVITY_RUN, problem->sources); ++j) {
            Pairs pairs;
            UNROLLED for (int c = 0; c < 3; ++c) pairs.d[c] =
                multiply_add(splat(packed[c * stride + j]), shrink, -position[c]);
            pairs_weigh(&pairs, softening2);
            pair_forces(&pairs, splat(packed[3 * stride + j]), force, 4);
        }
        for (int lane = 0; lane < LANES; ++lane)
            for (int c = 0; c < 4; ++c) total[lane][c] += force[c][lane];
    }
    uint64_t fault = GRAVITY_NO_FAULT;
    for (int lane = 0; lane < count; ++lane) {
        uint64_t code = gravity_store(problem, first + lane, total[lane], shift[lane]);
        if (code < fault) fault = code;
    }
    return fault;
}

/* Setting a tracer up costs about as much as 64 sources do. */
static int tracer_threads(const Stream *stream, const GravityProblem *problem) {
    return threads_for(stream, (problem->bodies.count - problem->own_sources.count) * (problem->sources + 64),
                       65536);
}

void AT_PRECISION(gravity_tracers)(Stream *stream, const GravityProblem *problem) {
    uint64_t fault = *problem->fault;

#pragma omp parallel for reduction(min : fault) num_threads(tracer_threads(stream, problem))
    for (int64_t first = problem->own_sources.count; first < problem->bodies.count; first += LANES) {
        uint64_t code = sum_for_tracers(problem, first);
        if (code < fault) fault = code;
    }
    *problem->fault = fault;
}
