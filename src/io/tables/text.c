#include "io/tables/text.h"
#include "math/portable.h"
#include <stdlib.h>

enum { INDEX_STRIDE = 256 };

Status text_table_open(Pool *pool, const Source *source, TextTable **text) {
    TRY(POOL_ALLOCATE(pool, *text, 1));
    TRY(POOL_ALLOCATE(pool, (*text)->row.cells, smaller(TABLE_COLUMN_LIMIT, source->bytes) + 1));
    return lines_open(pool, source, &(*text)->lines);
}

static Status next_row(TextTable *text, Line *line) {
    for (const char *keyword = text->layout.keyword;;) {
        TRY(lines_next(&text->lines, line));
        if (!line->text || (!layout_is_comment(&text->layout, line) && !keyword)) return OK;
        line->text += strspn(line->text, " \t");
        int length = (int)strcspn(line->text, " \t\r\n");
        if (line->comment || !cell_is(cell_of(line->text, length), keyword)) continue;
        line->text += length;
        return OK;
    }
}

/* Marks matter only where cells have commas, which spares most tables this work. */
static void note_marks(TextTable *text, const Line *line) {
    if (!memchr(line->text, text->layout.separator == ',' ? '"' : ',', line->end - line->text)) return;
    Number number;
    for (int c = 0; c < text->row.width; ++c)
        if (cell_parse(text->row.cells[c], &number) == CELL_NUMBER && !number.doubtful)
            text->marks |= text->column_marks[c] |= number.marks;
}

/* A sum may have its label anywhere. Other labels must start the row, and weak ones may as well be names. */
typedef enum { NO_LABEL, WEAK_LABEL, LATE_SUM, SUMMARY } Labelling;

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
static Status scan(Pool *pool, TextTable *text, Table *table) {
    const Layout *layout = &text->layout;
    const Row *row = &text->row;
    int64_t last = 0, trailer = 0; /* lines */
    Labelling strongest = NO_LABEL;
    bool labels_are_data = false, sum_among_rows = false;
    lines_seek(&text->lines, layout->data);
    for (int64_t seen = 0; !layout->ends_at_count || seen < layout->count; ++seen) {
        Line line;
        TRY(next_row(text, &line));
        if (!line.text) break;
        if (seen % INDEX_STRIDE == 0) text->index[seen / INDEX_STRIDE] = line.place;
        row_split(&text->row, line.text, line.end, layout->separator);
        if (row->count > TABLE_COLUMN_LIMIT)
            return FAIL_AT_LINE(table->path, line.place.number,
                                "has more columns than the limit of %d; put each row on a line, or use HDF5",
                                TABLE_COLUMN_LIMIT);
        if (!layout->typical_line) layout_take_typical(&text->layout, row, line.place.number);
        Labelling label = labels_are_data ? NO_LABEL : labelling(row);
        if (seen && !layout->keyword && (label || is_note(layout, row))) {
            if (!trailer) trailer = line.place.number;
            strongest = label && strongest == WEAK_LABEL ? LATE_SUM : (Labelling)larger(strongest, label);
            continue;
        }
        if ((sum_among_rows = strongest == SUMMARY)) break;
        labels_are_data |= label > WEAK_LABEL || strongest == LATE_SUM;
        strongest = NO_LABEL;
        table->rows = seen + 1;
        last = line.place.number;
        trailer = 0;
        note_marks(text, &line);
        /* A last column that is mostly empty is still a column. */
        if (!layout->header && row->count <= layout->typical_count)
            table->columns = (int)larger(table->columns, row->width);
    }
    if (sum_among_rows || strongest == WEAK_LABEL)
        return FAIL_AT_LINE(table->path, trailer,
                            "is ambiguous: it may be a row, or sum up others; "
                            "put # before such lines, or change its label");
    table->lines = label_print(", lines %" PRId64 " to %" PRId64, layout->data.number, last);
    if (!trailer) return OK;
    return pool_print(pool, &table->warning, "%s: from line %" PRId64 " on it has %s, which are left out",
                      table->path, trailer, strongest ? "sums or notes" : "notes");
}

/* Settles whether 1,234 or 1.234 is a little over one. A point is decimal unless there are decimal commas. */
static bool settle_mark(const TextTable *text, int column, Number *number) {
    int shown = (text->column_marks[column] ? text->column_marks[column] : text->marks) & ~MARK_GROUPS;
    if (shown == number->marks || (!shown && number->marks == MARK_POINT)) return true;
    char *mark = strchr(number->text, '.');
    memmove(mark, mark + 1, strlen(mark));
    return text->marks == (MARK_GROUPS | (MARK_POINT + MARK_COMMA - number->marks));
}

/* Gives what is wrong with the cell, or NULL. */
static const char *read_cell(const TextTable *text, const Array *array, int column, void *value) {
    if (column >= text->row.count) return "the row ends before this column; complete or remove the row";
    Number number;
    Cell cell = text->row.cells[column];
    CellKind kind = cell_parse(cell, &number);
    if ((kind == CELL_EMPTY || (kind == CELL_GAP && !strcasestr(number.text, "inf"))) &&
        array->spec->allows_gaps) {
        *(double *)value = NAN;
        return NULL;
    }
    if (kind == CELL_EMPTY) return "the cell is empty; fill it in, or remove the row";
    if (kind == CELL_GAP) return "is no finite number; give one, or remove the row";
    if (kind == CELL_DIGITS && *cell.text == '(')
        return "is ambiguous: brackets may mean a minus, or a doubt; write the plain number";
    if (kind != CELL_NUMBER)
        return "is not a number; mend it, select other columns, or put # before a line that is no row";
    if (number.doubtful && !settle_mark(text, column, &number))
        return "is ambiguous: it may have a decimal mark or a thousands separator; save the table with "
               "decimal points and no thousands separators";
    if (array_element(array) == ELEMENT_I64)
        return number_integer(&number, value)
                   ? NULL
                   : "must be a whole number below 2^63, and in plain digits from 2^53";
    return isfinite(*(double *)value = strtod(number.text, NULL)) ? NULL
                                                                  : "is too large for double precision";
}

static Status refuse_cell(const Table *table, int64_t line, int column, const char *fault) {
    const Row *row = &((const TextTable *)table->source)->row;
    Label name = table_label(table, column),
          cell = column < row->count ? cell_label(row->cells[column]) : (Label){""};
    return FAIL(BAD_INPUT, "%s: line %" PRId64 ", column %d%s: %s%s", table->path, line, column + 1,
                *name.text ? label_print(" (%s)", name.text).text : "",
                *cell.text ? label_print("\"%s\" ", cell.text).text : "", fault);
}

/* A cell too many or too few shifts the others, unless it is in a remark after the selected numbers. */
static Status check_width(const Selection *selection, const Layout *layout, const Row *row, int64_t line) {
    if (layout->aligned ? row->width == layout->typical_width || row->count == layout->typical_count
                        : row->width <= selection->table->columns)
        return OK;
    bool remark = row_leading_numbers(row) == layout->leading_numbers;
    for (int k = 0; k < selection->count; ++k) remark &= selection->columns[k] < layout->leading_numbers;
    if (remark) return OK;
    return FAIL_AT_LINE(selection->table->path, line,
                        "has %s, but line %" PRId64 " has %d, so its columns are ambiguous; "
                        "give every row the same cells, and quote text that holds a separator",
                        label_count(row->width, "cell").text, layout->typical_line, layout->typical_width);
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    const Selection *selection = array->source;
    TextTable *text = selection->table->source;
    double *value = values;
    /* A flat array's rows are single cells. */
    int64_t width = selection->count, first = rows.first * array->columns,
            end = first + rows.count * array->columns, mark = first / width / INDEX_STRIDE;
    lines_seek(&text->lines, text->index[mark]);
    for (int64_t cell = mark * INDEX_STRIDE * width; cell < end; cell += width) {
        Line line;
        TRY(next_row(text, &line));
        if (!line.text) return FAIL(BAD_INPUT, "%s changed while it was being read", text->lines.path);
        if (cell + width <= first) continue;
        row_split(&text->row, line.text, line.end, text->layout.separator);
        for (int64_t k = larger(first - cell, 0); k < smaller(end - cell, width); ++k) {
            const char *fault = read_cell(text, array, selection->columns[k], value++);
            if (fault) return refuse_cell(selection->table, line.place.number, selection->columns[k], fault);
        }
        TRY(check_width(selection, &text->layout, &text->row, line.place.number));
    }
    return OK;
}

Status text_table_scan(Pool *pool, TextTable *text, Table *table) {
    const Layout *layout = &text->layout;
    table->source = text;
    table->read = read_rows;
    table->numeric = layout->numeric;
    table->preamble = layout->preamble;
    table->header = layout->header;
    /* A row has two bytes or more. The pages that are not reached take no memory. */
    TRY(POOL_ALLOCATE(pool, text->index, text->lines.source->bytes / 2 / INDEX_STRIDE + 1));
    TRY(scan(pool, text, table));
    table->columns = (int)larger(larger(table->columns, layout->typical_width),
                                 layout->header ? layout->header->count : 0);
    if (!layout->count_line || layout->count == table->rows) return OK;
    return FAIL_AT_LINE(table->path, layout->count_line,
                        "seems to give the number of rows as %" PRId64 ", but there are %" PRId64
                        "; mend the one or the other, or put # before that line",
                        layout->count, table->rows);
}
