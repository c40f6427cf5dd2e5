/* Lines above the first typical row are judged against it. Any that names each column may be the header. */
#include "io/tables/text.h"
#include <stdlib.h>

enum { PREAMBLE_LINES = 1000 };

void layout_take_typical(Layout *layout, const Row *row, int64_t line) {
    layout->typical_line = line;
    layout->typical_count = row->count;
    layout->typical_width = row->width;
    layout->leading_numbers = row_leading_numbers(row);
    layout->aligned = layout->separator == BLANKS;
    layout->row_names = row->width && row->cells[0].quoted;
    for (int c = 0; c < row->width; ++c) {
        layout->numbers += layout->numeric[c] = cell_kind(row->cells[c]) == CELL_NUMBER;
        if (layout->numeric[c]) layout->last_number = c;
        layout->aligned |= layout->separator == '\t' && !row->cells[c].length;
    }
}

Role layout_role(const Layout *layout, const Row *row) {
    if (row_is_numbering(row)) return WORDS;
    int found[CELL_TEXT + 1] = {0}, elsewhere = 0;
    for (int c = 0; c < row->width; ++c) {
        CellKind kind = cell_kind(row->cells[c]);
        if (kind == CELL_DIGITS && memchr(row->cells[c].text, ':', row->cells[c].length)) kind = CELL_TEXT;
        found[kind] += layout->numeric[c];
        elsewhere += !layout->numeric[c] && kind == CELL_NUMBER;
    }
    int numbers = found[CELL_NUMBER], words = found[CELL_TEXT] + found[CELL_DIGITS];
    /* Where rows start with a label, "Station 5" may be a short row or a title. */
    if (!layout->numeric[0] && row->count <= layout->last_number && numbers + elsewhere > 0) return MIXED;
    if (words ? numbers > words : numbers + found[CELL_GAP] + elsewhere > 0) return DATA;
    if (numbers || found[CELL_GAP] + found[CELL_DIGITS] > found[CELL_TEXT]) return MIXED;
    /* A label and then empty cells is also how a spreadsheet saves a title. */
    return !words && row->count >= layout->typical_width ? MIXED : WORDS;
}

/* Between blanks, a unit in brackets belongs to the name before it. */
static void split_names(Row *row, const char *text, char separator) {
    row_split(row, text, text + strlen(text), separator);
    if (separator != BLANKS || !row->count || strchr("([", *row->cells[0].text)) return;
    int kept = 0, depth = 0;
    for (const Cell *cell = row->cells; cell < row->cells + row->count; ++cell) {
        if (kept && (depth > 0 || *cell->text == '(' || *cell->text == '['))
            row->cells[kept - 1].length = (int)(cell->text + cell->length - row->cells[kept - 1].text);
        else
            row->cells[kept++] = *cell;
        for (int k = 0; k < cell->length; ++k)
            depth += !!strchr("([", cell->text[k]) - !!strchr(")]", cell->text[k]);
    }
    row->count = row->width = kept;
}

static bool omits_first_name(const Layout *layout, const Row *row) {
    return layout->row_names && row->width == layout->typical_width - 1 && row->width &&
           row->cells[0].quoted && row->cells[0].length;
}

/* Leaves the names in `row`. numpy.savetxt writes them as a comment, with any separator. */
static bool has_names(const Layout *layout, const Heading *line, Row *row) {
    size_t label = strcspn(line->text, ": \t,"); /* as "Columns:" */
    bool labelled = line->commented && strncmp(line->text + label, ": ", 2) == 0 && *line->text > '9';
    const char *text = line->text + (labelled ? label + 1 : 0),
               separators[] = {layout->separator, ',', BLANKS};
    for (int k = 0; line->commented && k < 3; ++k) {
        split_names(row, text, separators[k]);
        if (row->width >= layout->typical_width && row->width <= layout->typical_count)
            return layout_role(layout, row) != DATA;
    }
    split_names(row, line->text, layout->separator);
    if (line->commented || layout_role(layout, row) != WORDS) return false;
    /* Tabs that only align the names would shift them against the numbers. */
    for (int c = 1; layout->separator == '\t' && c < row->width; ++c)
        if (layout->numeric[c] && !row->cells[c].length) return false;
    return omits_first_name(layout, row) ||
           (row->width > layout->last_number &&
            (layout->separator != BLANKS || row->width <= layout->typical_width));
}

static bool has_units(const Layout *layout, const Row *row) {
    int units = 0, others = 0;
    for (int c = 0; c < row->width; ++c)
        if (layout->numeric[c] && row->cells[c].length)
            ++*(name_is_unit(cell_label(row->cells[c]).text) ? &units : &others);
    return units > others && layout->header && (!others || layout_role(layout, row) != DATA);
}

typedef struct {
    Place row;    /* the first line that cannot be passed over, unless a header follows; or number 0 */
    bool certain; /* it is a row, though not a typical one */
    Heading *numbered;
    long base;
} Walk;

/* Lines such as "1 x" or "Column 2: y" add their names to the first of them, which is 0 or 1. */
static Status take_numbered(Pool *pool, const Layout *layout, Heading *line, Walk *walk) {
    const char *text = line->text;
    if (strncasecmp(text, "col", 3) == 0) text += strcspn(text, " 0123456789");
    char *name = NULL;
    long number = strtol(text + strspn(text, " (["), &name, 10), gap = (long)strspn(name, ":.)]=- \t");
    if (!gap || line->names || number > layout->typical_width ||
        cell_kind(cell_of(name + gap, strcspn(name + gap, " \t,;"))) < CELL_GAP)
        return OK;
    Heading **list = &walk->numbered;
    if (!*list || number != (*list)->count + walk->base) {
        if (number != 0 && number != 1) return OK;
        TRY(POOL_ALLOCATE(pool, (*list = line)->names, layout->typical_width + 1));
        walk->base = number;
    }
    return pool_print(pool, &(*list)->names[(*list)->count++], "%.*s", (int)strcspn(name + gap, " \t,;:"),
                      name + gap);
}

/* A count, perhaps with a time beside or below it. The rows will have to bear it out. */
static bool takes_count(Layout *layout, const Row *row, int64_t line) {
    if (row_leading_numbers(row) < row->count ||
        (2 * row->count >= layout->typical_width && (row->count > 1 || layout->typical_width == 1)))
        return false;
    if (!layout->count_line && cell_integer(row->cells[0], &layout->count)) layout->count_line = line;
    return layout->count_line;
}

static Status study_line(Pool *pool, const Line *line, Row *row, Layout *layout, Walk *walk) {
    Heading *heading = NULL;
    const char *text = line->text + strspn(line->text, line->comment ? COMMENT_MARKS : " ");
    TRY(POOL_ALLOCATE(pool, heading, 1));
    *heading = (Heading){.number = line->place.number, .commented = line->comment, .above = layout->preamble};
    TRY(pool_print(pool, &heading->text, "%.*s", (int)(line->end - text), text));
    layout->preamble = heading;
    if (has_names(layout, heading, row) && !has_units(layout, row)) {
        int shift = omits_first_name(layout, row);
        TRY(POOL_ALLOCATE(pool, heading->names, heading->count = row->width + shift));
        heading->names[0] = "";
        for (int c = 0; c < row->width; ++c)
            TRY(pool_print(pool, &heading->names[c + shift], "%.*s", row->cells[c].length,
                           row->cells[c].text));
    }
    if (line->comment) return take_numbered(pool, layout, heading, walk);
    if (heading->names) {
        /* With one column of numbers, a damaged row has as many words as a header. */
        bool doubtful =
            layout->numbers == 1 && layout->header && layout->header->number == heading->number - 1;
        *walk = (Walk){.row = doubtful ? line->place : (Place){0}};
        layout->header = heading;
        layout->count_line = 0;
        return OK;
    }
    row_split(row, line->text, line->end, layout->separator);
    Role role = layout_role(layout, row);
    if (role == WORDS || walk->row.number || has_units(layout, row) ||
        takes_count(layout, row, heading->number))
        return OK;
    walk->certain = role == DATA || layout->header;
    if (walk->certain || !layout->numeric[0] || row->count == layout->typical_count ||
        row->width == layout->typical_width || row_leading_numbers(row))
        walk->row = line->place;
    return OK;
}

Status layout_find(Pool *pool, Lines *lines, Row *row, Layout *layout) {
    Walk walk = {0};
    Line line;
    TRY(sample_study(lines, row, &layout->separator, &layout->data));
    lines_seek(lines, layout->data);
    TRY(lines_next(lines, &line));
    row_split(row, line.text, line.end, layout->separator);
    layout_take_typical(layout, row, line.place.number);
    for (lines_seek(lines, lines->top); !(walk.row.number && layout->header);) {
        TRY(lines_next(lines, &line));
        if (!line.text || line.place.offset >= layout->data.offset) break;
        line.comment = layout_is_comment(layout, &line);
        if (!line.comment || line.place.number < PREAMBLE_LINES ||
            line.place.number + PREAMBLE_LINES > layout->data.number)
            TRY(study_line(pool, &line, row, layout, &walk));
    }
    /* So pandas heads unnamed columns where it writes no index. */
    if (!layout->preamble && line.text && strncmp(line.text, "0,1,2", 5) == 0 &&
        strchr(",\r\n", line.text[5]) && !memchr(line.text, '.', line.end - line.text) &&
        memchr(line.end, '.', strnlen(line.end, 5)))
        walk.row = line.place;
    if (walk.row.number) layout->data = walk.row;
    if (!walk.row.number || walk.certain) return OK;
    return FAIL_AT_LINE(lines->path, walk.row.number,
                        "is ambiguous: it may be a title, a header or a damaged row; "
                        "put # before a title, or make it like line %" PRId64,
                        layout->typical_line);
}
