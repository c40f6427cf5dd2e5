/* The series: conserved quantities and the cluster's shape, with the same bits on any split. And the energy's
 * error, which tells a ruined run. */
#include "math/digest.h"
#include "math/exact.h"
#include "math/law.h"
#include "workloads/nbody/analysis/analysis.h"
#include <inttypes.h>

#define COLUMNS                                                                                       \
    {.name = "time", .width = 1}, {.name = "kinetic", .width = 1}, {.name = "potential", .width = 1}, \
        {.name = "energy", .width = 1}, {.name = "momentum", .width = 3},                             \
        {.name = "angular_momentum", .width = 3}, {.name = "virial_ratio", .width = 1},               \
        {.name = "lagrangian_radius_10", .width = 1}, {.name = "lagrangian_radius_50", .width = 1},   \
        {.name = "lagrangian_radius_90", .width = 1}, {.name = "centre", .width = 3, .late = true},   \
        {.name = "core_radius", .width = 1, .late = true}, {                                          \
        .name = "bound_mass", .width = 1, .late = true                                                \
    }
enum {
    ROW_TIME,
    ROW_KINETIC,
    ROW_POTENTIAL,
    ROW_ENERGY,
    ROW_MOMENTA,
    ROW_BOX_ERROR = ROW_MOMENTA + 3,
    ROW_VIRIAL = ROW_MOMENTA + 6,
    ROW_SHAPE,
    ROW_EXTERNAL = ROW_SHAPE + sizeof(Shape) / sizeof(double)
};

static bool is_in_orbit(const BodySystem *bodies) {
    return bodies->law.external.count;
}

static bool is_in_box(const BodySystem *bodies) {
    return bodies->config->box > 0;
}

/* Tracers alone keep their own energies in a fixed potential, so the guard takes the sum of those. */
static bool has_only_tracers(const BodySystem *bodies) {
    return is_in_orbit(bodies) && !bodies->masses.sources;
}

const SeriesColumn *observer_series(const BodySystem *bodies) {
    static const SeriesColumn alone[] = {COLUMNS, {0}},
                              in_orbit[] = {COLUMNS, {.name = "external", .width = 1}, {0}};
    static const SeriesColumn in_box[] = {{.name = "time", .width = 1},
                                          {.name = "kinetic", .width = 1},
                                          {.name = "potential", .width = 1},
                                          {.name = "energy", .width = 1},
                                          {.name = "momentum", .width = 3},
                                          {.name = "energy_error", .width = 1},
                                          {0}};
    return is_in_box(bodies) ? in_box : is_in_orbit(bodies) ? in_orbit : alone;
}

Status observer_allocate(Observer *self, const BodySystem *bodies) {
    *self = (Observer){.bodies = bodies};
    TRY(shape_allocate(&self->shaper, bodies));
    return DEVICE_ALLOCATE(bodies->team->device, self->totals, TOTALS);
}

/* What the integrator's own energy has more, for each unit of TOTAL_SHADOW. */
static double shadow_weight(const BodySystem *bodies) {
    const NbodyConfig *config = bodies->config;
    return is_in_orbit(bodies) && nbody_integrators[integrator_slot(config)]->has_shadow && !isnan(config->dt)
               ? config->dt * config->dt
               : 0;
}

static uint64_t digest_list(const List *list, int place) {
    uint64_t sum = 0;
    for (int k = 0; k < list->count; ++k) sum += digest_word(digest_word(bits_of(list->values[k]), k), place);
    return sum;
}

/* Each force counts by its numbers, or as −1 if it has none. */
static uint64_t add_force_law(const BodySystem *bodies, uint64_t sum) {
    int place = 3;
    sum += digest_word(bits_of(bodies->config->G), 1) + digest_word(bits_of(bodies->config->softening), 2);
    for (int k = 0; k < bodies->force_count; ++k) {
        const Parameter *row = bodies->forces[k].kind->parameters;
        if (!row) sum += digest_word(bits_of(-1), place++);
        for (; row && row->name; ++row) {
            const void *value = parameter_value(row, force_state(bodies, k));
            if (row->kind == PARAMETER_REAL) sum += digest_word(bits_of(*(const double *)value), place++);
            if (row->kind == PARAMETER_LIST) sum += digest_list(value, place++);
        }
    }
    if (pair_law_of(&bodies->law.softening) != ONE_PLUMMER)
        sum += digest_list(&bodies->config->softenings, -1 - bodies->law.softening.kernel);
    const NbodyConfig *config = bodies->config;
    if (is_in_box(bodies)) sum += digest_word(bits_of(config->box), -3);
    if (config->expands)
        sum += digest_list(&(List){3, {config->omega_matter, config->omega_lambda, config->time}}, -4);
    sum += bits_of(shadow_weight(bodies));
    return sum;
}

static Status add_up(const Observer *self, bool of_motion, double totals[TOTALS]) {
    Team *team = self->bodies->team;
    ExactSum sums[TOTALS];
    device_fill(team->device, self->totals, 0, sizeof sums);
    BodiesTotals work = {.bodies = self->bodies->columns,
                         .totals = self->totals,
                         .external = self->bodies->law.external,
                         .of_tracers = has_only_tracers(self->bodies),
                         .of_motion = of_motion};
    memcpy(work.drift, self->first + FIRST_DRIFT, sizeof work.drift);
    LAUNCH(team->device, bodies_totals, &work);
    TRY(team_copy(team, sums, self->totals, sizeof sums));
    for (int k = 0; k < TOTALS; ++k) exact_normalise(&sums[k]);
    TRY(team_reduce(team, sums, TOTALS * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    for (int k = 0; k < TOTALS; ++k) totals[k] = exact_value(&sums[k]);
    return OK;
}

static Status find_totals(Observer *self, double totals[TOTALS]) {
    TRY(add_up(self, false, totals));
    self->checksum = add_force_law(self->bodies, digest_word(bits_of(totals[TOTAL_CHECKSUM]), 0));
    return OK;
}

bool observer_follows_steps(const Observer *self) {
    const BodySystem *bodies = self->bodies;
    bool mutual =
        bodies->gives & GIVES_LAW && nbody_integrators[integrator_slot(bodies->config)]->keeps_momentum;
    return bodies->config->expands || (is_in_orbit(bodies) && bodies->masses.sources > 1 && !mutual);
}

/* The stored velocities are √a dx/dt, so the peculiar kinetic energy K is a times theirs. */
static Status follow_expansion(Observer *self, double dt, double scale) {
    double before = self->last_scale * self->last_scale * self->motion[TOTAL_KINETIC];
    if (dt == 0 && scale == self->last_scale) return OK;
    TRY(add_up(self, false, self->motion));
    if (dt != 0) self->cosmic_work += dt / 2 * (before + scale * scale * self->motion[TOTAL_KINETIC]);
    self->last_scale = scale;
    return OK;
}

/* The stray momentum is what the external impulse leaves unexplained. It arises where the bodies' own forces
 * are strong, and so moves with those bodies. Leapfrog's impulse is a trapezium's, and the others' is all but
 * exact. */
Status observer_follow(Observer *self, double dt, double scale) {
    if (self->bodies->config->expands) return follow_expansion(self, dt, scale);
    double now[TOTALS],
        *before = self->motion,
        curved = nbody_integrators[integrator_slot(self->bodies->config)]->has_shadow ? 0 : dt * dt / 12;
    TRY(add_up(self, true, now));
    for (int c = 0; c < 3 && dt != 0 && now[MOTION_WEIGHT] > 0 && before[MOTION_WEIGHT] > 0; ++c) {
        double impulse = dt / 2 * (before[MOTION_FORCE + c] + now[MOTION_FORCE + c]) +
                         curved * (before[MOTION_CHANGE + c] - now[MOTION_CHANGE + c]),
               speed = (before[MOTION_VELOCITY + c] / before[MOTION_WEIGHT] +
                        now[MOTION_VELOCITY + c] / now[MOTION_WEIGHT]) /
                       2;
        self->orbit[ORBIT_STRAY] +=
            speed * (now[MOTION_MOMENTUM + c] - before[MOTION_MOMENTUM + c] - impulse);
    }
    memcpy(before, now, sizeof now);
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

/* In a box, a K + a W + ∫ K da stays as it is (Layzer 1963; Irvine 1961). This is its first term. */
static double scaled_kinetic(const Observer *self, const double totals[TOTALS]) {
    const NbodyConfig *config = self->bodies->config;
    return config->expands ? config->time * config->time * totals[TOTAL_KINETIC]
                           : inner_kinetic(self, totals);
}

/* A smooth box starts with next to no energy, so the error is relative to the terms as they are now. The
 * potential is a small difference of large ones, whose size is that of all mass within two mean spacings. */
static double box_error(const Observer *self, const double totals[TOTALS]) {
    const BodySystem *bodies = self->bodies;
    double kinetic = scaled_kinetic(self, totals), potential = totals[TOTAL_POTENTIAL],
           mass = totals[TOTAL_MASS],
           near = 4 * M_PI * bodies->law.G * mass * mass / bodies->config->box /
                  pow((double)bodies->set.total, 2.0 / 3),
           scale = kinetic + fabs(self->cosmic_work) + fabs(potential) + near;
    return scale > 0 ? fabs(kinetic + potential + self->cosmic_work - self->first[FIRST_ENERGY]) / scale : 0;
}

Status observer_begin(Observer *self, const Job *job) {
    double totals[TOTALS], *first = self->first;
    uint64_t saved = 0;
    TRY(find_totals(self, totals));
    self->worst_step = 0;
    self->last_scale = 0;
    if (job && job_run_numbers(job, "_checksum", H5T_NATIVE_UINT64, 1, &saved) && saved == self->checksum &&
        job_run_numbers(job, "_first_state", H5T_NATIVE_DOUBLE, FIRST_VALUES, first) &&
        job_run_numbers(job, "_worst_step", H5T_NATIVE_INT64, 1, &self->worst_step) &&
        (!self->bodies->config->expands ||
         job_run_numbers(job, "_cosmic_work", H5T_NATIVE_DOUBLE, 1, &self->cosmic_work)) &&
        (!is_in_orbit(self->bodies) ||
         job_run_numbers(job, "_orbit", H5T_NATIVE_DOUBLE, ORBIT_VALUES, self->orbit)))
        return OK;
    for (int c = 0; c < 3; ++c)
        first[FIRST_DRIFT + c] = totals[TOTAL_MASS] > 0 ? totals[TOTAL_MOMENTUM + c] / totals[TOTAL_MASS] : 0;
    TRY(find_totals(self, totals));
    /* A marginally bound system has E near 0, so the scale is a part of K + |W| at the least. */
    double kinetic = scaled_kinetic(self, totals), potential = totals[TOTAL_POTENTIAL];
    self->cosmic_work = 0;
    first[FIRST_ENERGY] = kinetic + potential;
    first[FIRST_SCALE] = fmax(fabs(first[FIRST_ENERGY]), (kinetic - potential) / 10);
    if (!is_in_orbit(self->bodies)) return OK;
    /* A lone body, or a cloud that is all but cold and weightless, has no scale that its orbit's error could
     * meet. */
    self->orbit[ORBIT_SCALE] = totals[TOTAL_KINETIC] + fabs(totals[TOTAL_VIRIAL]);
    self->orbit[ORBIT_SHADOW] = totals[TOTAL_SHADOW];
    self->orbit[ORBIT_STRAY] = 0;
    first[FIRST_ENERGY] = totals[TOTAL_KINETIC] + potential + totals[TOTAL_EXTERNAL];
    if (has_only_tracers(self->bodies) || first[FIRST_SCALE] < 1e-7 * self->orbit[ORBIT_SCALE])
        first[FIRST_SCALE] = self->orbit[ORBIT_SCALE];
    return OK;
}

/* In an external potential only the whole energy is conserved, but it must be to the cluster's own scale.
 * Leapfrog's rises and falls along the orbit by an amount that is known, and that is judged on the orbit's
 * scale. */
static double energy_error(const Observer *self, const double totals[TOTALS]) {
    if (is_in_box(self->bodies)) return box_error(self, totals);
    bool in_orbit = is_in_orbit(self->bodies);
    double kinetic = in_orbit ? totals[TOTAL_KINETIC] : inner_kinetic(self, totals),
           scale = self->first[FIRST_SCALE],
           change = kinetic + totals[TOTAL_POTENTIAL] + totals[TOTAL_EXTERNAL] - self->first[FIRST_ENERGY];
    if (!(scale > 0)) return 0;
    if (!in_orbit) return fabs(change) / scale;
    double own = change + shadow_weight(self->bodies) * (totals[TOTAL_SHADOW] - self->orbit[ORBIT_SHADOW]);
    /* Where `dt` is too long for the impulse to be known, the error is better without it. */
    return fmax(fmin(fabs(own), fabs(own - self->orbit[ORBIT_STRAY])) / scale,
                fabs(change) / fmax(self->orbit[ORBIT_SCALE], scale));
}

Status observer_save(const Observer *self, Output *output) {
    TRY(output_group(output, "run"));
    TRY(output_real(output, "run", "energy_error", self->energy_error));
    TRY(output_numbers(output, "run", "_first_state", H5T_NATIVE_DOUBLE, FIRST_VALUES, self->first));
    if (is_in_orbit(self->bodies))
        TRY(output_numbers(output, "run", "_orbit", H5T_NATIVE_DOUBLE, ORBIT_VALUES, self->orbit));
    if (self->bodies->config->expands) TRY(output_real(output, "run", "_cosmic_work", self->cosmic_work));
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
    if (observer_follows_steps(self) && nbody_integrators[slot]->has_step_sizes)
        text_append(ruin, MESSAGE_LIMIT, ", or a dt well under the cluster's crossing time");
    for (int k = 0; k < self->bodies->force_count; ++k)
        if (self->bodies->forces[k].kind->remedy)
            text_append(ruin, MESSAGE_LIMIT, "%s", self->bodies->forces[k].kind->remedy);
    text_append(ruin, MESSAGE_LIMIT,
                ". To accept the error, give a wider energy_tolerance, with --resume to go on from here");
}

Status observer_warm_up(Observer *self) {
    double totals[TOTALS];
    TRY(find_totals(self, totals));
    return has_only_tracers(self->bodies) || is_in_box(self->bodies)
               ? OK
               : shape_find(&self->shaper, totals, &(Shape){0});
}

Status observer_fill(Observer *self, double *row) {
    const NbodyConfig *config = self->bodies->config;
    double totals[TOTALS];
    TRY(find_totals(self, totals));
    int64_t worst = 0;
    if (self->bodies->worst)
        TRY(team_total(self->bodies->team, &worst, self->bodies->worst, 1, MPI_INT64_T, MPI_MAX));
    self->worst_step = larger(self->worst_step, worst);
    self->energy_error = energy_error(self, totals);
    if (has_only_tracers(self->bodies)) memset(totals, 0, sizeof totals);
    row[ROW_TIME] = config->time;
    double scale = config->expands ? config->time : 1;
    row[ROW_KINETIC] = totals[TOTAL_KINETIC] * scale;
    row[ROW_POTENTIAL] = totals[TOTAL_POTENTIAL] / scale;
    row[ROW_EXTERNAL] = totals[TOTAL_EXTERNAL];
    row[ROW_ENERGY] = row[ROW_KINETIC] + row[ROW_POTENTIAL] + row[ROW_EXTERNAL];
    memcpy(row + ROW_MOMENTA, totals + TOTAL_MOMENTUM, 6 * sizeof *row);
    double kinetic = is_in_orbit(self->bodies) ? inner_kinetic(self, totals) : row[ROW_KINETIC];
    row[ROW_VIRIAL] = row[ROW_POTENTIAL] < 0 ? -kinetic / row[ROW_POTENTIAL] : NAN;
    if (!isfinite(row[ROW_ENERGY]))
        return FAIL(FAILED, "the energy is not finite at time %g; check G, dt and the units", config->time);
    if (is_in_box(self->bodies)) {
        row[ROW_BOX_ERROR] = self->energy_error;
        return OK;
    }
    Shape shape;
    TRY(shape_find(&self->shaper, totals, &shape));
    memcpy(row + ROW_SHAPE, &shape, sizeof shape);
    return OK;
}
