/* The parameters of a periodic box and of its expansion. */
#include "io/snapshots/gadget_header.h"
#include "workloads/nbody/cosmos/cosmos.h"
#include "workloads/nbody/io/io.h"
#include "workloads/nbody/models/models.h"

static const double usual_start = 0.02, steps_to_today = 128, spacings_a_softening = 30,
                    density_tolerance = 0.02;

/* Of so many parsecs over h, 10¹⁰ M☉/h and km/s. */
static List gadget_units_of(double parsecs) {
    return (List){3, {MEGAPARSEC_CGS * (parsecs / 1e6), 1.98841e43, 1e5}};
}

static void fill_in(double *value, double usual) {
    if (isnan(*value)) *value = usual;
}

/* Planck's values of 2018, with lensing and baryon oscillations. */
static Status open_universe(NbodyConfig *config, const Job *job) {
    List units = gadget_units_of(1e6);
    if (!(config->box > 0))
        return FAIL(BAD_INPUT, "generate=universe needs box, the side in Mpc/h, such as box=100");
    for (int k = 0; k < config->units.count; ++k)
        if (fabs(config->units.values[k] / units.values[k] - 1) > 1e-3)
            return FAIL(BAD_INPUT,
                        "generate=universe is in Mpc/h, 1e10 solar masses/h and km/s; leave units out");
    if (fabs(config->G / units_gravity(&units) - 1) > 1e-3)
        return FAIL(BAD_INPUT,
                    "generate=universe has G = %.6g, in Mpc/h, 1e10 solar masses/h and km/s; leave G out",
                    units_gravity(&units));
    config->units = units;
    fill_in(&config->omega_matter, isnan(config->omega_lambda) ? 0.3111 : 1 - config->omega_lambda);
    fill_in(&config->hubble, 0.6766);
    if (!job_find(job, "time")) config->time = usual_start;
    if (config->time > 1)
        return FAIL(BAD_INPUT,
                    "time=%g: a universe starts at a scale factor of up to 1; that redshift is time=%.6g",
                    config->time, 1 / (1 + config->time));
    return OK;
}

static Status deny_expansion(NbodyConfig *config, const Job *job) {
    if (config->generate == UNIVERSE || job_has_argument(job, "omega_matter") ||
        job_has_argument(job, "omega_lambda"))
        return FAIL(BAD_INPUT, "comoving=false, but %s the run comoving; keep one",
                    config->generate == UNIVERSE ? "generate=universe makes"
                                                 : "omega_matter and omega_lambda make");
    if (!isnan(config->omega_matter) && !job_has_argument(job, "box")) config->box = NAN;
    config->omega_matter = config->omega_lambda = config->physical_softening_after = NAN;
    return OK;
}

Status cosmos_open(NbodyConfig *config, Job *job) {
    if (job_find(job, "comoving") && !config->comoving) TRY(deny_expansion(config, job));
    if (config->generate == UNIVERSE) TRY(open_universe(config, job));
    if (!(config->box > 0)) config->box = NAN;
    if (config->box < 1e-100)
        return FAIL(BAD_INPUT, "box=%g: it must be 1e-100 or more; choose other units", config->box);
    if (isnan(config->box) && !isnan(config->omega_matter) && nbody_only_analyses(config)) {
        config->omega_matter = config->omega_lambda = config->physical_softening_after = NAN;
        TRY(job_remark(job, "With no box, the bodies are analysed as a lone system."));
    }
    fill_in(&config->omega_matter, 1 - config->omega_lambda);
    fill_in(&config->omega_lambda, 1 - config->omega_matter);
    config->expands = !isnan(config->omega_matter);
    if (!config->expands && config->comoving)
        return FAIL(BAD_INPUT, "comoving=true needs omega_matter, which the input does not state");
    if (!config->expands)
        return isnan(config->physical_softening_after)
                   ? OK
                   : job_warn(job, "physical_softening_after is ignored; it is used only with omega_matter");
    if (!(config->omega_matter > 0))
        return FAIL(BAD_INPUT, "omega_lambda=%g leaves a flat universe no matter; give omega_matter too",
                    config->omega_lambda);
    if (isnan(config->box))
        return FAIL(BAD_INPUT, "a comoving run needs a periodic box; give box, the length of its side, or "
                               "comoving=false for a lone system");
    if (!(config->time >= 1e-12 && config->time <= 1e12))
        return FAIL(
            BAD_INPUT,
            "time=%g: in a comoving run it is the scale factor, from 1e-12 to 1e12; give it, as in time=0.02",
            config->time);
    if (config->generate != NO_CHOICE && config->generate != UNIVERSE)
        return FAIL(BAD_INPUT,
                    "generate=%s makes a lone system, which cannot be comoving; use generate=universe",
                    choice_name(MODEL_NAMES, config->generate).text);
    if (!isnan(config->dt)) return OK;
    config->dt = config->stated_dt > 0 ? config->stated_dt : -log(usual_start) / steps_to_today;
    return config->stated_dt > 0 ? job_remark(job, "dt = %g, the snapshot's longest step.", config->dt) : OK;
}

static double critical_mass(const NbodyConfig *config, const List *units) {
    double rate = HUBBLE_CGS * units->values[UNIT_LENGTH] / units->values[UNIT_SPEED],
           gravity = isnan(config->G) ? units_gravity(units) : config->G;
    return 3 * rate * rate / (8 * M_PI * gravity) * pow(config->box, 3);
}

double cosmos_mass(const NbodyConfig *config) {
    List usual = gadget_units_of(1e6);
    return config->omega_matter * critical_mass(config, config->units.count ? &config->units : &usual);
}

/* Hubble's rate follows from the masses, so wrong ones would run the clock wrongly in silence. Where nothing
 * states the units, they tell which of GADGET's two usual lengths is meant. */
static Status check_density(NbodyConfig *config, Job *job, double mass) {
    List large = gadget_units_of(1e6), small = gadget_units_of(1e3);
    if (!(mass > 0) || config->G == 0)
        return FAIL(BAD_INPUT,
                    "a comoving run needs mass, and G above 0, since they set how fast it expands");
    if (!config->units.count && !isnan(config->G)) return OK;
    bool guessed = !config->units.count;
    if (guessed) {
        config->units = mass / critical_mass(config, &large) > 1e-5 ? large : small;
        config->G = units_gravity(&config->units);
        TRY(job_remark(job, "G = %.9g, for %s/h, 1e10 solar masses/h and km/s.", config->G,
                       config->units.values[0] == large.values[0] ? "Mpc" : "kpc"));
    }
    double density = mass / critical_mass(config, &config->units);
    if (fabs(density / config->omega_matter - 1) <= density_tolerance) return OK;
    Label fault = label_print("the masses make a density of %.4g in this box, but omega_matter is %.4g",
                              density, config->omega_matter);
    if (!nbody_moves(config)) return job_warn(job, "%s", fault.text);
    return FAIL(BAD_INPUT, "%s; they must add up to %.6g%s", fault.text, cosmos_mass(config),
                guessed ? " in GADGET's units; for other units, give G" : ", in units that are over h");
}

Status cosmos_check_masses(const BodySystem *system) {
    const NbodyConfig *config = system->config;
    double mass = system->masses.total;
    if (!config->expands ||
        (config->units.count ? fabs(mass / cosmos_mass(config) - 1) <= density_tolerance : mass > 0))
        return OK;
    return FAIL(BAD_INPUT,
                "the masses add up to %.6g, but in a comoving run they must keep the density omega_matter",
                mass);
}

Status cosmos_settle(BodySystem *system, Job *job, int64_t count) {
    NbodyConfig *config = system->config;
    const Masses *masses = &system->masses;
    if (isnan(config->box)) return OK;
    if (!job_find(job, "softening_kernel")) config->softening_kernel = KERNEL_SPLINE;
    if (!config->expands) return OK;
    TRY(check_density(config, job, masses->total));
    system_find_expansion(system);
    fill_in(&config->hubble, config->stated_hubble);
    if (job_find(job, "softening") || config->softenings.values[0] > 0) return OK;
    double spacing = config->box * cbrt(fmax(masses->lightest / masses->total, 1e-6 / (double)count));
    config->softenings = (List){1, {spacing / spacings_a_softening}};
    return OK;
}
