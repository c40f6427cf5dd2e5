/* paths_draw on a CPU, built once for each precision. A thread takes a whole chunk, a pair of paths at a
 * time. Rows here hold both: [steps, 2]. */
#include "cpu/fftw.h"
#include "cpu/paths_noise.h"
#include <omp.h>

typedef struct {
    const PathBatch *batch;
    const PathModel *model;
    const struct FftPlan *forward, *inverse;
    int64_t half;       /* of the ring: the steps, padded to whole vectors */
    Real *ring, *modes; /* two rows each; the paths are made in the first of `modes` */
    Real *moments;      /* three rows */
    Real *driver, *residual;
} Slot;

static Slot slot_at(const PathBatch *batch, int64_t number) {
    int64_t ring = path_ring(&batch->model);
    Real *rows = (Real *)batch->work + number * ring * path_slot_rows(&batch->model);
    return (Slot){.batch = batch,
                  .model = &batch->model,
                  .forward = NULL,
                  .inverse = NULL,
                  .half = ring / 2,
                  .ring = rows,
                  .modes = rows + 2 * ring,
                  .moments = rows + 4 * ring,
                  .driver = rows + 7 * ring,
                  .residual = rows + 8 * ring};
}

static int64_t in_batch(const Slot *slot, int64_t path) {
    return path - chunk_first_path(slot->model, slot->batch->chunks.first);
}

static void accumulate(Real *row, int64_t steps, double kept) {
    double first = 0, second = 0;
    for (int64_t k = 0; k < 2 * steps; k += 2) {
        row[k] = (Real)(first = kept * first + row[k]);
        row[k + 1] = (Real)(second = kept * second + row[k + 1]);
    }
}

static void add_moments(const Slot *slot, const Real *restrict row, Real centre, int parts) {
    Real *restrict sums = slot->moments, *restrict squares = sums + 2 * slot->half;
    for (int64_t k = 0; k < 2 * slot->model->steps; ++k) {
        Real deviation = parts == 2 || k % 2 == 0 ? row[k] - centre : 0;
        sums[k] += deviation;
        squares[k] += deviation * deviation;
    }
}

static void store(const Slot *slot, const Real *values, int64_t path) {
    const PathModel *model = slot->model;
    Real *to = (Real *)slot->batch->stored + in_batch(slot, path) * path_columns(model);
    if (model->kind != PATH_NOISE) *to++ = (Real)model->start;
    for (int64_t step = 0; step < model->steps; ++step) to[step] = values[2 * step];
}

static void watch(const Slot *slot, const Real *values, Real *peaks) {
    const PathModel *model = slot->model;
    Real start = (Real)model->start, high = start, low = start, scale = (Real)(1 / model->peak_unit);
    for (int64_t step = 0; step < model->steps; ++step) {
        Real value = values[2 * step];
        if (value > high || (model->falls && value < low)) {
            for (int b = 0; b < model->barriers; ++b) {
                double level = model->barrier[b];
                if ((high < level && level <= value) || (value <= level && level < low))
                    atomic_add(slot->batch->hits + b * model->steps + step, 1);
            }
            *(value > high ? &high : &low) = value;
        }
        peaks[2 * step] += (high - start) * scale;
    }
}

/* Fills `to` with the exponential of the ring's exponent times `stretch`. */
static void find_growth(const Slot *slot, double stretch, Real *restrict to) {
    for (int64_t k = 0; k < 2 * slot->half; k += LANES)
        *(Vector *)&to[k] = vector_exp((Real)stretch * *(const Vector *)&slot->ring[k]);
}

/* Sums in the path's precision run over one block only. */
static void record_integrals(const Slot *slot, int64_t pair, int maturity, const Real *growth) {
    enum { BLOCK = 64 * LANES };
    const PathModel *model = slot->model;
    const Real *base = (const Real *)model->base + (1 + maturity) * path_base_reals(model);
    double integrals[2][4] = {0};
    for (int64_t first = 0; first < 2 * model->steps; first += BLOCK) {
        Vector sums[4] = {0};
        for (int64_t k = first; k < smaller(first + BLOCK, 2 * model->steps); k += LANES) {
            Vector level, driver = *(const Vector *)&slot->driver[k];
            UNROLLED for (int lane = 0; lane < LANES; ++lane) level[lane] = base[k / 2 + lane / 2];
            Vector along = level * *(const Vector *)&growth[k], against = level / *(const Vector *)&growth[k];
            sums[0] += along * driver;
            sums[1] += along * along;
            sums[2] -= against * driver;
            sums[3] += against * against;
        }
        for (int which = 0; which < 4; ++which)
            for (int lane = 0; lane < LANES; ++lane) integrals[lane % 2][which] += sums[which][lane];
    }
    for (int part = 0; part < 2; ++part) {
        Real *to = (Real *)slot->batch->integrals +
                   4 * (in_batch(slot, 2 * pair + part) * model->maturities + maturity);
        for (int which = 0; which < 4; ++which) to[which] = (Real)integrals[part][which];
    }
}

/* Leaves the volatility's exponent in the ring. */
static void convolve_driver(const Slot *slot, int64_t pair) {
    int64_t row = 2 * slot->half;
    const Real *restrict weights = slot->model->spectrum;
    Real *restrict modes = slot->modes, residual = (Real)slot->model->residual;
    draw_normals(slot->model, pair, DRAW_DRIVER, NULL, slot->driver, slot->residual);
    memcpy(slot->ring, slot->driver, row * sizeof(Real));
    memset(slot->ring + row, 0, row * sizeof(Real));
    lines_transform(slot->forward, slot->ring, modes);
    for (int64_t k = 0; k < 2 * row; k += 2) {
        Real re = modes[k], im = modes[k + 1];
        modes[k] = re * weights[k] - im * weights[k + 1];
        modes[k + 1] = re * weights[k + 1] + im * weights[k];
    }
    lines_transform(slot->inverse, modes, slot->ring);
    for (int64_t k = 2; k < row; ++k) slot->ring[k] += residual * slot->residual[k];
}

static void make_prices(const Slot *slot, int64_t pair) {
    const PathModel *model = slot->model;
    int64_t row = 2 * slot->half;
    Real *restrict prices = slot->modes, *restrict volatility = slot->modes + row, rho = (Real)model->rho,
                   apart = (Real)sqrt(1 - model->rho * model->rho);
    convolve_driver(slot, pair);
    for (int m = 0; m < model->maturities; ++m) {
        find_growth(slot, model->stretch[m], volatility);
        record_integrals(slot, pair, m, volatility);
    }
    if (!model->maturities || model->stretch[model->maturities - 1] != 1) find_growth(slot, 1, volatility);
    for (int64_t step = 0; step < slot->half; ++step) {
        volatility[2 * step] *= ((const Real *)model->base)[step];
        volatility[2 * step + 1] *= ((const Real *)model->base)[step];
    }
    draw_normals(model, pair, DRAW_PRICE, NULL, prices, NULL);
    for (int64_t k = 0; k < row; ++k)
        prices[k] = volatility[k] * (rho * slot->driver[k] + apart * prices[k] - volatility[k] / 2);
    accumulate(prices, model->steps, 1);
    for (int64_t k = 0; k < row; k += LANES) *(Vector *)&prices[k] = vector_exp(*(Vector *)&prices[k]);
}

static void make_deviations(const Slot *slot, int64_t pair) {
    const PathModel *model = slot->model;
    draw_normals(model, pair, DRAW_MODES, model->spectrum, slot->ring, slot->ring + 2 * slot->half);
    lines_transform(slot->forward, slot->ring, slot->modes);
    if (model->kind == PATH_SUM) accumulate(slot->modes, model->steps, exp(-model->decay));
}

static void walk_pair(const Slot *slot, int64_t pair) {
    const PathModel *model = slot->model;
    Real *row = slot->modes, gain = (Real)model->gain;
    int parts = (int)smaller(model->count - 2 * pair, 2);
    bool prices = model->kind == PATH_BERGOMI;
    (prices ? make_prices : make_deviations)(slot, pair);
    add_moments(slot, row, prices, parts);
    if (2 * pair >= slot->batch->keep && !model->barriers) return;
    for (int64_t k = 0; !prices && k < 2 * model->steps; ++k)
        row[k] = gain * row[k] + (model->kind == PATH_SUM ? ((const Real *)model->base)[k / 2] : 0);
    for (int part = 0; part < parts; ++part) {
        if (2 * pair + part < slot->batch->keep) store(slot, row + part, 2 * pair + part);
        if (model->barriers) watch(slot, row + part, slot->moments + 2 * slot->half * MOMENT_PEAK + part);
    }
}

static void flush(const Slot *slot) {
    int64_t steps = slot->model->steps, overflows = 0;
    for (int moment = 0; moment < path_moments(slot->model); ++moment) {
        const Real *sums = slot->moments + 2 * slot->half * moment;
        int64_t *digits = slot->batch->moments + steps * MOMENT_DIGITS * moment;
#pragma omp simd reduction(+ : overflows)
        for (int64_t step = 0; step < steps; ++step) {
            double term = (double)sums[2 * step] + sums[2 * step + 1];
            overflows += !moment_fits(term);
            term = moment_fits(term) ? term : 0;
            UNROLLED for (int d = 0; d < MOMENT_DIGITS; ++d) digits[d * steps + step] += moment_digit(&term);
        }
    }
    *slot->batch->overflows += overflows;
}

/* A sum in f32 runs over no more pairs than this. */
enum { FLUSH_PAIRS = 128 };

static void draw_chunk(const Slot *slot, int64_t chunk) {
    const PathModel *model = slot->model;
    int64_t end = smaller((chunk + 1) * model->chunk_pairs, divide_up(model->count, 2));
    for (int64_t first = chunk * model->chunk_pairs; first < end; first += FLUSH_PAIRS) {
        memset(slot->moments, 0, 2 * slot->half * path_moments(model) * sizeof(Real));
        for (int64_t pair = first; pair < smaller(first + FLUSH_PAIRS, end); ++pair) walk_pair(slot, pair);
#pragma omp critical(path_moments)
        flush(slot);
    }
}

void AT_PRECISION(paths_draw)(Stream *stream, const PathBatch *batch) {
    const PathModel *model = &batch->model;
    Slot first = slot_at(batch, 0);
    FftLines line = {.precision = model->precision,
                     .kind = FFT_FORWARD,
                     .length = path_ring(model),
                     .count = 1,
                     .threads = 1};
    const struct FftPlan *forward = lines_plan(stream, line, first.ring, first.modes);
    line.kind = FFT_INVERSE;
    const struct FftPlan *inverse =
        model->kind == PATH_BERGOMI ? lines_plan(stream, line, first.modes, first.ring) : NULL;
#pragma omp parallel for schedule(dynamic) \
    num_threads(smaller(batch->slots, threads_for(stream, batch->chunks.count, 1)))
    for (int64_t k = 0; k < batch->chunks.count; ++k) {
        Slot slot = slot_at(batch, omp_get_thread_num());
        slot.forward = forward;
        slot.inverse = inverse;
        draw_chunk(&slot, batch->chunks.first + k);
    }
}
