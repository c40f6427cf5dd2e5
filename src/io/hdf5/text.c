/* Small attributes and datasets as text. */
#include "io/arrays/source.h"
#include "io/hdf5/hdf5.h"
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Status unreadable(const char *origin) {
    return FAIL(BAD_INPUT, "%s cannot be read: %s", origin, hdf5_cause());
}

enum { LIST_LIMIT = 65536, TEXT_LIMIT = 1 << 24 };

enum { HEAD_BYTES = 16, STORED_BYTES = 16 };

static double number_at(const char *bytes, int size) {
    return scalar_value((Scalar){.kind = 'u', .size = size}, bytes);
}

/* A conversion that leaves a string as stored: its length, its collection's address and its index. */
static herr_t leave_as_stored(hid_t from, hid_t to, H5T_cdata_t *state, UNUSED size_t count,
                              UNUSED size_t stride, UNUSED size_t other_stride, UNUSED void *values,
                              UNUSED void *background, UNUSED hid_t transfer) {
    return state->command != H5T_CONV_INIT || H5Tget_size(from) == H5Tget_size(to) ? 0 : -1;
}

/* A collection's head has its size. Each object's has its size and its index, which is 0 for free space. */
static bool is_in_heap(const Source *file, double start, double index, double length) {
    char head[HEAD_BYTES];
    if (source_require(file, start) != OK ||
        source_read(file, (Slice){(int64_t)start, HEAD_BYTES}, head) != OK || memcmp(head, "GCOL", 4) != 0)
        return false;
    double end = start + number_at(head + 8, 8), found = -1, at = start + HEAD_BYTES;
    if (source_require(file, end) != OK) return false;
    while (at + HEAD_BYTES <= end && source_read(file, (Slice){(int64_t)at, HEAD_BYTES}, head) == OK) {
        double size = number_at(head + 8, 8), own = number_at(head, 2);
        if (!own) return at + size == end && found == length;
        if (own == index) found = size;
        at += HEAD_BYTES + 8 * ceil(size / 8);
    }
    return at <= end && found == length;
}

/* HDF5 trusts what a file states of a variable string: it would allocate any length, and follow any index
 * into the global heap. So each is first looked up there, by the HDF5 File Format Specification, III.E. */
static Status check_strings(hid_t object, const char *origin, int64_t count) {
    char(*stored)[STORED_BYTES] = NULL, path[PATH_MAX] = "";
    SCOPED_POOL pool = {0};
    TRY(POOL_ALLOCATE(&pool, stored, count));
    SCOPED_HID type = hdf5_type(object);
    SCOPED_HID character = H5Tget_super(type);
    SCOPED_HID opaque = H5Tcreate(H5T_OPAQUE, STORED_BYTES);
    SCOPED_HID file = H5Iget_file_id(object);
    SCOPED_HID creation = H5Fget_create_plist(file);
    H5Tregister(H5T_PERS_SOFT, "simgpu", type, opaque, leave_as_stored);
    herr_t read = hdf5_read_all(object, opaque, stored);
    H5Tunregister(H5T_PERS_SOFT, "simgpu", H5I_INVALID_HID, H5I_INVALID_HID, leave_as_stored);
    hsize_t base = 0;
    size_t address_bytes = 0, length_bytes = 0;
    const Source *source = NULL;
    H5Pget_userblock(creation, &base);
    H5Pget_sizes(creation, &address_bytes, &length_bytes);
    H5Fget_name(file, path, PATH_MAX);
    TRY(source_open(&pool, path, &source));
    bool sound = H5Tget_size(character) == 1;
    for (int64_t k = 0; sound && read >= 0 && length_bytes == 8 && k < count; ++k) {
        double address = number_at(stored[k] + 4, 8);
        sound = !address || is_in_heap(source, (double)base + address, number_at(stored[k] + 12, 4),
                                       number_at(stored[k], 4));
    }
    return sound ? OK
                 : FAIL(BAD_INPUT, "%s is damaged: its file does not hold the text that it declares", origin);
}

static Status print_strings(Pool *pool, hid_t object, const char *origin, int64_t count, FILE *text) {
    SCOPED_HID type = hdf5_type(object);
    bool variable = H5Tis_variable_str(type) > 0;
    size_t size = variable ? sizeof(char *) : H5Tget_size(type);
    if (size * count > TEXT_LIMIT)
        return FAIL(BAD_INPUT, "%s is longer than %s", origin, label_bytes(TEXT_LIMIT).text);
    if (variable) TRY(check_strings(object, origin, count));
    char *bytes = pool_allocate(pool, count, size), **strings = (char **)bytes;
    if (!bytes) return FAILED;
    if (hdf5_read_all(object, type, bytes) < 0) return unreadable(origin);
    for (int64_t k = 0; k < count; ++k) {
        const char *string = !variable ? bytes + k * size : strings[k] ? strings[k] : "";
        size_t length = variable ? strlen(string) : strnlen(string, size);
        while (length && string[length - 1] == ' ') --length; /* Fortran pads with blanks */
        fprintf(text, "%s%.*s", k ? "," : "", (int)length, string);
        if (variable) H5free_memory(strings[k]);
    }
    return OK;
}

/* From UTF-16 to UTF-8. */
static Status print_characters(Pool *pool, hid_t object, const char *origin, int64_t count, FILE *text) {
    uint16_t *units = NULL;
    TRY(POOL_ALLOCATE(pool, units, count + 1));
    if (hdf5_read_all(object, H5T_NATIVE_UINT16, units) < 0) return unreadable(origin);
    for (const uint16_t *unit = units; *unit; ++unit) {
        int code = *unit;
        if ((code & 0xfc00) == 0xd800 && (unit[1] & 0xfc00) == 0xdc00)
            code = 0x10000 + ((code & 0x3ff) << 10) + (*++unit & 0x3ff);
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        fputc((int[]){0, 0xc0, 0xe0, 0xf0}[more] | code >> 6 * more, text);
        while (more--) fputc(0x80 | (code >> 6 * more & 0x3f), text);
    }
    return OK;
}

static Status print_numbers(Pool *pool, hid_t object, const char *origin, int64_t count, FILE *text) {
    SCOPED_HID type = hdf5_type(object);
    bool real = H5Tget_class(type) == H5T_FLOAT, natural = !real && H5Tget_sign(type) == H5T_SGN_NONE;
    union {
        double real;
        int64_t integer;
        uint64_t natural;
    } *values = NULL;
    TRY(POOL_ALLOCATE(pool, values, count));
    hid_t memory_type = real ? H5T_NATIVE_DOUBLE : natural ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
    if (hdf5_read_all(object, memory_type, values) < 0) return unreadable(origin);
    for (int64_t k = 0; k < count; ++k) {
        if (k) fputc(',', text);
        if (real)
            fputs((H5Tget_size(type) == sizeof(float) ? label_single : label_number)(values[k].real).text,
                  text);
        else if (natural)
            fprintf(text, "%" PRIu64, values[k].natural);
        else
            fprintf(text, "%" PRId64, values[k].integer);
    }
    return OK;
}

Status hdf5_text(Pool *pool, hid_t object, const char *origin, const char **text) {
    int64_t count = hdf5_stored_count(object);
    if (count < 0) return unreadable(origin);
    if (count > LIST_LIMIT)
        return FAIL(BAD_INPUT, "%s has %" PRId64 " values, too many for a parameter", origin, count);
    if (!hdf5_holds_text(object) && !hdf5_holds_numbers(object))
        return FAIL(BAD_INPUT, "%s is neither text nor real numbers%s", origin,
                    *hdf5_matlab_class(object).text ? "; in MATLAB, write text in single quotes" : "");
    char *printed = NULL;
    FILE *stream = open_memstream(&printed, &(size_t){0});
    if (!stream) return FAIL(FAILED, "the host is out of memory");
    Status status = !count                          ? OK
                    : hdf5_holds_characters(object) ? print_characters(pool, object, origin, count, stream)
                    : hdf5_holds_text(object)       ? print_strings(pool, object, origin, count, stream)
                                                    : print_numbers(pool, object, origin, count, stream);
    fclose(stream);
    TRY(pool_defer(pool, free, printed));
    *text = printed;
    return status;
}
