#include "workloads/nbody/choice.h"
#include <math.h>

static const char ignored[] = "%s is ignored; it is not used with integrator=%s";

static void choose_by_suit(BodySystem *system) {
    for (int k = 0; nbody_integrators[k]; ++k) {
        const Integrator *candidate = nbody_integrators[k];
        if (!k || (candidate->suits && candidate->suits(system) && !(candidate->needs & ~system->gives)))
            system->config->integrator = k + 1;
    }
}

static Status check_forces(const BodySystem *system, const Integrator *integrator) {
    for (int k = 0; k < system->force_count; ++k) {
        const Force *force = nbody_forces[system->forces[k].slot];
        unsigned lacking = system->needs & ~force->gives;
        if (lacking)
            return FAIL(BAD_INPUT, "%s%s gives no %s, which integrator=%s needs; use integrator=leapfrog",
                        force->is_on ? "the force " : "method=", force->name,
                        lacking & GIVES_JERK  ? "jerks"
                        : lacking & GIVES_LAW ? "exact forces"
                                              : "forces on some bodies alone",
                        integrator->name);
    }
    return OK;
}

static Status warn_if_given(Job *job, const char *name, const Integrator *integrator) {
    return (job->ours ? job_has_argument(job, name) : job_find(job, name) != NULL)
               ? job_warn(job, ignored, name, integrator->name)
               : OK;
}

/* The fields of the others are left out of the bodies. So is its own state, unless there are steps for it to
 * be that of. A job that names its integrator has been warned of the others' parameters already. */
static Status pass_over_others(BodySystem *system, Job *job, const Array *arrays, bool chosen) {
    const Integrator *own = nbody_integrators[integrator_slot(system->config)];
    for (int k = NBODY_ARRAYS; nbody_arrays[k].name; ++k) {
        bool used = k == STEP_SIZE && own->has_step_sizes;
        for (const Field *field = own->fields; field && field->name; ++field)
            used |= same_name(field->name, nbody_arrays[k].name);
        if (!used && array_given(&arrays[k]) && !job->ours)
            TRY(job_warn(job, ignored, nbody_arrays[k].name, own->name));
        if (!used || (nbody_arrays[k].role == ROLE_STATE && isnan(system->config->dt)))
            system->set.absent |= UINT64_C(1) << k;
    }
    if (chosen && !own->takes_eta) TRY(warn_if_given(job, "eta", own));
    for (const Integrator *const *other = nbody_integrators; chosen && *other; ++other)
        for (const Parameter *row = (*other)->parameters; *other != own && row && row->name; ++row)
            TRY(warn_if_given(job, row->name, own));
    return OK;
}

Status choice_settle(BodySystem *system, Job *job, const Array *arrays, Plan *plan) {
    NbodyConfig *config = system->config;
    bool open = config->integrator == NO_INTEGRATOR;
    Label chosen = label_print("%s", open ? "|integrator" : "");
    TRY(system_choose_forces(system));
    if (open && nbody_moves(config)) choose_by_suit(system);
    const Integrator *integrator = nbody_integrators[integrator_slot(config)];
    if (integrator->settle) TRY(integrator->settle(system, job, &chosen));
    system->needs = integrator->needs;
    TRY(system_choose_forces(system));
    TRY(check_forces(system, integrator));
    if (isnan(config->energy_tolerance) && config->integrator != NO_INTEGRATOR)
        config->energy_tolerance = integrator->tolerance;
    snprintf(plan->chosen, sizeof plan->chosen, "%s", chosen.text + (*chosen.text != 0));
    return pass_over_others(system, job, arrays, open);
}
