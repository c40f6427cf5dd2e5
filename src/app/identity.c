#include "app/identity.h"
#include "math/digest.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CHECKSUM "checksum "

static void print_text(FILE *lines, const char *text) {
    if (strlen(text) < 64 && !strchr(text, '\n')) {
        fputs(text, lines);
        return;
    }
    uint64_t sum = 0;
    for (int64_t k = 0; text[k]; ++k) sum += digest_word((unsigned char)text[k], k);
    fprintf(lines, CHECKSUM "%016" PRIx64, sum);
}

static void print_value(FILE *lines, const Parameter *parameter, const void *field) {
    const List *list = field;
    switch (parameter->kind) {
    case PARAMETER_REAL: fputs(label_number(*(const double *)field).text, lines); break;
    case PARAMETER_INTEGER: fprintf(lines, "%" PRId64, *(const int64_t *)field); break;
    case PARAMETER_CHOICE: fputs(choice_name(parameter->choices, *(const int *)field).text, lines); break;
    case PARAMETER_TEXT: print_text(lines, *(const char *const *)field); break;
    case PARAMETER_FLAG: fputs(*(const bool *)field ? "true" : "false", lines); break;
    case PARAMETER_LIST:
        for (int k = 0; k < list->count; ++k)
            fprintf(lines, "%s%s", k ? "," : "", label_number(list->values[k]).text);
    }
}

/* A file's name does not count, but what was read from it. */
Status identity_begin(Identity *identity, const Task *task) {
    const Workload *workload = task->workload;
    const void *config = task->self;
    identity->chosen = task->plan.chosen;
    identity->lines = open_memstream(&identity->text, &identity->length);
    if (!identity->lines) return FAIL(FAILED, "the host is out of memory");
    fprintf(identity->lines, "workload=%s\n", workload->name);
    for (const Parameter *row = workload->parameters; row->name; ++row) {
        if (row->incidental || (row->transient && row->kind == PARAMETER_TEXT) ||
            !parameter_has_value(row, config))
            continue;
        fprintf(identity->lines, "%s=", row->name);
        print_value(identity->lines, row, parameter_value(row, config));
        fputc('\n', identity->lines);
    }
    return OK;
}

static Status add_array(Identity *identity, const char *name, Array *array, Comm *comm) {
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
    fprintf(identity->lines, "%s=" CHECKSUM "%016" PRIx64 " of %s\n", name, digest.sum, shape.text);
    return OK;
}

Status identity_finish(Identity *identity, const Workload *workload, Array *arrays, Comm *comm) {
    if (!identity->lines) return OK;
    for (int k = 0; workload->fields[k].name; ++k)
        if (array_given(&arrays[k]) && !arrays[k].generated)
            TRY(add_array(identity, workload->fields[k].name, &arrays[k], comm));
    int failed = fclose(identity->lines);
    identity->lines = NULL;
    return failed ? FAIL(FAILED, "the host is out of memory") : OK;
}

void identity_close(Identity *identity) {
    if (identity->lines) fclose(identity->lines);
    free(identity->text);
    *identity = (Identity){0};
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
static const char *first_difference(const Identity *identity, const char *text, const char *other) {
    Label chosen = label_print("%s=", identity->chosen ? identity->chosen : "");
    while (*text && (strncmp(text, chosen.text, strlen(chosen.text)) == 0 ||
                     strncmp(text, same_name_in(other, text), next_line(text) - text) == 0))
        text = next_line(text);
    return text;
}

static Label value_label(const char *line) {
    if (!*line) return label_print("not given");
    line += strcspn(line, "=") + 1;
    return label_print("%.*s", (int)strcspn(line, "\n"), line);
}

Status identity_compare(const Identity *identity, Job *file) {
    SCOPED_HID attribute = H5Aopen_by_name(file->file, "run", "job", H5P_DEFAULT, H5P_DEFAULT);
    const char *held = NULL;
    if (attribute < 0)
        return FAIL(BAD_INPUT,
                    "%s is in the way, and does not say that this program wrote it; move it, or choose "
                    "another folder",
                    file->path);
    TRY(hdf5_text(&file->pool, attribute, file->path, &held));
    const char *line = first_difference(identity, identity->text, held);
    if (!*line) line = first_difference(identity, held, identity->text);
    if (!*line) return OK;
    Label there = value_label(same_name_in(held, line)),
          here = value_label(same_name_in(identity->text, line));
    char difference[256] = "has other contents";
    if (!strstr(there.text, CHECKSUM) || !strstr(here.text, CHECKSUM))
        snprintf(difference, sizeof difference, "is %s there, and %s here", there.text, here.text);
    return FAIL(
        BAD_INPUT,
        "%s is from a different job: %.*s %s; give the same job, choose another folder, or use --overwrite",
        file->path, (int)strcspn(line, "="), line, difference);
}
