#include "io/reference.h"
#include "io/dataset.h"
#include "io/table_select.h"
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

/* Both halves may hold colons, so the file is the longest beginning that exists. Without one, it ends at the
 * last. */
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

static Status open_in_file(Job *job, const Entry *entry, const char *text, const ArraySpec *spec,
                           Array *arrays, int which) {
    Array *array = &arrays[which];
    const char *reference = NULL, *path = NULL, *selector = NULL;
    TRY(job_path(job, entry, text, &reference));
    TRY(split(job, reference, &path, &selector));
    TRY(job_note_file(job, path));
    if (!hdf5_is_file(path)) {
        Table *table = table_among(arrays, which, path);
        if (!table) TRY(table_open(&job->pool, path, &table));
        return table_select(&job->pool, table, selector, spec, array);
    }
    hid_t file = H5I_INVALID_HID;
    TRY(hdf5_open(&job->pool, path, &file));
    return dataset_open_path(&job->pool, file, path, *selector ? selector : entry->name, array);
}

Status reference_open(Job *job, const Entry *entry, const ArraySpec *spec, Array *arrays, int which) {
    Array *array = &arrays[which];
    const char *origin = NULL, *text = NULL;
    TRY(pool_print(&job->pool, &origin, "%s%s", entry->prefix, entry->name));
    if (entry->provenance != FROM_ARGUMENT) {
        hid_t object = H5I_INVALID_HID;
        TRY(job_object(job, entry, &object));
        if (!hdf5_holds_text(object) || hdf5_count(object) != 1)
            return dataset_open(&job->pool, object, origin, array);
    }
    TRY(job_text(job, entry, &text));
    if (!*text) return FAIL(BAD_INPUT, "%s is empty; give numbers, FILE:/dataset or TABLE:COLUMNS", origin);
    TRY(open_list(job, origin, text, array));
    if (array_given(array)) return OK;
    Status status = open_in_file(job, entry, text, spec, arrays, which);
    if (status != OK) return FAIL(status, "%s: %s", origin, status_message());
    return pool_print(&job->pool, &array->origin, "%s (%s)", array->origin, entry->name);
}
