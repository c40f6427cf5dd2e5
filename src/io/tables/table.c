#include "io/tables/table.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *table_name(const Table *table, int column) {
    return table->header && column < table->header->count ? table->header->names[column] : "";
}

/* A comment may be out of date, or have a name by chance. */
static int score(const Heading *line, const char *const *names, int count) {
    int found = 0;
    for (int k = 0; k < count; ++k) found += heading_find(line, names[k], false, 0) >= 0;
    return found ? 2 * found + !line->commented * (found > 1 ? 2 * count : 1) : 0;
}

Status table_find(Table *table, const char *const *names, int count, int *columns) {
    int best = 0;
    for (const Heading *line = table->preamble; line; line = line->above)
        if (score(line, names, count) > best) best = score(table->header = line, names, count);
    /* Z is not the z that goes with "x (pc)". */
    bool exact = best;
    for (int k = 0; k < count; ++k)
        exact = exact && !strchr(names[k], '|') && heading_find(table->header, names[k], true, 0) >= 0;
    for (int k = 0; k < count; ++k) {
        columns[k] = best ? heading_find(table->header, names[k], exact, 0) : NO_COLUMN;
        int twin = columns[k] < 0 ? NO_COLUMN : heading_find(table->header, names[k], exact, columns[k] + 1);
        if (twin >= 0)
            return FAIL(BAD_INPUT, "%s: columns %d and %d may both be %.*s; select by number, or rename one",
                        table->path, columns[k] + 1, twin + 1, (int)strcspn(names[k], "|"), names[k]);
    }
    for (const Heading *line = table->preamble; best && line; line = line->above)
        for (int k = score(line, names, count) == best ? 0 : count; k < count; ++k)
            if (heading_find(line, names[k], exact, 0) != columns[k])
                return FAIL(BAD_INPUT,
                            "%s: lines %" PRId64 " and %" PRId64
                            " are ambiguous: either may be the header; remove the other",
                            table->path, line->number, table->header->number);
    return OK;
}

Label table_label(const Table *table, int column) {
    return cell_label(cell_of(table_name(table, column), strlen(table_name(table, column))));
}

Status table_lacks(const Table *table, const char *name) {
    enum { LISTED = 20 };
    if (!table->header)
        return FAIL(BAD_INPUT,
                    "%s has no header with a name for each column, so none is named %s; select by number, "
                    "from 1 to %d",
                    table->path, name, table->columns);
    char list[MESSAGE_LIMIT / 2] = "";
    Nearest nearest = {.given = name};
    for (int c = 0; c < table->header->count; ++c) {
        if (!*table_name(table, c)) continue;
        nearest_offer(&nearest, table_name(table, c));
        if (c <= LISTED)
            text_append(list, sizeof list, "%s%s", *list ? ", " : "",
                        c == LISTED ? "..." : table_label(table, c).text);
    }
    /* The shortest names are all a slip away from each other. */
    bool hint = strlen(name) > 2 && nearest_is_close(&nearest);
    return FAIL(BAD_INPUT, "%s has no column %s; it has %s%s", table->path, name, list,
                hint ? label_print("; did you mean %.60s?", nearest.best).text : "");
}

Status table_array(Pool *pool, Table *table, const int *columns, int count, Array *array) {
    enum { LISTED = 6 };
    Selection *selection = pool_allocate(pool, 1, sizeof *selection + count * sizeof *columns);
    if (!selection) return FAILED;
    *selection = (Selection){.table = table, .count = count};
    memcpy(selection->columns, columns, count * sizeof *columns);
    *array = (Array){.origin = table->path,
                     .rank = 2,
                     .shape = {table->rows, count},
                     .holds_integers = true,
                     .table = table,
                     .source = selection,
                     .read = table->read};
    char list[MESSAGE_LIMIT / 2] = "";
    for (int k = 0; k < count && k < LISTED; ++k)
        text_append(list, sizeof list, *table_name(table, columns[k]) ? "%s %d (%s)" : "%s %d%s",
                    k ? "," : "", columns[k] + 1, table_label(table, columns[k]).text);
    return pool_print(pool, &array->about, "column%s%s%s of %s%s", count > 1 ? "s" : "", list,
                      count > LISTED ? label_print(" and %d more", count - LISTED).text : "", table->path,
                      table->lines.text);
}

/* A number is a position if the table has that many columns, and otherwise may be a name, such as a year. */
static Slice parse_range(const Table *table, const char *text) {
    char *end = NULL;
    long first = strtol(text, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
    bool fits = !*end && first >= 1 && first <= last && last <= table->columns;
    return fits ? (Slice){first - 1, last - first + 1} : (Slice){0};
}

/* A name that holds a comma is written in quotes, as in the table. */
static Status parse_selector(Pool *pool, Table *table, const char *selector, int *columns, int *count) {
    Row items = {0};
    const char **names = NULL;
    int *found = NULL, named = 0;
    TRY(POOL_ALLOCATE(pool, items.cells, strlen(selector) + 1));
    row_split(&items, selector, selector + strlen(selector), ',');
    TRY(POOL_ALLOCATE(pool, names, items.count));
    TRY(POOL_ALLOCATE(pool, found, items.count));
    for (Cell *item = items.cells; item < items.cells + items.count; ++item) {
        if (!item->length)
            return FAIL(BAD_INPUT, "the selector has an empty part; write it as x,y or 3 or 3-5");
        TRY(pool_print(pool, &item->text, "%.*s", item->length, item->text));
        if (!parse_range(table, item->text).count) names[named++] = item->text;
    }
    TRY(table_find(table, names, named, found));
    for (const Cell *item = items.cells; item < items.cells + items.count; ++item) {
        Slice range = parse_range(table, item->text);
        if (!range.count) range = (Slice){*found++, 1};
        if (range.first < 0 && item->text[strspn(item->text, "0123456789-")])
            return table_lacks(table, item->text);
        if (range.first < 0)
            return FAIL(BAD_INPUT, "%s has %s, so it has no %s; count from 1, and upwards in a range",
                        table->path, label_count(table->columns, "column").text, item->text);
        if (*count + range.count > TABLE_COLUMN_LIMIT)
            return FAIL(BAD_INPUT, "the selector has more columns than the limit of %d", TABLE_COLUMN_LIMIT);
        for (int k = 0; k < range.count; ++k) columns[(*count)++] = (int)range.first + k;
    }
    return OK;
}

/* pandas and R write the labels of the rows first, in a column with no name. */
static bool labels_rows(const Table *table, const Field *spec) {
    return table->columns != spec->columns && !*table_name(table, 0) && *table_name(table, 1);
}

Status table_select(Pool *pool, Table *table, const char *selector, const Field *spec, Array *array) {
    int *columns = NULL, count = 0;
    TRY(POOL_ALLOCATE(pool, columns, TABLE_COLUMN_LIMIT));
    if (!*selector && table->mesh) selector = "x,y,z";
    if (*selector) TRY(parse_selector(pool, table, selector, columns, &count));
    if (!*selector && spec->headings) {
        TRY(table_find(table, spec->headings, spec->columns, columns));
        while (count < spec->columns && columns[count] != NO_COLUMN) ++count;
    }
    if (!*selector && (!spec->headings || count < spec->columns))
        for (int c = (count = 0) + labels_rows(table, spec); c < table->columns; ++c) columns[count++] = c;
    TRY(table_array(pool, table, columns, count, array));
    if (*selector) TRY(pool_print(pool, &array->origin, "%s:%s", table->path, selector));
    if (!*selector && table->grid[0]) {
        memcpy(array->shape, table->grid, sizeof table->grid);
        memcpy(array->dimensions, table->grid_axes, sizeof table->grid_axes);
        return pool_print(pool, &array->about, "the grid of %s, from north to south", table->path);
    }
    if (count == 1 && spec->columns == FLAT) array->rank = 1;
    if (count == spec->columns || spec->columns <= ANY_SHAPE) return OK;
    return FAIL(BAD_INPUT, "%s has shape %s, but %s takes %s; select by name or number, as in %s:%s",
                array->origin, array_shape_label(array).text, spec->name,
                label_count(spec->columns, "column").text, table->path,
                spec->columns == 1 ? "1" : label_print("1-%d", spec->columns).text);
}
