/* HDF5 trusts what a file states of a variable string: it would allocate any length, and follow any index
 * into the global heap. So each is first looked up there, by the HDF5 File Format Specification, III.E. */
#include "io/arrays/source.h"
#include "io/hdf5/hdf5.h"
#include <limits.h>
#include <math.h>
#include <string.h>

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

Status hdf5_check_strings(hid_t object, const char *origin, int64_t count) {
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
