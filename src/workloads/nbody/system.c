#include "workloads/nbody/system.h"
#include "engine/survey.h"
#include "math/law.h"
#include <float.h>
#include <stdlib.h>

static Status settle_softening(NbodyConfig *config, Softening *softening) {
    const List *given = &config->softenings;
    List sorted = given->count ? *given : (List){1, {config->softening}};
    qsort(sorted.values, sorted.count, sizeof *sorted.values, ascending);
    config->softening = sorted.values[sorted.count - 1];
    *softening = (Softening){.kernel = config->softening > 0 ? config->softening_kernel : KERNEL_PLUMMER};
    for (int k = 0; k < sorted.count; ++k) {
        if (k && sorted.values[k] == sorted.values[k - 1]) continue;
        if (softening->classes == SOFTENING_CLASSES)
            return FAIL(BAD_INPUT, "softening has over %d different lengths, which is the limit",
                        SOFTENING_CLASSES);
        for (int type = 0; type < given->count; ++type)
            if (given->values[type] == sorted.values[k])
                softening->class_of[type] = (uint8_t)softening->classes;
        softening->lengths[softening->classes++] = sorted.values[k];
    }
    return OK;
}

Status system_check_types(const BodySystem *system, double greatest) {
    int count = system->config->softenings.count;
    if (count < 2 || greatest < count) return OK;
    return FAIL(BAD_INPUT,
                "softening has lengths for the types 0 to %d, but a body has type %g; give one for each type "
                "from 0 on",
                count - 1, greatest);
}

Status system_choose_forces(BodySystem *system) {
    NbodyConfig *config = system->config;
    system->law = (GravityLaw){.G = config->G};
    TRY(settle_softening(config, &system->law.softening));
    bool general = !(system->needs & GIVES_JERK) &&
                   (system->needs & GIVES_SOME || pair_law_of(&system->law.softening) != ONE_PLUMMER);
    system->gives = ~0U;
    system->force_count = 0;
    system->set.migrates = false;
    for (int slot = 0, method = 0; nbody_forces[slot]; ++slot) {
        const Force *force = nbody_forces[slot];
        if (force->is_on ? !force->is_on(&config->forces[slot]) : method++ != config->method) continue;
        system->gives &= force->gives;
        if (general && force->general) force = force->general;
        if (force->settle) TRY(force->settle(&config->forces[slot], &system->law));
        system->forces[system->force_count].kind = force;
        system->forces[system->force_count++].slot = slot;
        system->set.migrates |= force->has_domain;
    }
    return OK;
}

static Status combine(Masses *masses, const Survey *own, Comm *comm) {
    *masses = (Masses){.sources = own->positive,
                       .least = own->least,
                       .most = fmax(own->most, 0),
                       .lightest = own->least_size};
    TRY(comm_reduce(comm, &masses->lightest, 1, MPI_DOUBLE, MPI_MIN));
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
    if (!system->domain || system->keeps_order) return OK;
    TRY(domain_sync(system->domain, POSITION, system->config->softening, 1 << ACCELERATION));
    system->columns.count = system->set.rows.count;
    system->columns.rows = fields_row_numbers(&system->set);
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
        if (system->forces[k].kind->allocate)
            TRY(system->forces[k].kind->allocate(force_state(system, k), system));
    return DEVICE_ALLOCATE(system->team->device, system->fault, 1);
}

static void clear_fault(BodySystem *system) {
    device_fill(system->team->device, system->fault, (uint8_t)GRAVITY_NO_FAULT, sizeof *system->fault);
}

Status forces_load(BodySystem *system) {
    clear_fault(system);
    for (int k = 0; k < system->force_count; ++k)
        if (system->forces[k].kind->load) TRY(system->forces[k].kind->load(force_state(system, k), system));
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
