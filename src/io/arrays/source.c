#include "io/arrays/source.h"
#include "comm/slice.h"
#include "math/portable.h"
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static Status unreadable(const char *path) {
    return FAIL(BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static void close_source(void *source) {
    close(((Source *)source)->descriptor);
}

Status source_open(Pool *pool, const char *path, const Source **source) {
    struct stat about;
    if (stat(path, &about) != 0) return unreadable(path);
    if (S_ISDIR(about.st_mode)) return FAIL(BAD_INPUT, "%s is a folder; name a file in it", path);
    if (!S_ISREG(about.st_mode))
        return FAIL(BAD_INPUT, "%s is a pipe or a device, which can be read only once; save it as a file",
                    path);
    Source *opened = NULL;
    TRY(POOL_ALLOCATE(pool, opened, 1));
    *opened = (Source){.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC), .bytes = about.st_size};
    if (opened->descriptor < 0) return unreadable(path);
    TRY(pool_defer(pool, close_source, opened));
    *source = opened;
    return source_read(opened, (Slice){0, smaller(opened->bytes, SOURCE_HEAD)}, opened->head);
}

Status source_require(const Source *source, double end) {
    if (end <= (double)source->bytes) return OK;
    return FAIL(BAD_INPUT, "%s is cut short or damaged: it declares %.0f bytes, and has %" PRId64,
                source->path, end, source->bytes);
}

Status source_read(const Source *source, Slice bytes, void *values) {
    TRY(source_require(source, (double)bytes.first + (double)bytes.count));
    for (int64_t done = 0, got = 0; done < bytes.count; done += got) {
        got = pread(source->descriptor, (char *)values + done, bytes.count - done, bytes.first + done);
        if (got < 0) return unreadable(source->path);
        if (!got) return FAIL(BAD_INPUT, "%s changed while it was being read", source->path);
    }
    return OK;
}

bool scalar_is_number(Scalar type) {
    return type.kind && strchr("fiub", type.kind) &&
           (type.size == 8 || type.size == 4 || type.size == 2 || (type.size == 1 && type.kind != 'f'));
}

/* Widens a number's bits to 64, with the sign of a signed integer. */
static inline uint64_t load(Scalar type, const void *bytes) {
    uint64_t word = 0;
    if (type.size == 8)
        memcpy(&word, bytes, 8);
    else if (type.size == 4)
        memcpy(&word, bytes, 4);
    else
        memcpy(&word, bytes, type.size);
    int spare = 64 - 8 * type.size;
    word = type.big_endian ? be64toh(word) : le64toh(word) << spare;
    return type.kind == 'i' ? (uint64_t)((int64_t)word >> spare) : word >> spare;
}

static double half_value(uint64_t word) {
    int exponent = (int)(word >> 10 & 31), fraction = (int)(word & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return word >> 15 ? -size : size;
}

double scalar_value(Scalar type, const void *bytes) {
    uint64_t word = load(type, bytes);
    if (type.kind != 'f') return type.kind == 'i' ? (double)(int64_t)word : (double)word;
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &word, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)word}, sizeof narrow);
    return type.size == 8 ? wide : type.size == 4 ? narrow : half_value(word);
}

static bool integer_value(Scalar type, const void *bytes, int64_t *value) {
    double real = scalar_value(type, bytes);
    if (type.kind == 'f' && !real_is_integer(real)) return false;
    *value = type.kind == 'f' ? (int64_t)real : (int64_t)load(type, bytes);
    return type.kind != 'u' || *value >= 0;
}

Status column_read(const Source *source, BinaryColumn column, Slice items, Element element, void *values,
                   int64_t step) {
    int64_t start = column.offset + items.first * column.stride;
    if (step == 1 && column.type.kind == 'f' && element != ELEMENT_I64 &&
        column.type.big_endian == (BYTE_ORDER == BIG_ENDIAN) && column.stride == column.type.size &&
        column.stride == (int64_t)element_bytes(element))
        return source_read(source, (Slice){start, items.count * column.stride}, values);
    char bytes[1 << 16];
    int64_t limit = ((int64_t)sizeof bytes - column.type.size) / column.stride + 1;
    for (int64_t done = 0; done < items.count; done += limit) {
        Slice piece = slice_piece(items, done, limit);
        Slice span = {start + done * column.stride, (piece.count - 1) * column.stride + column.type.size};
        TRY(source_read(source, span, bytes));
        for (int64_t k = 0, at = done * step; k < piece.count; ++k, at += step) {
            const char *stored = bytes + k * column.stride;
            if (element == ELEMENT_F64)
                ((double *)values)[at] = scalar_value(column.type, stored);
            else if (element == ELEMENT_F32)
                ((float *)values)[at] = (float)scalar_value(column.type, stored);
            else if (!integer_value(column.type, stored, (int64_t *)values + at))
                return FAIL(
                    BAD_INPUT,
                    "%s has %s in row %" PRId64 " (counted from 0); it must be a whole number below 2^63",
                    source->path, label_number(scalar_value(column.type, stored)).text, piece.first + k);
        }
    }
    return OK;
}

Status columnar_read(const Columnar *file, Slice cells, Element element, void *values) {
    for (int64_t k = 0; k < smaller(file->width, cells.count); ++k) {
        BinaryColumn column = file->column_of(file->context, (cells.first + k) % file->width);
        Slice rows = {(cells.first + k) / file->width, divide_up(cells.count - k, file->width)};
        for (int part = 0; part < file->parts; ++part, column.offset += column.type.size)
            TRY(column_read(file->source, column, rows, element,
                            (char *)values + (k * file->parts + part) * element_bytes(element),
                            file->width * file->parts));
    }
    return OK;
}
