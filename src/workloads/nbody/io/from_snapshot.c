/* A snapshot, or one of our own results, as the job's bodies. */
#include "io/hdf5/dataset.h"
#include "io/job/reference.h"
#include "io/snapshots/snapshot.h"
#include "workloads/nbody/io/io.h"
#include <math.h>

static Status refuse_cosmological(const NbodyConfig *config, const Job *job, const GadgetHeader *header) {
    Label reason = job_find(job, "comoving") ? (Label){""} : cosmology_reason(&header->cosmology);
    if (!*reason.text) return OK;
    return FAIL(
        BAD_INPUT,
        "%s is a cosmological snapshot (%s): its coordinates are comoving in a periodic box, and nbody "
        "has neither expansion nor periodic forces; convert the bodies to physical coordinates, or if they "
        "are so "
        "already, give comoving=false",
        config->bodies, reason.text);
}

/* Types that the snapshot lacks take the length of one that it has, so that they add no class. */
static bool take_softenings(const Snapshot *snapshot, const GadgetList *stated, List *lengths) {
    List taken = {0};
    double usual = NAN;
    bool alike = true;
    for (int type = GADGET_TYPES - 1; type >= 0; --type) {
        if (snapshot_count(snapshot, type)) {
            if (!(stated->of[type] > 0 && isfinite(stated->of[type]))) return false;
            alike &= !taken.count || stated->of[type] == usual;
            usual = stated->of[type];
            if (!taken.count) taken.count = type + 1;
        }
        taken.values[type] = usual;
    }
    if (alike) taken.count = 1;
    if (!isnan(usual)) *lengths = taken;
    return !isnan(usual);
}

static Status take_settings(NbodyConfig *config, Job *job, const Snapshot *snapshot) {
    SCOPED_POOL pool = {0};
    hid_t file = H5I_INVALID_HID;
    GadgetSettings stated;
    TRY(hdf5_open(&pool, config->bodies, &file));
    TRY(gadget_settings(file, config->bodies, &stated));
    config->stated_dt = stated.longest_step > 0 && isfinite(stated.longest_step) ? stated.longest_step : NAN;
    config->stated_eta = stated.eta > 0 && stated.eta <= 1 ? stated.eta : NAN;
    if (job_find(job, "softening") || !take_softenings(snapshot, &stated.softening, &config->softenings))
        return OK;
    if (!job_find(job, "softening_kernel")) config->softening_kernel = KERNEL_SPLINE;
    return job_remark(job, "The softening is that of the snapshot's own run.");
}

static Status take_particles(NbodyConfig *config, Job *job, Array *arrays, double *time) {
    static const SnapshotField fields[] = {[POSITION] = SNAPSHOT_POSITION,
                                           [VELOCITY] = SNAPSHOT_VELOCITY,
                                           [MASS] = SNAPSHOT_MASS,
                                           [ID] = SNAPSHOT_ID,
                                           [TYPE] = SNAPSHOT_TYPE};
    const Snapshot *snapshot = NULL;
    TRY(snapshot_open(job, config->bodies, &snapshot));
    const GadgetHeader *header = snapshot_header(snapshot);
    TRY(refuse_cosmological(config, job, header));
    for (int k = POSITION; k <= TYPE; ++k) {
        if (array_given(&arrays[k])) continue;
        TRY(snapshot_array(job, snapshot, fields[k], &nbody_arrays[k], &arrays[k]));
        if (array_given(&arrays[k])) TRY(reference_accept(job, &nbody_arrays[k], &arrays[k]));
    }
    if (!header->format) TRY(take_settings(config, job, snapshot));
    *time = header->time;
    config->format_gravity = header->gravity;
    if (header->gravity && !job_find(job, "comoving"))
        TRY(job_remark(job, "%s does not say whether coordinates are comoving; they are taken as physical.",
                       header->format));
    int64_t gas = snapshot_count(snapshot, 0);
    return gas ? job_remark(job, "The gas of PartType0 (%s) moves as collisionless bodies, with no pressure.",
                            label_count(gas, "particle").text)
               : OK;
}

static Status take_root_datasets(Job *job, hid_t file, const char *path, Array *arrays) {
    for (int k = POSITION; k <= TYPE; ++k) {
        const Field *spec = &nbody_arrays[k];
        if (array_given(&arrays[k]) || H5Lexists(file, spec->name, H5P_DEFAULT) <= 0) continue;
        TRY(dataset_open_path(&job->pool, file, path, spec->name, &arrays[k]));
        TRY(reference_accept(job, spec, &arrays[k]));
    }
    return OK;
}

/* Beside a root position the groups add nothing, as their rows may be in another order. */
static Status take_hdf5(NbodyConfig *config, Job *job, Array *arrays, double *time, bool *is_snapshot) {
    const char *path = config->bodies;
    hid_t file = H5I_INVALID_HID;
    double own = NAN;
    TRY(hdf5_open(&job->pool, path, &file));
    TRY(take_root_datasets(job, file, path, arrays));
    *is_snapshot = gadget_is_snapshot(file);
    if (!array_given(&arrays[POSITION]) && !*is_snapshot)
        return FAIL(BAD_INPUT,
                    "%s has neither GADGET's PartType groups nor a dataset position; name its arrays, as in "
                    "position=%s:/dataset",
                    path, path);
    if (!array_given(&arrays[POSITION]))
        TRY(take_particles(config, job, arrays, time));
    else if (*is_snapshot && !hdf5_has(file, "run", H5I_GROUP))
        TRY(job_warn(job, "%s has both a dataset position and PartType groups; the groups are not used",
                     path));
    TRY(gadget_number(file, path, "Header", "Time", time));
    TRY(gadget_number(file, path, ".", "time", &own));
    if (islessgreater(own, *time) && !job_find(job, "time"))
        TRY(job_warn(job, "%s has time = %g and Header/Time = %g; the first is used", path, own, *time));
    if (!isnan(own)) *time = own;
    return OK;
}

Status from_snapshot(NbodyConfig *config, Job *job, Array *arrays) {
    const char *path = config->bodies;
    double time = NAN;
    bool is_snapshot = true;
    TRY(hdf5_is_file(path) ? take_hdf5(config, job, arrays, &time, &is_snapshot)
                           : take_particles(config, job, arrays, &time));
    if (job_find(job, "time")) time = config->time;
    if (isinf(time)) return FAIL(BAD_INPUT, "%s: time=%g: it must be finite", path, time);
    if (!isnan(time)) config->time = time;
    if (!nbody_moves(config) || job_find(job, "softening") || config->softenings.values[0] > 0 ||
        !is_snapshot)
        return OK;
    return FAIL(BAD_INPUT,
                "softening is needed to step the snapshot %s; give the Plummer length in the file's units, "
                "or softening=0 for point masses",
                path);
}
