// From a transform's output to a pair of paths and their statistics. A crew walks 8 steps a thread at once:
// each thread goes through its own, and a scan tells it where the paths stood before them.
#pragma once
#include "cuda/block_fft.cuh"
#include "cuda/paths_noise.cuh"
#include "cuda/stream.cuh"
#include <type_traits>

constexpr int STRIDE = HELD / 2; // steps a thread

// The quantities that accumulate along a path.
enum Scan { SCAN_PATH, SCAN_HIGH, SCAN_LOW, SCAN_INTEGRALS, SCANS = SCAN_INTEGRALS + 4 };

// What is left of a deviation after 2^k steps.
template <class Real> struct Decays { Real after[9]; };

__device__ inline float quick_exp(float x) {
    return __expf(x);
}
__device__ inline double quick_exp(double x) {
    return exp(x);
}

// The first step that the transform leaves with this thread. The others follow a crew's size apart.
__device__ inline int first_transformed(Crew crew) {
    const Crew row = {crew.bits};
    return crew.parts > 1 ? row.number() + crew.parts * row.rank() : crew.rank();
}

template <class Real, PathKind KIND> struct Walker {
    using Pair = Two<Real>;
    using Steps = Pair[STRIDE];

    const PathBatch &batch;
    const Decays<Real> &decays;
    Crew crew;
    Pair (*board)[WARP]; // [SCANS], in shared memory, for warps' totals
    int origin;          // the crew's first step
    Pair *carry;     // [SCANS], in shared memory, from one origin to the next; or null if there is only one
    int spacing = 1; // of the crew's steps, which only noise can take from a row of a comb
    Real lane_decay = KIND == PATH_SUM ? exp(-batch.model.decay * STRIDE * (crew.rank() % WARP)) : 1;
    Real moments[3][STRIDE] = {};

    // Noise needs no scan, and so stays in the order that the transform leaves it in.
    __device__ int local_step(int k) const {
        return KIND == PATH_NOISE ? first_transformed(crew) + k * crew.size() : crew.rank() * STRIDE + k;
    }
    __device__ int step(int k) const { return origin + spacing * local_step(k); }
    __device__ Real base(int k) const { return static_cast<const Real *>(batch.model.base)[step(k)]; }
    __device__ int64_t in_batch(int64_t path) const {
        return path - chunk_first_path(&batch.model, batch.chunks.first);
    }

    // Joins the totals of all earlier threads. `join(earlier, later, decay over the later)` has `nothing` as
    // identity.
    template <class Join>
    __device__ Pair before(int scan, Pair total, Pair start, Pair nothing, Join join) const {
        int width = min(crew.size(), WARP), lane = crew.rank() % WARP, warp = threadIdx.x / WARP;
        auto from_below = [&](Pair value, int reach) {
            Pair below = {__shfl_up_sync(ALL_LANES, value.x, reach, width),
                          __shfl_up_sync(ALL_LANES, value.y, reach, width)};
            return lane >= reach ? below : nothing;
        };
        bool carries = carry && scan < SCAN_INTEGRALS;
        Pair through = total, earlier = carries && origin ? carry[scan] : start;
#pragma unroll
        for (int level = 0; level < 5; ++level)
            if (1 << level < width)
                through = join(from_below(through, 1 << level), through, decays.after[3 + level]);
        if (crew.size() > WARP) {
            if (lane == WARP - 1) board[scan][warp] = through;
            __syncthreads();
            for (int other = warp - crew.rank() / WARP; other < warp; ++other)
                earlier = join(earlier, board[scan][other], decays.after[8]);
        }
        Pair mine = join(earlier, from_below(through, 1), lane_decay);
        if (carries && crew.rank() == crew.size() - 1) carry[scan] = join(mine, total, decays.after[3]);
        return mine;
    }

    // Replaces increments by their running sums.
    __device__ void accumulate(int scan, Steps &x) const {
        auto join = [](Pair earlier, Pair later, Real decay) {
            return KIND == PATH_SUM ? multiply_add(decay, earlier, later) : earlier + later;
        };
        Pair sum = x[0];
#pragma unroll
        for (int k = 1; k < STRIDE; ++k) sum = join(sum, x[k], decays.after[0]);
        sum = before(scan, sum, {}, {}, join);
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) x[k] = sum = join(sum, x[k], decays.after[0]);
    }

    __device__ void add_moments(int64_t pair, Steps &u) {
        if (2 * pair + 1 >= batch.model.count)
#pragma unroll
            for (int k = 0; k < STRIDE; ++k) u[k] = {2 * pair < batch.model.count ? u[k].x : 0, 0};
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) {
            moments[MOMENT_FIRST][k] += u[k].x + u[k].y;
            moments[MOMENT_SECOND][k] = fma(u[k].x, u[k].x, fma(u[k].y, u[k].y, moments[MOMENT_SECOND][k]));
        }
    }

    __device__ void store(int64_t pair, const Steps &values) const {
        if (2 * pair >= batch.keep) return;
        int64_t columns = path_columns(&batch.model);
        bool both = 2 * pair + 1 < batch.keep;
        Real *row = static_cast<Real *>(batch.stored) + in_batch(2 * pair) * columns + (KIND != PATH_NOISE);
        if (KIND != PATH_NOISE && step(0) == 0) row[-1] = row[both * columns - 1] = batch.model.start;
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) {
            if (step(k) >= batch.model.steps) break;
            row[step(k)] = values[k].x;
            if (both) row[columns + step(k)] = values[k].y;
        }
    }

    // Finds the running maximum of `side` × values, and the step at which it first reaches each barrier on
    // that side.
    __device__ void watch(int64_t pair, const Steps &values, Real side) {
        const PathModel &model = batch.model;
        auto higher = [](Pair a, Pair b, Real = 0) { return Pair{fmax(a.x, b.x), fmax(a.y, b.y)}; };
        Real start = side * (Real)model.start, lowest = -INFINITY, scale = 1 / model.peak_unit;
        Pair own = {lowest, lowest};
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) own = higher(own, side * values[k]);
        Pair was = before(side > 0 ? SCAN_HIGH : SCAN_LOW, own, {start, start}, {lowest, lowest}, higher),
             peak = was;
        bool first = 2 * pair < model.count, second = 2 * pair + 1 < model.count;
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) {
            peak = higher(peak, side * values[k]);
            if (side > 0)
                moments[MOMENT_PEAK][k] +=
                    ((first ? peak.x - start : 0) + (second ? peak.y - start : 0)) * scale;
        }
        if (peak.x == was.x && peak.y == was.y) return;
#pragma unroll 1
        for (int b = 0; b < 2 * model.barriers; ++b) {
            double level = side * model.barrier[b / 2];
            if (!(b % 2 ? second && was.y < level && level <= peak.y
                        : first && was.x < level && level <= peak.x))
                continue;
            int hit = 0;
#pragma unroll
            for (int k = STRIDE - 1; k >= 0; --k)
                if (side * (b % 2 ? values[k].y : values[k].x) >= level) hit = step(k);
            if (hit < model.steps) atomic_add(batch.hits + b / 2 * model.steps + hit, 1);
        }
    }

    __device__ void observe(int64_t pair, const Steps &values) {
        store(pair, values);
#pragma unroll 1
        for (int side = 0; KIND != PATH_NOISE && batch.model.barriers && side <= batch.model.falls; ++side)
            watch(pair, values, side ? -1 : 1);
    }

    // The crew's last thread adds up the stretches of a long path itself, so these scans carry nothing.
    __device__ void record_integrals(int64_t pair, int maturity, const Steps &exponent,
                                     const Steps &driver) const {
        const PathModel &model = batch.model;
        const Real *levels = static_cast<const Real *>(model.base) + (1 + maturity) * path_base_reals(&model);
        Real stretch = model.stretch[maturity];
        Real *to =
            static_cast<Real *>(batch.integrals) + 4 * (in_batch(2 * pair) * model.maturities + maturity);
#pragma unroll 1
        for (int side = 0; side < 2; ++side) {
            Real sign = side ? -1 : 1;
            Pair sums[2] = {};
#pragma unroll
            for (int k = 0; k < STRIDE; ++k) {
                Pair scaled = sign * stretch * exponent[k],
                     volatility = levels[step(k)] * Pair{quick_exp(scaled.x), quick_exp(scaled.y)};
                sums[0] = sums[0] + volatility * driver[k];
                sums[1] = sums[1] + volatility * volatility;
            }
            sums[0] = sign * sums[0];
#pragma unroll
            for (int k = 0; k < 2; ++k) {
                int which = 2 * side + k;
                Pair sum = sums[k] + before(SCAN_INTEGRALS + which, sums[k], {}, {},
                                            [](Pair a, Pair b, Real) { return a + b; });
                if (crew.rank() != crew.size() - 1) continue;
                Real &first = to[which], &second = to[4 * model.maturities + which];
                first = origin ? first + sum.x : sum.x;
                second = origin ? second + sum.y : sum.y;
            }
        }
    }

    // Replaces the convolution by the price.
    __device__ void make_prices(int64_t pair, Steps &x) const {
        const PathModel &model = batch.model;
        Steps driver, exponent = {};
        Real rho = model.rho, apart = sqrt(1 - model.rho * model.rho);
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) {
            Normals<Real> drawn = draw_normals(model.seed, pair, step(k), DRAW_DRIVER,
                                               Pair{1, step(k) ? (Real)model.residual : 0});
            Pair own = draw_normals(model.seed, pair, step(k), DRAW_PRICE, Pair{apart, 0}).first;
            driver[k] = drawn.first;
            exponent[k] = x[k] + drawn.second;
            Pair volatility = base(k) * Pair{quick_exp(exponent[k].x), quick_exp(exponent[k].y)};
            x[k] = volatility * multiply_add(Real(-0.5), volatility, multiply_add(rho, driver[k], own));
        }
#pragma unroll 1
        for (int m = 0; m < model.maturities; ++m) record_integrals(pair, m, exponent, driver);
        accumulate(SCAN_PATH, x);
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) x[k] = {quick_exp(x[k].x), quick_exp(x[k].y)};
    }

    // `x` is the transform's output at this thread's steps. All threads of the block must call it.
    __device__ void walk(int64_t pair, Steps &x) {
        if constexpr (KIND == PATH_BERGOMI) {
            make_prices(pair, x);
            observe(pair, x);
#pragma unroll
            for (int k = 0; k < STRIDE; ++k) x[k] = x[k] - Pair{1, 1};
            add_moments(pair, x);
        } else {
            if (KIND == PATH_SUM) accumulate(SCAN_PATH, x);
            add_moments(pair, x);
            if (2 * pair >= batch.keep && (KIND == PATH_NOISE || !batch.model.barriers)) return;
#pragma unroll
            for (int k = 0; k < STRIDE; ++k)
                x[k] = multiply_add((Real)batch.model.gain, x[k],
                                    KIND == PATH_SUM ? Pair{base(k), base(k)} : Pair{});
            observe(pair, x);
        }
    }

    // Adds the block's moments to the exact sums, through STRIDE reals of shared memory a thread.
    __device__ void flush(Real *shared) {
        const PathModel &model = batch.model;
        int span = crew.size() * STRIDE;
#pragma unroll
        for (int moment = 0; moment < (KIND == PATH_NOISE ? 2 : 3); ++moment) {
            if (moment == path_moments(&model)) break;
            __syncthreads();
#pragma unroll
            for (int k = 0; k < STRIDE; ++k) {
                shared[crew.number() * span + local_step(k)] = moments[moment][k];
                moments[moment][k] = 0;
            }
            __syncthreads();
#pragma unroll 1
            for (int local = threadIdx.x; local < span && origin + spacing * local < model.steps;
                 local += blockDim.x) {
                double term = 0;
#pragma unroll 1
                for (int at = local; at < blockDim.x * STRIDE; at += span) term += shared[at];
                if (!moment_fits(term)) atomic_add(batch.overflows, 1);
                for (int d = 0; d < MOMENT_DIGITS; ++d)
                    if (int64_t digit = moment_digit(&term))
                        atomic_add(batch.moments + (moment * MOMENT_DIGITS + d) * model.steps + origin +
                                       spacing * local,
                                   digit);
            }
        }
    }
};

template <class Real> Decays<Real> decays_of(const PathModel &model) {
    Decays<Real> decays;
    for (int k = 0; k < 9; ++k) decays.after[k] = (Real)exp(-model.decay * (1 << k));
    return decays;
}

// Calls `use` with a real of the model's precision, and its kind as a constant.
template <class Use> void with_path_types(const PathModel &model, Use use) {
    auto with_kind = [&](auto real) {
        if (model.kind == PATH_NOISE) use(real, std::integral_constant<PathKind, PATH_NOISE>{});
        if (model.kind == PATH_SUM) use(real, std::integral_constant<PathKind, PATH_SUM>{});
        if (model.kind == PATH_BERGOMI) use(real, std::integral_constant<PathKind, PATH_BERGOMI>{});
    };
    model.precision == F32 ? with_kind(0.0F) : with_kind(0.0);
}

constexpr int GENERAL_THREADS = 512, BOARD_VALUES = SCANS * WARP;

// For a block of so many threads, each with its part of a transform.
inline size_t block_shared_bytes(const PathModel &model, int threads) {
    return (padded(threads * HELD) + BOARD_VALUES) * 2 * real_bytes(model.precision);
}

// In f64, a thread of a larger block would have too few registers.
inline bool block_fits(const Stream *stream, const PathModel &model, int64_t threads) {
    int capacity = 0;
    cudaDeviceGetAttribute(&capacity, cudaDevAttrMaxSharedMemoryPerBlockOptin, stream->card);
    return threads <= (model.precision == F32 ? CREW_LIMIT : GENERAL_THREADS) &&
           block_shared_bytes(model, (int)threads) <= (size_t)capacity;
}

// The work areas of the next two start with block_fft's twiddles and a comb's roots.
inline int64_t table_bytes(const PathModel &model) {
    return (TWIDDLE_COUNT + path_ring(&model)) * 2 * real_bytes(model.precision);
}

// paths_fused.cu
bool paths_fit_a_block(const Stream *stream, const PathModel &model);
void paths_draw_fused(Stream *stream, const PathBatch &batch);

// paths_rows.cu. It finishes noise. Of other kinds, it leaves the rings after the tables, row by row.
bool paths_rows_fit_blocks(const Stream *stream, const PathModel &model);
void paths_draw_rows(Stream *stream, const PathBatch &batch, Slice chunks);
