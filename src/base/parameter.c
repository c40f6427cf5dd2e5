#include "base/parameter.h"
#include "base/range.h"
#include <math.h>
#include <string.h>

const Parameter *parameter_find(const Parameter *table, const char *name) {
    for (; table->name; ++table)
        if (same_name(table->name, name)) return table;
    return NULL;
}

Label choice_name(const char *choices, int index) {
    for (; index > 0 && *choices; ++choices) index -= *choices == '|';
    return label_print("%.*s", (int)strcspn(choices, "|"), choices);
}

int choice_index(const char *choices, const char *name) {
    for (int index = 0; choice_name(choices, index).text[0]; ++index)
        if (same_name(choice_name(choices, index).text, name)) return index;
    return NO_CHOICE;
}

Status parameter_reset(const Parameter *parameter, void *config) {
    if (parameter->fallback) return parameter_parse(parameter, parameter->fallback, config);
    void *field = (char *)config + parameter->offset;
    switch (parameter->kind) {
    case PARAMETER_REAL: *(double *)field = NAN; break;
    case PARAMETER_INTEGER: *(int64_t *)field = NO_INTEGER; break;
    case PARAMETER_CHOICE: *(int *)field = NO_CHOICE; break;
    case PARAMETER_TEXT: *(const char **)field = NULL; break;
    case PARAMETER_LIST: ((List *)field)->count = 0; break;
    case PARAMETER_FLAG: *(bool *)field = false; break;
    }
    return OK;
}

bool parameter_has_value(const Parameter *parameter, const void *config) {
    const void *field = parameter_value(parameter, config);
    switch (parameter->kind) {
    case PARAMETER_REAL: return !isnan(*(const double *)field);
    case PARAMETER_INTEGER: return *(const int64_t *)field != NO_INTEGER;
    case PARAMETER_CHOICE: return *(const int *)field != NO_CHOICE;
    case PARAMETER_TEXT: return *(const char *const *)field != NULL;
    case PARAMETER_LIST: return ((const List *)field)->count > 0;
    case PARAMETER_FLAG: return true;
    }
    return false;
}

bool parameter_has_default(const Parameter *parameter, const void *config) {
    const void *field = parameter_value(parameter, config);
    return parameter->kind == PARAMETER_FLAG
               ? *(const bool *)field == (parameter->fallback && same_name(parameter->fallback, "true"))
               : *(const int *)field == choice_index(parameter->choices, parameter->fallback);
}

bool parameter_is_used(const Parameter *table, const Parameter *parameter, const void *config) {
    if (!parameter->needs) return true;
    const char *wanted = parameter->needs + strcspn(parameter->needs, "=");
    const Parameter *mode =
        parameter_find(table, label_print("%.*s", (int)(wanted - parameter->needs), parameter->needs).text);
    const void *field = parameter_value(mode, config);
    if (!parameter_has_value(mode, config)) return false;
    if (*wanted)
        return choice_index(wanted + 1, choice_name(mode->choices, *(const int *)field).text) != NO_CHOICE;
    return mode->kind != PARAMETER_INTEGER || *(const int64_t *)field != 0;
}

static Status refuse(const Parameter *parameter, const char *text, const char *wanted) {
    return FAIL(BAD_INPUT, "%s=%.200s: it must be %s", parameter->name, text, wanted);
}

static Status check_range(const Parameter *parameter, const char *text, double value) {
    if (range_holds(range_parse(parameter->range), value)) return OK;
    return refuse(parameter, text, range_describe(isfinite(value) ? parameter->range : NULL).text);
}

static Status parse_list(const Parameter *parameter, const char *text, List *list) {
    list->count = (int)text_to_list(text, list->values, LIST_CAPACITY);
    if (parameter->length && list->count != parameter->length)
        return refuse(parameter, text, label_print("%d numbers with commas between", parameter->length).text);
    if (!list->count)
        return refuse(parameter, text,
                      label_print("up to %d numbers with commas between", LIST_CAPACITY).text);
    for (int k = 0; k < list->count; ++k) {
        TRY(check_range(parameter, text, list->values[k]));
        if (parameter->integer && !real_is_integer(list->values[k]))
            return refuse(parameter, text, "whole numbers");
    }
    return OK;
}

Status parameter_parse(const Parameter *parameter, const char *text, void *config) {
    void *field = (char *)config + parameter->offset;
    switch (parameter->kind) {
    case PARAMETER_REAL:
        *(double *)field = 0;
        if (parameter->choices && same_name(parameter->choices, text)) return OK;
        if (!text_to_real(text, field))
            return refuse(parameter, text,
                          parameter->choices ? label_print("one number, or %s", parameter->choices).text
                                             : "one number");
        return check_range(parameter, text, *(double *)field);
    case PARAMETER_INTEGER:
        if (!text_to_integer(text, field)) return refuse(parameter, text, "one whole number");
        return check_range(parameter, text, (double)*(int64_t *)field);
    case PARAMETER_TEXT: *(const char **)field = text; return OK;
    case PARAMETER_LIST: return parse_list(parameter, text, field);
    case PARAMETER_FLAG:
        *(bool *)field = choice_index("true|yes|on|1", text) != NO_CHOICE;
        return *(bool *)field || choice_index("false|no|off|0", text) != NO_CHOICE
                   ? OK
                   : refuse(parameter, text, "true or false");
    case PARAMETER_CHOICE:
        *(int *)field = choice_index(parameter->choices, text);
        if (*(int *)field != NO_CHOICE) return OK;
        return FAIL(BAD_INPUT, "%s=%.200s: it must be %s%s", parameter->name, text,
                    strchr(parameter->choices, '|') ? "one of " : "", parameter->choices);
    }
    return OK;
}

void parameter_describe(const Parameter *parameter, char *text, size_t size) {
    const char *choices = parameter->choices;
    switch (parameter->kind) {
    case PARAMETER_REAL:
        text_append(text, size, "%s%sa number", choices ? choices : "", choices ? ", or " : "");
        break;
    case PARAMETER_INTEGER: text_append(text, size, "a whole number"); break;
    case PARAMETER_CHOICE:
        text_append(text, size, "%s", same_name(choices, "false|true") ? "true|false" : choices);
        break;
    case PARAMETER_TEXT: text_append(text, size, "%s", parameter->path ? "a path" : "text"); break;
    case PARAMETER_FLAG: text_append(text, size, "true|false"); break;
    case PARAMETER_LIST:
        text_append(text, size, "%s%s numbers",
                    parameter->length ? label_print("%d", parameter->length).text : "a list of",
                    parameter->integer ? " whole" : "");
        break;
    }
    text_append(text, size, "%s", range_after_noun(parameter->range).text);
}
