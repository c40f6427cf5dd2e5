/* Where the bodies come from. */
#include "io/arrays/sequence.h"
#include "io/snapshots/piece.h"
#include "workloads/nbody/cosmos/cosmos.h"
#include "workloads/nbody/io/io.h"
#include "workloads/nbody/models/generate.h"
#include "workloads/nbody/models/models.h"

static const Sequence defaults[NBODY_ARRAYS] = {[ID] = {0, 1}, [TYPE] = {1, 0}};

/* Equal masses, as omega_matter makes them. */
static Status share_mass(const NbodyConfig *config, Job *job, int64_t count, Array *mass) {
    Sequence *each = NULL;
    TRY(POOL_ALLOCATE(&job->pool, each, 1));
    each->first = cosmos_mass(config) / (double)count;
    *mass = array_of_sequence(&nbody_arrays[MASS], count, each);
    mass->generated = true;
    return OK;
}

/* The devices fill in its positions and velocities. */
static Status await_universe(const NbodyConfig *config, Array *arrays, Plan *plan) {
    if (array_given(&arrays[VELOCITY]))
        return FAIL(BAD_INPUT, "generate=universe and %s both give the velocities; keep one",
                    arrays[VELOCITY].origin);
    arrays[POSITION] =
        (Array){.origin = "the universe", .spec = &nbody_arrays[POSITION], .rows = config->count};
    plan->kept_for_input = "generate|count|fixed_amplitude";
    return OK;
}

Status input_open(NbodyConfig *config, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    int body_bytes = fields_row_bytes(&(FieldSet){.fields = nbody_arrays, .field_count = NBODY_ARRAYS});
    const Array *position = &arrays[POSITION];
    bool universe = config->generate == UNIVERSE;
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
    TRY(cosmos_open(config, job));
    TRY(units_settle(config, job));
    if (config->generate != NO_CHOICE) {
        if (array_given(position))
            return FAIL(BAD_INPUT, "generate and %s both give the bodies; keep one", position->origin);
        if (config->count == NO_INTEGER)
            return FAIL(BAD_INPUT, "generate=%s needs count, the number of bodies",
                        choice_name(MODEL_NAMES, config->generate).text);
        plan->items = config->count;
        TRY(plan_check_memory(plan, "count", body_bytes, given->budget));
        TRY(universe ? await_universe(config, arrays, plan)
                     : generate_arrays(config, job, given->team->comm, arrays));
    }
    if (!array_given(position) && !universe)
        return resolve_missing(job, &nbody_arrays[POSITION], ", or generate=plummer");
    if (!array_given(&arrays[MASS]) && config->expands && (config->units.count || isnan(config->G)))
        TRY(share_mass(config, job, position->rows, &arrays[MASS]));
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
        if (array_given(&arrays[k]) || (universe && k == VELOCITY)) continue;
        arrays[k] = array_of_sequence(&nbody_arrays[k], position->rows, &defaults[k]);
        arrays[k].generated = universe;
    }
    for (int k = TYPE + 1; nbody_arrays[k].name; ++k)
        if (k != INPUT_POWER) TRY(array_match(&arrays[k], position));
    return plan_check_memory(plan, position->origin, body_bytes, given->budget);
}
