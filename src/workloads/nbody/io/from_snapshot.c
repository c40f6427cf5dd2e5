/* A snapshot, or one of our own results, as the job's bodies. */
#include "io/hdf5/dataset.h"
#include "io/job/reference.h"
#include "io/snapshots/snapshot.h"
#include "workloads/nbody/io/io.h"
#include <math.h>

static bool is_comoving(const NbodyConfig *config, const Job *job, const Cosmology *stated) {
    return job_find(job, "comoving") ? config->comoving
                                     : *cosmology_reason(stated).text || !isnan(config->omega_matter) ||
                                           !isnan(config->omega_lambda);
}

static Status take_expansion(NbodyConfig *config, Job *job, const Cosmology *stated) {
    Label reason = cosmology_reason(stated);
    if (!isnan(config->omega_matter)) return OK;
    if (!(stated->matter > 0) && nbody_only_analyses(config) && !config->comoving) return OK;
    if (!(stated->matter > 0 && stated->matter <= 100 && fabs(fmax(stated->lambda, -100)) <= 100))
        return FAIL(BAD_INPUT,
                    "%s is comoving (%s), but does not state a density of matter; give omega_matter, or "
                    "comoving=false if its coordinates are physical",
                    config->bodies, *reason.text ? reason.text : "as the job says");
    if (stated->exotic && nbody_moves(config))
        return FAIL(BAD_INPUT,
                    "%s has neutrinos, much radiation or w other than -1, and nbody's expansion has none; to "
                    "go on without them, give omega_matter",
                    config->bodies);
    config->omega_matter = stated->matter;
    if (isnan(config->omega_lambda)) config->omega_lambda = stated->lambda;
    if (stated->hubble > 0 && isfinite(stated->hubble)) config->stated_hubble = stated->hubble;
    return job_remark(job, "The snapshot is comoving%s%s%s.", *reason.text ? " (" : "", reason.text,
                      *reason.text ? ")" : "");
}

/* A BoxSize alone does not make a plain run periodic, since the codes write one anyway. */
static Status take_cosmology(NbodyConfig *config, Job *job, const Cosmology *stated, double *time) {
    bool comoving = is_comoving(config, job, stated),
         periodic =
             comoving ? stated->periodic != 0 : stated->periodic > 0 && !*cosmology_reason(stated).text;
    if (comoving) TRY(take_expansion(config, job, stated));
    if (comoving && stated->scale_factor > 0) *time = stated->scale_factor;
    if (!periodic || job_find(job, "box") || !(stated->box > 0 && stated->box <= 1e100)) return OK;
    if (stated->oblong)
        return FAIL(BAD_INPUT,
                    "%s has a periodic box whose sides differ, and nbody's is a cube; box=0 takes the bodies "
                    "as a lone system",
                    config->bodies);
    config->box = stated->box;
    return comoving ? OK : job_remark(job, "The snapshot is periodic; box=0 would take it as a lone system.");
}

typedef struct {
    Array stored;
    double factor;
} Scaled;

static Status read_scaled(const Array *array, Slice rows, void *values) {
    const Scaled *self = array->source;
    TRY(array_read(&self->stored, rows, values));
    for (int64_t k = 0; k < 3 * rows.count; ++k) ((double *)values)[k] *= self->factor;
    return OK;
}

/* From SWIFT's a dx/dt to GADGET's √a dx/dt. */
static Status convert_velocities(Job *job, double scale, Array *array) {
    Scaled *scaled = NULL;
    TRY(POOL_ALLOCATE(&job->pool, scaled, 1));
    *scaled = (Scaled){*array, 1 / sqrt(scale)};
    array->source = scaled;
    array->read = read_scaled;
    return array_conform(&scaled->stored, &nbody_arrays[VELOCITY]);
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

/* The type with the most bodies decides. */
static double physical_after(const Snapshot *snapshot, const GadgetSettings *stated) {
    int most = 0;
    for (int type = 1; type < GADGET_TYPES; ++type)
        if (snapshot_count(snapshot, type) > snapshot_count(snapshot, most)) most = type;
    double after = stated->physical.of[most] / stated->softening.of[most];
    return after > 0 ? after : NAN;
}

static Status take_settings(NbodyConfig *config, Job *job, const Snapshot *snapshot) {
    SCOPED_POOL pool = {0};
    hid_t file = H5I_INVALID_HID;
    GadgetSettings stated;
    TRY(hdf5_open(&pool, config->bodies, &file));
    TRY(gadget_settings(file, config->bodies, !isnan(config->omega_matter), &stated));
    config->stated_dt = stated.longest_step > 0 && isfinite(stated.longest_step) ? stated.longest_step : NAN;
    config->stated_eta = stated.eta > 0 && stated.eta <= 1 ? stated.eta : NAN;
    if (job_find(job, "softening") || !take_softenings(snapshot, &stated.softening, &config->softenings))
        return OK;
    if (!job_find(job, "softening_kernel")) config->softening_kernel = KERNEL_SPLINE;
    if (isnan(config->physical_softening_after))
        config->physical_softening_after = physical_after(snapshot, &stated);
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
    *time = header->time;
    TRY(take_cosmology(config, job, &header->cosmology, time));
    for (int k = POSITION; k <= TYPE; ++k) {
        if (array_given(&arrays[k])) continue;
        TRY(snapshot_array(job, snapshot, fields[k], &nbody_arrays[k], &arrays[k]));
        if (!array_given(&arrays[k])) continue;
        if (k == VELOCITY && header->cosmology.peculiar && !isnan(config->omega_matter) && *time > 0)
            TRY(convert_velocities(job, *time, &arrays[k]));
        TRY(reference_accept(job, &nbody_arrays[k], &arrays[k]));
    }
    if (!header->format) TRY(take_settings(config, job, snapshot));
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
    TRY(gadget_number(file, path, "Header", "Time", time));
    if (!array_given(&arrays[POSITION])) {
        TRY(take_particles(config, job, arrays, time));
    } else if (*is_snapshot) {
        GadgetHeader header;
        TRY(gadget_read_header(file, path, &header));
        TRY(take_cosmology(config, job, &header.cosmology, time));
        if (!hdf5_has(file, "run", H5I_GROUP))
            TRY(job_warn(job, "%s has both a dataset position and PartType groups; the groups are not used",
                         path));
    }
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
        !is_snapshot || !isnan(config->omega_matter))
        return OK;
    return FAIL(BAD_INPUT,
                "softening is needed to step the snapshot %s; give the Plummer length in the file's units, "
                "or softening=0 for point masses",
                path);
}
