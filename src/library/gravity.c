#include "workloads/nbody/gravity.h"
#include "library/call.h"
#include "workloads/nbody/rounding.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    GravityLaw law;
    simgpu_array position, mass, acceleration, potential;
} Arguments;

static Status check_masses(Call *call, simgpu_array mass) {
    const double *values = NULL;
    TRY(call_take_on_host(call, mass, &values));
    for (int64_t i = 0; i < mass.count; ++i)
        if (!(values[i] >= 0 && isfinite(values[i])))
            return FAIL(BAD_INPUT, "mass has %g in row %" PRId64 "; it must be finite, and 0 or more",
                        values[i], i);
    return OK;
}

static Status check_rounding(Call *call, const Gravity *gravity, int64_t total) {
    const GravityProblem *problem = &gravity->problem;
    Rounding rounding;
    char flaw[MESSAGE_LIMIT] = "";
    TRY(rounding_create(&rounding, &call->team,
                        (BodiesRounding){problem->bodies, problem->first_row, gravity_origin(gravity),
                                         FLT_MANT_DIG, problem->softening},
                        total));
    TRY(rounding_check(&rounding, flaw));
    return *flaw ? FAIL(BAD_INPUT, "%s; use SIMGPU_F64, which is a job's precision=f64", flaw) : OK;
}

static Status find_forces(Call *call, void *given) {
    const Arguments *arguments = given;
    GravityLaw law = arguments->law;
    if (!(law.G >= 0 && law.softening >= 0 && isfinite(law.G + law.softening)) ||
        (unsigned)law.precision > F32)
        return FAIL(
            BAD_INPUT,
            "G and softening must be finite, and 0 or more, and pairs must be SIMGPU_F64 or SIMGPU_F32");
    BodyColumns bodies = {arguments->mass.count};
    double count = (double)bodies.count;
    TRY(call_take(call, arguments->mass, "mass", SIMGPU_F64, count, READS, &bodies.mass));
    TRY(call_take(call, arguments->position, "position", SIMGPU_F64, 3 * count, READS, &bodies.position));
    TRY(call_take(call, arguments->acceleration, "acceleration", SIMGPU_F64, 3 * count, WRITES,
                  &bodies.acceleration));
    TRY(call_take(call, arguments->potential, "potential", SIMGPU_F64, count, WRITES | OPTIONAL,
                  &bodies.potential));
    TRY(check_masses(call, arguments->mass));

    /* All ranks must make the same sums, though only some may want the potential. */
    int64_t counts[2] = {bodies.count, bodies.potential != NULL}, before[2];
    TRY(comm_offsets(call->team.comm, counts, before, 2));
    if (counts[0] > GRAVITY_SOURCE_LIMIT)
        return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; the limit is 2^30", counts[0]);
    if (!counts[0]) return OK;
    if (counts[1] && !bodies.potential) TRY(DEVICE_ALLOCATE(&call->device, bodies.potential, bodies.count));
    Gravity gravity;
    GravityFault fault;
    TRY(gravity_create(&gravity, &call->team, law, bodies, before[0]));
    TRY(call_start_clock(call));
    TRY(gravity_evaluate(&gravity, counts[1]));
    TRY(gravity_take_fault(&call->team, gravity.problem.fault, &gravity.problem.evaluation, &fault));
    if (!fault.found) return law.precision == F32 ? check_rounding(call, &gravity, counts[0]) : OK;
    return FAIL(BAD_INPUT,
                "the force on body %" PRId64
                " (counted from 0 over all ranks) is not finite: a position is not, or two bodies are at the "
                "same place; set softening above 0",
                fault.row);
}

simgpu_status simgpu_gravity(simgpu *context, double G, double softening, simgpu_type pairs,
                             simgpu_array position, simgpu_array mass, simgpu_array acceleration,
                             simgpu_array potential) {
    Arguments arguments = {{(Precision)pairs, G, softening}, position, mass, acceleration, potential};
    return call_collective(context,
                           REQUEST(find_forces, &arguments, position, mass, acceleration, potential));
}
