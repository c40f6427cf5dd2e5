#include "io/npy/npy.h"
#include "io/tables/schema.h"
#include <stdlib.h>
#include <string.h>

enum { HEADER_LIMIT = 1 << 22 };

typedef struct {
    const Source *source;
    const char *description; /* of the type, as Python writes it */
    bool fortran;
    int rank, parts;
    int64_t shape[ARRAY_RANK_LIMIT], start;
    double count;
    Scalar type;
} Npy;

bool npy_is_file(const Source *source) {
    return memcmp(source->head, "\223NUMPY", 6) == 0;
}

static Status damaged(const Npy *npy) {
    return FAIL(BAD_INPUT, "%s is a .npy file with a damaged header; save it again", npy->source->path);
}

static const char *skip(const char *text, const char *characters) {
    return text + strspn(text, characters);
}

/* The keys are written in order, so the last of a name is no field's. */
static const char *value_of(const char *header, const char *key, bool last) {
    const char *found = strstr(header, key);
    for (const char *later = found; last && later && (later = strstr(later + 1, key));) found = later;
    return found ? skip(found + strlen(key), ": ") : "";
}

/* Each of these moves `*at` past what it takes. */
static bool take_shape(const char **at, int *rank, int64_t *shape, double *count) {
    if (**at != '(') return false;
    *count = 1;
    for (*rank = 0, *at = skip(*at + 1, " "); **at != ')'; *at = skip(*at, "L, ")) {
        if (*rank == ARRAY_RANK_LIMIT || **at < '0' || **at > '9') return false;
        shape[*rank] = strtoll(*at, (char **)at, 10);
        if (shape[*rank] > INT64_C(1) << 48) return false;
        *count *= (double)shape[(*rank)++];
    }
    ++*at;
    return true;
}

static bool take_quoted(const char **at, Cell *text) {
    const char *end = **at == '\'' || **at == '"' ? strchr(*at + 1, **at) : NULL;
    if (!end) return false;
    *text = cell_of(*at + 1, end - *at - 1);
    *at = skip(end + 1, ", ");
    return true;
}

static bool take_type(const char **at, Scalar *type) {
    Cell text;
    if (!take_quoted(at, &text) || text.length < 2) return false;
    long size = strtol(text.text + 2, NULL, 10);
    if (size < 1 || size > 1 << 20) return false;
    *type = (Scalar){.kind = text.text[1],
                     .size = (int)size * (text.text[1] == 'U' ? 4 : 1),
                     .big_endian = text.text[0] == '>'};
    return true;
}

static Status read_header(Pool *pool, const Source *source, Npy *npy) {
    *npy = (Npy){.source = source, .parts = 1};
    int version = (unsigned char)source->head[6], width = version == 1 ? 2 : 4;
    int64_t length = (int64_t)scalar_value((Scalar){.kind = 'u', .size = width}, source->head + 8);
    if (version < 1 || version > 3 || length > HEADER_LIMIT) return damaged(npy);
    npy->start = 8 + width + length;
    char *header = NULL;
    TRY(source_require(source, (double)npy->start));
    TRY(POOL_ALLOCATE(pool, header, length + 1));
    TRY(source_read(source, (Slice){8 + width, length}, header));
    const char *shape = value_of(header, "'shape'", true), *order = value_of(header, "'fortran_order'", true);
    npy->description = value_of(header, "'descr'", false);
    npy->fortran = *order == 'T';
    if (*order != 'T' && *order != 'F') return damaged(npy);
    if (take_shape(&shape, &npy->rank, npy->shape, &npy->count)) return OK;
    return FAIL(BAD_INPUT, "%s has a damaged header, or more than %d axes or 2^48 values", source->path,
                ARRAY_RANK_LIMIT);
}

/* numpy.save may have been called again on the open file. */
static Status check_size(const Npy *npy, double item_bytes) {
    double end = (double)npy->start + npy->count * item_bytes, most = 1;
    for (int axis = 0; axis < npy->rank; ++axis) most *= (double)(npy->shape[axis] ? npy->shape[axis] : 1);
    if (most > 0x1p48) return damaged(npy);
    TRY(source_require(npy->source, end));
    if (end == (double)npy->source->bytes) return OK;
    return FAIL(BAD_INPUT, "%s has %s more than its header declares; save each array in a file of its own",
                npy->source->path, label_bytes((double)npy->source->bytes - end).text);
}

static Status settle_type(Npy *npy) {
    const char *at = npy->description;
    bool known = take_type(&at, &npy->type);
    if (known && npy->type.kind == 'c' && npy->type.size % 2 == 0) {
        npy->parts = 2;
        npy->type = (Scalar){.kind = 'f', .size = npy->type.size / 2, .big_endian = npy->type.big_endian};
    }
    if (known && scalar_is_number(npy->type)) return check_size(npy, npy->type.size * npy->parts);
    return FAIL(BAD_INPUT, "%s holds the type %s, which is not read; save it with .astype(float)",
                npy->source->path,
                cell_label(cell_of(npy->description, strcspn(npy->description, ","))).text);
}

/* A column is a place on the axes after the first, counted in C's order. */
static BinaryColumn along_first_axis(const void *context, int64_t column) {
    const Npy *npy = context;
    int64_t bytes = (int64_t)npy->type.size * npy->parts, place = 0, width = 1, rest = column;
    for (int axis = npy->rank - 1; axis > 0; rest /= npy->shape[axis--]) {
        place = (place + rest % npy->shape[axis]) * npy->shape[axis - 1];
        width *= npy->shape[axis];
    }
    return (BinaryColumn){.offset = npy->start + (npy->fortran ? place : column) * bytes,
                          .stride = npy->fortran ? bytes : width * bytes,
                          .type = npy->type};
}

static BinaryColumn along_second_axis(const void *context, int64_t column) {
    Npy turned = *(const Npy *)context;
    turned.fortran = !turned.fortran;
    turned.shape[0] = turned.shape[1];
    turned.shape[1] = ((const Npy *)context)->shape[0];
    return along_first_axis(&turned, column);
}

static Status read_as(const Array *array, Slice rows, Element element, void *values) {
    const Npy *npy = array->source;
    Slice cells = {rows.first * array->columns, rows.count * array->columns};
    Columnar file = {.source = npy->source,
                     .width = array->columns,
                     .parts = npy->parts,
                     .column_of = along_second_axis,
                     .context = npy};
    if (array->row_axis == 1) return columnar_read(&file, cells, element, values);
    if (!npy->fortran)
        return column_read(npy->source,
                           (BinaryColumn){.offset = npy->start, .stride = npy->type.size, .type = npy->type},
                           (Slice){cells.first * npy->parts, cells.count * npy->parts}, element, values, 1);
    file.column_of = along_first_axis;
    file.width = npy->rank ? (int64_t)npy->count / npy->shape[0] : 1;
    return columnar_read(&file, cells, element, values);
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    return read_as(array, rows, array_element(array), values);
}

static Status read_single(const Array *array, Slice rows, float *values) {
    return read_as(array, rows, ELEMENT_F32, values);
}

Status npy_array(Pool *pool, const Source *source, Array *array) {
    Npy *npy = NULL;
    TRY(POOL_ALLOCATE(pool, npy, 1));
    TRY(read_header(pool, source, npy));
    if (*npy->description == '[') return OK;
    TRY(settle_type(npy));
    bool single = npy->type.kind == 'f' && npy->type.size <= 4;
    *array = (Array){.origin = source->path,
                     .rank = npy->rank,
                     .holds_integers = npy->type.kind != 'f',
                     .holds_complex = npy->parts == 2,
                     .holds_single = single,
                     .axis_order = AXES_UNKNOWN,
                     .about = source->path,
                     .source = npy,
                     .read = read_rows,
                     .read_single = single ? read_single : NULL};
    memcpy(array->shape, npy->shape, sizeof npy->shape);
    return OK;
}

/* A field is ('name', 'type') or ('name', 'type', shape). */
static Status add_fields(const Npy *npy, Schema *schema) {
    for (const char *at = npy->description + 1; *(at = skip(at, ", ")) != ']'; ++at) {
        Cell name;
        Scalar type;
        int64_t shape[ARRAY_RANK_LIMIT];
        double count = 1;
        if (*at++ != '(' || !take_quoted(&at, &name) || !take_type(&at, &type) ||
            (*at == '(' && !take_shape(&at, &(int){0}, shape, &count)) || *at != ')')
            return FAIL(BAD_INPUT,
                        "%s has a field that is nested, holds objects or is damaged; save plain fields",
                        npy->source->path);
        if (name.length)
            TRY(schema_add(schema, name, type, count));
        else
            schema->bytes += type.size; /* padding */
    }
    return OK;
}

Status npy_table(Pool *pool, const Source *source, Table *table) {
    Npy npy;
    Schema *schema = NULL;
    TRY(read_header(pool, source, &npy));
    TRY(schema_begin(pool, source, &schema));
    bool named = *npy.description == '[';
    TRY(named ? add_fields(&npy, schema) : settle_type(&npy));
    if (npy.rank < 1 || npy.rank > (named ? 1 : 2) || npy.parts == 2)
        return FAIL(BAD_INPUT,
                    "%s is no table, which has real numbers in rows and columns, or a row of records",
                    source->path);
    double columns = npy.rank == 2 ? (double)npy.shape[1] : 1;
    TRY(named ? check_size(&npy, (double)schema->bytes)
              : schema_add(schema, cell_of("", 0), npy.type, columns));
    TRY(schema_table(schema, (Slice){npy.start, npy.shape[0]}, table));
    for (int c = 0; !named && c < table->columns; ++c) schema->fields[c] = along_first_axis(&npy, c);
    if (!named) table->header = table->preamble = NULL;
    return OK;
}
