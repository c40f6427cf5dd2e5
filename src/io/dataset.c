#include "io/dataset.h"
#include <inttypes.h>
#include <string.h>

typedef struct {
    hid_t handle;
    bool natural; /* unsigned, so that HDF5 would clip its largest values in silence */
} Dataset;

/* One column of a [columns, n] dataset is one run in the file, and strided in memory. */
static herr_t read_transposed(const Array *array, hid_t type, Slice rows, hid_t memory, hid_t space,
                              void *values) {
    const Dataset *dataset = array->source;
    hsize_t columns = array->spec->columns, count = rows.count;
    for (hsize_t c = 0; c < columns; ++c) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){c, rows.first}, NULL, (hsize_t[]){1, count},
                            NULL);
        H5Sselect_hyperslab(memory, H5S_SELECT_SET, &c, &columns, &count, NULL);
        if (H5Dread(dataset->handle, type, memory, space, H5P_DEFAULT, values) < 0) return -1;
    }
    return 0;
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    const Dataset *dataset = array->source;
    bool whole = array_element(array) == ELEMENT_I64;
    hid_t type = !whole ? H5T_NATIVE_DOUBLE : dataset->natural ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
    hsize_t columns = array->spec->columns, count = rows.count * columns;
    const hsize_t first[2] = {rows.first, 0}, shape[2] = {rows.count, columns};
    SCOPED_HID space = H5Dget_space(dataset->handle);
    /* HDF5 maps chunks quickly only between spaces of one shape. */
    SCOPED_HID memory =
        array->row_axis == 0 ? H5Screate_simple(array->rank, shape, NULL) : H5Screate_simple(1, &count, NULL);
    if (array->row_axis == 0) H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, shape, NULL);
    herr_t outcome = array->row_axis == 1
                         ? read_transposed(array, type, rows, memory, space, values)
                         : H5Dread(dataset->handle, type, memory, space, H5P_DEFAULT, values);
    if (outcome < 0) return FAIL(BAD_INPUT, "%s is damaged: %s", array->origin, hdf5_cause());
    for (hsize_t k = 0; whole && dataset->natural && k < count; ++k)
        if (((int64_t *)values)[k] < 0)
            return FAIL(BAD_INPUT,
                        "%s has %" PRIu64 " in row %" PRId64 " (counted from 0); it must be below 2^63",
                        array->origin, ((uint64_t *)values)[k], rows.first + (int64_t)(k / columns));
    return OK;
}

static Status check_filters(hid_t dataset, const char *origin) {
    SCOPED_HID creation = H5Dget_create_plist(dataset);
    for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(creation, k, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return FAIL(BAD_INPUT,
                        "%s is compressed with the filter %s (%d), which this HDF5 lacks; write it with "
                        "gzip, or set HDF5_PLUGIN_PATH",
                        origin, name, filter);
    }
    return OK;
}

static Status read_shape(hid_t object, Array *array) {
    SCOPED_HID space = hdf5_space(object);
    hsize_t shape[H5S_MAX_RANK];
    array->rank = H5Sget_simple_extent_dims(space, shape, NULL);
    if (array->rank < 0) return FAIL(BAD_INPUT, "%s is damaged: %s", array->origin, hdf5_cause());
    if (H5Sget_simple_extent_type(space) == H5S_NULL)
        return FAIL(BAD_INPUT, "%s holds no values", array->origin);
    if (array->rank > ARRAY_RANK_LIMIT)
        return FAIL(BAD_INPUT, "%s has %d axes; the limit is %d", array->origin, array->rank,
                    ARRAY_RANK_LIMIT);
    double count = 1;
    for (int axis = 0; axis < array->rank; ++axis) {
        array->shape[axis] = (int64_t)shape[axis];
        count *= (double)(shape[axis] ? shape[axis] : 1);
    }
    if (count > 0x1p48)
        return FAIL(BAD_INPUT, "%s declares %.3g values; the limit is 2^48", array->origin, count);
    return OK;
}

Status dataset_open(Pool *pool, hid_t object, const char *origin, Array *array) {
    if (!hdf5_holds_numbers(object))
        return FAIL(BAD_INPUT, "%s must hold plain real or whole numbers", origin);
    if (H5Iget_type(object) == H5I_ATTR) {
        double *values = NULL;
        TRY(POOL_ALLOCATE(pool, values, hdf5_count(object)));
        if (hdf5_read_all(object, H5T_NATIVE_DOUBLE, values) < 0)
            return FAIL(BAD_INPUT, "%s is damaged: %s", origin, hdf5_cause());
        *array = array_of_values(origin, values);
        return read_shape(object, array);
    }
    TRY(check_filters(object, origin));
    Dataset *dataset = NULL;
    TRY(POOL_ALLOCATE(pool, dataset, 1));
    SCOPED_HID type = H5Dget_type(object);
    bool whole = H5Tget_class(type) != H5T_FLOAT;
    *dataset = (Dataset){object, whole && H5Tget_sign(type) == H5T_SGN_NONE};
    *array = (Array){.origin = origin, .holds_whole = whole, .source = dataset, .read = read_rows};
    return read_shape(object, array);
}

Status dataset_open_path(Pool *pool, hid_t file, const char *file_name, const char *path, Array *array) {
    hid_t dataset = H5Dopen2(file, path, H5P_DEFAULT);
    if (dataset < 0)
        return FAIL(BAD_INPUT,
                    hdf5_has(file, path, H5I_GROUP) ? "%s: %s is a group; name a dataset in it"
                                                    : "%s has no dataset %s",
                    file_name, path);
    TRY(hdf5_keep(pool, dataset));
    const char *origin = NULL;
    TRY(pool_print(pool, &origin, "%s: %s", file_name, path));
    return dataset_open(pool, dataset, origin, array);
}
