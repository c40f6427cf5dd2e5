/* IAS15; see api/radau.h. The bodies with mass share their steps, on the host. The tracks of some of those
 * steps then go to the device, where each tracer follows by its own. */
#include "math/portable.h"
#include "workloads/nbody/integrators/ias15/massive.h"
#include <inttypes.h>

enum { SUITED_BODIES = 32, BODY_LIMIT = 1024, SPAN_LIMIT = 256, TRACKED_BODIES = 8192 };

typedef struct {
    Massive *massive;
    int64_t steps;
    RadauTracers *tracers; /* or NULL, if this rank can have none */
    int span_limit;
    double *spans; /* on the host, like the next */
    Track *tracks;
} Ias15;

static bool suits(const BodySystem *system) {
    return system->config->softening == 0 && system->masses.sources <= SUITED_BODIES;
}

static Status check_count(const BodySystem *system) {
    if (system->masses.sources <= BODY_LIMIT) return OK;
    return FAIL(BAD_INPUT,
                "%" PRId64 " bodies have mass; integrator=ias15 takes up to %d, so use integrator=hermite",
                system->masses.sources, BODY_LIMIT);
}

static Status settle(BodySystem *system, Job *job, Label *chosen) {
    NbodyConfig *config = system->config;
    TRY(check_count(system));
    if (config->precision == F32) {
        config->precision = F64;
        text_append(chosen->text, sizeof chosen->text, "|precision");
        TRY(job_warn(job, "precision=f32 is ignored; integrator=ias15 works in f64"));
    }
    if (!isnan(config->dt) || !nbody_moves(config) || isnan(config->t_end)) return OK;
    config->dt = fabs(config->t_end - config->time) / 100;
    text_append(chosen->text, sizeof chosen->text, "|dt");
    return job_remark(job, "dt = %g, a hundredth of the time to t_end.", config->dt);
}

static Label describe(UNUSED const void *self, UNUSED const BodySystem *system) {
    return label_print("adaptive steps of order 15 (integrator=ias15)");
}

static Label advise(UNUSED const void *self, UNUSED const BodySystem *system) {
    return label_print("the origin near the bodies that pass closest");
}

static Status allocate(void *state, BodySystem *system) {
    Ias15 *self = state;
    Team *team = system->team;
    int64_t count = system->masses.sources;
    TRY(check_count(system));
    TRY(POOL_ALLOCATE(&team->pool, self->massive, 1));
    TRY(massive_allocate(self->massive, system));
    self->tracers = NULL;
    if (count == system->set.total) return OK;
    self->span_limit = (int)smaller(TRACKED_BODIES / larger(count, 1), SPAN_LIMIT);
    TRY(POOL_ALLOCATE(&team->pool, self->tracers, 1));
    TRY(POOL_ALLOCATE(&team->pool, self->spans, self->span_limit));
    TRY(DEVICE_ALLOCATE(team->device, self->tracers->spans, self->span_limit));
    TRY(DEVICE_ALLOCATE(team->device, self->tracers->tracks, self->span_limit * count * 3));
    TRY(DEVICE_ALLOCATE(team->device, self->tracers->sources, count));
    self->tracks = device_allocate(team->device, self->span_limit * count * 3, sizeof(Track), MEMORY_PINNED);
    return self->tracks ? DEVICE_ALLOCATE(team->device, self->tracers->evaluations, 1) : FAILED;
}

static Status load(void *state, BodySystem *system) {
    Ias15 *self = state;
    RadauTracers *tracers = self->tracers;
    TRY(system_restore_order(system));
    TRY(massive_load(self->massive, system));
    if (!tracers) return OK;
    tracers->law = system->law;
    tracers->tables = self->massive->tables.steps;
    tracers->source_count = self->massive->count;
    tracers->step_size = fields_column(&system->set, STEP_SIZE);
    tracers->fault = system->fault;
    return TEAM_UPLOAD(system->team, tracers->sources, self->massive->sources, tracers->source_count);
}

/* The host finds the next tracks while the device follows these. */
static Status send_tracers(const Ias15 *self, BodySystem *system, int spans, double dt) {
    RadauTracers *tracers = self->tracers;
    TRY(TEAM_UPLOAD(system->team, tracers->spans, self->spans, spans));
    TRY(TEAM_UPLOAD(system->team, tracers->tracks, self->tracks, (int64_t)spans * tracers->source_count * 3));
    tracers->bodies = system->columns;
    tracers->count = system->columns.count;
    tracers->span_count = spans;
    tracers->dt = dt;
    LAUNCH(system->team->device, radau_tracers, tracers);
    return OK;
}

static Status take_step(Ias15 *self, BodySystem *system, double dt, Fault *fault, double *work) {
    Massive *massive = self->massive;
    int spans = 0;
    massive_begin(massive, dt);
    for (double left = dt; left != 0 && !fault->found; ++self->steps) {
        double h = massive_step(massive, left,
                                self->tracers ? self->tracks + (int64_t)spans * massive->count * 3 : NULL);
        if (h == 0) *fault = (Fault){.found = true, .stalled = RADAU_FLOOR, .row = massive_culprit(massive)};
        left -= h;
        if (!self->tracers || fault->found) continue;
        self->spans[spans++] = h;
        if (spans < self->span_limit && left != 0) continue;
        TRY(send_tracers(self, system, spans, dt));
        spans = 0;
    }
    *work += (double)massive_end(massive) * massive->count * massive->count;
    if (!self->tracers || fault->found) return OK;
    TRY(forces_take_fault(system, fault));
    fault->stale = true;
    return OK;
}

/* Only a step that is recorded needs the device for the bodies with mass. */
static Status advance(void *state, BodySystem *system, Steps steps, Fault *fault, double *work) {
    Ias15 *self = state;
    int64_t evaluations = 0;
    *fault = (Fault){0};
    *work = 0;
    if (self->tracers) device_fill(system->team->device, self->tracers->evaluations, 0, sizeof evaluations);
    for (int64_t done = 0; done < steps.count && !fault->found; ++done) {
        TRY(take_step(self, system, steps.dt, fault, work));
        fault->steps = done;
    }
    if (self->tracers)
        TRY(team_total(system->team, &evaluations, self->tracers->evaluations, 1, MPI_INT64_T, MPI_SUM));
    *work += (double)evaluations * (self->massive->count + system->law.external.count);
    if (steps.count && !steps.finish && !fault->found) return OK;
    if (fields_have(&system->set, STEP_SIZE)) TRY(massive_store(self->massive, system));
    if (fault->found) return OK;
    TRY(forces_evaluate(system, GIVES_ACCELERATION | GIVES_POTENTIAL));
    TRY(forces_take_fault(system, fault));
    fault->steps = larger(steps.count - 1, 0);
    return system_restore_order(system);
}

static Status report(void *state, BodySystem *system, Output *output) {
    const Ias15 *self = state;
    TRY(output_integer(output, "run", "block_steps", self->steps));
    return system->config->softening > 0 ? OK : massive_save_binaries(self->massive, system, output);
}

const Integrator ias15_integrator = {
    .name = "ias15",
    .needs = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_LAW,
    .tolerance = 1e-6,
    .size = sizeof(Ias15),
    .has_step_sizes = true,
    .keeps_momentum = true,
    .effort = 1000,
    .suits = suits,
    .settle = settle,
    .describe = describe,
    .advise = advise,
    .allocate = allocate,
    .load = load,
    .advance = advance,
    .report = report,
};
