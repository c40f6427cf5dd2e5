#include "workloads/paths/config.h"
#include <inttypes.h>
#include <math.h>

const Parameter paths_parameters[] = {
    {FIELD(PathsConfig, process), .fallback = "fgn", .choices = PROCESSES,
     .help = "Fractional noise, its running sum, an Ornstein-Uhlenbeck process driven by it, or rough "
             "Bergomi prices."},
    {FIELD(PathsConfig, hurst), .range = "(0, 1)", .help = "The Hurst exponent H. Required."},
    {FIELD(PathsConfig, steps), .range = "[1, 16777216]", .help = "The length of each path. Required."},
    {FIELD(PathsConfig, count), .range = "[1, 1e13]", .help = "How many paths are drawn. Required."},
    {FIELD(PathsConfig, keep), .range = "[0, inf)",
     .help = "How many are stored, from the first. Default: all, or 0 with strike or barrier."},
    {FIELD(PathsConfig, t_end), .range = "(0, inf)",
     .help = "The time at the last step. Default: the largest maturity, else 1."},
    {FIELD(PathsConfig, seed), .fallback = "0", .range = "[0, inf)",
     .help = "With a path's number, it fixes the path."},
    {FIELD(PathsConfig, precision), .fallback = "f64", .choices = "f64|f32",
     .help = "Of the arithmetic and the stored paths."},
    {FIELD(PathsConfig, barrier), .needs = "process=fbm|fou|rbergomi",
     .help = "Levels whose first passage is recorded."},
    {FIELD(PathsConfig, theta), .fallback = "1", .range = "[0, inf)", .needs = "process=fou",
     .help = "The rate of return to mu."},
    {FIELD(PathsConfig, mu), .fallback = "0", .needs = "process=fou", .help = "The long-term mean."},
    {FIELD(PathsConfig, sigma), .fallback = "1", .range = "[0, inf)", .needs = "process=fou",
     .help = "The noise's strength."},
    {FIELD(PathsConfig, x0), .fallback = "0", .needs = "process=fou", .help = "The start."},
    {FIELD(PathsConfig, eta), .range = "[0, inf)", .needs = "process=rbergomi",
     .help = "The volatility of the variance."},
    {FIELD(PathsConfig, rho), .range = "[-1, 1]", .needs = "process=rbergomi",
     .help = "The correlation of price and variance."},
    {FIELD(PathsConfig, strike), .range = "(0, inf)", .needs = "process=rbergomi",
     .help = "Of the calls to price, where the price starts at 1."},
    {FIELD(PathsConfig, maturity), .range = "(0, inf)", .needs = "strike",
     .help = "Their times, on the grid of steps. Default: t_end."},
    {0},
};

const ArraySpec paths_arrays[] = {
    [PATHS_XI] = {"xi", 1, .range = "[0, inf)", .one_for_all = true,
                  .help = "rbergomi's forward variance: one value, or one a step."},
    [PATHS_PATHS] = {"paths", .result = true, .help = "[keep, steps] for fgn, else [keep, steps+1]."},
    [PATHS_TIME] = {"time", .result = true, .help = "Of each column; for fgn, where its step ends."},
    [PATHS_MEAN] = {"mean", .result = true, .help = "Of each column, over all paths."},
    [PATHS_VARIANCE] = {"variance", .result = true, .help = "Likewise, divided by count."},
    [PATHS_SURVIVAL] = {"survival", .result = true,
                        .help = "[barrier, steps+1]: the share that has not yet reached it."},
    [PATHS_MEAN_MAXIMUM] = {"mean_maximum", .result = true,
                            .help = "With barrier: the mean of the highest value so far."},
    [PATHS_PRICE] = {"price", .result = true,
                     .help = "[maturity, strike]: of the calls. Also in smile.csv, like the next two."},
    [PATHS_PRICE_ERROR] = {"price_error", .result = true, .help = "Its standard error."},
    [PATHS_IMPLIED_VOL] = {"implied_vol", .result = true,
                           .help = "Black and Scholes' volatility for that price, or NaN."},
    {0},
};

static Status require(const PathsConfig *config, const char *name, const char *example) {
    if (parameter_has_value(parameter_find(paths_parameters, name), config)) return OK;
    return FAIL(BAD_INPUT, "process=%s needs %s, as in %s=%s", choice_name(PROCESSES, config->process).text,
                name, name, example);
}

static Status check_rbergomi(const PathsConfig *config, const Array *xi) {
    TRY(require(config, "eta", "1.9"));
    TRY(require(config, "rho", "-0.9"));
    if (!array_given(xi))
        return FAIL(BAD_INPUT, "process=rbergomi needs xi, the forward variance, as in xi=0.04");
    if (xi->rows != 1 && xi->rows != config->steps)
        return FAIL(BAD_INPUT,
                    "%s has %" PRId64 " values; it must have one, or one for each of the %" PRId64 " steps",
                    xi->origin, xi->rows, config->steps);
    return array_scan(xi, (Slice){0, xi->rows}, NULL, NULL);
}

/* The tolerance lets a time through that was stored in f32. */
static Status check_maturity(const PathsConfig *config, double maturity) {
    double place = maturity / config->t_end * (double)config->steps, nearest = round(place);
    if (fabs(place - nearest) <= fmax(1e-6, 1e-7 * place) && nearest >= 1 && nearest <= (double)config->steps)
        return OK;
    if (maturity > config->t_end)
        return FAIL(BAD_INPUT, "maturity %s is after t_end=%s; raise t_end, or leave it out",
                    label_number(maturity).text, label_number(config->t_end).text);
    int64_t below = (int64_t)fmax(floor(place), 1);
    Label nearest_times = label_print("is %.12g", paths_time(config, below));
    if (place > 1)
        nearest_times =
            label_print("are %.12g and %.12g", paths_time(config, below), paths_time(config, below + 1));
    return FAIL(BAD_INPUT,
                "maturity %s is off the grid of %" PRId64
                " steps to %s; the nearest %s; take one of those, or change steps",
                label_number(maturity).text, config->steps, label_number(config->t_end).text,
                nearest_times.text);
}

static Status settle_times(PathsConfig *config) {
    List *maturity = &config->maturity;
    if (isnan(config->t_end)) {
        config->t_end = maturity->count ? 0 : 1;
        for (int k = 0; k < maturity->count; ++k) config->t_end = fmax(config->t_end, maturity->values[k]);
    }
    if (!config->strike.count) maturity->count = 0;
    if (config->strike.count && !maturity->count) *maturity = (List){1, {config->t_end}};
    for (int k = 0; k < maturity->count; ++k) TRY(check_maturity(config, maturity->values[k]));
    return OK;
}

/* Cases in which the estimates are poorer than they look. */
static Status warn_of_limits(const PathsConfig *config, Job *job) {
    double relaxation = config->theta * paths_time(config, 1);
    if (config->process == FOU && relaxation > 0.25)
        TRY(job_warn(job,
                     "theta dt is %.3g, so a step is too long to follow the process and the variance is too "
                     "low; take steps=%.0f or more",
                     relaxation, ceil(10 * config->theta * config->t_end)));
    if (config->strike.count && config->rho > 0 && config->eta > 0)
        TRY(job_warn(job, "with rho above 0 the price has so heavy a tail that calls from strike 1 on may "
                          "come out too low, by more than price_error"));
    for (int k = 0; k < config->strike.count; ++k)
        if (config->strike.values[k] > 20) {
            TRY(job_warn(job,
                         "the price starts at 1, so strike=%g is far out of reach; give strikes as parts of "
                         "today's price",
                         config->strike.values[k]));
            break;
        }
    double noise = config->sigma * pow(paths_time(config, 1), config->hurst);
    if (config->process == FOU && config->precision == F32 && noise > 0 &&
        noise < 1e-5 * fmax(fabs(config->x0), fabs(config->mu)))
        TRY(job_warn(job, "a step's noise is near the rounding of x0 and mu in f32, which spoils stored "
                          "paths and barriers; use precision=f64"));
    return OK;
}

Status paths_settle(PathsConfig *config, Job *job, const Array *xi) {
    TRY(require(config, "hurst", "0.7"));
    TRY(require(config, "steps", "1024"));
    TRY(require(config, "count", "1000"));
    if (config->process == RBERGOMI) {
        TRY(check_rbergomi(config, xi));
    } else {
        if (array_given(xi)) TRY(job_warn(job, "xi is ignored; it is used only with process=rbergomi"));
        config->strike.count = config->maturity.count = 0;
    }
    if (config->process == FGN) config->barrier.count = 0;
    if (config->keep == NO_WHOLE)
        config->keep = config->strike.count || config->barrier.count ? 0 : config->count;
    if (config->keep > config->count) {
        TRY(job_warn(job, "keep=%" PRId64 " is more than count; all %" PRId64 " paths are stored",
                     config->keep, config->count));
        config->keep = config->count;
    }
    TRY(settle_times(config));
    return warn_of_limits(config, job);
}
