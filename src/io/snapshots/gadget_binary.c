/* The format of section 6 of the GADGET-2 user guide (Springel 2005). Each record has its length before and
 * after it. A header of 256 bytes comes first, and then positions, velocities, ids and masses, each in order
 * of type. In format 2, a record of 8 bytes names each of them, and they may come in any order. */
#include "io/snapshots/piece.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { HEADER_BYTES = 256, LABEL_BYTES = 8, MARK_BYTES = 4 };
/* Places in the header: of the lists by type, and of single numbers. */
enum { AT_COUNTS = 0, AT_MASSES = 24, AT_TOTALS = 96 };
enum {
    AT_TIME = 72,
    AT_REDSHIFT = 80,
    AT_FILES = 124,
    AT_BOX = 128,
    AT_MATTER = 136,
    AT_LAMBDA = 144,
    AT_HUBBLE = 152
};

typedef struct {
    const Source *source;
    bool big_endian, labelled;
    int64_t next;
} Walk;

static double number_at(const Walk *walk, char kind, int size, const char *bytes) {
    return scalar_value((Scalar){.kind = kind, .size = size, .big_endian = walk->big_endian}, bytes);
}

/* GADGET-4's own header has another length, which the counts of its types set. */
static bool begin(const Source *source, Walk *walk) {
    for (int big_endian = 0; big_endian < 2; ++big_endian) {
        *walk = (Walk){.source = source,
                       .big_endian = big_endian,
                       .labelled = memcmp(source->head + MARK_BYTES, "HEAD", 4) == 0};
        int64_t length = (int64_t)number_at(walk, 'u', 4, source->head);
        if (walk->labelled ? length == LABEL_BYTES
                           : length == HEADER_BYTES ||
                                 (length >= 64 && length < SOURCE_HEAD - 2 * MARK_BYTES && length % 24 == 0 &&
                                  memcmp(source->head, source->head + MARK_BYTES + length, MARK_BYTES) == 0))
            return true;
    }
    return false;
}

bool gadget_binary_is_file(const Source *source) {
    return begin(source, &(Walk){0});
}

/* A length is kept in 32 bits, and so may have wrapped. It is then one of those expected. */
static Status take_record(Walk *walk, double single, Slice *bytes) {
    char before[MARK_BYTES], after[MARK_BYTES];
    TRY(source_read(walk->source, (Slice){walk->next, MARK_BYTES}, before));
    double length = number_at(walk, 'u', 4, before);
    for (int wide = 2; wide > 0; --wide)
        if (fmod(wide * single, 0x1p32) == fmod(length, 0x1p32) && single > 0) length = wide * single;
    *bytes = (Slice){walk->next + MARK_BYTES, (int64_t)length};
    TRY(source_read(walk->source, (Slice){bytes->first + bytes->count, MARK_BYTES}, after));
    walk->next = bytes->first + bytes->count + MARK_BYTES;
    if (memcmp(before, after, MARK_BYTES) == 0) return OK;
    return FAIL(BAD_INPUT,
                "%s is a damaged GADGET file: the block at byte %" PRId64 " does not end where it says",
                walk->source->path, bytes->first - MARK_BYTES);
}

static Status take_label(Walk *walk, char label[5]) {
    Slice bytes;
    TRY(take_record(walk, 0, &bytes));
    if (bytes.count == LABEL_BYTES) return source_read(walk->source, (Slice){bytes.first, 4}, label);
    return FAIL(BAD_INPUT, "%s is a damaged GADGET file: the block at byte %" PRId64 " has no label",
                walk->source->path, bytes.first - MARK_BYTES);
}

static Status read_header(Walk *walk, GadgetHeader *header) {
    char bytes[HEADER_BYTES];
    Slice place;
    if (walk->labelled) TRY(take_label(walk, (char[5]){0}));
    TRY(take_record(walk, 0, &place));
    if (place.count != HEADER_BYTES)
        return FAIL(BAD_INPUT,
                    "%s has a header of %" PRId64 " bytes, as in GADGET-4's own binary format, "
                    "which is not read; write it as HDF5, or with GADGET2_HEADER",
                    walk->source->path, place.count);
    TRY(source_read(walk->source, place, bytes));
    *header = (GadgetHeader){.format = walk->labelled ? "GADGET format 2" : "GADGET format 1",
                             .time = number_at(walk, 'f', 8, bytes + AT_TIME),
                             .files = (int)fmax(number_at(walk, 'i', 4, bytes + AT_FILES), 1)};
    header->cosmology = (Cosmology){.flag = NAN,
                                    .scale_factor = header->time,
                                    .redshift = number_at(walk, 'f', 8, bytes + AT_REDSHIFT),
                                    .box = number_at(walk, 'f', 8, bytes + AT_BOX),
                                    .matter = number_at(walk, 'f', 8, bytes + AT_MATTER),
                                    .lambda = number_at(walk, 'f', 8, bytes + AT_LAMBDA),
                                    .hubble = number_at(walk, 'f', 8, bytes + AT_HUBBLE),
                                    .periodic = NAN};
    for (int64_t type = 0; type < BINARY_TYPES; ++type) {
        header->here.of[type] = number_at(walk, 'u', 4, bytes + AT_COUNTS + 4 * type);
        header->total.of[type] = number_at(walk, 'u', 4, bytes + AT_TOTALS + 4 * type);
        header->mass.of[type] = number_at(walk, 'f', 8, bytes + AT_MASSES + 8 * type);
    }
    return OK;
}

static double count_values(const GadgetHeader *header, SnapshotField field, bool every_type) {
    double count = 0;
    for (int type = 0; type < BINARY_TYPES; ++type)
        if (every_type || header->mass.of[type] == 0) count += header->here.of[type];
    return field <= SNAPSHOT_VELOCITY ? 3 * count : count;
}

static const char *const labels[] = {[SNAPSHOT_POSITION] = "POS ",
                                     [SNAPSHOT_VELOCITY] = "VEL ",
                                     [SNAPSHOT_MASS] = "MASS",
                                     [SNAPSHOT_ID] = "ID  "};

/* The length tells single precision from double. Masses are of the types that the header gives none, or of
 * all, as some scripts write them. */
static Status take_field(Walk *walk, SnapshotField field, Piece *piece) {
    const GadgetHeader *header = &piece->header;
    bool every_type = field != SNAPSHOT_MASS;
    double count = count_values(header, field, every_type), all = count_values(header, field, true);
    Slice bytes;
    TRY(take_record(walk, 4 * count, &bytes));
    double length = (double)bytes.count;
    int size = field == SNAPSHOT_MASS && piece->fields[0][SNAPSHOT_POSITION].type.size == 8 ? 8 : 4;
    /* Where both fit, the masses are taken to be as precise as the positions. */
    if (length == size * all && length != size * count) every_type = true;
    if (!every_type && length != 4 * count && length != 8 * count) every_type = true;
    count = count_values(header, field, every_type);
    if (length != 4 * count && length != 8 * count) {
        if (walk->labelled && !bytes.count) return OK;
        return FAIL(BAD_INPUT,
                    "%s is a damaged GADGET file: its block %.4s has %" PRId64 " bytes, for %.0f values",
                    walk->source->path, labels[field], bytes.count, count);
    }
    Scalar number = {.kind = field == SNAPSHOT_ID ? 'u' : 'f',
                     .size = length == 4 * count ? 4 : 8,
                     .big_endian = walk->big_endian};
    BinaryColumn place = {.offset = bytes.first,
                          .stride = (int64_t)(field <= SNAPSHOT_VELOCITY ? 3 : 1) * number.size,
                          .type = number};
    for (int type = 0; type < BINARY_TYPES; ++type) {
        if (!every_type && header->mass.of[type] != 0) continue;
        piece->fields[type][field] = place;
        place.offset += (int64_t)header->here.of[type] * place.stride;
    }
    return OK;
}

Status gadget_binary_read(const Source *source, Piece *piece) {
    static const SnapshotField order[] = {SNAPSHOT_POSITION, SNAPSHOT_VELOCITY, SNAPSHOT_ID, SNAPSHOT_MASS};
    Walk walk;
    *piece = (Piece){0};
    begin(source, &walk);
    TRY(read_header(&walk, &piece->header));
    if (!count_values(&piece->header, SNAPSHOT_ID, true)) return OK;
    /* With no label, and no type that needs masses, what follows the ids may be the energies of gas. */
    bool masses = count_values(&piece->header, SNAPSHOT_MASS, false) > 0;
    for (int k = 0; !walk.labelled && k < 3 + masses; ++k) TRY(take_field(&walk, order[k], piece));
    double single = 4 * count_values(&piece->header, SNAPSHOT_MASS, true);
    Slice next;
    if (!walk.labelled && !masses && !piece->header.here.of[0] && walk.next < source->bytes &&
        take_record(&walk, single, &next) == OK)
        piece->header.stray_masses = (double)next.count == single || (double)next.count == 2 * single;
    while (walk.labelled && walk.next < source->bytes) {
        char label[5] = "";
        int field = SNAPSHOT_ID;
        TRY(take_label(&walk, label));
        while (field >= 0 && strcmp(label, labels[field]) != 0) --field;
        TRY(field < 0 ? take_record(&walk, 0, &(Slice){0}) : take_field(&walk, (SnapshotField)field, piece));
    }
    return OK;
}
