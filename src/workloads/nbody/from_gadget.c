#include "workloads/nbody/from_gadget.h"
#include "io/dataset.h"
#include "io/gadget.h"
#include "io/gadget_header.h"
#include <math.h>

static Status take_root_datasets(Job *job, hid_t file, const char *path, Array *arrays) {
    for (int k = POSITION; k <= TYPE; ++k) {
        const ArraySpec *spec = &nbody_arrays[k];
        if (array_given(&arrays[k]) || H5Lexists(file, spec->name, H5P_DEFAULT) <= 0) continue;
        TRY(dataset_open_path(&job->pool, file, path, spec->name, &arrays[k]));
        TRY(array_conform(&arrays[k], spec));
    }
    return OK;
}

static Status take_particles(Job *job, hid_t file, const char *path, Array *arrays) {
    static const GadgetField fields[] = {[POSITION] = GADGET_POSITION,
                                         [VELOCITY] = GADGET_VELOCITY,
                                         [MASS] = GADGET_MASS,
                                         [ID] = GADGET_ID,
                                         [TYPE] = GADGET_TYPE};
    if (!gadget_is_snapshot(file))
        return FAIL(BAD_INPUT,
                    "%s has neither GADGET's PartType groups nor a dataset position; name its arrays, as in "
                    "position=%s:/dataset",
                    path, path);
    TRY(gadget_refuse_cosmological(file, path));
    const Gadget *snapshot = NULL;
    TRY(gadget_open(job, file, path, &snapshot));
    for (int k = POSITION; k <= TYPE; ++k)
        if (!array_given(&arrays[k]))
            TRY(gadget_array(job, snapshot, fields[k], &nbody_arrays[k], &arrays[k]));
    return OK;
}

/* Takes the value, if it is not NaN, as if the job had given it. */
static Status adopt(NbodyConfig *config, const char *name, double value) {
    if (isnan(value)) return OK;
    Status status = parameter_parse(parameter_find(nbody_parameters, name), label_number(value).text, config);
    return status == OK ? OK : FAIL(status, "%s: %s", config->bodies, status_message());
}

static Status take_time(NbodyConfig *config, hid_t file) {
    double time = NAN;
    TRY(gadget_number(file, config->bodies, ".", "time", &time));
    if (isnan(time)) TRY(gadget_number(file, config->bodies, "Header", "Time", &time));
    return adopt(config, "time", time);
}

static Status take_gravity(NbodyConfig *config, hid_t file) {
    double constant = NAN;
    TRY(gadget_number(file, config->bodies, ".", "G", &constant));
    if (isnan(constant)) TRY(gadget_gravity(file, config->bodies, &constant));
    if (isnan(constant) && gadget_is_snapshot(file))
        return FAIL(
            BAD_INPUT,
            "%s does not state its units, so G is needed; give G=43007.1 for GADGET's usual kpc, 1e10 "
            "solar masses and km/s, or G=1 for N-body units",
            config->bodies);
    return adopt(config, "G", constant);
}

Status from_gadget(NbodyConfig *config, Job *job, Array *arrays) {
    const char *path = config->bodies;
    hid_t file = H5I_INVALID_HID;
    TRY(hdf5_open(&job->pool, path, &file));
    TRY(take_root_datasets(job, file, path, arrays));
    /* Beside a root position the groups add nothing, as their rows may be in another order. */
    if (!array_given(&arrays[POSITION])) TRY(take_particles(job, file, path, arrays));
    if (!job_find(job, "time")) TRY(take_time(config, file));
    if (!job_find(job, "G")) TRY(take_gravity(config, file));
    bool moves = config->schedule.steps > config->schedule.step || config->t_end > config->time;
    if (!moves || job_find(job, "softening") || !gadget_is_snapshot(file)) return OK;
    return FAIL(
        BAD_INPUT,
        "softening is needed to step the snapshot %s; give the Plummer length in the file's units, or "
        "softening=0 for point masses",
        path);
}
