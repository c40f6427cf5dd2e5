#include "workloads/nbody/system.h"
#include "engine/survey.h"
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
        system->set.migrates |= force->has_domain;
    }
}

static Status combine(Masses *masses, const Survey *own, Comm *comm) {
    *masses = (Masses){.sources = own->positive, .least = own->least, .most = fmax(own->most, 0)};
    TRY(comm_reduce(comm, &masses->least, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &masses->most, 1, MPI_DOUBLE, MPI_MAX));
    return comm_reduce(comm, &masses->sources, 1, MPI_INT64_T, MPI_SUM);
}

Status masses_read(Masses *masses, const Array *array, Team *team) {
    Survey own;
    TRY(array_survey(team, array, &own));
    return combine(masses, &own, team->comm);
}

Status system_weigh(BodySystem *system) {
    Survey own;
    TRY(survey_run(system->team, survey_plan(system->columns.mass, system->columns.count), &own));
    return combine(&system->masses, &own, system->team->comm);
}

Status system_distribute(BodySystem *system) {
    if (!system->domain) return OK;
    TRY(domain_sync(system->domain, POSITION, system->config->softening, 1 << ACCELERATION));
    system->columns = system_columns(&system->set);
    return OK;
}

Status system_restore_order(BodySystem *system) {
    if (!system->domain) return OK;
    TRY(domain_return(system->domain));
    system->columns = system_columns(&system->set);
    return OK;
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
    /* What is wrong with the bodies is found, and named, by the first real evaluation. */
    device_fill(system->team->device, system->columns.potential, 0, system->columns.count * sizeof(double));
    return forces_take_fault(system, &(Fault){0});
}

Status forces_evaluate(BodySystem *system, unsigned wanted) {
    assert(!(wanted & ~system->gives));
    TRY(system_distribute(system));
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

Status system_exponent(const BodySystem *system, int field, double least, int *exponent) {
    Survey own;
    TRY(survey_run(
        system->team,
        survey_plan(fields_column(&system->set, field), system->set.rows.count * nbody_arrays[field].columns),
        &own));
    double size = fmax(fmax(own.most, -own.least), least);
    TRY(comm_reduce(system->team->comm, &size, 1, MPI_DOUBLE, MPI_MAX));
    *exponent = size > 0 ? ilogb(fmax(size, 0x1p-1000)) : 0;
    return OK;
}
