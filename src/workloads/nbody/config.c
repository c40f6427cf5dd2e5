#include "workloads/nbody/config.h"
#include "io/arrays/coding.h"
#include "workloads/nbody/models/models.h"
#include <inttypes.h>

const Parameter nbody_own_parameters[] = {
    {PARAMETER(NbodyConfig, bodies), .path = true, .transient = true,
     .help = "A GADGET-style or Tipsy snapshot, or a table of m x y z vx vy vz."},
    {PARAMETER(NbodyConfig, comoving), .transient = true, .incidental = true,
     .help =
         "Whether a snapshot's coordinates are comoving, which is refused. Default: as its header tells."},
    MISSING_PARAMETER(NbodyConfig),
    {PARAMETER(NbodyConfig, generate), .choices = MODEL_NAMES, .transient = true,
     .help = "Make the bodies from a model with G = M = 1."},
    {PARAMETER(NbodyConfig, count), .range = "[1, 1e12]", .needs = "generate", .transient = true,
     .help = "How many bodies to generate."},
    {PARAMETER(NbodyConfig, seed), .fallback = "0", .range = "[0, inf)", .needs = "generate",
     .help = "Key of the random numbers."},
    {PARAMETER(NbodyConfig, G), .range = "[0, inf)",
     .help = "The gravitational constant. Default: from the units, or 1 without any."},
    {PARAMETER(NbodyConfig, units), .incidental = true, .length = 3, .range = "(0, inf)",
     .help = "Of length, mass and velocity, in cm, g and cm/s. Default: those that the input states."},
    {PARAMETER_AS("softening", NbodyConfig, softenings), .one_for_all = true, .fallback = "0",
     .range = "[0, inf)",
     .help = "The softening length, or one for each type from 0 on; a pair takes the larger. A snapshot may "
             "state them."},
    {PARAMETER(NbodyConfig, softening_kernel), .fallback = "plummer", .choices = "plummer|spline",
     .late = true,
     .help = "The spline is GADGET's, which is Newton's law beyond 2.8 lengths. It goes with a snapshot's "
             "own lengths."},
    {PARAMETER(NbodyConfig, dt), .range = "(0, inf)",
     .help = "Length of one step, at whose end all bodies meet. It is needed to take any, but ias15 takes a "
             "hundredth of the time to t_end, and a snapshot may state it."},
    {PARAMETER_AS("steps", NbodyConfig, schedule.steps), .incidental = true, .range = "[0, 1e15]",
     .replaces = "t_end",
     .help = "The step to end at, counted from 0. Without it or t_end, only forces are computed."},
    {PARAMETER(NbodyConfig, t_end), .incidental = true, .replaces = "steps", .transient = true,
     .help = "The time to end at. The last step is shortened to meet it."},
    {PARAMETER(NbodyConfig, backwards), .late = true, .help = "Whether steps go back in time."},
    {PARAMETER(NbodyConfig, time), .fallback = "0", .help = "The time that the input is at."},
    SCHEDULE_PARAMETERS(NbodyConfig, "10"),
    {PARAMETER(NbodyConfig, integrator), .fallback = "auto",
     .help = "Kick-drift-kick; of order 4 or 15, with own steps within dt; or kick-drift-kick with own "
             "steps. With no softening, auto takes ias15 for up to 32 bodies with mass, and else hermite."},
    {PARAMETER(NbodyConfig, eta), .fallback = "0.01", .range = "(0, 1]",
     .needs = "integrator=auto|hermite|block_leapfrog",
     .help = "Of the criterion for each body's step, which goes with its root. block_leapfrog takes 0.025, "
             "or the snapshot's."},
    {PARAMETER(NbodyConfig, energy_tolerance), .incidental = true, .range = "(0, inf]",
     .help = "The relative error of the energy that stops the run. Default: 1e-2 for both leapfrogs, 1e-3 "
             "for hermite and 1e-6 for ias15."},
    {PARAMETER(NbodyConfig, method), .fallback = "direct",
     .help = "Every pair is summed; or far cells act as multipoles, as block_leapfrog has by default."},
    {PARAMETER(NbodyConfig, precision), .fallback = "f64", .choices = "f64|f32",
     .help = "Of the pair arithmetic. The state is always f64."},
    {PARAMETER(NbodyConfig, frame_types), .integer = true, .range = "[0, 63]", .needs = "frame_every",
     .help = "The types of body that frames show. Default: all."},
    CAMERA_PARAMETERS(NbodyConfig, "frame_", "frame_every"),
    {PARAMETER_AS("_hubble", NbodyConfig, hubble), .incidental = true, .range = "(0, inf)"},
    {PARAMETER_AS("_stated_dt", NbodyConfig, stated_dt), .incidental = true, .range = "(0, inf)"},
    {PARAMETER_AS("_stated_eta", NbodyConfig, stated_eta), .incidental = true, .range = "(0, 1]"},
    {PARAMETER_AS("_epoch_time", NbodyConfig, epoch_time), .fallback = "0"},
    {PARAMETER_AS("_epoch_step", NbodyConfig, epoch_step), .fallback = "0", .range = "[0, 1e15]"},
    {PARAMETER_AS("_end_time", NbodyConfig, end_time), .incidental = true},
    {0},
};

const Field nbody_own_fields[] = {
    [POSITION] = {FIELD("position", 3), .role = ROLE_STATE, .unit = "length", .gadget_name = "Coordinates",
                  .help = "Where the bodies are."},
    [VELOCITY] = {FIELD("velocity", 3), .role = ROLE_STATE, .unit = "length/time",
                  .gadget_name = "Velocities",
                  .help = "Default: at rest. On the command line, three numbers serve all."},
    [MASS] = {FIELD("mass", 1), .role = ROLE_STATE, .unit = "mass", .gadget_name = "Masses",
              .range = "[0, inf)", .one_for_all = true, .help = "One value serves all. Mass 0 is a tracer."},
    [ID] = {FIELD("id", 1), .element = ELEMENT_I64, .gadget_name = "ParticleIDs",
            .help = "Default: 0 to n-1."},
    [TYPE] = {FIELD("type", 1), .element = ELEMENT_I64, .role = ROLE_STATE, .range = "[0, 63]",
              .one_for_all = true, .help = "GADGET particle type. Default: 1."},
    [ACCELERATION] = {FIELD("acceleration", 3), .role = ROLE_DERIVED, .unit = "length/time^2",
                      .gadget_name = "Acceleration", .help = "At the last step."},
    [POTENTIAL] = {FIELD("potential", 1), .role = ROLE_DERIVED, .unit = "length^2/time^2",
                   .gadget_name = "Potential", .help = "Per unit mass, at the last step."},
    [STEP_SIZE] = {FIELD("step_size", 1), .role = ROLE_STATE, .unit = "time", .range = "[0, inf)",
                   .one_for_all = true,
                   .help = "With any integrator but leapfrog: each body's next step, as results hold it. "
                           "Default: 0, to have it chosen."},
    {0},
};

double nbody_time_at(const NbodyConfig *config, int64_t step) {
    if (step == config->schedule.steps && !isnan(config->end_time)) return config->end_time;
    return step == config->epoch_step
               ? config->epoch_time
               : config->epoch_time + (double)(step - config->epoch_step) * nbody_step(config);
}

static Status refuse_direction(const NbodyConfig *config) {
    return FAIL(BAD_INPUT,
                "t_end=%s is %s the input's time=%s; t_end is absolute, and going there takes backwards=%s",
                label_number(config->t_end).text, config->backwards ? "after" : "before",
                label_number(config->time).text, config->backwards ? "false" : "true");
}

static Status steps_to_t_end(NbodyConfig *config) {
    Schedule *schedule = &config->schedule;
    double away = config->t_end == config->time ? 0
                                                : (config->t_end - config->epoch_time) / nbody_step(config) -
                                                      (double)(schedule->step - config->epoch_step);
    Label t_end = label_number(config->t_end);
    if (!(away >= -1e-6)) return refuse_direction(config);
    if (away > 1e15) return FAIL(BAD_INPUT, "t_end=%s is more than 1e15 steps away; raise dt", t_end.text);
    bool on_a_step = fabs(away - round(away)) <= 1e-6 + 1e-15 * fabs(config->t_end / config->dt) || !away;
    int64_t steps = schedule->step + llround(on_a_step ? away : ceil(away));
    if (!on_a_step) config->end_time = config->t_end;
    if (schedule->steps != NO_INTEGER && schedule->steps != steps)
        return FAIL(BAD_INPUT,
                    "steps=%" PRId64 " and t_end=%s, which is step %" PRId64 ", disagree; give one of them",
                    schedule->steps, t_end.text, steps);
    schedule->steps = steps;
    return OK;
}

Status nbody_settle_end(NbodyConfig *config) {
    Schedule *schedule = &config->schedule;
    config->end_time = NAN;
    if (isnan(config->dt) &&
        (config->backwards ? config->t_end > config->time : config->t_end < config->time))
        return refuse_direction(config);
    if (nbody_moves(config) && isnan(config->dt))
        return FAIL(BAD_INPUT, "dt is needed to take steps; give the length of one, such as dt=0.001");
    if (nbody_time_at(config, schedule->step) != config->time) {
        config->epoch_time = config->time;
        config->epoch_step = schedule->step;
    }
    if (!isnan(config->t_end)) TRY(steps_to_t_end(config));
    return schedule_settle(schedule);
}

/* A file from a run with a short last step has that run's end, which holds until the job gives another. */
Status nbody_settle_time(NbodyConfig *config, Job *job) {
    const Schedule *schedule = &config->schedule;
    if (isnan(config->t_end) && !job_has_argument(job, "steps") && !job_has_argument(job, "dt") &&
        !job_has_argument(job, "time") && !job_has_argument(job, "backwards") &&
        schedule->steps > schedule->step)
        config->t_end = config->end_time;
    TRY(nbody_settle_end(config));
    if (isnan(config->end_time)) return OK;
    return job_remark(job, "The last step is shortened to %.6g, to end at t_end=%s.",
                      fabs(config->end_time - nbody_time_at(config, schedule->steps - 1)),
                      label_number(config->t_end).text);
}
