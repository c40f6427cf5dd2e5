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
    int64_t gas = gadget_count(snapshot, 0);
    return gas ? job_remark(job, "The gas of PartType0 (%s) moves as collisionless bodies, with no pressure.",
                            label_count(gas, "particle").text)
               : OK;
}

static Status take_time(NbodyConfig *config, hid_t file) {
    double time = NAN;
    TRY(gadget_number(file, config->bodies, ".", "time", &time));
    if (isnan(time)) TRY(gadget_number(file, config->bodies, "Header", "Time", &time));
    if (isinf(time)) return FAIL(BAD_INPUT, "%s: time=%g: it must be finite", config->bodies, time);
    if (!isnan(time)) config->time = time;
    return OK;
}

Status from_gadget(NbodyConfig *config, Job *job, Array *arrays) {
    const char *path = config->bodies;
    hid_t file = H5I_INVALID_HID;
    TRY(hdf5_open(&job->pool, path, &file));
    TRY(take_root_datasets(job, file, path, arrays));
    /* Beside a root position the groups add nothing, as their rows may be in another order. */
    if (!array_given(&arrays[POSITION])) TRY(take_particles(job, file, path, arrays));
    if (!job_find(job, "time")) TRY(take_time(config, file));
    bool moves = config->schedule.steps > config->schedule.step || config->t_end > config->time;
    if (!moves || job_find(job, "softening") || !gadget_is_snapshot(file)) return OK;
    return FAIL(
        BAD_INPUT,
        "softening is needed to step the snapshot %s; give the Plummer length in the file's units, or "
        "softening=0 for point masses",
        path);
}
