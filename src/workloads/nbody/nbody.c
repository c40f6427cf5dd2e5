/* The nbody workload: gravity by the direct sum or the tree, stepped by kick-drift-kick or by Hermite's
 * scheme. */
#include "base/log.h"
#include "workloads/nbody/encounter.h"
#include "workloads/nbody/frames.h"
#include "workloads/nbody/hermite.h"
#include "workloads/nbody/observe.h"
#include "workloads/nbody/rounding.h"
#include "workloads/nbody/to_gadget.h"
#include "workloads/nbody/tree.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    NbodyConfig config;
    const Job *job;
    const Array *arrays;
    Plan *plan;
    Field shown[NBODY_ARRAYS + 1];
    Masses masses;
    Bodies bodies;
    Gravity gravity;
    TreeGravity tree;
    Hermite hermite;
    Frames frames;
    Observer observer;
    Rounding rounding;
    int64_t rounding_step; /* at which it was last checked */
    double dt;             /* of the steps being taken */
    bool begun;
} Nbody;

enum { STEPS_BETWEEN_ROUNDING_CHECKS = 256 };

/* One slice may hold all the bodies that have mass. */
static double shared_bytes(const Plan *plan, double share, double budget) {
    (void)budget;
    double bodies = ceil(share * (double)plan->items),
           sources = (double)((const Nbody *)plan->self)->masses.sources;
    return plan->rank_bytes + bodies * plan->item_bytes + fmin(bodies, sources) * gravity_source_bytes();
}

static void hint_at_tree(const Nbody *self, const Plan *plan) {
    const NbodyConfig *config = &self->config;
    double build = plan->device->backend->host_memory ? 0 : 2e9,
           gain = gravity_effort(self->masses.sources, plan->items - self->masses.sources) /
                  (tree_effort(plan->items) + build);
    if (gain >= 10 && plan->items <= TREE_BODY_LIMIT && config->schedule.steps > config->schedule.step)
        log_info("Hint: method=tree would take these steps about %.0f times as fast, with force errors near "
                 "0.1%%%s.",
                 gain, config->softening > 0 ? "" : "; give it a softening");
}

static Status plan_forces(Nbody *self, int ranks, Plan *plan) {
    const NbodyConfig *config = &self->config;
    double count = (double)plan->items;
    plan->work = count * count;
    if (config->method == TREE) {
        if (config->integrator == HERMITE)
            return FAIL(BAD_INPUT,
                        "method=tree goes with integrator=leapfrog only; use that, or method=direct");
        if (plan->items > TREE_BODY_LIMIT)
            return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; method=tree takes up to 3.9e8",
                        plan->items);
        plan->rate_unit = "bodies/s";
        plan->work = count;
        plan->rank_bytes = tree_rank_bytes(plan->items, (Precision)config->precision);
        plan->effort = tree_effort(plan->items);
        plan->exchange_bytes = 56 * count;
    } else if (config->integrator == HERMITE) {
        if (plan->items > GRAVITY_SOURCE_LIMIT)
            return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; integrator=hermite takes up to 2^30",
                        plan->items);
        /* Ranks meet at every block step, in which some n^(2/3) bodies are active. */
        plan->rank_bytes = hermite_rank_bytes(plan->items, self->masses.sources);
        plan->effort = 4 * cbrt(count * count) * (double)self->masses.sources;
        plan->exchange_bytes = cbrt(count * count) * sizeof(HermiteForce);
        if (plan->chosen) hint_at_tree(self, plan);
    } else {
        if (self->masses.sources > GRAVITY_SOURCE_LIMIT)
            return FAIL(BAD_INPUT, "%" PRId64 " bodies have mass; method=direct takes up to 2^30",
                        self->masses.sources);
        if (ranks > 1) plan->bytes = shared_bytes;
        plan->rank_bytes = gravity_rank_bytes(self->masses.sources);
        plan->effort = gravity_effort(self->masses.sources, plan->items - self->masses.sources);
        plan->exchange_bytes = gravity_exchange_bytes(self->masses.sources);
        hint_at_tree(self, plan);
    }
    return OK;
}

static Status choose_integrator(Nbody *self, Job *job, Plan *plan) {
    NbodyConfig *config = &self->config;
    if (config->integrator == NO_INTEGRATOR) plan->chosen = "integrator";
    nbody_settle_integrator(config);
    if (config->integrator == HERMITE) return OK;
    if (array_given(&self->arrays[STEP_SIZE]) && !job->ours)
        TRY(job_warn(job, "step_size is ignored; it is used only with integrator=hermite"));
    return plan->chosen && (job->ours ? job_has_argument(job, "eta") : job_find(job, "eta") != NULL)
               ? job_warn(job, "eta is ignored; it is used only with integrator=hermite")
               : OK;
}

static Status plan_job(void *state, Job *job, Array *arrays, Comm *comm, Plan *plan) {
    Nbody *self = state;
    NbodyConfig *config = &self->config;
    self->job = job;
    self->arrays = arrays;
    self->plan = plan;
    plan->item_name = "bodies";
    plan->item_bytes = BODY_BYTES + GRAVITY_BODY_BYTES;
    TRY(bodies_plan(config, job, arrays, comm, plan));
    TRY(nbody_settle_time(config, job));
    TRY(choose_integrator(self, job, plan));
    TRY(bodies_weigh(&arrays[MASS], comm, &self->masses));
    TRY(plan_forces(self, comm->size, plan));
    if (config->schedule.frame_every) TRY(frames_plan(&self->frames, config, arrays, comm));

    int64_t tracers = plan->items - self->masses.sources;
    plan->rank_bytes +=
        image_bytes(&self->frames.image) + OBSERVER_BYTES + (config->precision == F32 ? ROUNDING_BYTES : 0);
    plan->schedule = &config->schedule;
    plan->time = &config->time;
    plan->series = nbody_series;
    plan->shown = memcpy(self->shown, nbody_arrays, NBODY_ARRAYS * sizeof *nbody_arrays);
    Label forces = config->method == TREE ? label_print("tree with theta %g", config->theta)
                                          : label_print("direct sum"),
          steps = config->integrator == HERMITE
                      ? label_print(", Hermite block steps (integrator=hermite) with eta %g", config->eta)
                      : label_print("%s", config->integrator == LEAPFROG ? ", leapfrog" : "");
    snprintf(plan->summary, sizeof plan->summary, "%" PRId64 " %s%s, %s in %s%s, softening %g", plan->items,
             plan->items == 1 ? "body" : "bodies",
             tracers ? label_print(" (%s)", label_count(tracers, "tracer").text).text : "", forces.text,
             config->precision == F32 ? "f32" : "f64", steps.text, config->softening);
    return OK;
}

static Status measure(const void *state, Team *alone, double *speed) {
    const Nbody *self = state;
    return gravity_measure(alone, (Precision)self->config.precision,
                           (int64_t)fmax(sqrt(self->plan->effort), 1), speed);
}

static Status create(void *state, Team *team) {
    Nbody *self = state;
    return bodies_create(&self->bodies, team, self->arrays);
}

static void kick_and_drift(Nbody *self, int kicks, bool drift) {
    LAUNCH(self->bodies.team->device, bodies_advance,
           (&(BodiesAdvance){self->bodies.columns, self->dt, kicks, drift, self->observer.light,
                             self->bodies.rows.first, kicks ? self->observer.worst : NULL}));
}

static Status prepare_forces(Nbody *self) {
    const NbodyConfig *config = &self->config;
    Bodies *bodies = &self->bodies;
    if (config->method == DIRECT && config->integrator != HERMITE) {
        GravityLaw law = {(Precision)config->precision, config->G, config->softening};
        TRY(gravity_create(&self->gravity, bodies->team, law, bodies->columns, bodies->rows.first));
        return gravity_warm_up(&self->gravity);
    }
    Magnitudes magnitudes;
    TRY(bodies_magnitudes(bodies, config->softening, &magnitudes));
    if (config->integrator == HERMITE)
        return hermite_create(&self->hermite, bodies, config, self->arrays, magnitudes);
    TRY(tree_create(&self->tree, bodies, config, magnitudes));
    TRY(tree_evaluate(&self->tree, false));
    GravityFault fault;
    TRY(gravity_take_fault(bodies->team, self->tree.problem.fault, &self->tree.problem.evaluation, &fault));
    return fault.found ? OK : tree_report_error(&self->tree);
}

/* Hermite's scheme keeps a coordinate in two parts, and subtracts nothing. */
static Status prepare_rounding(Nbody *self) {
    const NbodyConfig *config = &self->config;
    bool hermite = config->integrator == HERMITE;
    BodiesRounding work = {self->bodies.columns, self->bodies.rows.first,
                           hermite                  ? NULL
                           : config->method == TREE ? self->tree.problem.frame->origin
                                                    : gravity_origin(&self->gravity),
                           hermite ? 2 * FLT_MANT_DIG : FLT_MANT_DIG, config->softening};
    return rounding_create(&self->rounding, self->bodies.team, work, self->bodies.total);
}

static Status prepare(void *state) {
    Nbody *self = state;
    Team *team = self->bodies.team;
    TRY(observer_create(&self->observer, &self->bodies, &self->config, self->masses));
    if (self->config.schedule.frame_every) TRY(image_create(&self->frames.image, team));
    device_fill(team->device, self->bodies.columns.acceleration, 0,
                3 * self->bodies.rows.count * sizeof(double));
    device_fill(team->device, self->bodies.columns.potential, 0, self->bodies.rows.count * sizeof(double));
    self->dt = self->config.dt;
    kick_and_drift(self, 0, false);
    TRY(prepare_forces(self));
    if (self->config.precision == F32) TRY(prepare_rounding(self));
    double rehearsal[SERIES_WIDTH_LIMIT];
    return observer_fill(&self->observer, rehearsal);
}

static Status evaluate(Nbody *self, bool with_potential) {
    return self->config.method == TREE ? tree_evaluate(&self->tree, with_potential)
                                       : gravity_evaluate(&self->gravity, with_potential);
}

/* A step's closing kick shares a pass with the next one's opening. */
static Status advance_by_leapfrog(Nbody *self, int64_t steps, bool with_potential) {
    const NbodyConfig *config = &self->config;
    if (!steps) TRY(evaluate(self, true));
    for (int64_t done = 0; done < steps; ++done) {
        kick_and_drift(self, done ? 2 : 1, true);
        TRY(evaluate(self, with_potential && done + 1 == steps));
    }
    if (steps) kick_and_drift(self, 1, false);
    GravityFault fault;
    bool tree = config->method == TREE;
    TRY(gravity_take_fault(self->bodies.team, tree ? self->tree.problem.fault : self->gravity.problem.fault,
                           tree ? &self->tree.problem.evaluation : &self->gravity.problem.evaluation,
                           &fault));
    if (!fault.found) return OK;
    Encounter encounter = {fault.row, config->schedule.step + fault.evaluation + 1, !steps,
                           fault.evaluation + 1 < steps};
    return encounter_explain(&self->bodies, config, &self->arrays[POSITION], encounter);
}

static Status advance_by_hermite(Nbody *self, int64_t steps) {
    HermiteFault fault;
    self->hermite.interactions = 0;
    TRY(hermite_advance(&self->hermite, steps, &fault));
    self->plan->work = self->hermite.interactions / fmax((double)steps, 1);
    if (!fault.found) return OK;
    Encounter encounter = {fault.row, self->config.schedule.step + fault.steps_done + 1, !steps,
                           .stalled = fault.stalled};
    return encounter_explain(&self->bodies, &self->config, &self->arrays[POSITION], encounter);
}

static Status take_steps(Nbody *self, int64_t steps, bool with_potential) {
    return self->config.integrator == HERMITE ? advance_by_hermite(self, steps)
                                              : advance_by_leapfrog(self, steps, with_potential);
}

/* The step's number is the caller's to move, but a fault must name the right one. */
static Status end_with_short_step(Nbody *self, int64_t steps) {
    NbodyConfig *config = &self->config;
    if (steps > 1) TRY(take_steps(self, steps - 1, false));
    config->schedule.step += steps - 1;
    self->hermite.step.dt = self->dt = config->end_time - nbody_time_at(config, config->schedule.step);
    Status status = take_steps(self, 1, true);
    config->schedule.step -= steps - 1;
    return status;
}

static Status advance(void *state, int64_t steps, double *row) {
    Nbody *self = state;
    NbodyConfig *config = &self->config;
    bool short_end =
        steps && config->schedule.step + steps == config->schedule.steps && !isnan(config->end_time);
    TRY(short_end ? end_with_short_step(self, steps) : take_steps(self, steps, row != NULL));
    config->time = nbody_time_at(config, config->schedule.step + steps);
    if (!self->begun) TRY(observer_begin(&self->observer, self->job));
    return row ? observer_fill(&self->observer, row) : OK;
}

/* A checkpoint may fall between records, where the unbroken run would not have looked at the energy. */
static Status judge(void *state, char ruin[MESSAGE_LIMIT]) {
    Nbody *self = state;
    const Schedule *schedule = &self->config.schedule;
    bool first = !self->begun, last = schedule->step == schedule->steps;
    self->begun = true;
    if (self->rounding.team &&
        (first || last || schedule->step >= self->rounding_step + STEPS_BETWEEN_ROUNDING_CHECKS)) {
        self->rounding_step = schedule->step;
        TRY(rounding_check(&self->rounding, ruin));
        if (*ruin && first) return FAIL(BAD_INPUT, "%s; use precision=f64", ruin);
        if (*ruin) text_append(ruin, MESSAGE_LIMIT, " at time %g; use precision=f64", self->config.time);
    }
    if (!*ruin && schedule_records(schedule)) observer_judge(&self->observer, ruin);
    if (!*ruin && last) log_info("The energy's relative error is %.2g.", self->observer.energy_error);
    return OK;
}

static Status save(void *state, Output *output) {
    const Nbody *self = state;
    TRY(bodies_save(&self->bodies, output));
    if (self->config.integrator == HERMITE) TRY(hermite_save(&self->hermite, output));
    TRY(observer_save(&self->observer, output));
    return to_gadget(&self->bodies, &self->config, output);
}

static Status draw(void *state, const Folder *folder, const char *name) {
    Nbody *self = state;
    return frames_draw(&self->frames, &self->bodies, folder, name);
}

const Workload nbody_workload = {
    .name = "nbody",
    .summary = "Gravity between point masses.",
    .rate_unit = "interactions/s",
    .file_use = "bodies=FILE",
    .example = "workload=nbody generate=plummer count=4096 softening=0.02 dt=0.005 t_end=2",
    .parameters = nbody_parameters,
    .arrays = nbody_arrays,
    .size = sizeof(Nbody),
    .plan = plan_job,
    .measure = measure,
    .create = create,
    .prepare = prepare,
    .advance = advance,
    .judge = judge,
    .save = save,
    .draw = draw,
};
