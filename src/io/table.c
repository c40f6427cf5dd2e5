#include "io/table.h"
#include "math/portable.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { INDEX_STRIDE = 256 };

struct Table {
    Lines lines;
    Layout layout;
    Row row; /* the one being read */
    int64_t rows;
    Place *index; /* of every INDEX_STRIDE-th row */
    int64_t index_capacity;
    /* The decimal marks that some cell shows beyond doubt: in each column, and anywhere. */
    unsigned char *column_marks;
    int marks;
};

typedef struct {
    Table *table;
    int *columns;
    int count, last;
} Selection;

static Status next_row(Table *table, Line *line) {
    do TRY(lines_next(&table->lines, line));
    while (line->text && line->comment);
    return OK;
}

static Status index_row(Table *table, Place place) {
    int64_t slot = table->rows / INDEX_STRIDE;
    if (slot == table->index_capacity) {
        table->index_capacity = 2 * slot + 64;
        Place *grown = realloc(table->index, table->index_capacity * sizeof *grown);
        if (!grown) return FAIL(FAILED, "the host is out of memory");
        table->index = grown;
    }
    table->index[slot] = place;
    return OK;
}

/* Marks matter only where cells have commas, which spares most tables this work. */
static void note_marks(Table *table, const Line *line) {
    if (!memchr(line->text, table->layout.separator == ',' ? '"' : ',', line->end - line->text)) return;
    for (int c = 0; c < table->row.width; ++c) {
        CellForm form = cell_form(table->row.cells[c]);
        if (form.doubtful) continue;
        table->column_marks[c] |= form.mark;
        table->marks |= form.mark;
    }
}

static Status scan(Table *table) {
    Layout *layout = &table->layout;
    lines_seek(&table->lines, layout->data);
    for (;; ++table->rows) {
        Line line;
        TRY(next_row(table, &line));
        if (!line.text) return OK;
        if (table->rows % INDEX_STRIDE == 0) TRY(index_row(table, line.place));
        TRY(layout_split(layout, table->lines.path, &line, &table->row));
        note_marks(table, &line);
        /* A last column that is mostly empty is still a column. */
        if (!layout->names && table->row.count <= layout->typical_count && table->row.width > layout->columns)
            layout->columns = table->row.width;
    }
}

static void free_index(void *table) {
    free(((Table *)table)->index);
}

Status table_open(Pool *pool, const char *path, Table **opened) {
    Table *table = NULL;
    TRY(POOL_ALLOCATE(pool, table, 1));
    TRY(pool_defer(pool, free_index, table));
    TRY(lines_open(pool, path, &table->lines));
    TRY(POOL_ALLOCATE(pool, table->row.cells, TABLE_COLUMN_LIMIT + 1));
    TRY(POOL_ALLOCATE(pool, table->column_marks, TABLE_COLUMN_LIMIT));
    TRY(layout_find(pool, &table->lines, &table->row, &table->layout));
    *opened = table;
    return scan(table);
}

const char *table_path(const Table *table) {
    return table->lines.path;
}

const Layout *table_layout(const Table *table) {
    return &table->layout;
}

static Status refuse_cell(const Table *table, const Line *line, int column, const char *fault) {
    const Layout *layout = &table->layout;
    const char *name = column < layout->name_count ? layout->names[column] : "";
    Cell cell = column < table->row.count ? table->row.cells[column] : (Cell){.text = ""};
    return FAIL(BAD_INPUT, "%s: line %" PRId64 ", column %d%s: %s%s", table->lines.path, line->place.number,
                column + 1,
                *name ? label_print(" (%s)", cell_label((Cell){name, (int)strlen(name), false}).text).text
                      : "",
                cell.length ? label_print("\"%s\" ", cell_label(cell).text).text : "", fault);
}

/* Whether 1,234 or 1.234 is known to be a little over one. The point is, unless there are decimal commas. */
static bool mark_is_decimal(const Table *table, int column, int mark) {
    int shown = table->column_marks[column] ? table->column_marks[column] : table->marks;
    return shown == mark || (!shown && mark == MARK_POINT);
}

static Status read_cell(const Table *table, const Line *line, int column, Element element, void *value) {
    if (column >= table->row.count)
        return refuse_cell(table, line, column,
                           "the row ends before this column; complete or remove the row");
    Cell cell = table->row.cells[column];
    CellForm form = cell_form(cell);
    const char *fault = NULL;
    if (form.kind == CELL_EMPTY)
        fault = "the cell is empty; fill it in, or remove the row";
    else if (form.kind == CELL_MISSING)
        fault = "is no finite number; give one, or remove the row";
    else if (form.kind == CELL_GROUPED)
        fault = "has thousands separators; save the numbers without them";
    else if (form.kind != CELL_NUMBER)
        fault = "is not a number; mend it, select other columns, or put # before a line that is no row";
    else if (form.doubtful && !mark_is_decimal(table, column, form.mark))
        fault =
            "is ambiguous: it may have a decimal mark or a thousands separator; save the table with decimal "
            "points and no thousands separators";
    else if (element == ELEMENT_I64 && !cell_whole(cell, value))
        fault = "must be a whole number below 2^63, and in plain digits from 2^53";
    else if (element == ELEMENT_F64 && !isfinite(*(double *)value = cell_real(cell)))
        fault = "is too large for double precision";
    return fault ? refuse_cell(table, line, column, fault) : OK;
}

/* A cell too many or too few shifts the others, unless it is in a remark that follows the selected numbers.
 */
static Status check_width(const Selection *selection, const Line *line) {
    const Layout *layout = &selection->table->layout;
    const Row *row = &selection->table->row;
    if (layout->aligned ? row->width == layout->typical_width || row->count == layout->typical_count
                        : row->width <= layout->columns)
        return OK;
    if (selection->last < layout->leading_numbers && row_leading_numbers(row) == layout->leading_numbers)
        return OK;
    bool by_header = layout->names && !layout->aligned;
    return FAIL(BAD_INPUT,
                "%s: line %" PRId64 " has %s, but line %" PRId64
                " has %d, so its columns are ambiguous; give every row "
                "the same cells, and quote text that holds a separator",
                selection->table->lines.path, line->place.number, label_count(row->width, "cell").text,
                by_header ? layout->header_line : layout->typical_line,
                by_header ? layout->columns : layout->typical_width);
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    const Selection *selection = array->source;
    Table *table = selection->table;
    Element element = array_element(array);
    char *value = values;
    /* A flat array's rows are single cells. */
    int64_t width = selection->count, first = rows.first * array->columns,
            end = first + rows.count * array->columns, mark = first / width / INDEX_STRIDE;
    lines_seek(&table->lines, table->index[mark]);
    for (int64_t cell = mark * INDEX_STRIDE * width; cell < end; cell += width) {
        Line line;
        TRY(next_row(table, &line));
        if (!line.text) return FAIL(BAD_INPUT, "%s changed while it was being read", table->lines.path);
        if (cell + width <= first) continue;
        TRY(layout_split(&table->layout, table->lines.path, &line, &table->row));
        for (int64_t k = larger(first - cell, 0); k < smaller(end - cell, width);
             ++k, value += element_bytes(element))
            TRY(read_cell(table, &line, selection->columns[k], element, value));
        TRY(check_width(selection, &line));
    }
    return OK;
}

Status table_array(Pool *pool, Table *table, const int *columns, int count, Array *array) {
    Selection *selection = NULL;
    TRY(POOL_ALLOCATE(pool, selection, 1));
    *selection = (Selection){.table = table, .count = count};
    TRY(POOL_ALLOCATE(pool, selection->columns, count));
    for (int k = 0; k < count; ++k) {
        selection->columns[k] = columns[k];
        if (columns[k] > selection->last) selection->last = columns[k];
    }
    *array = (Array){.origin = table->lines.path,
                     .rank = 2,
                     .shape = {table->rows, count},
                     .holds_whole = true,
                     .source = selection,
                     .read = read_rows};
    return OK;
}

bool array_is_table(const Array *array) {
    return array->read == read_rows;
}

Table *table_among(const Array *arrays, int count, const char *path) {
    for (int k = 0; k < count; ++k) {
        const Selection *selection = array_is_table(&arrays[k]) ? arrays[k].source : NULL;
        if (selection && strcmp(selection->table->lines.path, path) == 0) return selection->table;
    }
    return NULL;
}
