/* The linear power spectrum of matter today, in Mpc/h. */
#include "workloads/nbody/cosmos/cosmos.h"
#include "workloads/nbody/models/models.h"

/* The scales of Eisenstein and Hu's fit (1998), in Mpc. The comments give their equations. */
typedef struct {
    double baryons, equality, horizon, silk, alpha_cold, beta_cold, alpha_baryon, beta_baryon, beta_node;
} Fit;

static Fit fit_for(const NbodyConfig *config) {
    const double warmth = 2.7255 / 2.7, h2 = config->hubble * config->hubble,
                 matter = config->omega_matter * h2,
                 share = fmax(config->omega_baryon / config->omega_matter, 1e-9), baryons = share * matter;
    double equal = 2.5e4 * matter / pow(warmth, 4), /* 2 */
        drag = 1291 * pow(matter, 0.251) / (1 + 0.659 * pow(matter, 0.828)) *
               (1 + 0.313 * pow(matter, -0.419) * (1 + 0.607 * pow(matter, 0.674)) *
                        pow(baryons, 0.238 * pow(matter, 0.223))), /* 4 */
        loading = 31.5e3 * baryons / pow(warmth, 4), at_drag = loading / drag,
           at_equal = loading / equal, /* 5 */
        y = (1 + equal) / (1 + drag), root = sqrt(1 + y);
    Fit fit = {.baryons = share, .equality = 7.46e-2 * matter / (warmth * warmth)}; /* 3 */
    fit.horizon = 2 / (3 * fit.equality) * sqrt(6 / at_equal) *
                  log((sqrt(1 + at_drag) + sqrt(at_drag + at_equal)) / (1 + sqrt(at_equal)));  /* 6 */
    fit.silk = 1.6 * pow(baryons, 0.52) * pow(matter, 0.73) * (1 + pow(10.4 * matter, -0.95)); /* 7 */
    fit.alpha_cold =
        pow(pow(46.9 * matter, 0.670) * (1 + pow(32.1 * matter, -0.532)), -share) *
        pow(pow(12.0 * matter, 0.424) * (1 + pow(45.0 * matter, -0.582)), -pow(share, 3)); /* 11 */
    fit.beta_cold = 1 / (1 + 0.944 / (1 + pow(458 * matter, -0.708)) *
                                 (pow(1 - share, pow(0.395 * matter, -0.0266)) - 1)); /* 12 */
    fit.alpha_baryon = 2.07 * fit.equality * fit.horizon * pow(1 + at_drag, -0.75) * y *
                       (-6 * root + (2 + 3 * y) * log((root + 1) / (root - 1))); /* 14 */
    fit.beta_node = 8.41 * pow(matter, 0.435);                                   /* 23 */
    fit.beta_baryon = 0.5 + share + (3 - 2 * share) * hypot(17.2 * matter, 1);   /* 24 */
    return fit;
}

/* Equations 19 and 20. */
static double pressureless(double q, double alpha, double beta) {
    double logarithm = log(M_E + 1.8 * beta * q);
    return logarithm / (logarithm + (14.2 / alpha + 386 / (1 + 69.9 * pow(q, 1.08))) * q * q);
}

/* Equations 16 to 22. */
static double transfer(const Fit *fit, double k) {
    double q = k / (13.41 * fit->equality), ks = k * fit->horizon, mixed = 1 / (1 + pow(ks / 5.4, 4)),
           cold = mixed * pressureless(q, 1, fit->beta_cold) +
                  (1 - mixed) * pressureless(q, fit->alpha_cold, fit->beta_cold),
           phase = ks / cbrt(1 + pow(fit->beta_node / ks, 3)),
           waves = pressureless(q, 1, 1) / (1 + pow(ks / 5.2, 2)) +
                   fit->alpha_baryon / (1 + pow(fit->beta_baryon / ks, 3)) * exp(-pow(k / fit->silk, 1.4));
    return fit->baryons * waves * sin(phase) / phase + (1 - fit->baryons) * cold;
}

/* Its rows do not depend on the box, as long as that is within their range. */
static Status tabulate_fit(PowerTable *table, NbodyConfig *config, Job *job) {
    enum { ROWS_A_DECADE = 128, FIRST_DECADE = -5, DECADES = 12 };
    if (isnan(config->omega_baryon)) config->omega_baryon = 0.049;
    if (isnan(config->n_s)) config->n_s = 0.9665;
    if (isnan(config->sigma8)) config->sigma8 = 0.8102;
    if (config->omega_baryon > config->omega_matter)
        return FAIL(BAD_INPUT, "omega_baryon=%g is above omega_matter=%g, which includes it",
                    config->omega_baryon, config->omega_matter);
    Fit fit = fit_for(config);
    *table = (PowerTable){.origin = "Eisenstein and Hu's spectrum", .count = DECADES * ROWS_A_DECADE + 1};
    TRY(POOL_ALLOCATE(&job->pool, table->rows, table->count));
    for (int row = 0; row < table->count; ++row) {
        double k = table->rows[row][0] = pow(10, FIRST_DECADE + (double)row / ROWS_A_DECADE);
        table->rows[row][1] = pow(k, config->n_s) * pow(transfer(&fit, k * config->hubble), 2);
    }
    return OK;
}

/* NaN if the table leaves out scales that count. */
static double find_sigma8(const PowerTable *table) {
    enum { NODES = 8192 };
    double first = fmax(table->rows[0][0], 1e-4), last = fmin(table->rows[table->count - 1][0], 100),
           step = log(last / first) / NODES, sum = 0;
    if (first > 0.01 || last < 1) return NAN;
    for (int node = 0; node < NODES; ++node) {
        double k = first * exp((node + 0.5) * step), x = 8 * k,
               window = 3 * (sin(x) - x * cos(x)) / (x * x * x);
        sum += k * k * k * power_table_at(table, k) * window * window;
    }
    return sqrt(sum * step / (2 * M_PI * M_PI));
}

/* A table that has been scaled once stays as it is. */
Status linear_power_open(PowerTable *table, NbodyConfig *config, Job *job, const Array *given) {
    bool generates = config->generate == UNIVERSE;
    *table = (PowerTable){0};
    if (array_given(given) && !config->expands)
        return job->ours ? OK : job_warn(job, "input_power is ignored; it is used only with omega_matter");
    if (array_given(given)) TRY(power_table_read(table, &job->pool, given));
    /* An ignored argument must not pass for what the bodies were made with. */
    if (!generates && job_has_argument(job, "sigma8")) config->sigma8 = NAN;
    if (!generates && job_has_argument(job, "n_s")) config->n_s = NAN;
    if (!generates && job_has_argument(job, "omega_baryon")) config->omega_baryon = NAN;
    if (!generates) return OK;
    if (table->count && (job_has_argument(job, "n_s") || job_has_argument(job, "omega_baryon")))
        TRY(job_warn(job, "n_s and omega_baryon are ignored; input_power gives the spectrum's shape"));
    if (!table->count) TRY(tabulate_fit(table, config, job));
    double own = find_sigma8(table), factor = pow(config->sigma8 / own, 2);
    if (isnan(config->sigma8)) {
        config->sigma8 = own > 0 && own <= 100 ? own : NAN;
        return isnan(own) ? OK
                          : job_remark(job, "input_power has sigma8 = %.4g, and is taken as today's.", own);
    }
    if (!(own > 0 && isfinite(own)))
        return FAIL(
            BAD_INPUT,
            "%s cannot be scaled to sigma8, which needs its power from k = 0.01 to 1 h/Mpc; leave sigma8 out",
            table->origin);
    for (int row = 0; row < table->count && fabs(factor - 1) > 1e-12; ++row) table->rows[row][1] *= factor;
    return OK;
}
