#include "io/table_select.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

Status table_find(const Table *table, const char *name, int *column) {
    const Layout *layout = table_layout(table);
    *column = NO_COLUMN;
    for (int c = 0; c < layout->name_count; ++c) {
        if (!same_name(layout->names[c], name)) continue;
        if (*column != NO_COLUMN)
            return FAIL(BAD_INPUT, "%s: columns %d and %d are both named %s; select by number, or rename one",
                        table_path(table), *column + 1, c + 1, name);
        *column = c;
    }
    return OK;
}

Status table_lacks(const Table *table, const char *name) {
    enum { LISTED = 20 };
    const Layout *layout = table_layout(table);
    if (!layout->names)
        return FAIL(BAD_INPUT,
                    "%s has no header with a name for each column, so none is named %s; select by number, "
                    "from 1 to %d",
                    table_path(table), name, layout->columns);
    char list[MESSAGE_LIMIT / 2] = "";
    Nearest nearest = {.given = name};
    for (int c = 0; c < layout->name_count; ++c) {
        const char *known = layout->names[c];
        if (!*known) continue;
        nearest_offer(&nearest, known);
        if (c <= LISTED)
            text_append(list, sizeof list, "%s%s", *list ? ", " : "",
                        c == LISTED ? "..." : cell_label((Cell){known, (int)strlen(known), false}).text);
    }
    /* The shortest names are all a slip away from each other. */
    bool hint = strlen(name) > 2 && nearest_is_close(&nearest);
    return FAIL(BAD_INPUT, "%s has no column %s; line %" PRId64 " names %s%s", table_path(table), name,
                layout->header_line, list,
                hint ? label_print("; did you mean %.60s?", nearest.best).text : "");
}

static bool parse_range(const char *text, long *first, long *last) {
    char *end = NULL;
    if (!*text || text[strspn(text, "0123456789-")]) return false;
    *first = *last = strtol(text, &end, 10);
    if (end > text && *end == '-' && end[1]) *last = strtol(end + 1, &end, 10);
    return !*end;
}

/* A number is a position if the table has that many columns, and otherwise may be a name, such as a year. */
static Status add_item(const Table *table, const char *item, int *columns, int *count) {
    int width = table_layout(table)->columns, named = NO_COLUMN;
    long first = 0, last = 0;
    bool numbered = parse_range(item, &first, &last);
    if (!*item) return FAIL(BAD_INPUT, "the selector has an empty part; write it as x,y or 3 or 3-5");
    if (!numbered || first < 1 || first > last || last > width) {
        TRY(table_find(table, item, &named));
        if (named == NO_COLUMN && !numbered) return table_lacks(table, item);
        if (named == NO_COLUMN)
            return FAIL(BAD_INPUT, "%s has %s, so it has no %s; count from 1, and upwards in a range",
                        table_path(table), label_count(width, "column").text, item);
        first = last = named + 1;
    }
    if (*count + last - first >= TABLE_COLUMN_LIMIT)
        return FAIL(BAD_INPUT, "the selector has more columns than the limit of %d", TABLE_COLUMN_LIMIT);
    for (long c = first; c <= last; ++c) columns[(*count)++] = (int)c - 1;
    return OK;
}

/* A name that holds a comma is written in quotes, as in the table. */
static Status add_items(Pool *pool, const Table *table, const char *selector, int *columns, int *count) {
    Row items = {0};
    TRY(POOL_ALLOCATE(pool, items.cells, strlen(selector) + 1));
    row_split(&items, &(Line){.text = selector, .end = selector + strlen(selector)}, ',');
    for (int k = 0; k < items.count; ++k) {
        const char *item = NULL;
        TRY(pool_print(pool, &item, "%.*s", items.cells[k].length, items.cells[k].text));
        TRY(add_item(table, item, columns, count));
    }
    return OK;
}

Status table_select(Pool *pool, Table *table, const char *selector, const ArraySpec *spec, Array *array) {
    int *columns = NULL, count = 0;
    TRY(POOL_ALLOCATE(pool, columns, TABLE_COLUMN_LIMIT));
    if (*selector)
        TRY(add_items(pool, table, selector, columns, &count));
    else
        for (; count < table_layout(table)->columns; ++count) columns[count] = count;
    TRY(table_array(pool, table, columns, count, array));
    if (*selector) TRY(pool_print(pool, &array->origin, "%s:%s", table_path(table), selector));
    if (count == 1 && spec->columns == FLAT) array->rank = 1;
    if (count == spec->columns || spec->columns <= ANY_SHAPE) return OK;
    return FAIL(BAD_INPUT, "%s has shape %s, but %s takes %s; select by name or number, as in %s:%s",
                array->origin, array_shape_label(array).text, spec->name,
                label_count(spec->columns, "column").text, table_path(table),
                spec->columns == 1 ? "1" : label_print("1-%d", spec->columns).text);
}
