#include "workloads/paths/config.h"
#include <inttypes.h>
#include <math.h>

const Parameter paths_parameters[] = {
    {PARAMETER(PathsConfig, process), .fallback = "fgn", .choices = PROCESSES,
     .help = "Fractional noise, its running sum, an Ornstein-Uhlenbeck process driven by it, or rough "
             "Bergomi prices."},
    {PARAMETER(PathsConfig, hurst), .range = "(0, 1)", .help = "The Hurst exponent H. Required."},
    {PARAMETER(PathsConfig, steps), .range = "[1, 16777216]", .help = "The length of each path. Required."},
    {PARAMETER(PathsConfig, count), .range = "[1, 1e13]", .help = "How many paths are drawn. Required."},
    {PARAMETER(PathsConfig, keep), .range = "[0, inf)",
     .help = "How many are stored, from the first. Default: all, or 0 with strike or barrier."},
    {PARAMETER(PathsConfig, t_end), .range = "(0, inf)",
     .help = "The time at the last step. Default: the largest maturity, else 1."},
    {PARAMETER(PathsConfig, seed), .fallback = "0", .range = "[0, inf)",
     .help = "With a path's number, it fixes the path."},
    {PARAMETER(PathsConfig, ring), .range = "[1, 33554432]",
     .help = "The transform's length, which also decides a seed's paths. Default: the shortest that serves."},
    {PARAMETER(PathsConfig, precision), .fallback = "f64", .choices = "f64|f32",
     .help = "Of the arithmetic and the stored paths."},
    {PARAMETER(PathsConfig, barrier), .needs = "process=fbm|fou|rbergomi",
     .help = "Levels whose first passage is recorded."},
    {PARAMETER(PathsConfig, theta), .fallback = "1", .range = "[0, inf)", .needs = "process=fou",
     .help = "The rate of return to mu."},
    {PARAMETER(PathsConfig, mu), .fallback = "0", .needs = "process=fou", .help = "The long-term mean."},
    {PARAMETER(PathsConfig, sigma), .fallback = "1", .range = "[0, inf)", .needs = "process=fou",
     .help = "The noise's strength."},
    {PARAMETER(PathsConfig, x0), .fallback = "0", .needs = "process=fou", .help = "The start."},
    {PARAMETER(PathsConfig, eta), .range = "[0, inf)", .needs = "process=rbergomi",
     .help = "The volatility of the variance."},
    {PARAMETER(PathsConfig, rho), .range = "[-1, 1]", .needs = "process=rbergomi",
     .help = "The correlation of price and variance."},
    {PARAMETER(PathsConfig, strike), .range = "(0, inf)", .needs = "process=rbergomi",
     .help = "Of the calls to price, where the price starts at 1."},
    {PARAMETER(PathsConfig, maturity), .range = "(0, inf)", .needs = "strike",
     .help = "Their times. Each is reached in the full number of steps. Default: t_end."},
    {0},
};

const Field paths_arrays[] = {
    [PATHS_XI] = {FIELD("xi", FLAT), .range = "[0, inf)",
                  .help =
                      "rbergomi's forward variance: one value, one a step, or rows of time and variance."},
    [PATHS_PATHS] = {FIELD("paths", ANY_SHAPE), .role = ROLE_DERIVED, .rows_of = "",
                     .help = "[keep, steps] for fgn, else [keep, steps+1]."},
    [PATHS_TIME] = {FIELD("time", ANY_SHAPE), .role = ROLE_DERIVED,
                    .help = "Of each column; for fgn, where its step ends."},
    [PATHS_MEAN] = {FIELD("mean", ANY_SHAPE), .role = ROLE_DERIVED,
                    .help = "Of each column, over all paths."},
    [PATHS_VARIANCE] = {FIELD("variance", ANY_SHAPE), .role = ROLE_DERIVED,
                        .help = "Likewise, divided by count."},
    [PATHS_SURVIVAL] = {FIELD("survival", ANY_SHAPE), .role = ROLE_DERIVED,
                        .help = "[barrier, steps+1]: the share that has not yet reached it."},
    [PATHS_MEAN_MAXIMUM] = {FIELD("mean_maximum", ANY_SHAPE), .role = ROLE_DERIVED,
                            .help = "With barrier: the mean of the highest value so far."},
    [PATHS_PRICE] = {FIELD("price", ANY_SHAPE), .role = ROLE_DERIVED,
                     .help = "[maturity, strike]: of the calls. Also in smile.csv, like the next two."},
    [PATHS_PRICE_ERROR] = {FIELD("price_error", ANY_SHAPE), .role = ROLE_DERIVED,
                           .help = "Its standard error."},
    [PATHS_IMPLIED_VOL] =
        {FIELD("implied_vol", ANY_SHAPE), .role = ROLE_DERIVED,
         .help = "Black and Scholes' volatility for that price, or NaN if the paths cannot tell."},
    {0},
};

static const Field values_spec = {FIELD("xi", 1), .range = "[0, inf)"},
                   table_spec = {FIELD("xi", 2), .range = "[0, inf)"};

static bool is_table(const PathsConfig *config, const Array *xi) {
    if (xi->rank != 2 || xi->shape[1] == 1) return false;
    return xi->shape[0] > 1 || (xi->shape[1] == 2 && config->steps != 2);
}

/* Tells the three forms of xi apart, and reads every value to check it. */
static Status settle_curve(const PathsConfig *config, Array *xi) {
    if (!array_given(xi))
        return FAIL(BAD_INPUT, "process=rbergomi needs xi, the forward variance, as in xi=0.04");
    bool table = is_table(config, xi);
    TRY(array_conform(xi, table ? &table_spec : &values_spec));
    if (!xi->rows || (!table && xi->rows != 1 && xi->rows != config->steps))
        return FAIL(BAD_INPUT,
                    "%s has %" PRId64 " values; it must have one, one for each of the %" PRId64
                    " steps, or two columns of times and variances",
                    xi->origin, xi->rows, config->steps);
    /* The tolerance lets a time through that was stored in f32. */
    for (int k = 0; !table && xi->rows > 1 && k < config->maturity.count; ++k)
        if (config->maturity.values[k] > config->t_end * (1 + 1e-6))
            return FAIL(BAD_INPUT,
                        "maturity %s is after t_end=%s, where the steps of xi end; give xi as a table of "
                        "times and variances",
                        label_number(config->maturity.values[k]).text, label_number(config->t_end).text);
    SCOPED_POOL pool = {0};
    double *values = NULL;
    TRY(POOL_ALLOCATE(&pool, values, xi->rows * xi->columns));
    TRY(array_read(xi, (Slice){0, xi->rows}, values));
    for (int64_t row = 1; table && row < xi->rows; ++row)
        if (values[2 * row] < values[2 * row - 2])
            return FAIL(BAD_INPUT,
                        "%s has the time %g in row %" PRId64
                        " (counted from 0), after %g; its rows are a time and a variance, in order of time",
                        xi->origin, values[2 * row], row, values[2 * row - 2]);
    return OK;
}

/* A stretch over which the curve is straight. */
typedef struct {
    double start, end, first, last;
} Piece;

/* The pieces follow each other from time 0 on, and the last has no end. */
static Piece piece_at(const PathsConfig *config, const Array *xi, const double *values, int64_t k) {
    if (xi->columns == 1)
        return (Piece){.start = paths_time(config, k),
                       .end = k + 1 < xi->rows ? paths_time(config, k + 1) : INFINITY,
                       .first = values[k],
                       .last = values[k]};
    const double *before = values + 2 * (k ? k - 1 : 0), *after = values + 2 * (k < xi->rows ? k : k - 1);
    return (Piece){.start = k ? before[0] : 0,
                   .end = k < xi->rows ? after[0] : INFINITY,
                   .first = before[1],
                   .last = after[1]};
}

Status curve_means(const PathsConfig *config, const Array *xi, double end, int64_t steps, double *means) {
    SCOPED_POOL pool = {0};
    double *values = NULL;
    TRY(POOL_ALLOCATE(&pool, values, xi->rows * xi->columns));
    TRY(array_read(xi, (Slice){0, xi->rows}, values));
    for (int64_t step = 0, k = 0; step < steps; ++step) {
        double from = end * ((double)step / (double)steps), to = end * ((double)(step + 1) / (double)steps);
        for (means[step] = 0;; ++k) {
            Piece piece = piece_at(config, xi, values, k);
            double low = fmax(from, piece.start), high = fmin(to, piece.end);
            if (high > low)
                means[step] += (high - low) / (to - from) *
                               (piece.first + (piece.last - piece.first) * (((low + high) / 2 - piece.start) /
                                                                            (piece.end - piece.start)));
            if (piece.end >= to) break;
        }
    }
    return OK;
}

static Status require(const PathsConfig *config, const char *name, const char *example) {
    if (parameter_has_value(parameter_find(paths_parameters, name), config)) return OK;
    return FAIL(BAD_INPUT, "process=%s needs %s, as in %s=%s", choice_name(PROCESSES, config->process).text,
                name, name, example);
}

static void settle_times(PathsConfig *config) {
    List *maturity = &config->maturity;
    if (isnan(config->t_end)) {
        config->t_end = maturity->count ? 0 : 1;
        for (int k = 0; k < maturity->count; ++k) config->t_end = fmax(config->t_end, maturity->values[k]);
    }
    if (!config->strike.count) maturity->count = 0;
    if (config->strike.count && !maturity->count) *maturity = (List){1, {config->t_end}};
}

/* The price starts at 1, so one that hardly moves in a step loses the move's digits. */
static Status check_volatility(const PathsConfig *config, const Array *xi) {
    double mean = 0;
    TRY(curve_means(config, xi, config->t_end, 1, &mean));
    double move = sqrt(mean * paths_time(config, 1));
    if (config->precision == F64 || move == 0 || move > 0x1p-15) return OK;
    return FAIL(BAD_INPUT,
                "in f32 a step's move, %.3g, is lost in the rounding of the price; use precision=f64", move);
}

static Status settle_rbergomi(const PathsConfig *config, Job *job, Array *xi) {
    TRY(require(config, "eta", "1.9"));
    TRY(require(config, "rho", "-0.9"));
    TRY(settle_curve(config, xi));
    TRY(check_volatility(config, xi));
    for (int k = 0; k < config->strike.count; ++k)
        if (config->strike.values[k] > 20)
            return job_warn(job,
                            "the price starts at 1, so strike=%g is far out of reach; give strikes as parts "
                            "of today's price",
                            config->strike.values[k]);
    return OK;
}

Status paths_settle(PathsConfig *config, Job *job, Array *xi) {
    TRY(require(config, "hurst", "0.7"));
    TRY(require(config, "steps", "1024"));
    TRY(require(config, "count", "1000"));
    if (config->process != RBERGOMI) {
        if (array_given(xi)) TRY(job_warn(job, "xi is ignored; it is used only with process=rbergomi"));
        config->strike.count = config->maturity.count = 0;
    }
    if (config->process == FGN) config->barrier.count = 0;
    if (config->keep == NO_INTEGER)
        config->keep = config->strike.count || config->barrier.count ? 0 : config->count;
    if (config->keep > config->count) {
        TRY(job_warn(job, "keep=%" PRId64 " is more than count; all %" PRId64 " paths are stored",
                     config->keep, config->count));
        config->keep = config->count;
    }
    settle_times(config);
    return config->process == RBERGOMI ? settle_rbergomi(config, job, xi) : OK;
}
