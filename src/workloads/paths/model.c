#include "workloads/paths/model.h"
#include "engine/fourier/fourier.h"
#include "math/paths.h"
#include <float.h>
#include <inttypes.h>

/* A chunk has enough points to hide the cost of its exact sums, and enough pairs too unless that takes much
 * memory. */
enum { LEAST_CHUNK_POINTS = 1 << 17, GOOD_CHUNK_PAIRS = 32, MOST_CHUNK_POINTS = 1 << 22 };
_Static_assert((int)PATH_LIST_LIMIT == (int)LIST_CAPACITY, "a list parameter must fit the model");

enum { NOISE_ORDERS = 32 };

/* The covariances of the noise that drives a path, for steps of length 1. With fractional Brownian motion B
 * and a decay a = theta dt, step k's noise is ∫ exp(−a (k + 1 − s)) dB(s) over it. That is what an
 * Ornstein-Uhlenbeck process gains in the step, exactly; and with a = 0 it is fractional Gaussian noise. */
typedef struct {
    double hurst;
    double variance, next;        /* at lags 0 and 1 */
    double moments[NOISE_ORDERS]; /* of orders 2, 4, … */
} Noise;

/* With p = 2H, the covariance at lag k is half the mean of the second difference |k + v|^p + |k − v|^p − 2
 * k^p under a measure on v in [0, 1]: a mass exp(−a) at 1, and the density a exp(−a) sinh(a (1 − v)). This
 * comes from integrating the covariance of dB by parts, twice. */
static void add_mass(Noise *noise, long double v, long double mass) {
    long double power = 2 * noise->hurst, moment = mass;
    noise->variance += (double)(mass * powl(v, power));
    noise->next += (double)(mass * (expm1l(power * log1pl(v)) + expm1l(power * log1pl(-v))) / 2);
    for (int k = 0; k < NOISE_ORDERS; ++k) noise->moments[k] += (double)(moment *= v * v);
}

/* Tanh-sinh quadrature (Takahasi and Mori 1974) handles the singular ends. The density ends near 50 / a. */
static Noise noise_of(double hurst, double decay) {
    enum { NODES = 256, NODES_A_UNIT = 64 };
    Noise noise = {.hurst = hurst};
    long double a = decay, end = fminl(1, 50 / a);
    add_mass(&noise, 1, expl(-a));
    for (int node = -NODES; decay > 0 && node <= NODES; ++node) {
        long double t = (long double)node / NODES_A_UNIT, u = M_PI * sinhl(t), v = end / (1 + expl(-u)),
                    width = end * M_PI * coshl(t) / (2 + 2 * coshl(u)) / NODES_A_UNIT;
        add_mass(&noise, v, width * a / 2 * expl(-a * v) * -expm1l(-2 * a * (1 - v)));
    }
    return noise;
}

/* The second difference cancels at long lags, so from lag 2 on its binomial series stands for it. */
static double noise_correlation(const Noise *noise, int64_t lag) {
    if (lag < 2) return lag ? noise->next / noise->variance : 1;
    double power = 2 * noise->hurst, k = (double)lag, sum = 0, factor = 1;
    for (int order = 2; order <= 2 * NOISE_ORDERS; order += 2) {
        factor *= (power - (order - 2)) * (power - (order - 1)) / (order * (order - 1) * k * k);
        double term = factor * noise->moments[order / 2 - 1];
        sum += term;
        if (fabs(term) <= DBL_EPSILON * fabs(sum)) break;
    }
    return pow(k, power) * sum / noise->variance;
}

double model_mean(const PathsConfig *config, int64_t steps) {
    if (config->process != FOU) return config->process == RBERGOMI;
    return config->x0 + (config->x0 - config->mu) * expm1(-config->theta * paths_time(config, steps));
}

static void settle_constants(PathModel *model, const PathsConfig *config) {
    double dt = paths_time(config, 1), hurst = config->hurst;
    model->gain = model->peak_unit = pow(dt, hurst);
    if (config->process == FOU) {
        model->decay = config->theta * dt;
        model->gain *= config->sigma * sqrt(noise_of(hurst, model->decay).variance);
        model->peak_unit = fmax(model->gain, fabs(config->mu - config->x0));
    } else if (config->process == RBERGOMI) {
        /* What the last step adds to Y beyond its mean weight times dW. */
        model->residual = config->eta / 2 * model->gain * fabs(hurst - 0.5) / (hurst + 0.5);
        model->rho = config->rho;
        model->price_rho = config->eta > 0 ? config->rho : 0;
        model->gain = model->peak_unit = 1;
    }
    model->peak_unit = fmax(model->peak_unit, config->precision == F32 ? 1e-30 : 1e-300);
    model->start = config->precision == F32 ? (float)model_mean(config, 0) : model_mean(config, 0);
}

static Status check_range(const PathModel *model, const PathsConfig *config) {
    double least = config->precision == F32 ? 1e-30 : 1e-140, most = 1 / least;
    double largest = fmax(model->gain * (double)model->steps,
                          config->process == FOU ? fmax(fabs(config->x0), fabs(config->mu)) : 0);
    bool vanishes = config->process != FOU && model->gain < least;
    if (model->decay > 1e100)
        return FAIL(BAD_INPUT, "theta dt is %.3g; it must be at most 1e100", model->decay);
    if (config->process == FOU && config->precision == F32 && (config->keep || model->barriers) &&
        model->gain > 0 && model->gain < 0x1p-15 * fmax(fabs(config->x0), fabs(config->mu)))
        return FAIL(BAD_INPUT,
                    "in f32 a step's noise, %.3g, is lost in the rounding of x0 and mu; use precision=f64",
                    model->gain);
    if (largest < most && !vanishes) return OK;
    return FAIL(BAD_INPUT, "values of %.3g are out of the range of this precision; %s",
                vanishes ? model->gain : largest,
                config->precision == F32 ? "use precision=f64" : "choose other units");
}

/* The shortest of so many parts or fewer that serves the steps, and is no shorter than the config's. */
static int64_t least_ring(const PathsConfig *config, int most_parts) {
    int64_t least = INT64_MAX;
    for (int parts = 1; parts <= (config->process == RBERGOMI ? 1 : most_parts); parts += 2) {
        int64_t ring = (int64_t)parts << (parts == 1 ? PATH_LEAST_RING_BITS : PATH_LEAST_PART_BITS);
        while (ring < larger(2 * config->steps, config->ring)) ring *= 2;
        least = smaller(least, ring);
    }
    return least;
}

Status model_choose_ring(PathsConfig *config) {
    int64_t least = least_ring(config, PATH_MOST_PARTS);
    if (config->ring == NO_INTEGER) config->ring = least;
    if (config->ring == least) return OK;
    return FAIL(BAD_INPUT, "ring=%" PRId64 " does not serve %s of %s; the next that does is %" PRId64,
                config->ring, label_count(config->steps, "step").text,
                choice_name(PROCESSES, config->process).text, least);
}

int64_t model_ring_of_format_1(PathsConfig config) {
    config.ring = NO_INTEGER;
    return least_ring(&config, 3);
}

Status model_settle(PathModel *model, const PathsConfig *config) {
    PathKind kind = config->process == FGN        ? PATH_NOISE
                    : config->process == RBERGOMI ? PATH_BERGOMI
                                                  : PATH_SUM;
    *model = (PathModel){.precision = (Precision)config->precision,
                         .kind = kind,
                         .ring_bits = __builtin_ctzll(config->ring),
                         .ring_parts = (int)(config->ring >> __builtin_ctzll(config->ring)),
                         .steps = config->steps,
                         .count = config->count,
                         .seed = (uint64_t)config->seed,
                         .barriers = config->barrier.count,
                         .maturities = config->maturity.count,
                         .strikes = config->strike.count};
    int64_t ring = config->ring;
    model->chunk_pairs =
        smaller(larger(LEAST_CHUNK_POINTS / ring, GOOD_CHUNK_PAIRS), divide_up(MOST_CHUNK_POINTS, ring));
    /* An exact sum takes 2³¹ terms, and one has at most 128 pairs. */
    int64_t limit = smaller(model->chunk_pairs, 128) << 31;
    if (config->count > limit)
        return FAIL(BAD_INPUT, "count=%" PRId64 ": with so many steps the limit is %" PRId64, config->count,
                    limit);
    settle_constants(model, config);
    for (int k = 0; k < LIST_CAPACITY; ++k) {
        model->barrier[k] = config->barrier.values[k];
        model->strike[k] = config->strike.values[k];
        if (k < model->maturities)
            model->stretch[k] = pow(config->maturity.values[k] / config->t_end, config->hurst);
        model->falls |= k < model->barriers && model->barrier[k] < model->start;
    }
    return check_range(model, config);
}

/* Circulant embedding (Davies and Harte 1987): the covariances, wrapped round a ring, make a circulant matrix
 * whose eigenvalues are their transform. */
static Status find_amplitudes(const PathModel *model, double hurst, double *row, double *modes) {
    int64_t ring = path_ring(model), half = ring / 2;
    Noise noise = noise_of(hurst, model->decay);
    for (int64_t lag = 0; lag <= half; ++lag)
        row[lag] = row[(ring - lag) % ring] = noise_correlation(&noise, lag);
    FftShape shape = {.precision = F64, .kind = FFT_REAL_FORWARD, .rank = 1, .length = {ring}, .count = 1};
    TRY(fourier_on_host(shape, row, modes));
    for (int64_t k = 0; k < 2 * half; ++k) {
        double share = modes[2 * smaller(k, ring - k)] / (double)ring;
        if (!(share > -1e-14))
            return FAIL(FAILED,
                        "the covariance has the negative eigenvalue %g, which is a fault of this program",
                        share);
        row[2 * (k % half) + k / half] = sqrt(fmax(share, 0));
    }
    return OK;
}

/* The hybrid scheme (Bennedsen, Lunde and Pakkanen 2017): each earlier step's dW is weighted by the kernel's
 * mean over that step. This gives eta Y / 2. */
static Status find_weights(const PathModel *model, const PathsConfig *config, double *weights) {
    int64_t ring = path_ring(model);
    double hurst = config->hurst, power = hurst + 0.5, dt = paths_time(config, 1);
    double scale = config->eta / 2 * sqrt(2 * hurst) * pow(dt, hurst) / power / (double)ring;
    for (int64_t k = 1; k < config->steps; ++k)
        weights[2 * k] = -scale * pow((double)k, power) * expm1(power * log1p(-1 / (double)k));
    FftShape shape = {.precision = F64, .kind = FFT_FORWARD, .rank = 1, .length = {ring}, .count = 1};
    return fourier_on_host(shape, weights, weights);
}

/* Each step's volatility times √dt, but for its random factor, on a grid that runs to `end`. */
static Status find_levels(const PathsConfig *config, const Array *xi, double end, double *levels) {
    PathsConfig grid = *config;
    grid.t_end = end;
    TRY(curve_means(config, xi, end, config->steps, levels));
    for (int64_t step = 0; step < config->steps; ++step)
        levels[step] = sqrt(levels[step] * paths_time(&grid, 1)) *
                       exp(-config->eta * config->eta / 4 * pow(paths_time(&grid, step), 2 * config->hurst));
    return OK;
}

static int64_t spectrum_reals(const PathModel *model) {
    return path_ring(model) * (model->kind == PATH_BERGOMI ? 2 : 1);
}

/* The spectrum, and then the base. */
static int64_t table_reals(const PathModel *model) {
    int bases = model->kind == PATH_NOISE ? 0 : 1 + model->maturities;
    return spectrum_reals(model) + bases * path_base_reals(model);
}

Status model_allocate_tables(PathModel *model, Device *device) {
    char *tables = NULL;
    TRY(DEVICE_ALLOCATE(device, tables, table_reals(model) * real_bytes(model->precision)));
    model->spectrum = tables;
    model->base = tables + spectrum_reals(model) * real_bytes(model->precision);
    return OK;
}

Status model_upload_tables(PathModel *model, const PathsConfig *config, const Array *xi, Team *team) {
    SCOPED_POOL pool = {0};
    int64_t count = table_reals(model);
    double *exact = NULL, *modes = NULL;
    TRY(POOL_ALLOCATE(&pool, exact, count));
    TRY(POOL_ALLOCATE(&pool, modes, larger(path_ring(model) + 2, count)));
    TRY(model->kind == PATH_BERGOMI ? find_weights(model, config, exact)
                                    : find_amplitudes(model, config->hurst, exact, modes));
    for (int m = 0; m < model->maturities; ++m) {
        TRY(curve_means(config, xi, config->maturity.values[m], 1, &model->width[m]));
        model->width[m] = fmax(fmin(2 * sqrt(model->width[m] * config->maturity.values[m]), 1), 1e-100);
    }
    double *base = exact + spectrum_reals(model);
    for (int64_t step = 0; model->kind == PATH_SUM && step < config->steps; ++step)
        base[step] = model_mean(config, step + 1);
    for (int m = 0; model->kind == PATH_BERGOMI && m <= model->maturities; ++m)
        TRY(find_levels(config, xi, m ? config->maturity.values[m - 1] : config->t_end,
                        base + m * path_base_reals(model)));
    for (int64_t k = 0; k < count; ++k) set_real(model->precision, modes, k, exact[k]);
    return team_copy(team, (void *)model->spectrum, modes, count * real_bytes(model->precision));
}
