#include "io/job/resolve.h"
#include "io/arrays/coding.h"
#include "io/job/reference.h"
#include <string.h>

/* "axis_N" stands for axis_1, axis_2 and so on. */
static bool names_array(const char *name, const Field *spec) {
    size_t stem = strlen(spec->name) - 1;
    if (spec->role != ROLE_DERIVED || spec->name[stem] != 'N') return same_name(spec->name, name);
    return strncmp(name, spec->name, stem) == 0 && !name[stem + strspn(name + stem, "0123456789")];
}

static bool is_known(const char *name, const Parameter *parameters, const Field *specs) {
    for (; specs->name; ++specs)
        if (names_array(name, specs)) return true;
    return name[0] == '_' || choice_index(JOB_TEXTS, name) != NO_CHOICE || parameter_find(parameters, name);
}

static bool is_array(const Job *job, const Entry *entry) {
    if (entry->provenance != FROM_DATASET) return false;
    SCOPED_HID dataset = H5Dopen2(job->file, entry->name, H5P_DEFAULT);
    return hdf5_count(dataset) != 1;
}

/* The array would take its default in silence, as bodies with `velocities` would start at rest. The shortest
 * names are all a slip away from each other. */
static Status refuse_misspelt(const Job *job, const Entry *entry, const Field *specs) {
    for (; !job->ours && specs->name; ++specs) {
        Nearest nearest = {.given = entry->name};
        nearest_offer(&nearest, specs->name);
        bool shortened =
            strlen(entry->name) > 2 && strncasecmp(entry->name, specs->name, strlen(entry->name)) == 0;
        if (specs->role != ROLE_DERIVED && strlen(specs->name) > 3 &&
            (shortened || nearest_is_close(&nearest)) && !job_find(job, specs->name))
            return FAIL(BAD_INPUT,
                        "%s has no %s; is %s a misspelling of it? If so, give %s=%s:/%s; if not, give %s, or "
                        "start the other's name with _",
                        job->path, specs->name, entry->name, specs->name, job->path, entry->name,
                        specs->name);
    }
    return OK;
}

static Status check_name(Job *job, const Entry *entry, const Parameter *parameters, const Field *specs) {
    if (is_known(entry->name, parameters, specs)) return OK;
    if (is_array(job, entry)) TRY(refuse_misspelt(job, entry, specs));
    if (job->plain && entry->provenance != FROM_ARGUMENT) return OK;
    Nearest nearest = {.given = entry->name};
    for (; specs->name; ++specs)
        if (specs->role != ROLE_DERIVED) nearest_offer(&nearest, specs->name);
    for (; parameters->name; ++parameters)
        if (parameters->name[0] != '_') nearest_offer(&nearest, parameters->name);
    bool likely = nearest_is_close(&nearest);
    if (is_array(job, entry))
        return job_warn(job, "%sthe array %s is not used%s", entry->prefix, entry->name,
                        likely ? label_print("; did you mean %s?", nearest.best).text : "");
    if (likely)
        return FAIL(BAD_INPUT, "%sunknown name %s; did you mean %s?", entry->prefix, entry->name,
                    nearest.best);
    const Entry *named = job_find(job, "workload");
    const char *workload = "WORKLOAD";
    if (named) TRY(job_text(job, named, &workload));
    return FAIL(BAD_INPUT, "%sunknown name %s; the nearest is %s, and --help %s lists them all",
                entry->prefix, entry->name, nearest.best, workload);
}

static const Entry *entry_for(const Job *job, const Parameter *parameter) {
    if (parameter->replaces && job_has_argument(job, parameter->replaces) &&
        !job_has_argument(job, parameter->name))
        return NULL;
    return job_find(job, parameter->name);
}

static Status resolve_parameter(Job *job, const Parameter *parameter, void *config) {
    const Entry *entry = entry_for(job, parameter);
    if (!entry) return parameter_reset(parameter, config);
    const char *text = NULL;
    TRY(job_text(job, entry, &text));
    if (parameter->path) TRY(job_path(job, entry, text, &text));
    Status status = parameter_parse(parameter, text, config);
    return status == OK ? OK : FAIL(status, "%s%s", entry->prefix, status_message());
}

/* Our own files record every resolved parameter, so theirs are no mistake. */
static Status warn_if_ignored(Job *job, const Parameter *parameters, const Parameter *parameter,
                              const void *config) {
    const Entry *entry = entry_for(job, parameter);
    if (!entry || (job->ours && entry->provenance != FROM_ARGUMENT)) return OK;
    if (parameter_is_used(parameters, parameter, config)) return OK;
    return job_warn(job, "%s%s is ignored; it is used only with %s", entry->prefix, parameter->name,
                    parameter->needs);
}

Status resolve_known(Job *job, const Parameter *parameters, void *config) {
    for (const Parameter *row = parameters; row->name; ++row)
        TRY(row->yields ? parameter_reset(row, config) : resolve_parameter(job, row, config));
    return OK;
}

static Status resolve_markers(Job *job, const char *text) {
    Coding *coding = NULL;
    if (text && same_name(text, "none")) return OK;
    TRY(POOL_ALLOCATE(&job->pool, coding, 1));
    *coding = coding_plain("the parameter missing");
    coding->suspicious = true;
    coding->marker_count = text ? (int)text_to_list(text, coding->markers, MARKER_LIMIT) : 0;
    job->missing = coding;
    if (!text || coding->marker_count) return OK;
    return FAIL(
        BAD_INPUT,
        "missing=%.80s: it must be none, or up to %d numbers; empty cells, NA and NaN need no mention", text,
        MARKER_LIMIT);
}

Status resolve_parameters(Job *job, const Parameter *parameters, const Field *specs, void *config) {
    for (const Entry *entry = job->entries; entry; entry = entry->next)
        TRY(check_name(job, entry, parameters, specs));
    for (const Parameter *row = parameters; row->name; ++row) TRY(resolve_parameter(job, row, config));
    for (const Parameter *row = parameters; row->name; ++row)
        TRY(warn_if_ignored(job, parameters, row, config));
    const Parameter *missing = parameter_find(parameters, "missing");
    if (!missing || missing->kind != PARAMETER_TEXT) return OK;
    return resolve_markers(job, *(const char *const *)parameter_value(missing, config));
}

/* A [3,2] may be two points with the axes reversed, or three that lack a coordinate. */
static bool is_doubtful(const Array *array) {
    return array->row_axis == 1 && array->axis_order != AXES_REVERSED && array->rows < array->spec->columns;
}

static Status confirm_shape(const Field *specs, const Array *arrays, const Array *array) {
    if (!array_given(array) || !is_doubtful(array)) return OK;
    for (int k = 0; specs[k].name; ++k) {
        bool counts_rows = array_given(&arrays[k]) && !is_doubtful(&arrays[k]) &&
                           (arrays[k].rows > 1 || arrays[k].rank == 2);
        if (counts_rows && arrays[k].rows == array->rows) return OK;
    }
    return FAIL(BAD_INPUT,
                "%s has shape %s, and no other array confirms that its axes are reversed; it must be [n,%d]",
                array->origin, array_shape_label(array).text, array->spec->columns);
}

Status resolve_arrays(Job *job, const Field *specs, Array *arrays) {
    for (int k = 0; specs[k].name; ++k) {
        const Entry *entry = job_find(job, specs[k].name);
        if (specs[k].role == ROLE_DERIVED && job_has_argument(job, specs[k].name))
            TRY(job_warn(job, "%s is ignored; it is a result", entry->name));
        if (!entry || specs[k].role == ROLE_DERIVED) continue;
        TRY(reference_open(job, entry, &specs[k], &arrays[k]));
        if (array_given(&arrays[k])) TRY(reference_accept(job, &specs[k], &arrays[k]));
        /* Arrays in memory have no markers but those that the caller names. */
        if (entry->array && job->missing && job->missing->marker_count && specs[k].element == ELEMENT_F64)
            TRY(coding_apply(&job->pool, job->missing, &arrays[k]));
    }
    for (int k = 0; specs[k].name; ++k) TRY(confirm_shape(specs, arrays, &arrays[k]));
    return OK;
}

Status resolve_missing(const Job *job, const Field *spec, const char *remedy) {
    Nearest nearest = {.given = spec->name};
    Label held = {""};
    int datasets = 0;
    for (const Entry *entry = job->entries; entry; entry = entry->next) {
        nearest_offer(&nearest, entry->name);
        if (is_array(job, entry) && datasets++ < 5)
            text_append(held.text, sizeof held.text, "%s%.20s", datasets > 1 ? ", " : " (it has ",
                        entry->name);
    }
    if (datasets) text_append(held.text, sizeof held.text, datasets > 5 ? ", ...)" : ")");
    const char *place = job->path ? job->path : "the job";
    if (nearest_is_close(&nearest))
        return FAIL(BAD_INPUT, "%s has no %s; is %s a misspelling of it?", place, spec->name, nearest.best);
    return FAIL(BAD_INPUT, "%s has no %s%s; add that dataset, or give %s=FILE:/dataset%s", place, spec->name,
                held.text, spec->name, remedy);
}
