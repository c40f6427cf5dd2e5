/* The units of a job's numbers, and the G that goes with them. */
#include "io/snapshots/piece.h"
#include "workloads/nbody/io/io.h"
#include "workloads/nbody/models/models.h"
#include <math.h>
#include <string.h>

/* The labels of our own outputs count only where they were stated, which Config shows. */
static Status read_stated(Job *job, const char *path, GadgetUnits *stated, bool *snapshot) {
    hid_t file = H5I_INVALID_HID;
    double constant = NAN, version = NAN;
    TRY(hdf5_open(&job->pool, path, &file));
    TRY(gadget_number(file, path, "run", "format_version", &version));
    if (isnan(version) || hdf5_has(file, "Config", H5I_GROUP)) TRY(gadget_units(file, path, stated));
    *snapshot = gadget_is_snapshot(file);
    if (*snapshot || !job->path || strcmp(path, job->path) != 0)
        TRY(gadget_number(file, path, ".", "G", &constant));
    if (constant < 0 || isinf(constant))
        return FAIL(BAD_INPUT, "%s: G=%g: it must be finite, and 0 or more", path, constant);
    if (*stated->conflict.text)
        TRY(job_warn(job, "%s has %s; the first is used", path, stated->conflict.text));
    if (isnan(constant)) return OK;
    if (isnan(version) && fabs(stated->gravity - constant) > 1e-3 * constant)
        TRY(job_warn(job, "%s has G = %g, but its %s would give %g; the first is used", path, constant,
                     stated->gravity_source, stated->gravity));
    stated->gravity = constant;
    stated->gravity_source = "attribute G";
    return OK;
}

double units_gravity(const List *units) {
    const double *unit = units->values;
    return NEWTON_CGS * unit[UNIT_MASS] / (unit[UNIT_LENGTH] * unit[UNIT_SPEED] * unit[UNIT_SPEED]);
}

/* A comoving run's units are over h. Those that are not keep their numbers, in a unit that is h times as
 * large. */
static void take_units(NbodyConfig *config, const GadgetUnits *stated) {
    double own = config->expands && fabs(stated->own_hubble - 1) > 1e-3 && stated->own_hubble > 0
                     ? stated->own_hubble
                     : 1;
    config->units = (List){3, {stated->length * own, stated->mass * own, stated->speed}};
    config->stated_hubble = isfinite(stated->hubble) ? stated->hubble * own : own != 1 ? own : NAN;
}

Status units_settle(NbodyConfig *config, Job *job) {
    GadgetUnits stated = {.length = NAN, .mass = NAN, .speed = NAN, .hubble = NAN, .gravity = NAN};
    const char *path = NULL;
    bool snapshot = false;
    /* Our own files have G, and any units that were stated, as parameters. */
    for (const Text *file = job->files; file && isnan(stated.gravity); file = file->next)
        if ((file->next || !job->ours) && hdf5_is_file(file->text) &&
            (!config->bodies || strcmp(file->text, config->bodies) == 0))
            TRY(read_stated(job, path = file->text, &stated, &snapshot));
    if (config->bodies && !hdf5_is_file(config->bodies)) snapshot = snapshot_is_binary(path = config->bodies);
    if (config->format_gravity) {
        stated.gravity = config->format_gravity;
        stated.gravity_source = "convention of the format";
    }
    bool unknown = isnan(config->G) && isnan(stated.gravity) && !config->units.count;
    if (unknown && config->expands) return OK;
    if (unknown && config->bodies && snapshot)
        return FAIL(
            BAD_INPUT,
            "%s does not state its units, so G is needed; for the usual kpc, 1e10 solar masses and km/s, "
            "give G=43018.7 as in GADGET-4 or G=43007.1 as in GADGET-2, or give G=1 for N-body units",
            path);
    bool given = config->units.count;
    if (!given && stated.length > 0) take_units(config, &stated);
    if (!isnan(config->G))
        return job_remark(job, "G = %.9g, as given%s%s.", config->G, job_has_argument(job, "G") ? "" : " in ",
                          job_has_argument(job, "G") ? "" : job->path);
    if (config->generate != NO_CHOICE && config->generate != UNIVERSE && config->units.count)
        return FAIL(BAD_INPUT, "generate makes bodies for G = 1, which units would replace; leave them out, "
                               "or give G=1 to use them as labels only");
    if (!given && isnan(stated.gravity)) {
        config->G = 1;
        return job_remark(job, "G = 1, the default.");
    }
    config->G = given ? units_gravity(&config->units) : stated.gravity;
    if (!isfinite(config->G))
        return FAIL(BAD_INPUT, "in these units, G is beyond the range of numbers; choose others");
    if (config->generate == UNIVERSE)
        return job_remark(job, "G = %.9g, for Mpc/h, 1e10 solar masses/h and km/s.", config->G);
    return given ? job_remark(job, "G = %.9g, from the given units, with CODATA's constant.", config->G)
                 : job_remark(job, "G = %.9g, from the %s in %s.", config->G, stated.gravity_source, path);
}

Status units_save(const NbodyConfig *config, Output *output) {
    static const double usual[] = {3.0856775814913673e21, 1.98841e43, 1e5}; /* kpc, 10¹⁰ M☉ and km/s */
    static const char *const names[] = {"UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s"},
                             *const groups[] = {"Header", "Units"};
    const double *unit = config->units.count ? config->units.values : usual,
                 seconds = unit[UNIT_LENGTH] / unit[UNIT_SPEED],
                 hubble = config->hubble > 0          ? config->hubble
                          : config->stated_hubble > 0 ? config->stated_hubble
                                                      : 1,
                 gigayear = 3.15576e16;
    for (int g = 0; g < 2; ++g) {
        TRY(output_group(output, groups[g]));
        for (int k = 0; k < 3; ++k) TRY(output_real(output, groups[g], names[k], unit[k]));
        TRY(output_real(output, groups[g], "UnitTime_in_s", seconds));
    }
    TRY(output_real(output, "Header", "HubbleParam", hubble));
    /* pynbody takes the time only from here, or from the redshift. */
    if (!config->expands)
        TRY(output_real(output, "Header", "Time_GYR", config->time * (seconds / gigayear / hubble)));
    if (!config->units.count) return OK;
    /* yt assumes the usual units in all but AREPO's files, which it knows by this. */
    TRY(output_group(output, "Config"));
    return output_integer(output, "Config", "VORONOI", 0);
}
