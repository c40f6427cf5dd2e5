#include "workloads/nbody/observe.h"
#include "base/log.h"
#include "math/exact.h"

const SeriesColumn nbody_series[] = {{"time", 1},
                                     {"kinetic", 1},
                                     {"potential", 1},
                                     {"energy", 1},
                                     {"momentum", 3},
                                     {"angular_momentum", 3},
                                     {"virial_ratio", 1},
                                     {"lagrangian_radius_10", 1},
                                     {"lagrangian_radius_50", 1},
                                     {"lagrangian_radius_90", 1},
                                     {0}};
enum {
    ROW_TIME,
    ROW_KINETIC,
    ROW_POTENTIAL,
    ROW_ENERGY,
    ROW_MOMENTA,
    ROW_VIRIAL = ROW_MOMENTA + 6,
    ROW_RADII
};

/* Passes over the bodies; four fix 33 bits of a squared radius. */
enum { SHELL_PASSES = 4 };

Status observer_create(Observer *self, const Bodies *bodies) {
    Device *device = bodies->team->device;
    *self = (Observer){bodies, .on_host = device_allocate(device, (int64_t)RADII * SHELL_BINS,
                                                          sizeof(int64_t), MEMORY_PINNED)};
    if (!self->on_host) return FAILED;
    TRY(DEVICE_ALLOCATE(device, self->totals, TOTALS));
    return DEVICE_ALLOCATE(device, self->shells, (int64_t)RADII * SHELL_BINS);
}

static Status find_totals(const Observer *self, double totals[TOTALS]) {
    Team *team = self->bodies->team;
    ExactSum sums[TOTALS];
    device_fill(team->device, self->totals, 0, sizeof sums);
    LAUNCH(team->device, bodies_totals, (&(BodiesTotals){self->bodies->columns, self->totals}));
    TRY(team_total(team, sums, self->totals, TOTALS * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    for (int k = 0; k < TOTALS; ++k) totals[k] = exact_value(&sums[k]);
    return OK;
}

/* The distance of the body that brings the enclosed mass up to each part, found a digit at a time. */
static Status find_radii(const Observer *self, const double totals[TOTALS], double radii[RADII]) {
    static const int tenths[RADII] = {1, 5, 9};
    Team *team = self->bodies->team;
    BodiesShells work = {self->bodies->columns, .weight = 0x1p59 / totals[TOTAL_MASS], .bins = self->shells};
    for (int c = 0; c < 3; ++c) work.centre[c] = totals[TOTAL_MOMENT + c] / totals[TOTAL_MASS];
    int64_t missing[RADII] = {0}, *bins = self->on_host;
    for (int pass = 0; pass < SHELL_PASSES; ++pass) {
        work.shift = 63 - (pass + 1) * SHELL_BITS;
        device_fill(team->device, work.bins, 0, sizeof *bins * RADII * SHELL_BINS);
        LAUNCH(team->device, bodies_shells, &work);
        TRY(team_total(team, bins, work.bins, RADII * SHELL_BINS, MPI_INT64_T, MPI_SUM));
        int64_t all = 0;
        for (int bin = 0; !pass && bin < SHELL_BINS; ++bin) all += bins[bin];
        for (int k = RADII - 1; k >= 0; --k) {
            int64_t row = k, bin = 0;
            while (row && work.prefixes[row - 1] == work.prefixes[k]) --row;
            if (!pass) missing[k] = divide_up(all * tenths[k], 10);
            for (; bin + 1 < SHELL_BINS && bins[row * SHELL_BINS + bin] < missing[k]; ++bin)
                missing[k] -= bins[row * SHELL_BINS + bin];
            work.prefixes[k] = work.prefixes[k] << SHELL_BITS | (uint64_t)bin;
        }
    }
    for (int k = 0; k < RADII; ++k) {
        uint64_t bits = work.prefixes[k] << work.shift;
        memcpy(&radii[k], &bits, sizeof bits);
        radii[k] = sqrt(radii[k]);
    }
    return OK;
}

/* A marginally bound system has E near 0, so the error is measured against a part of K + |W| at the least. */
static void watch_energy(Observer *self, const NbodyConfig *config, double kinetic, double potential) {
    if (!self->started) {
        self->started = true;
        self->first_energy = kinetic + potential;
        self->energy_scale = fmax(fabs(self->first_energy), (kinetic - potential) / 10);
    }
    double change = fabs(kinetic + potential - self->first_energy);
    if (self->warned || !(change > 0.01 * self->energy_scale)) return;
    self->warned = true;
    bool hermite = config->integrator == HERMITE;
    log_warning("the energy has changed by %.3g%% at time %g, so the orbits are not to be trusted; lower %s "
                "from %g, or %s",
                100 * change / self->energy_scale, config->time, hermite ? "eta" : "dt",
                hermite ? config->eta : config->dt,
                config->softening > 0 ? "raise softening"
                : hermite             ? "set softening above 0"
                                      : "set softening above 0, or use integrator=hermite");
}

Status observer_fill(Observer *self, const NbodyConfig *config, double *row) {
    double totals[TOTALS];
    TRY(find_totals(self, totals));
    row[ROW_TIME] = config->time;
    row[ROW_KINETIC] = totals[TOTAL_KINETIC];
    row[ROW_POTENTIAL] = totals[TOTAL_POTENTIAL];
    row[ROW_ENERGY] = row[ROW_KINETIC] + row[ROW_POTENTIAL];
    memcpy(row + ROW_MOMENTA, totals + TOTAL_MOMENTUM, 6 * sizeof *row);
    row[ROW_VIRIAL] = row[ROW_POTENTIAL] < 0 ? -row[ROW_KINETIC] / row[ROW_POTENTIAL] : NAN;
    watch_energy(self, config, row[ROW_KINETIC], row[ROW_POTENTIAL]);
    for (int k = 0; k < RADII; ++k) row[ROW_RADII + k] = NAN;
    return totals[TOTAL_MASS] > 1e-280 ? find_radii(self, totals, row + ROW_RADII) : OK;
}
