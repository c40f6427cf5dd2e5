#include "io/tables/scan.h"
#include "math/portable.h"

/* It takes any keyword off. */
static bool is_row(const Layout *layout, Line *line) {
    if (!layout->keyword) return !layout_is_comment(layout, line);
    line->text += strspn(line->text, " \t");
    int length = (int)strcspn(line->text, " \t\r\n");
    line->text += length;
    return !line->comment && cell_is(cell_of(line->text - length, length), layout->keyword);
}

Status text_next_row(TextTable *text, Line *line) {
    do TRY(lines_next(&text->lines, line));
    while (line->text && !is_row(&text->layout, line));
    return OK;
}

/* Marks matter only where cells have commas, which spares most tables this work. */
static void note_marks(TextTable *text, const Line *line) {
    if (!memchr(line->text, text->layout.separator == ',' ? '"' : ',', line->end - line->text)) return;
    Number number;
    for (int c = 0; c < text->row.width; ++c)
        if (cell_parse(text->row.cells[c], &number) == CELL_NUMBER && !number.doubtful)
            text->marks |= text->column_marks[c] |= number.marks;
}

static Labelling labelling(const Row *row) {
    bool first = true;
    for (const Cell *cell = row->cells; cell < row->cells + row->width; first &= !cell++->length) {
        if (cell->length < 2 || *cell->text <= '9' || cell->text[cell->length - 1] <= '9') continue;
        const char *end = cell->text + cell->length, *last = memrchr(cell->text, ' ', cell->length);
        Cell word = cell_of(cell->text, smaller((int64_t)strcspn(cell->text, " :(.,;\t\r\n"), cell->length));
        if (cell_is(word, "total|totals|totale|subtotal|sum|summe|gesamt|gesamtergebnis") ||
            (last && cell_is(cell_of(last + 1, end - last - 1), "total")))
            return first ? SUMMARY : LATE_SUM;
        if (first && cell_is(*cell, "mean|average|avg|median|mittelwert")) return SUMMARY;
        if (first && cell_is(*cell, "all|min|minimum|max|maximum|sd|std|stdev|std dev|count"))
            return WEAK_LABEL;
    }
    return NO_LABEL;
}

static bool is_note(const Layout *layout, const Row *row) {
    if (row->width > layout->last_number && row->cells[layout->last_number].length &&
        strchr("0123456789-", *row->cells[layout->last_number].text) && row->width == layout->typical_width)
        return false;
    Role role = layout_role(layout, row);
    if (row->width == layout->typical_width) return role == WORDS && layout->numbers > 1;
    return role == WORDS || (role == MIXED && layout->numeric[0] && cell_kind(row->cells[0]) == CELL_TEXT);
}

/* Notes and sums at the end are no rows. Where rows above have such labels too, they mark nothing. */
static void take_row(TextTable *text, Scan *scan, const Line *line) {
    const Layout *layout = &text->layout;
    const Row *row = &text->row;
    Labelling label = scan->labels_are_data ? NO_LABEL : labelling(row);
    if (scan->seen++ && !layout->keyword && (label || is_note(layout, row))) {
        if (!scan->trailer) scan->trailer = line->place.number;
        scan->strongest =
            label && scan->strongest == WEAK_LABEL ? LATE_SUM : (Labelling)larger(scan->strongest, label);
        return;
    }
    if ((scan->ended = scan->sum_among_rows = scan->strongest == SUMMARY)) return;
    scan->labels_are_data |= label > WEAK_LABEL || scan->strongest == LATE_SUM;
    scan->strongest = NO_LABEL;
    scan->rows = scan->seen;
    scan->last = line->place.number;
    scan->trailer = 0;
    note_marks(text, line);
    /* A last column that is mostly empty is still a column. */
    if (!layout->header && row->count <= layout->typical_count)
        scan->columns = (int)larger(scan->columns, row->width);
}

Status scan_rows(TextTable *text, Scan *scan, int64_t end) {
    const Layout *layout = &text->layout;
    lines_seek(&text->lines, scan->next);
    for (int64_t next_entry = 0; !scan->ended;) {
        Line line = {0};
        if (!layout->ends_at_count || scan->seen < layout->count) TRY(lines_next(&text->lines, &line));
        if ((scan->ended = !line.text)) break;
        scan->next = line.place;
        if (line.place.offset >= end && scan->seen) break;
        if (!is_row(layout, &line)) continue;
        if (line.place.offset >= next_entry) {
            text->index[text->index_count++] = (IndexEntry){.row = scan->seen, .place = line.place};
            next_entry = line.place.offset + text->index_stride;
        }
        row_split(&text->row, line.text, line.end, layout->separator);
        if (text->row.count > TABLE_COLUMN_LIMIT)
            return FAIL_AT_LINE(text->lines.path, line.place.number,
                                "has more columns than the limit of %d; put each row on a line, or use HDF5",
                                TABLE_COLUMN_LIMIT);
        if (!layout->typical_line) layout_take_typical(&text->layout, &text->row, line.place.number);
        take_row(text, scan, &line);
    }
    return OK;
}
