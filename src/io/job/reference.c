#include "io/job/reference.h"
#include "base/parameter.h"
#include "io/arrays/coding.h"
#include "io/arrays/foreign.h"
#include "io/arrays/views.h"
#include "io/hdf5/dataset.h"
#include "io/npy/npy.h"
#include "io/snapshots/piece.h"
#include "io/snapshots/snapshot.h"
#include "io/tables/text.h"
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Leaves the array as it is if the text is no list of numbers. */
static Status open_list(Job *job, const char *origin, const char *text, Array *array) {
    double *values = NULL;
    int64_t capacity = (int64_t)strlen(text);
    TRY(POOL_ALLOCATE(&job->pool, values, capacity));
    int64_t count = text_to_list(text, values, capacity);
    if (!count) return OK;
    *array = array_of_values(origin, values);
    array->rank = 1;
    array->shape[0] = count;
    return OK;
}

/* Both halves may hold colons, so the file is the longest beginning that exists, or else ends at the last. */
static Status split(Job *job, const char *reference, const char **path, const char **selector) {
    const char *last = strrchr(reference, ':'), *end = reference + strlen(reference);
    for (; end; end = memrchr(reference, ':', end - reference)) {
        TRY(pool_print(&job->pool, path, "%.*s", (int)(end - reference), reference));
        if (access(*path, F_OK) == 0) break;
    }
    if (!end) end = last ? last : reference + strlen(reference);
    *selector = *end ? end + 1 : "";
    return pool_print(&job->pool, path, "%.*s", (int)(end - reference), reference);
}

static Status open_table(Job *job, Table *table) {
    const Source *source = NULL;
    TextTable *text = NULL;
    TRY(source_open(&job->pool, table->path, &source));
    TRY(foreign_refuse(source));
    if (npy_is_file(source)) return npy_table(&job->pool, source, table);
    TRY(text_table_open(&job->pool, source, job->comm, &text));
    TRY(declared_open(&job->pool, text, table));
    if (table->read) return OK;
    TRY(layout_find(&job->pool, &text->lines, &text->row, &text->layout));
    return text_table_scan(&job->pool, text, table);
}

Status reference_table(Job *job, const char *path, Table **table) {
    for (*table = job->tables; *table; *table = (*table)->next)
        if (strcmp((*table)->path, path) == 0) return OK;
    TRY(POOL_ALLOCATE(&job->pool, *table, 1));
    **table = (Table){.path = path, .no_data = NAN, .next = job->tables};
    TRY(open_table(job, *table));
    job->tables = *table;
    return (*table)->warning ? job_warn(job, "%s", (*table)->warning) : OK;
}

static Status open_in_snapshot(Job *job, const char *path, const char *name, const Field *spec,
                               Array *array) {
    const Snapshot *snapshot = NULL;
    int field = same_name(name, "points") ? SNAPSHOT_POSITION : choice_index(SNAPSHOT_FIELD_NAMES, name);
    if (field == NO_CHOICE)
        return FAIL(BAD_INPUT,
                    "%s is a snapshot, and has no %s; select one of " SNAPSHOT_FIELD_NAMES ", as in %s:mass",
                    path, name, path);
    TRY(snapshot_open(job, path, &snapshot));
    TRY(snapshot_array(job, snapshot, (SnapshotField)field, spec, array));
    return array_given(array) ? OK : FAIL(BAD_INPUT, "%s is a snapshot with no %s", path, name);
}

static Status open_stack(Job *job, hid_t file, const char *path, const char *list, const Field *spec,
                         Array *array) {
    const char **names = NULL, *copy = NULL;
    Array *parts = NULL;
    int count = 1;
    for (const char *letter = list; *letter; ++letter) count += *letter == ',';
    TRY(POOL_ALLOCATE(&job->pool, names, count));
    TRY(POOL_ALLOCATE(&job->pool, parts, count));
    TRY(pool_print(&job->pool, &copy, "%s", list));
    char *rest = (char *)copy;
    for (int k = 0; k < count; ++k) {
        names[k] = strsep(&rest, ",");
        names[k] += strspn(names[k], " ");
        if (!*names[k]) return FAIL(BAD_INPUT, "the selector has an empty part; write it as u,v,w");
        TRY(dataset_open_path(&job->pool, file, path, names[k], &parts[k]));
        TRY(array_conform(&parts[k], spec));
        if (job->missing) TRY(coding_apply(&job->pool, job->missing, &parts[k]));
    }
    return array_stack(&job->pool, parts, names, count, array);
}

static Status open_in_hdf5(Job *job, const char *path, const char *name, const Field *spec, Array *array) {
    hid_t file = H5I_INVALID_HID;
    TRY(hdf5_open(&job->pool, path, &file));
    bool absent = H5Lexists(file, name, H5P_DEFAULT) <= 0;
    if (absent && spec->columns == FLAT && strchr(name, ','))
        return open_stack(job, file, path, name, spec, array);
    if (absent && same_name(name, "points") && hdf5_has(file, "position", H5I_DATASET))
        name = "position";
    else if (absent && !strchr(name, '/') && gadget_is_snapshot(file))
        return open_in_snapshot(job, path, name, spec, array);
    return dataset_open_path(&job->pool, file, path, name, array);
}

static Status open_in_file(Job *job, const Entry *entry, const char *text, const Field *spec, Array *array) {
    const char *reference = NULL, *path = NULL, *selector = NULL;
    TRY(job_path(job, entry, text, &reference));
    TRY(split(job, reference, &path, &selector));
    TRY(job_note_file(job, path));
    const char *name = *selector ? selector : entry->name;
    if (hdf5_is_file(path)) return open_in_hdf5(job, path, name, spec, array);
    if (snapshot_is_binary(path)) return open_in_snapshot(job, path, name, spec, array);
    const Source *source = NULL;
    TRY(source_open(&job->pool, path, &source));
    if (npy_is_file(source) && !*selector) TRY(npy_array(&job->pool, source, array));
    if (array_given(array)) return OK;
    Table *table = NULL;
    TRY(reference_table(job, path, &table));
    TRY(table_select(&job->pool, table, selector, spec, array));
    Coding coding = coding_plain("NODATA_value");
    coding.markers[coding.marker_count++] = table->no_data;
    return isnan(table->no_data) ? OK : coding_apply(&job->pool, &coding, array);
}

Status reference_open(Job *job, const Entry *entry, const Field *spec, Array *array) {
    const char *origin = entry->origin, *text = NULL;
    if (entry->array) {
        *array = *entry->array;
        /* A plain run of numbers is rows of the field's width. */
        if (array->rank == 1 && spec->columns > 1 && array->shape[0] % spec->columns == 0)
            array->shape[0] /= array->shape[array->rank++] = spec->columns;
        return OK;
    }
    if (entry->provenance != FROM_ARGUMENT) {
        hid_t object = H5I_INVALID_HID;
        TRY(job_object(job, entry, &object));
        if (!hdf5_holds_text(object) || hdf5_count(object) != 1) {
            TRY(dataset_open(&job->pool, object, origin, array));
            if (job->ours) array->about = NULL;
            return OK;
        }
    }
    TRY(job_text(job, entry, &text));
    if (spec->word && same_name(text, spec->word)) return OK;
    if (!*text) return FAIL(BAD_INPUT, "%s is empty; give numbers, FILE:/dataset or TABLE:COLUMNS", origin);
    TRY(open_list(job, origin, text, array));
    if (array_given(array)) return OK;
    Status status = open_in_file(job, entry, text, spec, array);
    if (status != OK) return FAIL(status, "%s: %s", origin, status_message());
    return pool_print(&job->pool, &array->origin, "%s (%s)", array->origin, entry->name);
}

Status reference_accept(Job *job, const Field *spec, Array *array) {
    TRY(array_conform(array, spec));
    if (!array->about) return OK;
    TRY(job_remark(job, "Read %s from %s.", spec->name, array->about));
    return job->missing && spec->element == ELEMENT_F64 && !array->stacked
               ? coding_apply(&job->pool, job->missing, array)
               : OK;
}
