#include "workloads/nbody/system.h"
#include "engine/survey.h"
#include "math/exact.h"
#include "math/law.h"
#include <float.h>
#include <stdlib.h>

static Status settle_softening(NbodyConfig *config, Softening *softening) {
    const List *given = &config->softenings;
    List sorted = given->count ? *given : (List){1, {config->softening}};
    if (config->token_softening > 0) sorted = (List){1, {config->token_softening}};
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

void system_find_expansion(BodySystem *system) {
    const NbodyConfig *config = system->config;
    double density = system->masses.total / pow(config->box, 3);
    system->expansion =
        (Expansion){.matter = config->omega_matter,
                    .lambda = config->omega_lambda,
                    .rate = sqrt(8 * M_PI * config->G * density / (3 * config->omega_matter))};
}

void system_set_scale(BodySystem *system, double scale) {
    double after = system->config->physical_softening_after;
    system->law.softening = system->softening;
    for (int k = 0; system->config->expands && scale > after && k < system->softening.classes; ++k)
        system->law.softening.lengths[k] *= after / scale;
}

Status system_choose_forces(BodySystem *system) {
    NbodyConfig *config = system->config;
    system->law = (GravityLaw){.G = config->G};
    TRY(settle_softening(config, &system->softening));
    system_set_scale(system, config->time);
    bool general = !(system->needs & GIVES_JERK) &&
                   (system->needs & GIVES_SOME || pair_law_of(&system->law.softening) != ONE_PLUMMER);
    system->gives = ~0U;
    system->force_count = 0;
    system->set.migrates = false;
    for (int slot = 0, method = 0; nbody_forces[slot]; ++slot) {
        const Force *force = nbody_forces[slot];
        if (force->is_on ? !force->is_on(&config->forces[slot]) : method++ != config->method) continue;
        if (config->box > 0 && !force->periodic)
            return FAIL(BAD_INPUT, "the %s force is not periodic, so it cannot go with box", force->name);
        if (config->box > 0) force = force->periodic;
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

static Status add_masses(void *sum, Slice rows, const void *values) {
    for (int64_t k = 0; k < rows.count; ++k) exact_add(sum, ((const double *)values)[k]);
    exact_normalise(sum);
    return OK;
}

/* Of the input's masses or, with no array, of the bodies' own. */
static Status find_total(BodySystem *system, const Array *array) {
    Masses *masses = &system->masses;
    Comm *comm = system->team->comm;
    ExactSum sum = {0};
    masses->total = masses->most * (double)masses->sources;
    if (!(system->config->box > 0) || !masses->sources || masses->lightest == masses->most) return OK;
    TRY(array ? array_scan(array, slice_even(array->rows, comm->size, comm->rank), add_masses, &sum)
              : fields_scan(&system->set, MASS, add_masses, &sum));
    TRY(comm_reduce(comm, &sum, EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    masses->total = exact_value(&sum);
    return OK;
}

Status masses_read(BodySystem *system, const Array *array) {
    Survey own;
    TRY(array_survey(system->team, array, &own));
    TRY(combine(&system->masses, &own, system->team->comm));
    return find_total(system, array);
}

Status system_weigh(BodySystem *system) {
    Survey own;
    TRY(survey_run(system->team, survey_plan(system->columns.mass, system->columns.count), &own));
    TRY(combine(&system->masses, &own, system->team->comm));
    TRY(find_total(system, NULL));
    if (system->config->expands) system_find_expansion(system);
    return OK;
}

static Status sync_domain(BodySystem *system, uint64_t dropped) {
    TRY(domain_sync(system->domain, POSITION, system->config->softening, dropped));
    system->columns.count = system->set.rows.count;
    system->columns.rows = fields_row_numbers(&system->set);
    return OK;
}

Status system_distribute(BodySystem *system) {
    return system->domain && !system->keeps_order ? sync_domain(system, 1 << ACCELERATION | 1 << SLOW_FORCE)
                                                  : OK;
}

Status system_deal_out(BodySystem *system) {
    return system->domain && system->team->comm->size > 1 && system->set.placement == ROWS_SLICED
               ? sync_domain(system, 0)
               : OK;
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
