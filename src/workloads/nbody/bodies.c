#include "workloads/nbody/bodies.h"
#include "engine/transfer.h"
#include "io/arrays/sequence.h"
#include "io/snapshots/snapshot.h"
#include "math/portable.h"
#include "workloads/nbody/from_snapshot.h"
#include "workloads/nbody/from_table.h"
#include "workloads/nbody/generate.h"
#include "workloads/nbody/units.h"

static const Sequence defaults[NBODY_ARRAYS] = {[ID] = {0, 1}, [TYPE] = {1, 0}};

Status bodies_plan(NbodyConfig *config, Job *job, Array *arrays, Comm *comm, Plan *plan) {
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
                : from_table(config->bodies, job, arrays));
    }
    TRY(units_settle(config, job));
    if (config->generate != NO_CHOICE) {
        if (array_given(position))
            return FAIL(BAD_INPUT, "generate and %s both give the bodies; keep one", position->origin);
        if (config->count == NO_INTEGER) return FAIL(BAD_INPUT, "generate needs count, the number of bodies");
        plan->items = config->count;
        TRY(plan_check_memory(plan, "count", plan->budget));
        TRY(generate_arrays(config, job, comm, arrays));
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
    TRY(array_match(&arrays[STEP_SIZE], position));
    return plan_check_memory(plan, position->origin, plan->budget);
}

static Status weigh(void *context, Slice rows, const void *values) {
    Masses *masses = context;
    for (const double *mass = values; mass < (const double *)values + rows.count; ++mass) {
        masses->sources += *mass > 0;
        masses->least = *mass < masses->least ? *mass : masses->least;
        masses->most = *mass > masses->most ? *mass : masses->most;
    }
    return OK;
}

Status bodies_weigh(const Array *mass, Comm *comm, Masses *masses) {
    *masses = (Masses){0, INFINITY, 0};
    TRY(array_scan(mass, slice_even(mass->rows, comm->size, comm->rank), weigh, masses));
    TRY(comm_reduce(comm, &masses->least, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &masses->most, 1, MPI_DOUBLE, MPI_MAX));
    return comm_reduce(comm, &masses->sources, 1, MPI_INT64_T, MPI_SUM);
}

Status bodies_create(Bodies *bodies, Team *team, const Array *arrays) {
    *bodies = (Bodies){
        .team = team, .total = arrays[POSITION].rows, .rows = team_slice(team, arrays[POSITION].rows)};
    TRY(POOL_ALLOCATE(&team->pool, bodies->slices, team->comm->size));
    for (int r = 0; r < team->comm->size; ++r)
        bodies->slices[r] = slice_by_share(bodies->total, team->shares, team->comm->size, r);
    void **column = bodies->column;
    for (int k = 0; k < NBODY_ARRAYS; ++k) {
        const Field *spec = &nbody_arrays[k];
        column[k] = device_allocate(team->device, bodies->rows.count * spec->columns,
                                    element_bytes(spec->element), MEMORY_DEVICE);
        if (!column[k]) return FAILED;
        if (!spec->result) TRY(transfer_in(team, &arrays[k], bodies->rows, column[k]));
    }
    bodies->columns = (BodyColumns){bodies->rows.count,   column[POSITION], column[VELOCITY],
                                    column[ACCELERATION], column[MASS],     column[POTENTIAL]};
    return OK;
}

Status bodies_save(const Bodies *bodies, Output *output) {
    for (int k = 0; k < NBODY_ARRAYS; ++k)
        TRY(transfer_out(bodies->team, output, &nbody_arrays[k], bodies->total, bodies->rows,
                         bodies->column[k]));
    return OK;
}

Status bodies_gather(const Bodies *bodies, int which, double *all) {
    int64_t columns = nbody_arrays[which].columns;
    device_copy(bodies->team->device, all + bodies->rows.first * columns, bodies->column[which],
                bodies->rows.count * columns * sizeof *all);
    return team_gather(bodies->team, all, columns * sizeof *all, bodies->slices);
}

Status bodies_magnitudes(const Bodies *bodies, double softening, Magnitudes *magnitudes) {
    enum { PIECE = 1 << 16 };
    double largest[3] = {softening}, piece[PIECE];
    int exponents[3];
    for (int which = POSITION; which <= MASS; ++which)
        for (int64_t done = 0, count = bodies->rows.count * nbody_arrays[which].columns; done < count;
             done += PIECE) {
            TRY(team_copy(bodies->team, piece, (double *)bodies->column[which] + done,
                          smaller(PIECE, count - done) * sizeof *piece));
            for (int64_t k = 0; k < smaller(PIECE, count - done); ++k)
                largest[which] = fabs(piece[k]) > largest[which] ? fabs(piece[k]) : largest[which];
        }
    TRY(comm_reduce(bodies->team->comm, largest, 3, MPI_DOUBLE, MPI_MAX));
    for (int k = 0; k < 3; ++k) exponents[k] = largest[k] > 0 ? ilogb(fmax(largest[k], 0x1p-1000)) : 0;
    *magnitudes = (Magnitudes){exponents[POSITION], exponents[VELOCITY], exponents[MASS]};
    return OK;
}
