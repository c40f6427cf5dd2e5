/* Formats that declare their rows: PLY (Turk 1994), the Point Cloud Library's PCD, Geomview's OFF,
 * Wavefront's OBJ, ESRI's ASCII grids, GSLIB (Deutsch and Journel 1998) and JPL Horizons. */
#include "io/tables/schema.h"
#include "io/tables/text.h"
#include <math.h>
#include <stdlib.h>

typedef struct {
    Pool *pool;
    TextTable *text;
    Table *table;
    Schema *schema;
    Line line; /* the one that `word` looks at */
} Reader;

/* At the end of the file there are no words. */
static Status advance(Reader *self) {
    Line *line = &self->line;
    do TRY(lines_next(&self->text->lines, line));
    while (line->text && line->comment);
    self->text->row.count = 0;
    if (line->text) row_split(&self->text->row, line->text, line->end, BLANKS);
    return OK;
}

static Cell word(const Reader *self, int k) {
    return k < self->text->row.count ? self->text->row.cells[k] : cell_of("", 0);
}

static bool says(const Reader *self, int k, const char *words) {
    return cell_is(word(self, k), words);
}

/* The count that word k gives, or −1. */
static int64_t count_at(const Reader *self, int k) {
    int64_t count = -1;
    return cell_integer(word(self, k), &count) && count >= 0 ? count : -1;
}

static Status damaged(const Reader *self, const char *format) {
    if (!self->line.text)
        return FAIL(BAD_INPUT, "%s is cut short: it ends before the rows that %s has", self->table->path,
                    format);
    return FAIL(BAD_INPUT, "%s: line %" PRId64 ", \"%s\", is not as %s has it", self->table->path,
                self->line.place.number,
                cell_label(cell_of(self->line.text, self->line.end - self->line.text)).text, format);
}

static Status take_count(Reader *self, int k, const char *format) {
    Layout *layout = &self->text->layout;
    layout->count_line = self->line.place.number;
    layout->count = count_at(self, k);
    return layout->count >= 0 ? OK : damaged(self, format);
}

static Status add_name(Reader *self, Cell name) {
    return schema_add(self->schema, name, (Scalar){0}, 1);
}

/* The rows are text, and come next. */
static Status scan(Reader *self, char separator) {
    Layout *layout = &self->text->layout;
    layout->separator = separator;
    layout->data = self->text->lines.next;
    if (self->schema->header.count) layout->header = layout->preamble = &self->schema->header;
    return text_table_scan(self->pool, self->text, self->table);
}

static Status take_vertices(Reader *self, bool binary) {
    const Layout *layout = &self->text->layout;
    self->table->mesh = true;
    if (binary)
        return schema_table(self->schema, (Slice){self->text->lines.next.offset, layout->count}, self->table);
    bool named = self->schema->header.count;
    for (int axis = 0; !named && axis < 3; ++axis) TRY(add_name(self, cell_of(&"xyz"[axis], 1)));
    TRY(scan(self, BLANKS));
    if (!named || !layout->count || layout->typical_width == layout->header->count) return OK;
    return FAIL(BAD_INPUT, "%s declares %s, but line %" PRId64 " has %d", self->table->path,
                label_count(layout->header->count, "column").text, layout->typical_line,
                layout->typical_width);
}

static Scalar ply_type(const Reader *self) {
    static const struct {
        const char *names;
        Scalar type;
    } types[] = {{"char|int8", {.kind = 'i', .size = 1}},     {"uchar|uint8", {.kind = 'u', .size = 1}},
                 {"short|int16", {.kind = 'i', .size = 2}},   {"ushort|uint16", {.kind = 'u', .size = 2}},
                 {"int|int32", {.kind = 'i', .size = 4}},     {"uint|uint32", {.kind = 'u', .size = 4}},
                 {"int64", {.kind = 'i', .size = 8}},         {"uint64", {.kind = 'u', .size = 8}},
                 {"float|float32", {.kind = 'f', .size = 4}}, {"double|float64", {.kind = 'f', .size = 8}}};
    for (size_t k = 0; k < sizeof types / sizeof *types; ++k)
        if (says(self, 1, types[k].names)) return types[k].type;
    return (Scalar){0};
}

/* Elements come in the order of the header, so those before the vertices are passed over. */
static Status read_ply(Reader *self) {
    Layout *layout = &self->text->layout;
    bool binary = false, big_endian = false, known = false, past = false;
    double count = 0, rows_before = 0, bytes_before = 0;
    while (!says(self, 0, "end_header")) {
        TRY(advance(self));
        Scalar type = ply_type(self);
        type.big_endian = big_endian;
        if (says(self, 0, "format")) {
            big_endian = says(self, 1, "binary_big_endian");
            binary = big_endian || says(self, 1, "binary_little_endian");
            known = binary || says(self, 1, "ascii");
        } else if (known && says(self, 0, "element") && (count = (double)count_at(self, 2)) >= 0) {
            past = layout->count_line;
            if (!past && says(self, 1, "vertex")) TRY(take_count(self, 2, "PLY"));
            if (!layout->count_line) rows_before += count;
        } else if (says(self, 0, "property") && (type.size || says(self, 1, "list"))) {
            if (!past && !type.size && count && (binary || layout->count_line))
                return FAIL(BAD_INPUT,
                            "%s has a list in or before its vertices, which is not read; save the vertices "
                            "first, with plain properties",
                            self->table->path);
            if (!layout->count_line) bytes_before += count * type.size;
            if (!past && layout->count_line) TRY(schema_add(self->schema, word(self, 2), type, 1));
        } else if (!says(self, 0, "comment|obj_info|end_header")) {
            return damaged(self, "PLY");
        }
    }
    if (!self->schema->header.count)
        return FAIL(BAD_INPUT, "%s is a PLY file with no vertices", self->table->path);
    TRY(source_require(self->schema->source, binary ? bytes_before : rows_before));
    if (binary) self->text->lines.next.offset += (int64_t)bytes_before;
    for (int64_t k = 0; !binary && k < (int64_t)rows_before; ++k) TRY(advance(self));
    layout->ends_at_count = true;
    return take_vertices(self, binary);
}

/* Its lists lie on lines of their own, with a word for each field. */
static Status read_pcd(Reader *self) {
    enum { FIELDS, SIZE, TYPE, COUNT, LISTS, FIELD_LIMIT = 256 };
    static const char *const keys[] = {"FIELDS", "SIZE", "TYPE", "COUNT"};
    Label(*lists)[LISTS] = NULL;
    int fields = 0;
    TRY(POOL_ALLOCATE(self->pool, lists, FIELD_LIMIT));
    while (!says(self, 0, "DATA")) {
        if (!says(self, 0, "VERSION|FIELDS|SIZE|TYPE|COUNT|WIDTH|HEIGHT|VIEWPOINT|POINTS") ||
            word(self, FIELD_LIMIT).length)
            return damaged(self, "PCD");
        if (says(self, 0, "POINTS")) TRY(take_count(self, 1, "PCD"));
        if (says(self, 0, "FIELDS")) fields = self->text->row.count - 1;
        for (int list = 0; list < LISTS; ++list)
            for (int k = 0; says(self, 0, keys[list]) && k < fields; ++k)
                lists[k][list] = cell_label(word(self, k + 1));
        TRY(advance(self));
    }
    if (says(self, 1, "binary_compressed"))
        return FAIL(BAD_INPUT, "%s is compressed PCD, which is not read; convert it with: %s",
                    self->table->path,
                    command_for("pcl_convert_pcd_ascii_binary FILE FILE.pcd 1", self->table->path).text);
    if (!says(self, 1, "ascii|binary") || !fields || !self->text->layout.count_line)
        return damaged(self, "PCD");
    for (int k = 0; k < fields; ++k) {
        const Label *field = lists[k];
        Scalar type = {.kind = (char)(*field[TYPE].text | 0x20), .size = *field[SIZE].text - '0'};
        if (!scalar_is_number(type))
            return FAIL(BAD_INPUT, "%s: the field %s has no SIZE and TYPE as PCD has them", self->table->path,
                        field[FIELDS].text);
        TRY(schema_add(self->schema, cell_of(field[FIELDS].text, strlen(field[FIELDS].text)), type,
                       *field[COUNT].text ? strtod(field[COUNT].text, NULL) : 1));
    }
    return take_vertices(self, says(self, 1, "binary"));
}

/* The counts may follow the keyword on its line, even with no blank, and the keyword may be absent. */
static Status read_off(Reader *self) {
    Cell *first = self->text->row.cells;
    int length = (int)strspn(first->text, "STCNOF");
    *first = cell_of(first->text + length, first->length - length);
    if (!first->length && !word(self, 1).length) TRY(advance(self));
    TRY(take_count(self, !first->length, "OFF"));
    self->text->layout.ends_at_count = true;
    return take_vertices(self, false);
}

static Status read_obj(Reader *self) {
    self->text->layout.keyword = "v";
    lines_seek(&self->text->lines, self->text->lines.top);
    return take_vertices(self, false);
}

#define ESRI_KEYS "ncols|nrows|xllcorner|xllcenter|yllcorner|yllcenter|cellsize|dx|dy|nodata_value"

static Status read_esri(Reader *self) {
    Table *table = self->table;
    double least[2] = {NAN, NAN}, step[2] = {NAN, NAN}; /* y comes first, as in the shape */
    bool of_corner[2] = {false, false};
    while (says(self, 0, ESRI_KEYS)) {
        Number number;
        double value = cell_parse(word(self, 1), &number) == CELL_NUMBER ? strtod(number.text, NULL) : NAN;
        bool across = says(self, 0, "ncols|xllcorner|xllcenter|dx");
        if (says(self, 0, "nrows|ncols")) table->grid[across] = count_at(self, 1);
        if (says(self, 0, "xllcorner|xllcenter|yllcorner|yllcenter")) least[across] = value;
        if (says(self, 0, "xllcorner|yllcorner")) of_corner[across] = true;
        if (says(self, 0, "dx|dy")) step[across] = value;
        if (says(self, 0, "cellsize")) step[0] = step[1] = value;
        if (says(self, 0, "nodata_value")) table->no_data = value;
        TRY(advance(self));
    }
    for (int k = 0; k < 2; ++k)
        if (step[k] > 0 && isfinite(least[k] + step[k]))
            table->grid_axes[k] =
                (Dimension){.least = least[k] + (of_corner[k] ? step[k] / 2 : 0), .step = step[k]};
    table->grid_axes[0].falls = true;
    if (table->grid[0] < 1 || table->grid[1] < 1 || !self->line.text) return damaged(self, "an ESRI grid");
    lines_seek(&self->text->lines, self->line.place);
    TRY(scan(self, BLANKS));
    if ((double)table->rows * table->columns == (double)table->grid[0] * (double)table->grid[1]) return OK;
    return FAIL(
        BAD_INPUT,
        "%s declares %" PRId64 " rows of %" PRId64 " values, but has %s of %d; put each row on a line",
        table->path, table->grid[0], table->grid[1], label_count(table->rows, "line").text, table->columns);
}

/* A title, a count, so many names, and rows of so many cells. Nothing else tells it from another table. */
static Status try_gslib(Reader *self) {
    const Row *row = &self->text->row;
    if (self->line.place.number == 1) TRY(advance(self));
    int64_t count = count_at(self, 0);
    if (self->line.place.number != 2 || count < 1 || count > TABLE_COLUMN_LIMIT) return OK;
    for (int k = 0; k < count; ++k) {
        TRY(advance(self));
        Cell first = word(self, 0);
        if (cell_kind(first) != CELL_TEXT) return OK;
        if (row_leading_numbers(&(Row){.cells = row->cells + 1, .width = row->count - 1}) > 1) return OK;
        Cell last = word(self, row->count - 1);
        TRY(add_name(self, cell_of(first.text, last.text + last.length - first.text)));
    }
    TRY(advance(self));
    if (row->count != count) return OK;
    lines_seek(&self->text->lines, self->line.place);
    return scan(self, BLANKS);
}

static Status read_horizons(Reader *self) {
    Layout *layout = &self->text->layout;
    Place names = self->line.place, rows;
    while (self->line.text && !says(self, 0, "$$SOE")) {
        if (*word(self, 0).text != '*') names = self->line.place;
        TRY(advance(self));
    }
    for (rows = self->text->lines.next, layout->count = -1; self->line.text && !says(self, 0, "$$EOE");
         ++layout->count)
        TRY(advance(self));
    if (!self->line.text)
        return FAIL(BAD_INPUT, "%s is cut short: it has $$SOE, but no $$EOE", self->table->path);
    while (self->line.text && !says(self, 0, "$$SOE")) TRY(advance(self));
    if (self->line.text)
        return FAIL(BAD_INPUT,
                    "%s has several of Horizons' tables; keep one, and move the others' rows into it",
                    self->table->path);
    lines_seek(&self->text->lines, names);
    TRY(advance(self));
    Row *row = &self->text->row;
    row_split(row, self->line.text, self->line.end, ',');
    if (row->width < 2)
        return FAIL(BAD_INPUT, "%s is from Horizons, but not in CSV; ask for it with CSV_FORMAT=YES",
                    self->table->path);
    for (int c = 0; c < row->width; ++c) TRY(add_name(self, row->cells[c]));
    lines_seek(&self->text->lines, rows);
    layout->ends_at_count = true;
    return scan(self, ',');
}

static bool is_obj(const Reader *self) {
    const char *start = self->text->lines.buffer;
    return ends_with(self->table->path, ".obj") || says(self, 0, "mtllib") ||
           (says(self, 0, "v|o|g") && (strstr(start, "\nf ") || strstr(start, "\nvn ")) &&
            strstr(start, "\nv "));
}

Status declared_open(Pool *pool, TextTable *text, Table *table) {
    Reader reader = {.pool = pool, .text = text, .table = table}, *self = &reader;
    TRY(schema_begin(pool, text->lines.source, &self->schema));
    TRY(advance(self));
    Cell first = word(self, 0), keyword = cell_of(first.text, strspn(first.text, "STCNOF"));
    bool lone = text->row.count == 1;
    if (!self->line.text) return OK;
    if (lone && says(self, 0, "ply")) return read_ply(self);
    if (says(self, 0, "VERSION|FIELDS") && strstr(text->lines.buffer, "\nDATA ")) return read_pcd(self);
    if (cell_is(keyword, "OFF|COFF|NOFF|CNOFF|NCOFF|STOFF|STCOFF|STNOFF|STCNOFF") &&
        !strpbrk(cell_label(first).text, "_,;AEIaeiou") && (lone || count_at(self, 1) >= 0))
        return read_off(self);
    if (ends_with(self->table->path, ".off") && count_at(self, 0) >= 0) return read_off(self);
    if (says(self, 0, "ncols|nrows") && count_at(self, 1) >= 0) return read_esri(self);
    if (strstr(text->lines.buffer, "\n$$SOE")) return read_horizons(self);
    return is_obj(self) ? read_obj(self) : try_gslib(self);
}
