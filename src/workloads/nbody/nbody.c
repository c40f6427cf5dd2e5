/* The nbody workload: bodies under the forces that the job asks for, stepped by its integrator. */
#include "base/log.h"
#include "engine/survey.h"
#include "workloads/nbody/analysis/analysis.h"
#include "workloads/nbody/choice.h"
#include "workloads/nbody/cosmos/cosmos.h"
#include "workloads/nbody/integrators/motion.h"
#include "workloads/nbody/io/io.h"
#include "workloads/nbody/models/models.h"
#include "workloads/nbody/speed.h"
#include <inttypes.h>
#include <math.h>

typedef struct {
    NbodyConfig config;
    const Job *job; /* until the bodies are written to */
    const Array *arrays;
    BodySystem system;
    const Integrator *integrator;
    TeamMark before_forces;
    PowerTable linear_power;
    Universe universe;
    Frames frames;
    Observer observer;
    Rounding rounding;
    int64_t rounding_step; /* at which it was last checked */
    bool begun;            /* the first state has been judged */
    bool cut_short;        /* the last step was */
} Nbody;

enum { STEPS_BETWEEN_ROUNDING_CHECKS = 256 };

static void *integrator_state(Nbody *self) {
    return &self->config.integrators[integrator_slot(&self->config)];
}

static Label softening_label(const NbodyConfig *config) {
    Label label = label_print("%ssoftening ", config->softening_kernel == KERNEL_SPLINE ? "spline " : "");
    for (int k = 0; k < config->softenings.count; ++k)
        text_append(label.text, sizeof label.text, "%s%g", k ? "," : "", config->softenings.values[k]);
    return label;
}

static Status check_input_types(const BodySystem *system, const Array *types) {
    Survey own = survey_of_nothing();
    if (system->config->softenings.count > 1) TRY(array_survey(system->team, types, &own));
    return comm_agree(system->team->comm, system_check_types(system, own.most));
}

/* Stored positions may coincide, which should not keep them from being analysed. */
static Status soften_for_analysis(NbodyConfig *config, const BodySystem *system, const Array *position) {
    Box ends = {.high = {config->box}};
    if (!(config->box > 0)) TRY(array_box(system->team, position, &ends));
    double side =
        fmax(fmax(ends.high[0] - ends.low[0], ends.high[1] - ends.low[1]), ends.high[2] - ends.low[2]);
    config->token_softening = side > 0 ? side * 1e-9 : 1;
    return OK;
}

static Status plan_cosmos(Nbody *self, Job *job, const Array *arrays, const Plan *plan) {
    NbodyConfig *config = &self->config;
    TRY(cosmos_settle(&self->system, job, plan->items));
    TRY(linear_power_open(&self->linear_power, config, job, &arrays[INPUT_POWER]));
    if (config->generate == UNIVERSE) TRY(universe_plan(&self->universe, config, job, &self->linear_power));
    if (nbody_only_analyses(config) && !job_find(job, "softening") && config->softenings.values[0] == 0)
        TRY(soften_for_analysis(config, &self->system, &arrays[POSITION]));
    if (config->linking_length == 0) config->linking_length = NAN;
    if (config->spectrum_mesh == 0) config->spectrum_mesh = NO_INTEGER;
    if (config->spectrum_mesh > 0 && config->spectrum_mesh < 4)
        return FAIL(BAD_INPUT, "spectrum_mesh must be 4 or more, or 0 for none");
    if (config->linking_length > 0 && config->min_members == NO_INTEGER) config->min_members = 32;
    return OK;
}

static Status summarise(Nbody *self, Plan *plan) {
    const NbodyConfig *config = &self->config;
    const BodySystem *system = &self->system;
    int64_t tracers = plan->items - system->masses.sources;
    snprintf(plan->summary, sizeof plan->summary, "%" PRId64 " %s%s", plan->items,
             plan->items == 1 ? "body" : "bodies",
             tracers ? label_print(" (%s)", label_count(tracers, "tracer").text).text : "");
    if (config->box > 0)
        text_append(plan->summary, sizeof plan->summary, " in a %s box of %g",
                    config->expands ? "comoving" : "periodic", config->box);
    for (int k = 0; k < system->force_count; ++k)
        TRY(system->forces[k].kind->plan(force_state(system, k), system, plan));
    plan->effort *= fmax(self->integrator->effort, 1);
    bool steps = config->integrator != NO_INTEGRATOR;
    text_append(plan->summary, sizeof plan->summary, " in %s%s%s, %s",
                config->precision == F32 ? "f32" : "f64", steps ? ", " : "",
                steps ? self->integrator->describe(integrator_state(self), system).text : "",
                softening_label(config).text);
    return OK;
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Nbody *self = state;
    NbodyConfig *config = &self->config;
    BodySystem *system = &self->system;
    self->job = job;
    self->arrays = arrays;
    config->open_ended = given->open_ended;
    *system = (BodySystem){.config = config, .team = given->team, .set = {.fields = nbody_arrays}};
    while (nbody_arrays[system->set.field_count].name) ++system->set.field_count;
    *plan = (Plan){.item_name = "bodies",
                   .state = &system->set,
                   .schedule = &config->schedule,
                   .time = &config->time,
                   .shown = NBODY_ARRAYS};
    TRY(input_open(config, job, arrays, given, plan));
    TRY(masses_read(system, &arrays[MASS]));
    TRY(plan_cosmos(self, job, arrays, plan));
    TRY(check_input_types(system, &arrays[TYPE]));
    TRY(choice_settle(system, job, arrays, plan));
    TRY(nbody_settle_time(config, job));
    self->integrator = nbody_integrators[integrator_slot(config)];
    plan->series = observer_series(system);
    TRY(summarise(self, plan));
    return config->schedule.frame_every ? frames_plan(&self->frames, system, job, arrays) : OK;
}

static Status allocate_forces(Nbody *self) {
    TRY(self->integrator->allocate(integrator_state(self), &self->system));
    TRY(forces_allocate(&self->system));
    return self->config.precision == F32 ? rounding_allocate(&self->rounding, &self->system) : OK;
}

static Status allocate(void *state, Team *team) {
    Nbody *self = state;
    BodySystem *system = &self->system;
    system->config = &self->config; /* which may be a copy */
    system->team = team;
    TRY(fields_allocate(&system->set, team, self->arrays[POSITION].rows));
    system->columns = system_columns(&system->set);
    TRY(observer_allocate(&self->observer, system));
    if (self->config.schedule.frame_every) TRY(image_allocate(&self->frames.image, team, 0));
    self->before_forces = team_mark(team);
    TRY(allocate_forces(self));
    if (!team->device->counting) return OK;
    /* These take their memory only while they work. */
    if (self->universe.side) TRY(universe_make(&self->universe, system));
    if (self->config.spectrum_mesh > 0) TRY(spectrum_save(system, &self->linear_power, NULL));
    return self->config.linking_length > 0 ? halos_save(system, NULL) : OK;
}

static Status load(void *state) {
    Nbody *self = state;
    TRY(fields_load(&self->system.set, self->arrays));
    if (self->universe.side) TRY(universe_make(&self->universe, &self->system));
    motion_wrap(&self->system);
    return OK;
}

static Status prepare(void *state) {
    Nbody *self = state;
    if (self->frames.image.team) image_clear(&self->frames.image);
    TRY(forces_load(&self->system));
    TRY(self->integrator->load(integrator_state(self), &self->system));
    TRY(forces_warm_up(&self->system));
    return observer_warm_up(&self->observer);
}

/* The forces' memory depends on the masses. The integrator's own state was for the bodies as they were. */
static Status renew(void *state, uint64_t written) {
    Nbody *self = state;
    BodySystem *system = &self->system;
    bool moved =
        written & (1 << POSITION | 1 << VELOCITY | 1 << MASS | (system->law.softening.classes > 1) << TYPE);
    if (written & 1 << TYPE) {
        Survey types;
        TRY(survey_run(system->team,
                       survey_plan_view(fields_view(&system->set, TYPE, 0), system->set.rows.count), &types));
        TRY(comm_agree(system->team->comm, system_check_types(system, types.most)));
    }
    if (written & 1 << MASS) {
        TRY(system_restore_order(system));
        TRY(system_weigh(system));
        TRY(cosmos_check_masses(system));
        TRY(team_wait(system->team));
        team_rewind(system->team, self->before_forces);
        TRY(allocate_forces(self));
        TRY(forces_load(system));
    }
    for (int k = NBODY_ARRAYS; moved && k < system->set.field_count; ++k)
        if (fields_have(&system->set, k) && !(written >> k & 1))
            device_fill(system->team->device, fields_column(&system->set, k), 0,
                        system->set.rows.count * nbody_arrays[k].columns * sizeof(double));
    if (written & 1 << POSITION) motion_wrap(system);
    if (moved) self->job = NULL;
    self->begun &= !moved;
    self->cut_short = false;
    return self->integrator->load(integrator_state(self), system);
}

static Status set_end(void *state, double time) {
    NbodyConfig *config = &((Nbody *)state)->config;
    config->t_end = time;
    if (!isnan(time)) config->schedule.steps = NO_INTEGER;
    return nbody_settle_end(config);
}

static Status integrate(Nbody *self, int64_t before, Steps steps, double *work) {
    Fault fault;
    TRY(self->integrator->advance(integrator_state(self), &self->system, steps, &fault, work));
    if (!fault.found) return OK;
    fault.steps += before;
    TRY(system_restore_order(&self->system));
    return encounter_explain(&self->system, fault,
                             steps.count ? NULL
                             : self->job ? self->arrays[POSITION].origin
                                         : "position");
}

static Status take_steps(Nbody *self, int64_t before, Steps steps, double *work) {
    if (!steps.count || !observer_follows_steps(&self->observer)) return integrate(self, before, steps, work);
    double each = *work / (double)steps.count;
    *work = 0;
    TRY(observer_follow(&self->observer, 0, steps.from));
    for (int64_t done = 0; done < steps.count; ++done) {
        double own = each;
        Steps step = steps;
        step.count = 1;
        step.finish &= done + 1 == steps.count;
        TRY(integrate(self, before + done, step, &own));
        TRY(observer_follow(&self->observer, steps.dt, steps.to));
        *work += own;
    }
    return OK;
}

/* After a short step, a run goes on as it would from a file. */
static Status advance(void *state, int64_t count, double *row, double *work) {
    Nbody *self = state;
    NbodyConfig *config = &self->config;
    int64_t end = config->schedule.step + count;
    double each = *work / (double)larger(count, 1);
    if (!count) TRY(take_steps(self, 0, (Steps){.dt = nbody_step(config), .finish = row}, work));
    for (int64_t done = 0; done < count;) {
        if (self->cut_short) {
            TRY(renew(self, 0));
            TRY(take_steps(self, done, (Steps){0}, &(double){0}));
        }
        Steps steps = nbody_next_steps(config, config->schedule.step + done, count - done, &self->cut_short);
        double own = each * (double)steps.count;
        steps.finish = self->cut_short || (row && done + steps.count == count);
        TRY(take_steps(self, done, steps, &own));
        *work = (done ? *work : 0) + own;
        done += steps.count;
    }
    config->time = nbody_time_at(config, end);
    if (!self->begun) TRY(observer_begin(&self->observer, self->job));
    return row ? observer_fill(&self->observer, row) : OK;
}

/* A checkpoint may fall between records, where the unbroken run would not have looked at the energy. */
static Status judge(void *state, char ruin[MESSAGE_LIMIT]) {
    Nbody *self = state;
    const Schedule *schedule = &self->config.schedule;
    bool first = !self->begun, last = schedule->step == schedule->steps;
    self->begun = true;
    if (self->config.precision == F32 &&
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

static Status restore_order(void *state) {
    return system_restore_order(&((Nbody *)state)->system);
}

static Status save_linear_power(const PowerTable *table, Output *output) {
    OutputArray array;
    TRY(output_matrix(output, nbody_arrays[INPUT_POWER].name, ELEMENT_F64, table->count, 2, &array));
    return output_rows(&array, (Slice){0, output->comm->rank ? 0 : table->count}, table->rows);
}

static Status save(void *state, Output *output) {
    Nbody *self = state;
    bool analyses = !output->in_a_hurry;
    if (analyses && self->config.spectrum_mesh > 0)
        TRY(spectrum_save(&self->system, &self->linear_power, output));
    TRY(restore_order(self));
    if (analyses && self->config.linking_length > 0) TRY(halos_save(&self->system, output));
    if (self->linear_power.count) TRY(save_linear_power(&self->linear_power, output));
    TRY(fields_save(&self->system.set, output));
    TRY(observer_save(&self->observer, output));
    if (self->integrator->report)
        TRY(self->integrator->report(integrator_state(self), &self->system, output));
    return to_gadget(&self->system, output);
}

static Status draw(void *state, Picture *frame) {
    Nbody *self = state;
    return frames_draw(&self->frames, &self->system, frame);
}

const Workload nbody_workload = {
    .name = "nbody",
    .summary = "Gravity between point masses.",
    .rate_unit = "interactions/s",
    .file_use = "bodies=FILE",
    .example = "workload=nbody generate=plummer count=4096 softening=0.02 dt=0.005 t_end=2",
    .parameters = nbody_parameters,
    .fields = nbody_arrays,
    .size = sizeof(Nbody),
    .reads_slices = true,
    .plan = plan_job,
    .measure = nbody_measure,
    .allocate = allocate,
    .load = load,
    .prepare = prepare,
    .save = save,
    .stepping = &(const Stepping){.advance = advance,
                                  .judge = judge,
                                  .draw = draw,
                                  .set_end = set_end,
                                  .renew = renew,
                                  .restore_order = restore_order},
};
