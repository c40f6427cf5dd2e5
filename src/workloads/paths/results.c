/* What follows from the sums over all paths: the results over time, and the prices of calls. */
#include "math/paths.h"
#include "workloads/paths/paths.h"

/* With fewer paths than this behind it, an estimate is mostly too low, and so is its standard error. */
enum { ENOUGH_PATHS = 32 };

/* Over all paths, after so many steps. */
static double mean_moment(const PathBatch *totals, Moment moment, int64_t steps) {
    const PathModel *model = &totals->model;
    long double sum = 0;
    for (int d = 0; steps && d < MOMENT_DIGITS; ++d)
        sum += ldexpl(totals->moments[((int64_t)moment * MOMENT_DIGITS + d) * model->steps + steps - 1],
                      32 - 32 * d);
    return (double)(sum / model->count);
}

static double column_value(const PathBatch *totals, const PathsConfig *config, int result, int64_t steps) {
    const PathModel *model = &totals->model;
    double first = mean_moment(totals, MOMENT_FIRST, steps);
    switch (result) {
    case PATHS_TIME: return paths_time(config, steps);
    case PATHS_MEAN: return model_mean(config, steps) + model->gain * first;
    case PATHS_VARIANCE:
        if (model->count <= 1) return 0;
        return model->gain * model->gain * fmax(mean_moment(totals, MOMENT_SECOND, steps) - first * first, 0);
    default: return model->start + model->peak_unit * mean_moment(totals, MOMENT_PEAK, steps);
    }
}

static Status save_columns(const PathBatch *totals, const PathsConfig *config, int result, Output *output,
                           double *values) {
    int64_t columns = path_columns(&totals->model);
    Slice own = slice_even(columns, output->comm->size, output->comm->rank);
    for (int64_t k = 0; k < own.count; ++k)
        values[k] = column_value(totals, config, result, own.first + k + (config->process == FGN));
    OutputArray array;
    TRY(output_array(output, paths_arrays[result].name, ELEMENT_F64, columns, 1, &array));
    return output_rows(&array, own, values);
}

static Status save_survival(const PathBatch *totals, Output *output, double *values) {
    const PathModel *model = &totals->model;
    OutputArray array;
    TRY(output_matrix(output, paths_arrays[PATHS_SURVIVAL].name, ELEMENT_F64, model->barriers,
                      (int)model->steps + 1, &array));
    for (int b = output->comm->rank; b < model->barriers; b += output->comm->size) {
        bool at_start = model->barrier[b] == model->start ||
                        (model->precision == F32 && (float)model->barrier[b] == model->start);
        for (int64_t step = 0, alive = at_start ? 0 : model->count; step <= model->steps; ++step) {
            if (step && alive) alive -= totals->hits[b * model->steps + step - 1];
            values[step] = (double)alive / (double)model->count;
        }
        TRY(output_rows(&array, (Slice){b, 1}, values));
    }
    return OK;
}

static bool overflowed(const PathBatch *totals) {
    for (int m = 0; m < totals->model.maturities; ++m)
        for (int k = 0; k < totals->model.strikes; ++k)
            if (price_sums(totals, m, k)[OPTION_SQUARES].invalid) return true;
    return *totals->overflows;
}

/* Every call is a put plus 1 − strike, and every put of a maturity is a mean over the paths with the same
 * weights, none of them negative. So prices are convex in the strike.
 *
 * The weights 1 − λ (z − mean z) bring the sample's mean of the conditional forward 1 + f to its true 1. So
 * puts and calls agree, and an option far out of the money keeps its digits. This is a regression on f whose
 * instrument z is bounded, so that no one path sets the slope. */
typedef struct {
    double mean, variance;   /* of f */
    double tilt, covariance; /* the mean of z, and its covariance with f */
    double trust;            /* λ over the regression's own */
} Forward;

static double mean_of(const PathBatch *totals, int maturity, int strike, int which) {
    return exact_value(price_sums(totals, maturity, strike) + which) / (double)totals->model.count;
}

/* With rho above 0, a rising price raises its own volatility. If that can run away, much of the forward's
 * mean lies in paths too rare to be drawn. It takes a volatility some 1 / feedback times the usual one, which
 * must be four standard deviations of its logarithm away. */
static bool hides_its_mean(const PathsConfig *config, double time, double variance) {
    double spread = config->eta / 2 * pow(time, config->hurst),
           feedback = 2 * spread * config->rho * sqrt(variance * time);
    return feedback > exp(-4 * spread) || feedback > 0.25;
}

/* The regression goes as far as no weight turns negative. The sum of z⁸ bounds every z. */
static Forward find_forward(const PathBatch *totals, int maturity, bool hides) {
    double means[PRICE_SUMS], count = (double)totals->model.count;
    for (int k = 0; k < PRICE_SUMS; ++k) means[k] = mean_of(totals, maturity, totals->model.strikes, k);
    Forward f = {.mean = means[FORWARD_SUM],
                 .variance = fmax(means[FORWARD_SQUARES] - means[FORWARD_SUM] * means[FORWARD_SUM], 0),
                 .tilt = means[TILT_SUM],
                 .covariance = means[TILT_BY_FORWARD] - means[TILT_SUM] * means[FORWARD_SUM]};
    double lever = fabs(f.mean) * (fmin(pow(means[TILT_EIGHTHS] * count, 0.125), 1) + fabs(f.tilt));
    if (!hides && count >= ENOUGH_PATHS && f.covariance > 0)
        f.trust = lever > f.covariance ? f.covariance / lever : 1;
    return f;
}

/* The price rises with the spread, from 0 toward the smaller of 1 and the strike. */
static double implied_spread(double price, double strike) {
    if (!(price > 0 && price < fmin(strike, 1))) return NAN;
    double low = 0, high = 64;
    for (int turn = 0; turn < 80; ++turn) {
        double middle = (low + high) / 2;
        if (outer_option(1, 0, middle, strike, log(strike)) < price)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The option that is summed is the put below strike 1, and else the call, which is the put plus f but for a
 * constant. `variance` is the mean of xi up to the maturity. */
static void find_quote(const PathBatch *totals, const PathsConfig *config, int maturity, int which,
                       double variance, double quote[QUOTE_VALUES]) {
    double count = (double)totals->model.count, strike = config->strike.values[which],
           time = config->maturity.values[maturity];
    Forward f = find_forward(totals, maturity, hides_its_mean(config, time, variance));
    double mean = mean_of(totals, maturity, which, OPTION_SUM),
           square = mean_of(totals, maturity, which, OPTION_SQUARES),
           covariance = mean_of(totals, maturity, which, OPTION_BY_FORWARD) - mean * f.mean,
           with_tilt = mean_of(totals, maturity, which, OPTION_BY_TILT) - mean * f.tilt;
    double slope = f.trust > 0 ? with_tilt / f.covariance : 0,
           taken = f.trust * slope + (1 - f.trust) * (strike >= 1);
    double value = fmax(mean - taken * f.mean, 0),
           scatter = fmax(square - mean * mean + taken * (taken * f.variance - 2 * covariance), 0),
           error = count > 1 ? sqrt(scatter / (count - 1 - f.trust)) : NAN;

    bool exact = config->eta == 0 || variance == 0, as_put = strike >= 1 && f.trust == 0;
    double precise = value > 0 ? value * value / (error * error) : 0,
           paying = square > 0 ? count * mean * mean / square : 0;
    double paths = fmin(fmin(count, precise), as_put ? count : paying), doubt = fmin(ENOUGH_PATHS / paths, 1);
    /* Paths rarer than those drawn may pay some standard deviations of the price. */
    error += doubt * (error + doubt * fmin(strike, 1) * fmin(3 * sqrt(variance * time), 1) / count);
    quote[QUOTE_PRICE] = value + fmax(1 - strike, 0);
    quote[QUOTE_ERROR] = exact && count > 1 ? 0 : error;
    quote[QUOTE_VOLATILITY] = exact || doubt < 1 ? implied_spread(value, strike) / sqrt(time) : NAN;
}

static Status save_smile(const Paths *self, Output *output) {
    const PathBatch *totals = &self->totals;
    int maturities = totals->model.maturities, strikes = totals->model.strikes;
    for (int m = 0; m < maturities; ++m) {
        double variance = 0;
        TRY(curve_means(&self->config, self->xi, self->config.maturity.values[m], 1, &variance));
        for (int k = 0; k < strikes; ++k)
            find_quote(totals, &self->config, m, k, variance, self->quotes[m * strikes + k]);
    }
    for (int q = 0; strikes && q < QUOTE_VALUES; ++q) {
        OutputArray array;
        TRY(output_matrix(output, paths_arrays[PATHS_PRICE + q].name, ELEMENT_F64, maturities, strikes,
                          &array));
        for (int m = output->comm->rank; m < maturities; m += output->comm->size) {
            double row[PATH_LIST_LIMIT];
            for (int k = 0; k < strikes; ++k) row[k] = self->quotes[m * strikes + k][q];
            TRY(output_rows(&array, (Slice){m, 1}, row));
        }
    }
    return OK;
}

Status results_save(void *state, Output *output) {
    const Paths *self = state;
    const PathBatch *totals = &self->totals;
    const PathsConfig *config = &self->config;
    if (overflowed(totals))
        return FAIL(FAILED, "a path's price or variance overflowed; lower eta, xi or t_end");
    double *values = NULL;
    TRY(POOL_ALLOCATE(&output->pool, values, config->steps + 1));
    for (int result = PATHS_TIME; result <= PATHS_VARIANCE; ++result)
        TRY(save_columns(totals, config, result, output, values));
    if (totals->model.barriers) {
        TRY(save_survival(totals, output, values));
        TRY(save_columns(totals, config, PATHS_MEAN_MAXIMUM, output, values));
    }
    if (config->process != RBERGOMI) return OK;
    TRY(save_smile(self, output));
    if (self->xi->rows * self->xi->columns > 1)
        return output_copy(output, paths_arrays[PATHS_XI].name, self->xi);
    TRY(array_read(self->xi, (Slice){0, 1}, values));
    return output_real(output, "/", paths_arrays[PATHS_XI].name, *values);
}

static Label column_name(UNUSED const void *context, int column) {
    if (column < 2) return label_print("%s", column ? "strike" : "maturity");
    return label_print("%s", paths_arrays[PATHS_PRICE + column - 2].name);
}

static double cell(const void *context, int64_t option, int column) {
    const Paths *self = context;
    const List *strike = &self->config.strike;
    if (column == 0) return self->config.maturity.values[option / strike->count];
    return column == 1 ? strike->values[option % strike->count] : self->quotes[option][column - 2];
}

Status results_view(void *state, Csv *table, UNUSED Picture *picture) {
    const PathsConfig *config = &((const Paths *)state)->config;
    int options = config->maturity.count * config->strike.count;
    *table = (Csv){
        .rows = options, .columns = 2 + QUOTE_VALUES, .name = column_name, .cell = cell, .context = state};
    return OK;
}
