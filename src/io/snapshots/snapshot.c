#include "io/snapshots/snapshot.h"
#include "base/parameter.h"
#include "io/hdf5/dataset.h"
#include "math/portable.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* SWIFT's black holes attract with their DynamicalMasses; EAGLE's names are singular. */
enum { SPELLINGS = 3 };
static const char *const field_names[SNAPSHOT_FIELDS][SPELLINGS] = {
    [SNAPSHOT_POSITION] = {"Coordinates"},
    [SNAPSHOT_VELOCITY] = {"Velocities", "Velocity"},
    [SNAPSHOT_MASS] = {"Masses", "Mass", "DynamicalMasses"},
    [SNAPSHOT_ID] = {"ParticleIDs"},
};

/* The particles of one type in one file. */
typedef struct Block {
    const char *path;
    int type;
    Slice rows;
    double mass;                          /* of each, or 0 if MassTable has none */
    const char *dataset[SNAPSHOT_FIELDS]; /* its name, or NULL */
    BinaryColumn fields[SNAPSHOT_FIELDS]; /* in a binary file */
    struct Block *next;
} Block;

struct Snapshot {
    const char *path;
    GadgetHeader header;                /* of the piece that was named */
    Block *blocks, *last[GADGET_TYPES]; /* the list of all, and the last of each type in it */
    int64_t count[GADGET_TYPES], total;
    bool has_markers[GADGET_TYPES];
};

static Label dataset_path(int type, const char *name) {
    return label_print("PartType%d/%s", type, name);
}

static bool has_dataset(hid_t file, int type, const char *name) {
    return name && H5Lexists(file, dataset_path(type, name).text, H5P_DEFAULT) > 0;
}

static Status open_field(Pool *pool, hid_t file, const Block *block, SnapshotField field, const Field *spec,
                         Array *array) {
    TRY(dataset_open_path(pool, file, block->path, dataset_path(block->type, block->dataset[field]).text,
                          array));
    return array_conform(array, spec);
}

/* A piece's datasets are closed between reads, so the job cannot find out later where they lead. */
typedef struct {
    Job *job;
    const char *piece;
} Noting;

static Status note_source(UNUSED hid_t dataset, const char *file_name, void *context) {
    const Noting *noting = context;
    return strcmp(file_name, noting->piece) == 0 ? OK : job_note_file(noting->job, file_name);
}

static Status survey_block(Job *job, Pool *scratch, hid_t file, Block *block) {
    for (int field = SNAPSHOT_POSITION; field < SNAPSHOT_TYPE; ++field) {
        for (int k = 0; k < SPELLINGS; ++k) {
            if (!has_dataset(file, block->type, field_names[field][k])) continue;
            if (block->dataset[field])
                TRY(job_warn(job, "%s: PartType%d has both %s and %s; the first is used", block->path,
                             block->type, block->dataset[field], field_names[field][k]));
            else
                block->dataset[field] = field_names[field][k];
        }
        if (!block->dataset[SNAPSHOT_POSITION]) return OK;
        if (!block->dataset[field]) continue;
        Label name = dataset_path(block->type, block->dataset[field]);
        SCOPED_HID dataset = H5Dopen2(file, name.text, H5P_DEFAULT);
        Status status =
            dataset < 0 ? OK : hdf5_each_source(dataset, note_source, &(Noting){job, block->path});
        if (status != OK) return FAIL(status, "%s: %s %s", block->path, name.text, status_message());
    }
    static const Field vectors = {.columns = 3};
    Array position;
    TRY(open_field(scratch, file, block, SNAPSHOT_POSITION, &vectors, &position));
    block->rows.count = position.rows;
    return OK;
}

/* Counts are often kept in 32 bits, with the rest elsewhere or nowhere, and sometimes as floats. */
static bool count_agrees(double stated, int64_t found) {
    return isnan(stated) || fmod(stated - (double)found, 0x1p32) == 0 || stated == (float)found;
}

static Status add_block(Job *job, Snapshot *snapshot, const Block *found) {
    int type = found->type;
    snapshot->count[type] += found->rows.count;
    snapshot->total += found->rows.count;
    if (snapshot->total > (int64_t)1 << 48)
        return FAIL(BAD_INPUT, "%s declares more than 2^48 particles, the limit", snapshot->path);
    Block *block = NULL, **place = &snapshot->blocks;
    for (int k = 0; k <= type; ++k)
        if (snapshot->last[k]) place = &snapshot->last[k]->next;
    TRY(POOL_ALLOCATE(&job->pool, block, 1));
    *block = *found;
    block->next = *place;
    *place = snapshot->last[type] = block;
    return OK;
}

/* Leaves `file` as it is if the piece is binary. */
static Status open_piece(Pool *pool, const char *path, hid_t *file, Piece *piece) {
    const Source *source = NULL;
    if (snapshot_is_binary(path)) {
        TRY(source_open(pool, path, &source));
        return (gadget_binary_is_file(source) ? gadget_binary_read : tipsy_read)(source, piece);
    }
    TRY(hdf5_open(pool, path, file));
    return gadget_read_header(*file, path, &piece->header);
}

static Status survey_piece(Job *job, Snapshot *snapshot, const char *path) {
    const GadgetHeader *named = &snapshot->header;
    SCOPED_POOL scratch = {0};
    hid_t file = H5I_INVALID_HID;
    Piece piece;
    Status status = open_piece(&scratch, path, &file, &piece);
    if (status != OK)
        return FAIL(status, "%s is one of a snapshot's %d files, and all are needed: %s", snapshot->path,
                    named->files, status_message());
    TRY(job_note_file(job, path));
    GadgetHeader header = piece.header;
    if (header.files != named->files || islessgreater(header.time, named->time))
        return FAIL(BAD_INPUT, "%s and %s are not of one snapshot: their %s differs", snapshot->path, path,
                    header.files != named->files ? "NumFilesPerSnapshot" : "Time");
    for (int type = 0; type < GADGET_TYPES; ++type) {
        Block block = {
            .path = path, .type = type, .mass = isnan(header.mass.of[type]) ? 0 : header.mass.of[type]};
        if (header.format && type < BINARY_TYPES) {
            memcpy(block.fields, piece.fields[type], sizeof block.fields);
            block.rows.count = (int64_t)header.here.of[type];
        }
        if (header.has_group[type]) TRY(survey_block(job, &scratch, file, &block));
        if (header.has_group[type] && !block.dataset[SNAPSHOT_POSITION] &&
            has_dataset(file, type, "ParentID")) {
            snapshot->has_markers[type] = true; /* AREPO's, which ride on other particles */
            continue;
        }
        if (!count_agrees(header.here.of[type], block.rows.count))
            return FAIL(BAD_INPUT, "%s: NumPart_ThisFile has %s of type %d, but PartType%d/Coordinates %s",
                        path, label_number(header.here.of[type]).text, type, type,
                        block.dataset[SNAPSHOT_POSITION]
                            ? label_print("has %s", label_count(block.rows.count, "row").text).text
                            : "is missing");
        if (block.rows.count) TRY(add_block(job, snapshot, &block));
    }
    return OK;
}

/* Finds the N of NAME.N or NAME.N.hdf5, as the span from `start` to `end`. */
static bool find_number(const char *path, const char **start, const char **end) {
    *end = path + strlen(path);
    for (int endings = 0; endings < 2; ++endings) {
        const char *dot = memrchr(path, '.', *end - path);
        if (!dot || strchr(dot, '/')) return false;
        *start = dot + 1;
        if (*start < *end && *start + strspn(*start, "0123456789") == *end) return true;
        *end = dot;
    }
    return false;
}

static Status piece_path(Job *job, const char *named, int files, int piece, const char **path) {
    *path = named;
    if (files == 1) return OK;
    const char *start = NULL, *end = NULL;
    if (!find_number(named, &start, &end) || strtol(start, NULL, 10) >= files)
        return FAIL(BAD_INPUT,
                    "%s is one of %d files, by its NumFilesPerSnapshot; name them NAME.0 to NAME.%d, or "
                    "NAME.0.hdf5 and so on",
                    named, files, files - 1);
    return pool_print(&job->pool, path, "%.*s%d%s", (int)(start - named), named, piece, end);
}

/* A file that stands alone may be a cutout that kept its parent's header. Some scripts leave the totals 0. */
static Status check_totals(Job *job, const Snapshot *snapshot) {
    const GadgetHeader *header = &snapshot->header;
    for (int type = 0; type < GADGET_TYPES; ++type) {
        double stated = header->total.of[type];
        if (snapshot->has_markers[type])
            TRY(job_warn(job, "%s: PartType%d has no Coordinates, and is left out", snapshot->path, type));
        if (snapshot->has_markers[type] || stated == 0 || count_agrees(stated, snapshot->count[type]))
            continue;
        Label fault = label_print("NumPart_Total has %s of type %d, but %" PRId64 " were found",
                                  label_number(stated).text, type, snapshot->count[type]);
        if (header->files > 1)
            return FAIL(BAD_INPUT, "%s: %s in its %d files", snapshot->path, fault.text, header->files);
        TRY(job_warn(job, "%s: %s", snapshot->path, fault.text));
    }
    return OK;
}

Status snapshot_open(Job *job, const char *path, const Snapshot **snapshot) {
    Snapshot *made = NULL;
    Piece named;
    SCOPED_POOL scratch = {0};
    TRY(POOL_ALLOCATE(&job->pool, made, 1));
    TRY(open_piece(&scratch, path, &(hid_t){0}, &named));
    *made = (Snapshot){.path = path, .header = named.header};
    for (int piece = 0; piece < made->header.files; ++piece) {
        const char *name = NULL;
        TRY(piece_path(job, path, made->header.files, piece, &name));
        TRY(survey_piece(job, made, name));
    }
    for (Block *block = made->blocks; block && block->next; block = block->next)
        block->next->rows.first = block->rows.first + block->rows.count;
    *snapshot = made;
    return check_totals(job, made);
}

const GadgetHeader *snapshot_header(const Snapshot *snapshot) {
    return &snapshot->header;
}

int64_t snapshot_count(const Snapshot *snapshot, int type) {
    return snapshot->count[type];
}

/* One field's place in the snapshot. Only the file last read is open, which bounds the descriptors, and keeps
 * its chunks for the rows that come next. */
typedef struct {
    const Snapshot *snapshot;
    SnapshotField field;
    Field spec; /* with the field's own columns */
    const Block *block;
    Pool pool;
    Array open;
    const Source *source;
} Cursor;

static void close_cursor(void *context) {
    Cursor *cursor = context;
    pool_clear(&cursor->pool);
    cursor->open = (Array){0};
    cursor->source = NULL;
}

static bool is_stored(const Block *block, SnapshotField field) {
    return block->dataset[field] || block->fields[field].stride;
}

static Status read_binary(Cursor *cursor, Slice rows, double *values) {
    BinaryColumn field = cursor->block->fields[cursor->field];
    if (!cursor->source) TRY(source_open(&cursor->pool, cursor->block->path, &cursor->source));
    for (int axis = 0; axis < cursor->spec.columns; ++axis, field.offset += field.type.size)
        TRY(column_read(cursor->source, field, rows, cursor->spec.element, values + axis,
                        cursor->spec.columns));
    return OK;
}

static Status read_block(Cursor *cursor, Slice rows, double *values) {
    const Block *block = cursor->block;
    if (!is_stored(block, cursor->field)) {
        for (int64_t i = 0; i < rows.count; ++i)
            values[i] = cursor->field == SNAPSHOT_TYPE ? block->type : block->mass;
        return OK;
    }
    if (!block->dataset[cursor->field]) return read_binary(cursor, rows, values);
    if (!array_given(&cursor->open)) {
        hid_t file = H5I_INVALID_HID;
        Array array;
        TRY(hdf5_open(&cursor->pool, block->path, &file));
        TRY(open_field(&cursor->pool, file, block, cursor->field, &cursor->spec, &array));
        if (array.rows != block->rows.count)
            return FAIL(BAD_INPUT, "%s has %s, but Coordinates has %" PRId64 "; they must be equally long",
                        array.origin, label_count(array.rows, "row").text, block->rows.count);
        cursor->open = array;
    }
    return array_read(&cursor->open, rows, values);
}

static Status read_particles(Cursor *cursor, Slice rows, double *values) {
    for (int64_t done = 0; done < rows.count;) {
        int64_t row = rows.first + done;
        const Block *block = row < cursor->block->rows.first ? cursor->snapshot->blocks : cursor->block;
        while (row >= block->rows.first + block->rows.count) block = block->next;
        if (block != cursor->block) close_cursor(cursor);
        cursor->block = block;
        Slice part = {row - block->rows.first,
                      smaller(rows.count - done, block->rows.first + block->rows.count - row)};
        TRY(read_block(cursor, part, values + done * cursor->spec.columns));
        done += part.count;
    }
    return OK;
}

/* A flat array's rows are single numbers, so they may start and end within a vector. */
static Status read_rows(const Array *array, Slice rows, void *values) {
    Cursor *cursor = array->source;
    int64_t width = cursor->spec.columns;
    if (array->columns == width) return read_particles(cursor, rows, values);
    Slice all = {rows.first / width, divide_up(rows.first % width + rows.count, width)};
    SCOPED_POOL pool = {0};
    double *vectors = NULL;
    TRY(POOL_ALLOCATE(&pool, vectors, all.count * width));
    TRY(read_particles(cursor, all, vectors));
    memcpy(values, vectors + rows.first % width, rows.count * sizeof *vectors);
    return OK;
}

/* The stored masses are the more particular, so they win. Some of each type are compared. */
static Status mention_mass_table(Job *job, Cursor *cursor) {
    enum { COMPARED = 1024 };
    double masses[COMPARED] = {0};
    int type = -1;
    if (cursor->snapshot->header.stray_masses)
        TRY(job_warn(job,
                     "%s has every mass in MassTable, so as in GADGET, the block after its ids is not taken "
                     "for masses; if it holds them, set MassTable to 0",
                     cursor->snapshot->path));
    for (const Block *block = cursor->snapshot->blocks; block; block = block->next) {
        if (block->type == type || block->mass == 0 || !is_stored(block, SNAPSHOT_MASS)) continue;
        Slice rows = {block->rows.first, smaller(block->rows.count, COMPARED)};
        bool differ = false;
        TRY(read_particles(cursor, rows, masses));
        for (int64_t k = 0; k < rows.count; ++k) differ |= (float)masses[k] != (float)block->mass;
        TRY((differ ? job_warn : job_remark)(
            job, "%s: type %d has both %s and %g in MassTable; MassTable is not used%s", block->path,
            type = block->type,
            block->dataset[SNAPSHOT_MASS] ? block->dataset[SNAPSHOT_MASS] : "a block of masses", block->mass,
            differ ? "" : "."));
    }
    return OK;
}

static Status describe(Job *job, const Snapshot *snapshot, SnapshotField field, Array *array) {
    char types[MESSAGE_LIMIT / 2] = "";
    for (const Block *block = snapshot->blocks; block; block = snapshot->last[block->type]->next) {
        text_append(types, sizeof types, "%s", *types ? ", " : "");
        if (field == SNAPSHOT_MASS && !is_stored(block, field))
            text_append(types, sizeof types, "MassTable[%d]", block->type);
        else
            text_append(types, sizeof types, block->dataset[field] ? "PartType%d/%s" : "type %d", block->type,
                        block->dataset[field]);
    }
    const char *format = snapshot->header.format;
    TRY(pool_print(&job->pool, &array->about, "%s of %s%s%s", types, snapshot->path, format ? ", in " : "",
                   format ? format : ""));
    return pool_print(&job->pool, &array->origin, "%s: %s", snapshot->path,
                      choice_name(SNAPSHOT_FIELD_NAMES, field).text);
}

Status snapshot_array(Job *job, const Snapshot *snapshot, SnapshotField field, const Field *spec,
                      Array *array) {
    const Block *lacking = NULL;
    bool some = field == SNAPSHOT_POSITION || field == SNAPSHOT_MASS;
    for (const Block *block = snapshot->blocks; block; block = block->next)
        if (is_stored(block, field) || field == SNAPSHOT_TYPE || (field == SNAPSHOT_MASS && block->mass != 0))
            some = true;
        else if (!lacking)
            lacking = block;
    if (!some) return OK;
    if (lacking)
        return FAIL(BAD_INPUT, "%s has no PartType%d/%s%s; add it, or give %s", lacking->path, lacking->type,
                    field_names[field][0],
                    field == SNAPSHOT_MASS ? ", and no entry in MassTable" : ", which other particles have",
                    spec->name);
    Cursor *cursor = NULL;
    TRY(POOL_ALLOCATE(&job->pool, cursor, 1));
    *cursor = (Cursor){.snapshot = snapshot, .field = field, .spec = *spec, .block = snapshot->blocks};
    cursor->spec.columns = field <= SNAPSHOT_VELOCITY ? 3 : 1;
    if (field != SNAPSHOT_ID) cursor->spec.element = ELEMENT_F64;
    TRY(pool_defer(&job->pool, close_cursor, cursor));
    *array = (Array){.rank = 2,
                     .shape = {snapshot->total, cursor->spec.columns},
                     .holds_integers = field == SNAPSHOT_ID,
                     .source = cursor,
                     .read = read_rows};
    if (field == SNAPSHOT_MASS) TRY(mention_mass_table(job, cursor));
    TRY(describe(job, snapshot, field, array));
    if (spec->columns <= ANY_SHAPE || spec->columns == cursor->spec.columns) return OK;
    return FAIL(BAD_INPUT, "%s has shape %s, but %s takes %s", array->origin, array_shape_label(array).text,
                spec->name, label_count(spec->columns, "column").text);
}
