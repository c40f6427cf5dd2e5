/* The N-Body Shop's Tipsy format, big-endian as a rule. A header has the time and the counts of bodies,
 * dimensions, and gas, dark and star particles. Each record starts with mass, position and velocity. */
#include "io/snapshots/piece.h"
#include <math.h>

enum { AT_BODIES = 8, AT_DIMENSIONS = 12, AT_COUNTS = 16, HEADER_BYTES = 28, PADDING = 4, FAMILIES = 3 };

/* The GADGET type of each family, and its floats after the velocity. */
static const int types[FAMILIES] = {0, 1, 4}, further[FAMILIES] = {5, 2, 4};

static double count_at(const Source *source, bool big_endian, int64_t at) {
    return scalar_value((Scalar){.kind = 'u', .size = 4, .big_endian = big_endian}, source->head + at);
}

static bool is_in_order(const Source *source, bool big_endian) {
    double sum = 0;
    for (int k = 0; k < FAMILIES; ++k) sum += count_at(source, big_endian, AT_COUNTS + 4 * k);
    return count_at(source, big_endian, AT_DIMENSIONS) == 3 && sum > 0 &&
           sum == count_at(source, big_endian, AT_BODIES);
}

bool tipsy_is_file(const Source *source) {
    return is_in_order(source, true) || is_in_order(source, false);
}

/* Only the file's length tells whether the header is padded, and whether vectors are in double precision. */
Status tipsy_read(const Source *source, Piece *piece) {
    bool big_endian = is_in_order(source, true);
    Scalar real = {.kind = 'f', .size = 8, .big_endian = big_endian};
    *piece = (Piece){{.format = "Tipsy", .time = scalar_value(real, source->head), .files = 1, .gravity = 1}};
    piece->header.cosmology = (Cosmology){.flag = NAN, .scale_factor = NAN, .redshift = NAN, .lambda = NAN};
    double least = HEADER_BYTES, bodies = count_at(source, big_endian, AT_BODIES);
    for (int k = 0; k < FAMILIES; ++k)
        least += 4.0 * (7 + further[k]) *
                 (piece->header.here.of[types[k]] = count_at(source, big_endian, AT_COUNTS + 4 * k));
    TRY(source_require(source, least));
    double more = (double)source->bytes - least, padding = fmod(more, 12),
           doubled = (more - padding) / 12 / bodies;
    if ((padding != 0 && padding != PADDING) || (doubled != 0 && doubled != 2))
        return FAIL(BAD_INPUT,
                    doubled == 1 ? "%s is Tipsy with either its positions or its velocities in double "
                                   "precision, and does not say which; write both alike"
                                 : "%s is a damaged Tipsy file: its length does not go with its counts",
                    source->path);
    Scalar single = {.kind = 'f', .size = 4, .big_endian = big_endian}, vector = doubled ? real : single;
    int64_t at = HEADER_BYTES + (int64_t)padding, part = 3 * (int64_t)vector.size;
    for (int k = 0; k < FAMILIES; ++k) {
        BinaryColumn *fields = piece->fields[types[k]];
        int64_t stride = 4 + 2 * part + 4 * (int64_t)further[k];
        fields[SNAPSHOT_MASS] = (BinaryColumn){.offset = at, .stride = stride, .type = single};
        fields[SNAPSHOT_POSITION] = (BinaryColumn){.offset = at + 4, .stride = stride, .type = vector};
        fields[SNAPSHOT_VELOCITY] = (BinaryColumn){.offset = at + 4 + part, .stride = stride, .type = vector};
        at += stride * (int64_t)piece->header.here.of[types[k]];
    }
    return OK;
}
