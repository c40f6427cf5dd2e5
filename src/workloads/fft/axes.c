/* Which axes of the field are transformed, which counts a vector's components, and where those point. */
#include "workloads/fft/config.h"

static bool lists(const List *list, int value) {
    for (int k = 0; k < list->count; ++k)
        if (list->values[k] == value) return true;
    return false;
}

static Status count_from_start(List *axes, const char *name, const Array *field) {
    for (double *axis = axes->values; axis < axes->values + axes->count; ++axis) {
        if (*axis < -field->rank || *axis >= field->rank)
            return FAIL(BAD_INPUT, "%s has %g, but %s has shape %s; count its axes from 0", name, *axis,
                        field->origin, array_shape_label(field).text);
        if (*axis < 0) *axis += field->rank;
    }
    return OK;
}

/* Where both ends could count the components, that with one for each of axes does. */
static Status find_components(const List *axes, const Array *field, int *components) {
    int ends[2] = {0, field->rank - 1}, fit[2];
    for (int k = 0; k < 2; ++k) {
        int64_t count = field->shape[ends[k]];
        fit[k] = field->rank < 2 || count < 2 || count > 3 || lists(axes, ends[k]) || (k && field->stacked)
                     ? 0
                 : count == (axes->count ? axes->count : field->rank - 1) ? 2
                                                                          : 1;
    }
    *components = ends[fit[1] > fit[0]];
    if (fit[0] != fit[1]) return OK;
    return FAIL(BAD_INPUT,
                fit[0] ? "%s has shape %s, which is ambiguous: its first or its last axis may count the "
                         "components; name the others as axes"
                       : "%s has shape %s; energy_spectrum needs 2 or 3 components, as FILE:u,v,w or along a "
                         "first or last axis that is not among axes",
                field->origin, array_shape_label(field).text);
}

static bool are_distinct(const char *directions, int count) {
    for (int k = 0; k < count; ++k)
        if (!directions[k] || memchr(directions, directions[k], k)) return false;
    return true;
}

/* netCDF and MATLAB mostly have z first. A component with no axis of its own gets that of the components. */
static void guess_directions(FftConfig *config, const Array *field, int components) {
    const List *axes = &config->axes;
    int count = config->component_axes.count = (int)field->shape[components];
    char named[3] = {0};
    for (int k = 0; k < axes->count; ++k) named[k] = field->axis_directions[(int)axes->values[k]];
    const char *parts = are_distinct(named, axes->count) && are_distinct(field->part_directions, count)
                            ? field->part_directions
                            : "xyz";
    if (!are_distinct(named, axes->count))
        for (int k = 0; k < axes->count; ++k)
            named[k] = "xyz"[field->axis_order == AXES_REVERSED ? axes->count - 1 - k : k];
    for (int c = 0; c < count; ++c) {
        const char *along = memchr(named, parts[c], axes->count);
        config->component_axes.values[c] = along ? axes->values[along - named] : components;
    }
}

static Status settle_directions(FftConfig *config, Job *job, const Array *field, int components) {
    List *along = &config->component_axes;
    bool given = along->count;
    if (!given) guess_directions(config, field, components);
    if (along->count != field->shape[components])
        return FAIL(BAD_INPUT, "component_axes has %s, but there are %d components",
                    label_count(along->count, "number").text, (int)field->shape[components]);
    TRY(count_from_start(along, "component_axes", field));
    Label listed = {""};
    for (int c = 0; c < along->count; ++c) {
        bool transformed = lists(&config->axes, (int)along->values[c]);
        for (int before = 0; transformed && before < c; ++before)
            if (along->values[before] == along->values[c])
                return FAIL(BAD_INPUT, "component_axes has %g twice; only one component can point along it",
                            along->values[c]);
        text_append(listed.text, sizeof listed.text, "%s%s", c ? ", " : "",
                    transformed ? label_print("axis %g", along->values[c]).text : "none");
    }
    return given ? OK
                 : job_remark(job,
                              "The components of the field %s point along %s; component_axes changes that.",
                              array_shape_label(field).text, listed.text);
}

Status axes_settle(FftConfig *config, Job *job, const Array *field, int *components) {
    List *axes = &config->axes;
    if (axes->count > 3) return FAIL(BAD_INPUT, "axes names %d axes; the limit is three", axes->count);
    TRY(count_from_start(axes, "axes", field));
    for (int k = 1; k < axes->count; ++k)
        if (axes->values[k] <= axes->values[k - 1])
            return FAIL(BAD_INPUT, "axes has %g after %g; they must be rising, as in axes=0,2",
                        axes->values[k], axes->values[k - 1]);
    *components = -1;
    if (config->operation == ENERGY_SPECTRUM) TRY(find_components(axes, field, components));
    for (int axis = axes->count ? field->rank : field->stacked; axis < field->rank; ++axis)
        if (axis != *components) axes->values[axes->count++] = axis;
    if (axes->count > 3)
        return FAIL(BAD_INPUT,
                    "%s has shape %s; name up to three of its axes, as in axes=%s, or select a part",
                    field->origin, array_shape_label(field).text,
                    field->stacked || !*components ? "-3,-2,-1" : "0,1,2");
    return *components < 0 ? OK : settle_directions(config, job, field, *components);
}
