#include "io/gadget.h"
#include "io/dataset.h"
#include "io/gadget_header.h"
#include "math/portable.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* SWIFT's black holes pull with their DynamicalMasses; EAGLE's names are singular. */
enum { SPELLINGS = 3 };
static const char *const field_names[GADGET_FIELDS][SPELLINGS] = {
    [GADGET_POSITION] = {"Coordinates"},
    [GADGET_VELOCITY] = {"Velocities", "Velocity"},
    [GADGET_MASS] = {"Masses", "Mass", "DynamicalMasses"},
    [GADGET_ID] = {"ParticleIDs"},
};

/* The particles of one type in one file. */
typedef struct Block {
    const char *path;
    int type;
    Slice rows;
    double mass;                        /* of each, or 0 if MassTable has none */
    const char *dataset[GADGET_FIELDS]; /* its name, or NULL */
    struct Block *next;
} Block;

struct Gadget {
    const char *path;
    Block *first[GADGET_TYPES], *last[GADGET_TYPES];
    int64_t count[GADGET_TYPES], total;
    bool has_markers[GADGET_TYPES];
    Block *blocks; /* all the lists, joined */
};

static Label dataset_path(int type, const char *name) {
    return label_print("PartType%d/%s", type, name);
}

static bool has_dataset(hid_t file, int type, const char *name) {
    return name && H5Lexists(file, dataset_path(type, name).text, H5P_DEFAULT) > 0;
}

static Status open_field(Pool *pool, hid_t file, const Block *block, GadgetField field, const ArraySpec *spec,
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

static Status note_source(hid_t dataset, const char *file_name, void *context) {
    (void)dataset;
    const Noting *noting = context;
    return strcmp(file_name, noting->piece) == 0 ? OK : job_note_file(noting->job, file_name);
}

static Status survey_block(Job *job, Pool *scratch, hid_t file, Block *block) {
    for (int field = GADGET_POSITION; field < GADGET_TYPE; ++field) {
        for (int k = 0; k < SPELLINGS && !block->dataset[field]; ++k)
            if (has_dataset(file, block->type, field_names[field][k]))
                block->dataset[field] = field_names[field][k];
        if (!block->dataset[GADGET_POSITION]) return OK;
        if (!block->dataset[field]) continue;
        SCOPED_HID dataset =
            H5Dopen2(file, dataset_path(block->type, block->dataset[field]).text, H5P_DEFAULT);
        Status status =
            dataset < 0 ? OK : hdf5_each_source(dataset, note_source, &(Noting){job, block->path});
        if (status != OK)
            return FAIL(status, "%s: %s %s", block->path,
                        dataset_path(block->type, block->dataset[field]).text, status_message());
    }
    static const ArraySpec vectors = {.columns = 3};
    Array position;
    TRY(open_field(scratch, file, block, GADGET_POSITION, &vectors, &position));
    block->rows.count = position.rows;
    return OK;
}

/* Counts are often kept in 32 bits, with the rest elsewhere or nowhere, and sometimes as floats. */
static bool count_agrees(double stated, int64_t found) {
    return isnan(stated) || fmod(stated - (double)found, 0x1p32) == 0 || stated == (float)found;
}

static Status add_block(Job *job, Gadget *snapshot, const Block *found) {
    int type = found->type;
    snapshot->count[type] += found->rows.count;
    snapshot->total += found->rows.count;
    if (snapshot->total > (int64_t)1 << 48)
        return FAIL(BAD_INPUT, "%s declares more than 2^48 particles, the limit", snapshot->path);
    Block *block = NULL;
    TRY(POOL_ALLOCATE(&job->pool, block, 1));
    *block = *found;
    *(snapshot->last[type] ? &snapshot->last[type]->next : &snapshot->first[type]) = block;
    snapshot->last[type] = block;
    return OK;
}

static Status survey_piece(Job *job, Pool *scratch, Gadget *snapshot, const GadgetHeader *named,
                           const char *path) {
    hid_t file = H5I_INVALID_HID;
    Status status = hdf5_open(scratch, path, &file);
    if (status != OK)
        return FAIL(status, "%s is one of a snapshot's %d files, and all are needed: %s", snapshot->path,
                    named->files, status_message());
    TRY(job_note_file(job, path));
    GadgetHeader header;
    TRY(gadget_read_header(file, path, &header));
    if (header.files != named->files || islessgreater(header.time, named->time))
        return FAIL(BAD_INPUT, "%s and %s are not of one snapshot: their %s differs", snapshot->path, path,
                    header.files != named->files ? "NumFilesPerSnapshot" : "Time");
    for (int type = 0; type < GADGET_TYPES; ++type) {
        Block block = {
            .path = path, .type = type, .mass = isnan(header.mass.of[type]) ? 0 : header.mass.of[type]};
        if (header.has_group[type]) TRY(survey_block(job, scratch, file, &block));
        if (header.has_group[type] && !block.dataset[GADGET_POSITION] &&
            has_dataset(file, type, "ParentID")) {
            snapshot->has_markers[type] = true; /* AREPO's, which ride on other particles */
            continue;
        }
        if (!count_agrees(header.here.of[type], block.rows.count))
            return FAIL(BAD_INPUT, "%s: NumPart_ThisFile has %s of type %d, but PartType%d/Coordinates %s",
                        path, label_number(header.here.of[type]).text, type, type,
                        block.dataset[GADGET_POSITION]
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
        return FAIL(
            BAD_INPUT,
            "%s is one of %d files, by its NumFilesPerSnapshot; name them NAME.0.hdf5 to NAME.%d.hdf5", named,
            files, files - 1);
    return pool_print(&job->pool, path, "%.*s%d%s", (int)(start - named), named, piece, end);
}

/* A file that stands alone may be a cutting that kept its parent's header. Some scripts leave the totals 0.
 */
static Status check_totals(Job *job, const Gadget *snapshot, const GadgetHeader *header) {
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

static void join_blocks(Gadget *snapshot) {
    Block **end = &snapshot->blocks;
    int64_t row = 0;
    for (int type = 0; type < GADGET_TYPES; ++type)
        for (*end = snapshot->first[type]; *end; end = &(*end)->next) {
            (*end)->rows.first = row;
            row += (*end)->rows.count;
        }
}

Status gadget_open(Job *job, hid_t file, const char *path, const Gadget **snapshot) {
    GadgetHeader header;
    TRY(gadget_read_header(file, path, &header));
    Gadget *made = NULL;
    TRY(POOL_ALLOCATE(&job->pool, made, 1));
    made->path = path;
    for (int piece = 0; piece < header.files; ++piece) {
        const char *name = NULL;
        TRY(piece_path(job, path, header.files, piece, &name));
        Pool scratch = {0};
        Status status = survey_piece(job, &scratch, made, &header, name);
        pool_clear(&scratch);
        TRY(status);
    }
    join_blocks(made);
    *snapshot = made;
    return check_totals(job, made, &header);
}

int64_t gadget_count(const Gadget *snapshot, int type) {
    return snapshot->count[type];
}

/* One field's place in the snapshot. Only the dataset last read is open, which bounds the descriptors, and
 * keeps its chunks for the rows that come next. */
typedef struct {
    const Gadget *snapshot;
    GadgetField field;
    const Block *block;
    Pool pool;
    Array open;
} Cursor;

static void close_cursor(void *context) {
    Cursor *cursor = context;
    pool_clear(&cursor->pool);
    cursor->open = (Array){0};
}

/* As in GADGET, an entry of MassTable outranks the dataset. */
static bool is_uniform(const Block *block, GadgetField field) {
    return field == GADGET_TYPE || (field == GADGET_MASS && block->mass != 0);
}

static Status read_block(Cursor *cursor, const ArraySpec *spec, Slice rows, void *values) {
    const Block *block = cursor->block;
    if (is_uniform(block, cursor->field)) {
        for (int64_t i = 0; i < rows.count; ++i)
            ((double *)values)[i] = cursor->field == GADGET_TYPE ? block->type : block->mass;
        return OK;
    }
    if (!array_given(&cursor->open)) {
        hid_t file = H5I_INVALID_HID;
        Array array;
        TRY(hdf5_open(&cursor->pool, block->path, &file));
        TRY(open_field(&cursor->pool, file, block, cursor->field, spec, &array));
        if (array.rows != block->rows.count)
            return FAIL(BAD_INPUT, "%s has %s, but Coordinates has %" PRId64 "; they must be equally long",
                        array.origin, label_count(array.rows, "row").text, block->rows.count);
        cursor->open = array;
    }
    return array_read(&cursor->open, rows, values);
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    Cursor *cursor = array->source;
    size_t row_bytes = array->spec->columns * element_bytes(array_element(array));
    for (int64_t done = 0; done < rows.count;) {
        int64_t row = rows.first + done;
        const Block *block = row < cursor->block->rows.first ? cursor->snapshot->blocks : cursor->block;
        while (row >= block->rows.first + block->rows.count) block = block->next;
        if (block != cursor->block) close_cursor(cursor);
        cursor->block = block;
        Slice part = {row - block->rows.first,
                      smaller(rows.count - done, block->rows.first + block->rows.count - row)};
        TRY(read_block(cursor, array->spec, part, (char *)values + done * row_bytes));
        done += part.count;
    }
    return OK;
}

Status gadget_array(Job *job, const Gadget *snapshot, GadgetField field, const ArraySpec *spec,
                    Array *array) {
    const Block *lacking = NULL;
    bool some = field == GADGET_POSITION || field == GADGET_MASS;
    for (const Block *block = snapshot->blocks; block; block = block->next)
        if (block->dataset[field] || is_uniform(block, field))
            some = true;
        else if (!lacking)
            lacking = block;
    if (!some) return OK;
    if (lacking)
        return FAIL(BAD_INPUT, "%s has no PartType%d/%s%s; add it, or give %s", lacking->path, lacking->type,
                    field_names[field][0],
                    field == GADGET_MASS ? ", and no entry in MassTable" : ", which other particles have",
                    spec->name);
    Cursor *cursor = NULL;
    TRY(POOL_ALLOCATE(&job->pool, cursor, 1));
    *cursor = (Cursor){.snapshot = snapshot, .field = field, .block = snapshot->blocks};
    TRY(pool_defer(&job->pool, close_cursor, cursor));
    *array = (Array){.rank = 2,
                     .shape = {snapshot->total, spec->columns},
                     .holds_whole = field == GADGET_ID,
                     .source = cursor,
                     .read = read_rows};
    TRY(pool_print(&job->pool, &array->origin, "%s: %s", snapshot->path, spec->name));
    return array_conform(array, spec);
}
