/* The series: conserved quantities and the cluster's shape, with the same bits on any split. And the energy's
 * error, which tells a ruined run. */
#include "math/digest.h"
#include "math/exact.h"
#include "workloads/nbody/analysis/analysis.h"
#include <inttypes.h>

const SeriesColumn nbody_series[] = {{.name = "time", .width = 1},
                                     {.name = "kinetic", .width = 1},
                                     {.name = "potential", .width = 1},
                                     {.name = "energy", .width = 1},
                                     {.name = "momentum", .width = 3},
                                     {.name = "angular_momentum", .width = 3},
                                     {.name = "virial_ratio", .width = 1},
                                     {.name = "lagrangian_radius_10", .width = 1},
                                     {.name = "lagrangian_radius_50", .width = 1},
                                     {.name = "lagrangian_radius_90", .width = 1},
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

Status observer_allocate(Observer *self, const BodySystem *bodies) {
    Device *device = bodies->team->device;
    *self = (Observer){.bodies = bodies};
    self->on_host = device_allocate(device, (int64_t)RADII * SHELL_BINS, sizeof(int64_t), MEMORY_PINNED);
    if (!self->on_host) return FAILED;
    TRY(DEVICE_ALLOCATE(device, self->totals, TOTALS));
    return DEVICE_ALLOCATE(device, self->shells, (int64_t)RADII * SHELL_BINS);
}

/* Each force counts by its real parameters, or as −1 if it has none. */
static uint64_t add_force_law(const BodySystem *bodies, uint64_t sum) {
    int place = 3;
    sum += digest_word(bits_of(bodies->config->G), 1) + digest_word(bits_of(bodies->config->softening), 2);
    for (int k = 0; k < bodies->force_count; ++k) {
        const Parameter *row = bodies->forces[k].kind->parameters;
        if (!row) sum += digest_word(bits_of(-1), place++);
        for (; row && row->name; ++row)
            if (row->kind == PARAMETER_REAL)
                sum += digest_word(bits_of(*(const double *)parameter_value(row, force_state(bodies, k))),
                                   place++);
    }
    return sum;
}

static Status find_totals(Observer *self, double totals[TOTALS]) {
    Team *team = self->bodies->team;
    ExactSum sums[TOTALS];
    device_fill(team->device, self->totals, 0, sizeof sums);
    BodiesTotals work = {.bodies = self->bodies->columns, .totals = self->totals};
    memcpy(work.drift, self->first + FIRST_DRIFT, sizeof work.drift);
    LAUNCH(team->device, bodies_totals, &work);
    TRY(team_copy(team, sums, self->totals, sizeof sums));
    for (int k = 0; k < TOTALS; ++k) exact_normalise(&sums[k]);
    TRY(team_reduce(team, sums, TOTALS * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    for (int k = 0; k < TOTALS; ++k) totals[k] = exact_value(&sums[k]);
    self->checksum = add_force_law(self->bodies, digest_word(bits_of(totals[TOTAL_CHECKSUM]), 0));
    return OK;
}

/* The distance of the body that brings the enclosed mass up to each part, found a digit at a time. */
static Status find_radii(const Observer *self, const double totals[TOTALS], double radii[RADII]) {
    static const int tenths[RADII] = {1, 5, 9};
    Team *team = self->bodies->team;
    BodiesShells work = {
        .bodies = self->bodies->columns, .weight = 0x1p59 / totals[TOTAL_MASS], .bins = self->shells};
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

/* The kinetic energy about the centre of mass, which with the tree strays a little from its first velocity.
 */
static double inner_kinetic(const Observer *self, const double totals[TOTALS]) {
    double kinetic = totals[TOTAL_INNER], mass = totals[TOTAL_MASS];
    for (int c = 0; c < 3 && mass > 0; ++c) {
        double stray = totals[TOTAL_MOMENTUM + c] / mass - self->first[FIRST_DRIFT + c];
        kinetic -= mass * stray * stray / 2;
    }
    return kinetic;
}

Status observer_begin(Observer *self, const Job *job) {
    double totals[TOTALS], *first = self->first;
    uint64_t saved = 0;
    TRY(find_totals(self, totals));
    self->worst_step = 0;
    if (job && job_run_numbers(job, "_checksum", H5T_NATIVE_UINT64, 1, &saved) && saved == self->checksum &&
        job_run_numbers(job, "_first_state", H5T_NATIVE_DOUBLE, FIRST_VALUES, first) &&
        job_run_numbers(job, "_worst_step", H5T_NATIVE_INT64, 1, &self->worst_step))
        return OK;
    for (int c = 0; c < 3; ++c)
        first[FIRST_DRIFT + c] = totals[TOTAL_MASS] > 0 ? totals[TOTAL_MOMENTUM + c] / totals[TOTAL_MASS] : 0;
    TRY(find_totals(self, totals));
    /* A marginally bound system has E near 0, so the scale is a part of K + |W| at the least. */
    double kinetic = inner_kinetic(self, totals), potential = totals[TOTAL_POTENTIAL];
    first[FIRST_ENERGY] = kinetic + potential;
    first[FIRST_SCALE] = fmax(fabs(first[FIRST_ENERGY]), (kinetic - potential) / 10);
    return OK;
}

Status observer_save(const Observer *self, Output *output) {
    TRY(output_group(output, "run"));
    TRY(output_real(output, "run", "energy_error", self->energy_error));
    TRY(output_numbers(output, "run", "_first_state", H5T_NATIVE_DOUBLE, FIRST_VALUES, self->first));
    TRY(output_integer(output, "run", "_worst_step", self->worst_step));
    return output_numbers(output, "run", "_checksum", H5T_NATIVE_UINT64, 0, &self->checksum);
}

void observer_judge(const Observer *self, char ruin[MESSAGE_LIMIT]) {
    const NbodyConfig *config = self->bodies->config;
    double step_error = 0;
    int64_t bits = self->worst_step >> ROW_BITS << ROW_BITS;
    memcpy(&step_error, &bits, sizeof bits);
    if (self->energy_error > config->energy_tolerance)
        snprintf(ruin, MESSAGE_LIMIT,
                 "the energy's error is %.3g at time %g, above energy_tolerance=%g, so the orbits are not to "
                 "be trusted",
                 self->energy_error, config->time, config->energy_tolerance);
    else if (step_error > config->energy_tolerance)
        snprintf(ruin, MESSAGE_LIMIT,
                 "by time %g, a step was too long for the tracer or light body in row %" PRId64
                 ": its energy's error in that step, %.3g, is above energy_tolerance=%g",
                 config->time, self->worst_step - bits, step_error, config->energy_tolerance);
    else
        return;
    int slot = integrator_slot(config);
    text_append(ruin, MESSAGE_LIMIT, "; start again with %s, or %s",
                nbody_integrators[slot]->advise(&config->integrators[slot], self->bodies).text,
                config->softening > 0 ? "a larger softening" : "softening above 0");
    for (int k = 0; k < self->bodies->force_count; ++k)
        if (self->bodies->forces[k].kind->remedy)
            text_append(ruin, MESSAGE_LIMIT, "%s", self->bodies->forces[k].kind->remedy);
    text_append(ruin, MESSAGE_LIMIT,
                ". To accept the error, give a wider energy_tolerance, with --resume to go on from here");
}

Status observer_fill(Observer *self, double *row) {
    const NbodyConfig *config = self->bodies->config;
    double totals[TOTALS];
    TRY(find_totals(self, totals));
    int64_t worst = 0;
    if (self->bodies->worst)
        TRY(team_total(self->bodies->team, &worst, self->bodies->worst, 1, MPI_INT64_T, MPI_MAX));
    self->worst_step = larger(self->worst_step, worst);
    row[ROW_TIME] = config->time;
    row[ROW_KINETIC] = totals[TOTAL_KINETIC];
    row[ROW_POTENTIAL] = totals[TOTAL_POTENTIAL];
    row[ROW_ENERGY] = row[ROW_KINETIC] + row[ROW_POTENTIAL];
    memcpy(row + ROW_MOMENTA, totals + TOTAL_MOMENTUM, 6 * sizeof *row);
    row[ROW_VIRIAL] = row[ROW_POTENTIAL] < 0 ? -row[ROW_KINETIC] / row[ROW_POTENTIAL] : NAN;
    if (!isfinite(row[ROW_ENERGY]))
        return FAIL(FAILED, "the energy is not finite at time %g; check G, dt and the units", config->time);
    double change = fabs(inner_kinetic(self, totals) + row[ROW_POTENTIAL] - self->first[FIRST_ENERGY]);
    self->energy_error = self->first[FIRST_SCALE] > 0 ? change / self->first[FIRST_SCALE] : 0;
    for (int k = 0; k < RADII; ++k) row[ROW_RADII + k] = NAN;
    return totals[TOTAL_MASS] > 1e-280 ? find_radii(self, totals, row + ROW_RADII) : OK;
}
