#include "workloads/nbody/choice.h"
#include <math.h>
#include <string.h>

static const char ignored[] = "%s is ignored; it is not used with integrator=%s";

void choice_prefer_tree(NbodyConfig *config, const Job *job, Label *chosen) {
    if (job_find(job, "method") || strstr(chosen->text, "|method")) return;
    config->method = choice_index(parameter_find(nbody_parameters, "method")->choices, "tree");
    text_append(chosen->text, sizeof chosen->text, "|method");
}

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
        if (system->config->box > 0 && system->needs & ~force->periodic->gives)
            return FAIL(BAD_INPUT, "integrator=%s cannot go with box; use leapfrog or block_leapfrog",
                        integrator->name);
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

static bool is_given(const Job *job, const char *name) {
    return job->ours ? job_has_argument(job, name) : job_find(job, name) != NULL;
}

/* The method may be the program's choice, so no parameter's `needs` can tell. */
static Status pass_over_methods(const BodySystem *system, Job *job) {
    if (!(system->config->box > 0) && is_given(job, "mesh") && system->forces[0].kind->parameters)
        TRY(job_warn(job, "mesh is ignored; it is used only with box"));
    for (int slot = 0; nbody_forces[slot]; ++slot) {
        const Force *force = nbody_forces[slot];
        for (const Parameter *row = force->parameters;
             !force->is_on && slot != system->forces[0].slot && row && row->name; ++row)
            if (is_given(job, row->name))
                TRY(job_warn(job, "%s is ignored; it is used only with method=%s", row->name, force->name));
    }
    return OK;
}

static Status warn_if_given(Job *job, const char *name, const Integrator *integrator) {
    return is_given(job, name) ? job_warn(job, ignored, name, integrator->name) : OK;
}

/* The fields of the others are left out of the bodies. So is its own state, unless there are steps for it to
 * be that of. A job that names its integrator has been warned of the others' parameters already. */
static Status pass_over_others(BodySystem *system, Job *job, const Array *arrays, bool chosen) {
    const Integrator *own = nbody_integrators[integrator_slot(system->config)];
    for (int k = NBODY_ARRAYS; nbody_arrays[k].name; ++k) {
        bool used = (k == STEP_SIZE && own->has_step_sizes) ||
                    (k == SLOW_FORCE && own->needs & GIVES_SOME && system->forces[0].kind->has_slow_part);
        for (const Field *field = own->fields; field && field->name; ++field)
            used |= same_name(field->name, nbody_arrays[k].name);
        if (!used && k != INPUT_POWER && array_given(&arrays[k]) && !job->ours)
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
    if (config->box > 0 || (nbody_only_analyses(config) && plan->items > 1 << 16))
        choice_prefer_tree(config, job, &chosen);
    TRY(system_choose_forces(system));
    if (open && nbody_moves(config)) choose_by_suit(system);
    const Integrator *integrator = nbody_integrators[integrator_slot(config)];
    if (integrator->settle) TRY(integrator->settle(system, job, &chosen));
    system->needs = integrator->needs;
    TRY(system_choose_forces(system));
    TRY(check_forces(system, integrator));
    if (isnan(config->energy_tolerance) && config->integrator != NO_INTEGRATOR)
        config->energy_tolerance = config->expands ? 5e-2 : integrator->tolerance;
    snprintf(plan->chosen, sizeof plan->chosen, "%s", chosen.text + (*chosen.text != 0));
    TRY(pass_over_methods(system, job));
    return pass_over_others(system, job, arrays, open);
}
