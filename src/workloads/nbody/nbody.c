/* The nbody workload: gravity by direct summation, stepped by kick-drift-kick. */
#include "base/log.h"
#include "workloads/nbody/encounter.h"
#include "workloads/nbody/frames.h"
#include "workloads/nbody/gravity.h"
#include "workloads/nbody/to_gadget.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    NbodyConfig config;
    const Array *arrays;
    int64_t sources;
    Bodies bodies;
    Gravity gravity;
    Frames frames;
    ExactSum *totals; /* on the device */
    double first_energy, energy_scale;
    bool observed, warned;
} Nbody;

static const SeriesColumn series[] = {
    {"time", 1}, {"kinetic", 1}, {"potential", 1}, {"energy", 1}, {"momentum", 3}, {"angular_momentum", 3},
    {0}};

/* One slice may hold all the bodies that have mass. */
static double shared_bytes(const Plan *plan, double share, double budget) {
    (void)budget;
    double bodies = ceil(share * (double)plan->items), sources = (double)((const Nbody *)plan->self)->sources;
    return plan->rank_bytes + bodies * plan->item_bytes + fmin(bodies, sources) * gravity_source_bytes();
}

static Status plan_job(void *state, Job *job, Array *arrays, Comm *comm, Plan *plan) {
    Nbody *self = state;
    NbodyConfig *config = &self->config;
    self->arrays = arrays;
    plan->item_name = "bodies";
    plan->item_bytes = BODY_BYTES + GRAVITY_BODY_BYTES;
    TRY(bodies_plan(config, job, arrays, comm, plan));
    TRY(nbody_settle_time(config));
    TRY(bodies_count_massive(&arrays[MASS], comm, &self->sources));
    if (self->sources > GRAVITY_SOURCE_LIMIT)
        return FAIL(BAD_INPUT, "%" PRId64 " bodies have mass; method=direct takes up to 2^30", self->sources);

    if (config->schedule.frame_every) TRY(frames_plan(&self->frames, config, arrays, comm));

    int64_t tracers = plan->items - self->sources;
    if (comm->size > 1) plan->bytes = shared_bytes;
    plan->rank_bytes = gravity_rank_bytes(self->sources) + image_bytes(&self->frames.image);
    plan->work = (double)plan->items * (double)plan->items;
    plan->effort = gravity_effort(self->sources, tracers);
    plan->exchange_bytes = gravity_exchange_bytes(self->sources);
    plan->schedule = &config->schedule;
    plan->time = &config->time;
    plan->series = series;
    plan->shown = nbody_arrays;
    snprintf(plan->summary, sizeof plan->summary, "%" PRId64 " %s%s, direct sum in %s, softening %g",
             plan->items, plan->items == 1 ? "body" : "bodies",
             tracers ? label_print(" (%s)", label_count(tracers, "tracer").text).text : "",
             config->precision == F32 ? "f32" : "f64", config->softening);
    return OK;
}

static Status measure(const void *state, Team *alone, double *speed) {
    const Nbody *self = state;
    double effort = gravity_effort(self->sources, self->arrays[POSITION].rows - self->sources);
    return gravity_measure(alone, (Precision)self->config.precision, (int64_t)fmax(sqrt(effort), 1), speed);
}

static Status create(void *state, Team *team) {
    Nbody *self = state;
    return bodies_create(&self->bodies, team, self->arrays);
}

static void kick_and_drift(Nbody *self, int kicks, bool drift) {
    LAUNCH(self->bodies.team->device, bodies_advance,
           (&(BodiesAdvance){self->bodies.columns, self->config.dt, kicks, drift}));
}

static Status prepare(void *state) {
    Nbody *self = state;
    Team *team = self->bodies.team;
    GravityLaw law = {(Precision)self->config.precision, self->config.G, self->config.softening};
    TRY(DEVICE_ALLOCATE(team->device, self->totals, TOTALS));
    if (self->config.schedule.frame_every) TRY(image_create(&self->frames.image, team));
    TRY(gravity_create(&self->gravity, team, law, self->bodies.columns, self->bodies.rows.first));
    device_fill(team->device, self->bodies.columns.acceleration, 0,
                3 * self->bodies.rows.count * sizeof(double));
    device_fill(team->device, self->bodies.columns.potential, 0, self->bodies.rows.count * sizeof(double));
    kick_and_drift(self, 0, false);
    TRY(gravity_warm_up(&self->gravity));
    double ignored[TOTALS];
    return bodies_sum(&self->bodies, self->totals, ignored);
}

/* A step's closing kick shares a pass with the next one's opening. Collective. */
static Status leapfrog(Nbody *self, int64_t steps, bool with_potential) {
    for (int64_t done = 0; done < steps; ++done) {
        kick_and_drift(self, done ? 2 : 1, true);
        TRY(gravity_evaluate(&self->gravity, with_potential && done + 1 == steps));
    }
    kick_and_drift(self, 1, false);
    return OK;
}

/* A marginally bound system has E near 0, so the error is measured against a part of K + |W| at the least. */
static void watch_energy(Nbody *self, double kinetic, double potential) {
    if (!self->observed) {
        self->observed = true;
        self->first_energy = kinetic + potential;
        self->energy_scale = fmax(fabs(self->first_energy), (kinetic - potential) / 10);
    }
    double change = fabs(kinetic + potential - self->first_energy);
    if (self->warned || !(change > 0.01 * self->energy_scale)) return;
    self->warned = true;
    log_warning("the energy has changed by %.3g%% at time %g, so the orbits are not to be trusted; lower dt "
                "from %g, or %s",
                100 * change / self->energy_scale, self->config.time, self->config.dt,
                self->config.softening > 0 ? "raise softening" : "set softening above 0");
}

static Status observe(Nbody *self, double *row) {
    double totals[TOTALS];
    TRY(bodies_sum(&self->bodies, self->totals, totals));
    row[0] = self->config.time;
    row[1] = totals[TOTAL_KINETIC];
    row[2] = totals[TOTAL_POTENTIAL];
    row[3] = row[1] + row[2];
    memcpy(row + 4, totals + TOTAL_MOMENTUM, 6 * sizeof *row);
    watch_energy(self, row[1], row[2]);
    return OK;
}

static Status advance(void *state, int64_t steps, double *row) {
    Nbody *self = state;
    NbodyConfig *config = &self->config;
    TRY(steps ? leapfrog(self, steps, row != NULL) : gravity_evaluate(&self->gravity, true));
    GravityFault fault;
    TRY(gravity_take_fault(&self->gravity, &fault));
    if (fault.found) {
        Encounter encounter = {fault.row, config->schedule.step + fault.evaluation + 1, !steps,
                               fault.evaluation + 1 < steps};
        return encounter_explain(&self->bodies, config, &self->arrays[POSITION], encounter);
    }
    config->time = nbody_time_at(config, config->schedule.step + steps);
    return row ? observe(self, row) : OK;
}

static Status save(void *state, Output *output) {
    const Nbody *self = state;
    TRY(bodies_save(&self->bodies, output));
    return to_gadget(&self->bodies, &self->config, output);
}

static Status draw(void *state, const char *path) {
    Nbody *self = state;
    return frames_draw(&self->frames, &self->bodies, path);
}

const Workload nbody_workload = {
    .name = "nbody",
    .summary = "Gravity between point masses.",
    .rate_unit = "interactions/s",
    .example = "workload=nbody generate=plummer count=4096 softening=0.02 dt=0.005 t_end=2",
    .parameters = nbody_parameters,
    .arrays = nbody_arrays,
    .size = sizeof(Nbody),
    .plan = plan_job,
    .measure = measure,
    .create = create,
    .prepare = prepare,
    .advance = advance,
    .save = save,
    .draw = draw,
};
