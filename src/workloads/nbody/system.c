#include "workloads/nbody/system.h"
#include "math/portable.h"
#include <float.h>

void system_choose_forces(BodySystem *system) {
    const NbodyConfig *config = system->config;
    system->gives = ~0U;
    for (int slot = 0, method = 0; nbody_forces[slot]; ++slot) {
        const Force *force = nbody_forces[slot];
        if (force->is_on ? !force->is_on(&config->forces[slot]) : method++ != config->method) continue;
        system->forces[system->force_count].kind = force;
        system->forces[system->force_count++].slot = slot;
        system->gives &= force->gives;
    }
}

Status masses_add(void *context, Slice rows, const void *values) {
    Masses *masses = context;
    for (const double *mass = values; mass < (const double *)values + rows.count; ++mass) {
        masses->sources += *mass > 0;
        masses->least = *mass < masses->least ? *mass : masses->least;
        masses->most = *mass > masses->most ? *mass : masses->most;
    }
    return OK;
}

Status masses_combine(Masses *masses, Comm *comm) {
    TRY(comm_reduce(comm, &masses->least, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &masses->most, 1, MPI_DOUBLE, MPI_MAX));
    return comm_reduce(comm, &masses->sources, 1, MPI_INT64_T, MPI_SUM);
}

Status forces_allocate(BodySystem *system) {
    system->kept_bits = FLT_MANT_DIG;
    for (int k = 0; k < system->force_count; ++k)
        TRY(system->forces[k].kind->allocate(force_state(system, k), system));
    return DEVICE_ALLOCATE(system->team->device, system->fault, 1);
}

static void clear_fault(BodySystem *system) {
    device_fill(system->team->device, system->fault, (uint8_t)GRAVITY_NO_FAULT, sizeof *system->fault);
}

Status forces_load(BodySystem *system) {
    clear_fault(system);
    for (int k = 0; k < system->force_count; ++k)
        TRY(system->forces[k].kind->load(force_state(system, k), system));
    return OK;
}

Status forces_warm_up(BodySystem *system) {
    for (int k = 0; k < system->force_count; ++k)
        if (system->forces[k].kind->warm_up)
            TRY(system->forces[k].kind->warm_up(force_state(system, k), system));
    return forces_take_fault(system, &(Fault){0});
}

Status forces_evaluate(BodySystem *system, unsigned wanted) {
    assert(!(wanted & ~system->gives));
    for (int k = 0; k < system->force_count; ++k)
        TRY(system->forces[k].kind->add(force_state(system, k), system, wanted, k > 0));
    ++system->evaluation;
    return OK;
}

Status forces_take_fault(BodySystem *system, Fault *fault) {
    uint64_t code = GRAVITY_NO_FAULT;
    TRY(team_total(system->team, &code, system->fault, 1, MPI_INT64_T, MPI_MIN));
    *fault = (Fault){.found = code != GRAVITY_NO_FAULT,
                     .steps = (int64_t)(code >> ROW_BITS),
                     .row = (int64_t)(code & ((UINT64_C(1) << ROW_BITS) - 1))};
    fault->stale = (uint64_t)fault->steps + 1 < system->evaluation;
    if (fault->found) clear_fault(system);
    system->evaluation = 0;
    return OK;
}

typedef struct {
    int columns;
    double size;
} Largest;

static Status raise_to(void *context, Slice rows, const void *values) {
    Largest *largest = context;
    for (const double *x = values; x < (const double *)values + rows.count * largest->columns; ++x)
        largest->size = fabs(*x) > largest->size ? fabs(*x) : largest->size;
    return OK;
}

Status system_exponent(const BodySystem *system, int field, double least, int *exponent) {
    Largest largest = {.columns = nbody_arrays[field].columns, .size = least};
    TRY(fields_scan(&system->set, field, raise_to, &largest));
    TRY(comm_reduce(system->team->comm, &largest.size, 1, MPI_DOUBLE, MPI_MAX));
    *exponent = largest.size > 0 ? ilogb(fmax(largest.size, 0x1p-1000)) : 0;
    return OK;
}
