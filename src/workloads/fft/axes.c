/* Which axes of the field are transformed, which counts a vector's components, and where those point. */
#include "workloads/fft/config.h"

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
        fit[k] =
            field->rank < 2 || count < 2 || count > 3 || axes_include(axes, ends[k]) || (k && field->stacked)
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

/* Gives each of the axes a direction. With no names, they are x, y and z in order, but MATLAB's are reversed.
 */
static Status direct_axes(const List *axes, const Array *field, char *directions, bool *named) {
    for (int k = 0; k < axes->count; ++k)
        *named |= (directions[k] = field->dimensions[(int)axes->values[k]].direction) != 0;
    for (int k = 0; k < axes->count && !*named; ++k)
        directions[k] = "xyz"[field->axis_order == AXES_REVERSED ? axes->count - 1 - k : k];
    if (are_distinct(directions, axes->count) && !strchr(directions, '?')) return OK;
    return FAIL(BAD_INPUT,
                "%s has shape %s, and the names of its dimensions do not tell which are x, y and z; give the "
                "axis that each "
                "component points along, as in component_axes=-1,-2,-3 for [z,y,x]",
                field->origin, array_shape_label(field).text);
}

/* A component with no axis of its own gets that of the components. */
static Status guess_directions(FftConfig *config, const Array *field, int components) {
    const List *axes = &config->axes;
    int count = config->component_axes.count = (int)field->shape[components];
    char directions[LIST_CAPACITY] = {0};
    bool named = false;
    TRY(direct_axes(axes, field, directions, &named));
    const char *parts = named && are_distinct(field->part_directions, count) ? field->part_directions : "xyz";
    for (int c = 0; c < count; ++c) {
        const char *along = strchr(directions, parts[c]);
        config->component_axes.values[c] = along ? axes->values[along - directions] : components;
    }
    return OK;
}

static Status settle_directions(FftConfig *config, Job *job, const Array *field, int components) {
    List *along = &config->component_axes, *falling = &config->falling_axes;
    if (!along->count) TRY(guess_directions(config, field, components));
    if (along->count != field->shape[components])
        return FAIL(BAD_INPUT, "component_axes has %s, but there are %d components",
                    label_count(along->count, "number").text, (int)field->shape[components]);
    for (int axis = falling->count ? field->rank : 0; axis < field->rank; ++axis)
        if (field->dimensions[axis].falls) falling->values[falling->count++] = axis;
    TRY(count_from_start(along, "component_axes", field));
    TRY(count_from_start(falling, "falling_axes", field));
    Label listed = {""};
    for (int c = 0; c < along->count; ++c) {
        int axis = (int)along->values[c];
        bool transformed = axes_include(&config->axes, axis);
        for (int before = 0; transformed && before < c; ++before)
            if (along->values[before] == axis)
                return FAIL(BAD_INPUT, "component_axes has %d twice; only one component can point along it",
                            axis);
        text_append(
            listed.text, sizeof listed.text, "%s%s", c ? ", " : "",
            transformed
                ? label_print("%s axis %d", axes_include(falling, axis) ? "against" : "along", axis).text
                : "along none");
    }
    return job_remark(job, "The components of the field %s point %s.", array_shape_label(field).text,
                      listed.text);
}

static Status take_all_axes(List *axes, const Array *field, int components) {
    for (int axis = field->stacked; axis < field->rank; ++axis) {
        if (components >= 0 && field->dimensions[axis].direction == 't')
            return FAIL(BAD_INPUT,
                        "%s has shape %s, and axis %d is time; select one time, or name the others as axes",
                        field->origin, array_shape_label(field).text, axis);
        if (axis != components) axes->values[axes->count++] = axis;
    }
    if (axes->count <= 3) return OK;
    return FAIL(BAD_INPUT, "%s has shape %s; name up to three of its axes, as in axes=%s", field->origin,
                array_shape_label(field).text, field->stacked || !components ? "-3,-2,-1" : "0,1,2");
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
    if (!axes->count) TRY(take_all_axes(axes, field, *components));
    return *components < 0 ? OK : settle_directions(config, job, field, *components);
}
