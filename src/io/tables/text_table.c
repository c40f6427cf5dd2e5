#include "io/tables/scan.h"
#include "math/portable.h"
#include <stdlib.h>

Status text_table_open(Pool *pool, const Source *source, Comm *comm, TextTable **text) {
    TRY(POOL_ALLOCATE(pool, *text, 1));
    (*text)->comm = comm;
    TRY(POOL_ALLOCATE(pool, (*text)->row.cells, smaller(TABLE_COLUMN_LIMIT, source->bytes) + 1));
    return lines_open(pool, source, &(*text)->lines);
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

static const IndexEntry *entry_before(const TextTable *text, int64_t row) {
    const IndexEntry *entry = text->index;
    for (int64_t left = text->index_count; left > 1; left -= left / 2)
        if (entry[left / 2].row <= row) entry += left / 2;
    return entry;
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    const Selection *selection = array->source;
    TextTable *text = selection->table->source;
    double *value = values;
    /* A flat array's rows are single cells. */
    int64_t width = selection->count, first = rows.first * array->columns,
            end = first + rows.count * array->columns;
    const IndexEntry *entry = entry_before(text, first / width);
    lines_seek(&text->lines, entry->place);
    for (int64_t cell = entry->row * width; cell < end; cell += width) {
        Line line;
        TRY(text_next_row(text, &line));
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

static Status count_rows(Pool *pool, TextTable *text, Table *table) {
    Scan scan = {.next = text->layout.data, .columns = table->columns};
    TRY(scan_in_shares(pool, text, &scan));
    if (scan.sum_among_rows || scan.strongest == WEAK_LABEL)
        return FAIL_AT_LINE(table->path, scan.trailer,
                            "is ambiguous: it may be a row, or sum up others; "
                            "put # before such lines, or change its label");
    table->rows = scan.rows;
    table->columns = scan.columns;
    table->lines = label_print(", lines %" PRId64 " to %" PRId64, text->layout.data.number, scan.last);
    if (!scan.trailer) return OK;
    return pool_print(pool, &table->warning, "%s: from line %" PRId64 " on it has %s, which are left out",
                      table->path, scan.trailer, scan.strongest ? "sums or notes" : "notes");
}

Status text_table_scan(Pool *pool, TextTable *text, Table *table) {
    const Layout *layout = &text->layout;
    table->source = text;
    table->read = read_rows;
    table->numeric = layout->numeric;
    table->preamble = layout->preamble;
    table->header = layout->header;
    TRY(count_rows(pool, text, table));
    table->columns = (int)larger(larger(table->columns, layout->typical_width),
                                 layout->header ? layout->header->count : 0);
    if (!layout->count_line || layout->count == table->rows) return OK;
    return FAIL_AT_LINE(table->path, layout->count_line,
                        "seems to give the number of rows as %" PRId64 ", but there are %" PRId64
                        "; mend the one or the other, or put # before that line",
                        layout->count, table->rows);
}
