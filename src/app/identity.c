/* What makes a job the same job: a line `name=value` for each parameter, with a checksum for each array and
 * long text. Outputs hold it as /run `job`, so that --resume can tell, and name the difference. */
#include "app/run.h"
#include "math/digest.h"
#include <string.h>

#define CHECKSUM "checksum "

static Label text_label(const char *text) {
    if (strlen(text) < 64 && !strchr(text, '\n')) return label_print("%s", text);
    uint64_t sum = 0;
    for (int64_t k = 0; text[k]; ++k) sum += digest_word((unsigned char)text[k], k);
    return label_print(CHECKSUM "%016" PRIx64, sum);
}

static Status add_parameter(Run *run, const Parameter *parameter, const void *field) {
    const List *list = field;
    char items[LIST_CAPACITY * sizeof(Label)] = "";
    Label value = {""};
    switch (parameter->kind) {
    case PARAMETER_REAL: value = label_number(*(const double *)field); break;
    case PARAMETER_INTEGER: value = label_print("%" PRId64, *(const int64_t *)field); break;
    case PARAMETER_CHOICE: value = choice_name(parameter->choices, *(const int *)field); break;
    case PARAMETER_TEXT: value = text_label(*(const char *const *)field); break;
    case PARAMETER_FLAG: value = choice_name("false|true", *(const bool *)field); break;
    case PARAMETER_LIST:
        for (int k = 0; k < list->count; ++k)
            text_append(items, sizeof items, "%s%s", k ? "," : "", label_number(list->values[k]).text);
    }
    return pool_print(&run->pool, &run->identity, "%s%s=%s%s\n", run->identity, parameter->name, value.text,
                      items);
}

/* A file's name does not count, but what was read from it. */
Status identity_begin(Run *run) {
    const Task *task = run->task;
    snprintf(run->folder->chosen, sizeof run->folder->chosen, "%s", task->plan.chosen);
    if (task->plan.amendable)
        text_append(run->folder->chosen, sizeof run->folder->chosen, "%s%s", *task->plan.chosen ? "|" : "",
                    task->plan.amendable);
    TRY(pool_print(&run->pool, &run->identity, "workload=%s\n", task->workload->name));
    for (const Parameter *row = task->workload->parameters; row->name; ++row)
        if (!row->incidental && !(row->transient && row->kind == PARAMETER_TEXT) &&
            parameter_has_value(row, task->self) && !(row->late && parameter_has_default(row, task->self)))
            TRY(add_parameter(run, row, parameter_value(row, task->self)));
    return OK;
}

static Status add_array(Run *run, const char *name, Array *array, Comm *comm) {
    Digest digest = array->digest ? *array->digest : (Digest){0};
    TRY(comm_reduce(comm, &digest.rows, 1, MPI_INT64_T, MPI_SUM));
    if (digest.rows != array->rows) {
        digest = (Digest){0};
        array->digest = &digest;
        Status status = array_scan(array, slice_even(array->rows, comm->size, comm->rank), NULL, NULL);
        array->digest = NULL;
        TRY(status);
    }
    TRY(comm_add_checksum(comm, &digest.sum));
    array->digest = NULL;
    Label shape = array->spec->columns <= ANY_SHAPE
                      ? array_shape_label(array)
                      : label_print("[%" PRId64 ",%d]", array->rows, array->columns);
    return pool_print(&run->pool, &run->identity, "%s%s=" CHECKSUM "%016" PRIx64 " of %s\n", run->identity,
                      name, digest.sum, shape.text);
}

Status identity_finish(Run *run, Comm *comm) {
    Task *task = run->task;
    for (int k = 0; !run->identified && task->workload->fields[k].name; ++k)
        if (array_given(&task->arrays[k]) && !task->arrays[k].generated)
            TRY(add_array(run, task->workload->fields[k].name, &task->arrays[k], comm));
    run->identified = true;
    run->folder->job = manifest_job(run->identity, run->folder->chosen);
    return OK;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != 0);
}

/* The line of `text` that has the same name as `line`, or "". */
static const char *same_name_in(const char *text, const char *line) {
    while (*text && strncmp(text, line, strcspn(line, "=") + 1) != 0) text = next_line(text);
    return text;
}

/* A line of the first that the second does not have, or "". */
static const char *first_difference(const char *skipped, const char *text, const char *other) {
    while (*text && (manifest_skips(text, skipped) ||
                     strncmp(text, same_name_in(other, text), next_line(text) - text) == 0))
        text = next_line(text);
    return text;
}

static Label value_label(const char *line) {
    if (!*line) return label_print("not given");
    line += strcspn(line, "=") + 1;
    return label_print("%.*s", (int)strcspn(line, "\n"), line);
}

Status identity_compare(const Run *run, Job *file, bool finished) {
    const char *skipped = finished ? run->task->plan.chosen : run->folder->chosen;
    SCOPED_HID attribute = H5Aopen_by_name(file->file, "run", "job", H5P_DEFAULT, H5P_DEFAULT);
    const char *held = NULL;
    if (attribute < 0)
        return FAIL(BAD_INPUT,
                    "%s is in the way, and does not say that this program wrote it; move it, or choose "
                    "another folder",
                    file->path);
    TRY(hdf5_text(&file->pool, attribute, file->path, &held));
    const char *line = first_difference(skipped, run->identity, held);
    if (!*line) line = first_difference(skipped, held, run->identity);
    if (!*line) return OK;
    Label there = value_label(same_name_in(held, line)),
          here = value_label(same_name_in(run->identity, line));
    char difference[256] = "has other contents";
    if (!strstr(there.text, CHECKSUM) || !strstr(here.text, CHECKSUM))
        snprintf(difference, sizeof difference, "is %s there, and %s here", there.text, here.text);
    return FAIL(
        BAD_INPUT,
        "%s is from a different job: %.*s %s; give the same job, choose another folder, or use --overwrite",
        file->path, (int)strcspn(line, "="), line, difference);
}
