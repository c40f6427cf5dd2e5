/* Every call is a put plus 1 − strike, and every put of a maturity is a mean over the paths with the same
 * weights, none of them negative. So prices are convex in the strike.
 *
 * The weights 1 − λ (f − mean f) are those of a regression on the conditional forward 1 + f, whose true mean
 * is 1. They bring its sample mean to 1 too, so that puts and calls agree, and an option far out of the money
 * keeps its digits. */
#include "workloads/paths/options.h"
#include "math/paths.h"

/* With fewer paths than this behind it, an estimate is mostly too low, and so is its standard error. */
enum { TELLING_PATHS = 32 };

typedef struct {
    double mean, variance; /* of f */
    double trust;          /* λ over the regression's own */
} Forward;

static double mean_of(const PathBatch *totals, int maturity, int strike, int which) {
    return exact_value(price_sums(totals, maturity, strike) + which) / (double)totals->model.count;
}

/* There is no regression on a forward with a heavy tail, much of whose mean lies in paths too rare to be
 * drawn: where rho is above 0, or a few paths make its variance. Otherwise it goes as far as no weight turns
 * negative. The sum of f⁸ bounds every f. */
static Forward find_forward(const PathBatch *totals, int maturity) {
    const PathModel *model = &totals->model;
    double mean = mean_of(totals, maturity, model->strikes, FORWARD_SUM),
           variance = fmax(mean_of(totals, maturity, model->strikes, FORWARD_SQUARES) - mean * mean, 0),
           bound =
               pow(mean_of(totals, maturity, model->strikes, FORWARD_EIGHTHS) * (double)model->count, 0.125),
           lever = mean * (mean > 0 ? bound - mean : -fmin(bound, 1) - mean);
    bool regress = model->price_rho < 0 && TELLING_PATHS * bound * bound < (double)model->count * variance;
    return (Forward){mean, variance, !regress ? 0 : lever > variance ? variance / lever : 1};
}

/* The price rises with the spread, from 0 toward the smaller of 1 and the strike. */
static double implied_spread(double price, double strike) {
    if (!(price > 0 && price < fmin(strike, 1))) return NAN;
    double low = 0, high = 64;
    for (int turn = 0; turn < 80; ++turn)
        *(outer_option(1, 0, (low + high) / 2, strike, log(strike)) < price ? &low : &high) =
            (low + high) / 2;
    return low;
}

/* e is the put below strike 1 and else the call, which is the put plus f, but for a constant. */
Quote option_quote(const PathBatch *totals, const PathsConfig *config, int maturity, int which,
                   double variance) {
    double count = (double)totals->model.count, strike = config->strike.values[which],
           time = config->maturity.values[maturity];
    Forward f = find_forward(totals, maturity);
    double mean = mean_of(totals, maturity, which, OPTION_SUM),
           square = mean_of(totals, maturity, which, OPTION_SQUARES),
           covariance = mean_of(totals, maturity, which, OPTION_PRODUCTS) - mean * f.mean,
           slope = f.variance > 0 ? covariance / f.variance : 0,
           taken = f.trust * slope + (1 - f.trust) * (strike >= 1);
    double value = fmax(mean - taken * f.mean, 0),
           scatter = fmax(square - mean * mean - slope * covariance, 0) +
                     (taken - slope) * (taken - slope) * f.variance,
           error = count > 1 ? sqrt(scatter / (count - 1 - f.trust)) : NAN;

    bool exact = config->eta == 0 || variance == 0, as_put = strike >= 1 && f.trust == 0;
    bool tells = count >= TELLING_PATHS && value > sqrt(TELLING_PATHS) * error && square > 0 &&
                 (as_put || count * mean * mean >= TELLING_PATHS * square);
    /* Paths rarer than those drawn may pay some standard deviations of the price. */
    if (!exact && !tells) error = 2 * error + fmin(strike, 1) * fmin(3 * sqrt(variance * time), 1) / count;
    return (Quote){value + fmax(1 - strike, 0), exact && count > 1 ? 0 : error,
                   exact || tells ? implied_spread(value, strike) / sqrt(time) : NAN};
}
