#include "io/job/job.h"
#include "base/log.h"
#include "io/hdf5/dataset.h"
#include "io/snapshots/piece.h"
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

static Status add_entry(Job *job, const char *name, size_t length, Provenance provenance, const char *text) {
    Entry *entry = NULL;
    TRY(POOL_ALLOCATE(&job->pool, entry, 1));
    *entry = (Entry){.provenance = provenance, .text = text, .prefix = "", .next = job->entries};
    TRY(pool_print(&job->pool, &entry->name, "%.*s", (int)length, name));
    if (provenance != FROM_ARGUMENT) TRY(pool_print(&job->pool, &entry->prefix, "%s: ", job->path));
    job->entries = entry;
    return pool_print(&job->pool, &entry->origin, "%s%s", entry->prefix, entry->name);
}

static herr_t add_attribute(UNUSED hid_t root, const char *name, UNUSED const H5A_info_t *about, void *job) {
    return add_entry(job, name, strlen(name), FROM_ATTRIBUTE, NULL) == OK ? 0 : -1;
}

/* A link that leads nowhere is listed too, so that using it gets an error rather than a default. */
static herr_t add_dataset(hid_t root, const char *name, UNUSED const H5L_info_t *about, void *job) {
    if (hdf5_has(root, name, H5I_GROUP) || hdf5_has(root, name, H5I_DATATYPE)) return 0;
    return add_entry(job, name, strlen(name), FROM_DATASET, NULL) == OK ? 0 : -1;
}

static bool read_numbers(const Job *job, const char *group, const char *name, hid_t type, int count,
                         void *values) {
    if (!job->path) return false;
    SCOPED_HID attribute = H5Aopen_by_name(job->file, group, name, H5P_DEFAULT, H5P_DEFAULT);
    return attribute >= 0 && hdf5_count(attribute) == count && H5Aread(attribute, type, values) >= 0;
}

bool job_run_numbers(const Job *job, const char *name, hid_t type, int count, void *values) {
    return read_numbers(job, "run", name, type, count, values);
}

double job_stored_number(const Job *job, const char *name) {
    double value = 0;
    return job->ours && read_numbers(job, "/", name, H5T_NATIVE_DOUBLE, 1, &value) ? value : 0;
}

static Status list_input(Job *job) {
    TRY(hdf5_open(&job->pool, job->path, &job->file));
    TRY(job_note_file(job, job->path));
    if (H5Literate(job->file, H5_INDEX_NAME, H5_ITER_DEC, NULL, add_dataset, job) < 0)
        return FAIL(BAD_INPUT, "%s is damaged: %s", job->path, hdf5_cause());
    Entry *datasets = job->entries;
    if (H5Aiterate2(job->file, H5_INDEX_NAME, H5_ITER_DEC, NULL, add_attribute, job) < 0)
        return FAIL(BAD_INPUT, "%s is damaged: %s", job->path, hdf5_cause());
    job->plain = !job_find(job, "workload");
    if (job->plain) job->entries = datasets;
    int version = 0;
    job->ours = job_run_numbers(job, "format_version", H5T_NATIVE_INT, 1, &version);
    if (version <= FORMAT_VERSION) return OK;
    return FAIL(BAD_INPUT, "%s has format %d, and this simgpu-mpi reads up to %d; use a newer one", job->path,
                version, FORMAT_VERSION);
}

/* A snapshot is data for nbody, unless the command line wants it for something else. */
static Status imply_bodies(Job *job, const char *path) {
    if (!job_find(job, "workload")) TRY(job_assign(job, "workload=nbody"));
    const char *workload = job_find(job, "workload")->text;
    const char *name = same_name(workload, "nbody")     ? "bodies"
                       : same_name(workload, "project") ? "points"
                                                        : NULL;
    return name && !job_find(job, name) ? add_entry(job, name, strlen(name), FROM_ARGUMENT, path) : OK;
}

Status job_assign(Job *job, const char *assignment) {
    size_t length = strcspn(assignment, "=");
    return add_entry(job, assignment, length, FROM_ARGUMENT, assignment + length + 1);
}

Status job_give_array(Job *job, const Array *array) {
    if (job_has_argument(job, array->origin))
        return FAIL(BAD_INPUT, "%s is given twice; keep one", array->origin);
    TRY(add_entry(job, array->origin, strlen(array->origin), FROM_ARGUMENT, ""));
    job->entries->array = array;
    return OK;
}

Status job_open(Job *job, const char *path, char *const *assignments, int count) {
    bool snapshot = path && snapshot_is_binary(path);
    *job = (Job){.path = snapshot ? NULL : path, .file = H5I_INVALID_HID};
    if (job->path) TRY(list_input(job));
    snapshot |= job->plain && !job_find(job, "position") && gadget_is_snapshot(job->file);
    for (int k = 0; k < count; ++k) TRY(job_assign(job, assignments[k]));
    return snapshot ? imply_bodies(job, path) : OK;
}

void job_close(Job *job) {
    pool_clear(&job->pool);
}

const Entry *job_find(const Job *job, const char *name) {
    const Entry *entry = job->entries;
    while (entry && !same_name(entry->name, name)) entry = entry->next;
    return entry;
}

bool job_has_argument(const Job *job, const char *name) {
    const Entry *entry = job_find(job, name);
    return entry && entry->provenance == FROM_ARGUMENT;
}

Status job_object(Job *job, const Entry *entry, hid_t *object) {
    for (const Entry *other = entry->next; other; other = other->next)
        if (same_name(other->name, entry->name))
            return FAIL(BAD_INPUT, "%s is given twice, also as the %s %s; keep one", entry->origin,
                        other->provenance == FROM_DATASET ? "dataset" : "attribute", other->name);
    if (entry->provenance == FROM_DATASET)
        return dataset_handle(&job->pool, job->file, entry->name, entry->origin, object);
    *object = H5Aopen(job->file, entry->name, H5P_DEFAULT);
    if (*object < 0) return FAIL(BAD_INPUT, "%s is damaged: %s", entry->origin, hdf5_cause());
    return hdf5_keep(&job->pool, *object);
}

Status job_text(Job *job, const Entry *entry, const char **text) {
    *text = entry->text;
    if (entry->array)
        return FAIL(BAD_INPUT, "%s is a parameter, and no array; give it as a setting", entry->name);
    if (entry->provenance == FROM_ARGUMENT) return OK;
    hid_t object = H5I_INVALID_HID;
    TRY(job_object(job, entry, &object));
    return hdf5_text(&job->pool, object, entry->origin, text);
}

Status job_real(Job *job, const char *name, double *value) {
    const Entry *entry = job_find(job, name);
    const char *text = "";
    if (entry) TRY(job_text(job, entry, &text));
    return text_to_real(text, value) ? OK
                                     : FAIL(BAD_INPUT, "%s is damaged: it has no number %s", job->path, name);
}

Status job_integer(Job *job, const char *name, int64_t *value) {
    double real = 0;
    TRY(job_real(job, name, &real));
    *value = real_is_integer(real) ? (int64_t)real : 0;
    return OK;
}

Status job_path(Job *job, const Entry *entry, const char *written, const char **path) {
    const char *slash =
        entry->provenance == FROM_ARGUMENT || written[0] == '/' ? NULL : strrchr(job->path, '/');
    return pool_print(&job->pool, path, "%.*s%s", slash ? (int)(slash - job->path + 1) : 0,
                      slash ? job->path : "", written);
}

static Status prepend(Job *job, Text **list, const char *text) {
    Text *added = NULL;
    TRY(POOL_ALLOCATE(&job->pool, added, 1));
    added->next = *list;
    *list = added;
    return pool_print(&job->pool, &added->text, "%s", text);
}

Status job_note_file(Job *job, const char *path) {
    return prepend(job, &job->files, path);
}

/* Returns STOPPED if the path leads to the target. */
static Status compare_file(UNUSED hid_t dataset, const char *path, void *context) {
    const struct stat *target = context;
    struct stat about;
    bool same = stat(path, &about) == 0 && about.st_dev == target->st_dev && about.st_ino == target->st_ino;
    return same ? STOPPED : OK;
}

static Status search_files(const Job *job, struct stat *target) {
    for (const Text *file = job->files; file; file = file->next)
        TRY(compare_file(H5I_INVALID_HID, file->text, target));
    ssize_t count = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_DATASET);
    if (count <= 0) return OK;
    SCOPED_POOL pool = {0};
    hid_t *open = NULL;
    TRY(POOL_ALLOCATE(&pool, open, count));
    count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_DATASET, count, open);
    for (ssize_t k = 0; k < count; ++k) TRY(hdf5_each_source(open[k], compare_file, target));
    return OK;
}

/* A search that fails counts as a find, so that in doubt the file is spared. */
bool job_reads(const Job *job, const char *path) {
    struct stat target;
    return stat(path, &target) == 0 && search_files(job, &target) != OK;
}

Status job_vouch(Job *job, const char *code) {
    return prepend(job, &job->vouched, code);
}

bool job_vouches(const Job *job, const char *code) {
    const Text *text = job->vouched;
    while (text && strcmp(text->text, code) != 0) text = text->next;
    return text;
}

static Status append_printed(Job *job, Text **list, const char *format, va_list arguments) {
    char text[MESSAGE_LIMIT];
    vsnprintf(text, sizeof text, format, arguments);
    while (*list) list = &(*list)->next;
    return prepend(job, list, text);
}

Status job_warn(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = append_printed(job, &job->warnings, format, arguments);
    va_end(arguments);
    return status;
}

Status job_remark(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = append_printed(job, &job->remarks, format, arguments);
    va_end(arguments);
    return status;
}

void job_print_warnings(const Job *job) {
    for (const Text *warning = job->warnings; warning; warning = warning->next)
        log_warning("%s", warning->text);
}

Status job_read_dataset(const Job *job, const char *path, Element element, int64_t count, void *values) {
    SCOPED_HID dataset = H5Dopen2(job->file, path, H5P_DEFAULT);
    if (dataset >= 0 && hdf5_count(dataset) == count &&
        hdf5_read_all(dataset, element == ELEMENT_I64 ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE, values) >= 0)
        return OK;
    return FAIL(BAD_INPUT, "%s is damaged: %s is missing, or has another size", job->path, path);
}
