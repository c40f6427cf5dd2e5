/* The direct sum, as nbody's own force on the caller's columns. */
#include "engine/survey.h"
#include "library/call.h"
#include "workloads/nbody/analysis/analysis.h"
#include <inttypes.h>
#include <math.h>

typedef struct {
    NbodyConfig config;
    simgpu_array position, mass, acceleration, potential;
} Arguments;

/* They go to the host only to name a bad one. */
static Status weigh(Call *call, simgpu_array mass, const double *on_device, Masses *masses) {
    const double *values = NULL;
    Survey survey;
    TRY(survey_run(call->team, survey_plan(on_device, mass.count), &survey));
    if (survey.not_finite || survey.least < 0) TRY(call_take_on_host(call, mass, &values));
    for (int64_t i = 0; values && i < mass.count; ++i)
        if (!(values[i] >= 0 && isfinite(values[i])))
            return FAIL(BAD_INPUT, "mass has %g in row %" PRId64 "; it must be finite, and 0 or more",
                        values[i], i);
    masses->sources = survey.positive;
    return comm_reduce(call->team->comm, &masses->sources, 1, MPI_INT64_T, MPI_SUM);
}

static Status check_rounding(const BodySystem *system) {
    Rounding rounding;
    char flaw[MESSAGE_LIMIT] = "";
    TRY(rounding_allocate(&rounding, system));
    TRY(rounding_check(&rounding, flaw));
    return *flaw ? FAIL(BAD_INPUT, "%s; use SIMGPU_F64, which is a job's precision=f64", flaw) : OK;
}

static Status find_forces(Call *call, void *given) {
    Arguments *arguments = given;
    NbodyConfig *config = &arguments->config;
    if (!(config->G >= 0 && config->softening >= 0 && isfinite(config->G + config->softening)) ||
        (unsigned)config->precision > F32)
        return FAIL(
            BAD_INPUT,
            "G and softening must be finite, and 0 or more, and pairs must be SIMGPU_F64 or SIMGPU_F32");
    BodySystem system = {.config = config, .team = call->team, .columns = {.count = arguments->mass.count}};
    BodyColumns *bodies = &system.columns;
    double count = (double)bodies->count;
    TRY(call_take(call, arguments->mass, "mass", SIMGPU_F64, count, READS, &bodies->mass));
    TRY(call_take(call, arguments->position, "position", SIMGPU_F64, 3 * count, READS, &bodies->position));
    TRY(call_take(call, arguments->acceleration, "acceleration", SIMGPU_F64, 3 * count, WRITES,
                  &bodies->acceleration));
    TRY(call_take(call, arguments->potential, "potential", SIMGPU_F64, count, WRITES | OPTIONAL,
                  &bodies->potential));
    TRY(weigh(call, arguments->mass, bodies->mass, &system.masses));

    /* All ranks must make the same sums, though only some may want the potential. */
    int64_t counts[2] = {bodies->count, bodies->potential != NULL}, before[2];
    TRY(comm_offsets(call->team->comm, counts, before, 2));
    if (counts[0] > INT64_C(1) << 30)
        return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; the limit is 2^30", counts[0]);
    if (!counts[0]) return OK;
    if (counts[1] && !bodies->potential) TRY(DEVICE_ALLOCATE(call->device, bodies->potential, bodies->count));
    system.set = (FieldSet){.total = counts[0], .rows = {before[0], bodies->count}};
    bodies->rows.first = before[0];
    TRY(system_choose_forces(&system));
    Fault fault;
    TRY(forces_allocate(&system));
    TRY(forces_load(&system));
    TRY(call_start_clock(call));
    TRY(forces_evaluate(&system, GIVES_ACCELERATION | (counts[1] ? GIVES_POTENTIAL : 0)));
    TRY(forces_take_fault(&system, &fault));
    if (!fault.found) return config->precision == F32 ? check_rounding(&system) : OK;
    return FAIL(BAD_INPUT,
                "the force on body %" PRId64
                " (counted from 0 over all ranks) is not finite: a position is not, or two bodies are at the "
                "same place; set softening above 0",
                fault.row);
}

simgpu_status simgpu_gravity(simgpu *context, double G, double softening, simgpu_type pairs,
                             simgpu_array position, simgpu_array mass, simgpu_array acceleration,
                             simgpu_array potential) {
    Arguments arguments = {.config = {.G = G, .softening = softening, .precision = (int)pairs},
                           .position = position,
                           .mass = mass,
                           .acceleration = acceleration,
                           .potential = potential};
    return call_collective(context,
                           REQUEST(find_forces, &arguments, position, mass, acceleration, potential));
}
