/* Where the bodies come from. */
#include "io/arrays/sequence.h"
#include "io/snapshots/piece.h"
#include "workloads/nbody/io/io.h"
#include "workloads/nbody/models/generate.h"

static const Sequence defaults[NBODY_ARRAYS] = {[ID] = {0, 1}, [TYPE] = {1, 0}};

Status input_open(NbodyConfig *config, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    int body_bytes = fields_row_bytes(&(FieldSet){.fields = nbody_arrays, .field_count = NBODY_ARRAYS});
    const Array *position = &arrays[POSITION];
    if (config->comoving)
        return FAIL(BAD_INPUT, "comoving=true: nbody has neither expansion nor periodic forces; convert the "
                               "bodies to physical coordinates");
    if (config->bodies && config->generate != NO_CHOICE)
        return FAIL(BAD_INPUT, "bodies and generate both give the bodies; keep one");
    if (config->bodies) {
        if (array_given(position))
            return FAIL(BAD_INPUT, "bodies and %s both give the bodies; keep one", position->origin);
        TRY(job_note_file(job, config->bodies));
        TRY(hdf5_is_file(config->bodies) || snapshot_is_binary(config->bodies)
                ? from_snapshot(config, job, arrays)
                : from_table(config->bodies, job, given->team, arrays));
    }
    TRY(units_settle(config, job));
    if (config->generate != NO_CHOICE) {
        if (array_given(position))
            return FAIL(BAD_INPUT, "generate and %s both give the bodies; keep one", position->origin);
        if (config->count == NO_INTEGER) return FAIL(BAD_INPUT, "generate needs count, the number of bodies");
        plan->items = config->count;
        TRY(plan_check_memory(plan, "count", body_bytes, given->budget));
        TRY(generate_arrays(config, job, given->team->comm, arrays));
    }
    if (!array_given(position)) return resolve_missing(job, &nbody_arrays[POSITION], ", or generate=plummer");
    if (!array_given(&arrays[MASS]))
        return resolve_missing(job, &nbody_arrays[MASS], ", or one mass for all");
    if (!position->rows) return FAIL(BAD_INPUT, "%s has no rows; there must be a body", position->origin);
    plan->items = position->rows;
    /* In a file, three numbers may be meant as one for each of three bodies. */
    Array *velocity = &arrays[VELOCITY];
    if (job_has_argument(job, "velocity") && !velocity->about && velocity->rows == 1) {
        velocity->repeated = true;
        velocity->rows = position->rows;
    }
    for (int k = VELOCITY; k <= TYPE; ++k) {
        TRY(array_match(&arrays[k], position));
        if (!array_given(&arrays[k]))
            arrays[k] = array_of_sequence(&nbody_arrays[k], position->rows, &defaults[k]);
    }
    for (int k = TYPE + 1; nbody_arrays[k].name; ++k) TRY(array_match(&arrays[k], position));
    return plan_check_memory(plan, position->origin, body_bytes, given->budget);
}
