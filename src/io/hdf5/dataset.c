#include "io/hdf5/dataset.h"
#include "math/portable.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

typedef struct {
    hid_t handle;
    hid_t real_type, single_type; /* in memory: a double or a float, or a pair of them */
    bool natural;                 /* unsigned, so that HDF5 would clip its largest values in silence */
} Dataset;

/* HDF5 maps chunks quickly only between spaces of one shape, so values come as they lie in the file. */
static Status read_box(const Array *array, hid_t type, const hsize_t *first, const hsize_t *shape,
                       void *values) {
    const Dataset *dataset = array->source;
    SCOPED_HID space = H5Dget_space(dataset->handle);
    if (array->rank) H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, shape, NULL);
    SCOPED_HID memory = H5Screate_simple(array->rank, shape, NULL);
    if (H5Dread(dataset->handle, type, memory, space, H5P_DEFAULT, values) >= 0) return OK;
    return FAIL(BAD_INPUT, "%s is damaged: %s", array->origin, hdf5_cause());
}

/* Each turn takes the largest box that starts where the last one ended. */
static Status read_run(const Array *array, hid_t type, Slice run, char *values) {
    while (run.count) {
        hsize_t first[ARRAY_RANK_LIMIT], shape[ARRAY_RANK_LIMIT];
        int64_t count = 1, index = run.first;
        bool growing = true;
        for (int axis = array->rank - 1; axis >= 0; index /= array->shape[axis--]) {
            int64_t start = index % array->shape[axis],
                    extent = growing ? smaller(array->shape[axis] - start, run.count / count) : 1;
            first[axis] = start;
            shape[axis] = extent;
            count *= extent;
            growing &= extent == array->shape[axis];
        }
        TRY(read_box(array, type, first, shape, values));
        values += count * H5Tget_size(type);
        run = (Slice){run.first + count, run.count - count};
    }
    return OK;
}

static Status read_block(const Array *array, hid_t type, Slice rows, void *values) {
    if (array_is_flat(array)) return read_run(array, type, rows, values);
    hsize_t first[ARRAY_RANK_LIMIT] = {0}, shape[ARRAY_RANK_LIMIT];
    for (int axis = 0; axis < ARRAY_RANK_LIMIT; ++axis) shape[axis] = array->shape[axis];
    if (array->row_axis >= 0) {
        first[array->row_axis] = rows.first;
        shape[array->row_axis] = rows.count;
    }
    return read_box(array, type, first, shape, values);
}

/* Transposes what lies in the file as [columns, rows]. */
static Status read_as(const Array *array, hid_t type, Slice rows, void *values) {
    int64_t columns = array->columns;
    if (array->row_axis != 1 || columns == 1) return read_block(array, type, rows, values);
    size_t bytes = H5Tget_size(type);
    SCOPED_POOL pool = {0};
    char *block = pool_allocate(&pool, rows.count * columns, bytes);
    if (!block) return FAILED;
    TRY(read_block(array, type, rows, block));
    for (int64_t i = 0; i < rows.count; ++i)
        for (int64_t c = 0; c < columns; ++c)
            memcpy((char *)values + (i * columns + c) * bytes, block + (c * rows.count + i) * bytes, bytes);
    return OK;
}

static Status read_single(const Array *array, Slice rows, float *values) {
    return read_as(array, ((const Dataset *)array->source)->single_type, rows, values);
}

static Status read_rows(const Array *array, Slice rows, void *values) {
    const Dataset *dataset = array->source;
    bool integer = array_element(array) == ELEMENT_I64;
    hid_t type = !integer ? dataset->real_type : dataset->natural ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
    hsize_t columns = array->columns, count = rows.count * columns;
    TRY(read_as(array, type, rows, values));
    for (hsize_t k = 0; integer && dataset->natural && k < count; ++k)
        if (((int64_t *)values)[k] < 0)
            return FAIL(BAD_INPUT,
                        "%s has %" PRIu64 " in row %" PRId64 " (counted from 0); it must be below 2^63",
                        array->origin, ((uint64_t *)values)[k], rows.first + (int64_t)(k / columns));
    return OK;
}

static Status check_filters(hid_t creation) {
    for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(creation, k, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return FAIL(BAD_INPUT,
                        "is compressed with the filter %s (%d), which this HDF5 lacks; write it with "
                        "gzip, or set HDF5_PLUGIN_PATH",
                        name, filter);
    }
    return OK;
}

static bool fits_in_memory(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

enum { SMALL_CHUNK = 1 << 26, DEFAULT_CACHE = 1 << 20 }; /* bytes */
enum { CACHE_SLOTS = 10007, SPARE_DESCRIPTORS = 256, FEW_COLUMNS = 16 };

/* What reading a dataset takes. */
typedef struct {
    double cache_bytes;
    size_t sources; /* itself among them */
} Needs;

/* A chunk is read, and unpacked, whole. Unless the cache holds all those that one row crosses, each piece of
 * rows reads them again. */
static Status add_needs(hid_t dataset, UNUSED const char *file_name, void *context) {
    Needs *needs = context;
    SCOPED_HID creation = H5Dget_create_plist(dataset);
    SCOPED_HID space = H5Dget_space(dataset);
    SCOPED_HID type = H5Dget_type(dataset);
    ++needs->sources;
    TRY(check_filters(creation));
    double declared = (double)H5Sget_simple_extent_npoints(space) * (double)H5Tget_size(type);
    bool stored_whole = H5Pget_layout(creation) == H5D_COMPACT || H5Dget_offset(dataset) != HADDR_UNDEF;
    if (stored_whole && declared > hdf5_file_bytes(dataset))
        return FAIL(BAD_INPUT, "is damaged: it declares %s, which is more than its file has",
                    label_bytes(declared).text);
    hsize_t shape[H5S_MAX_RANK] = {0}, chunk[H5S_MAX_RANK] = {0};
    if (H5Pget_layout(creation) != H5D_CHUNKED || H5Sget_simple_extent_dims(space, shape, NULL) < 0)
        return OK;
    int rank = H5Pget_chunk(creation, H5S_MAX_RANK, chunk),
        row_axis = rank == 2 && shape[0] <= FEW_COLUMNS && shape[1] > shape[0];
    double bytes = (double)H5Tget_size(type), chunk_bytes = bytes, crossed = 1;
    for (int axis = 0; axis < rank; ++axis) {
        bytes *= (double)shape[axis];
        chunk_bytes *= (double)chunk[axis];
        if (axis != row_axis) crossed *= ceil((double)shape[axis] / fmax((double)chunk[axis], 1));
    }
    if (chunk_bytes > SMALL_CHUNK && H5Pget_nfilters(creation) <= 0) return OK; /* it is read in parts */
    if (chunk_bytes > SMALL_CHUNK &&
        (chunk_bytes > fmin(4 * bytes, 0x1p32) || !fits_in_memory((size_t)(2 * chunk_bytes))))
        return FAIL(BAD_INPUT, "declares compressed chunks of %s, too large %s; write it with smaller chunks",
                    label_bytes(chunk_bytes).text,
                    chunk_bytes > 4 * bytes ? "for its values" : "for the memory");
    needs->cache_bytes = fmax(needs->cache_bytes, fmin(crossed * chunk_bytes, 0x1p34));
    return OK;
}

/* HDF5 keeps every source of a virtual dataset open, and reads zeros for one that it cannot open. */
static Status allow_descriptors(size_t sources) {
    struct rlimit limit;
    if (sources < 2 || getrlimit(RLIMIT_NOFILE, &limit) != 0) return OK;
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && sources + SPARE_DESCRIPTORS <= limit.rlim_cur) return OK;
    return FAIL(BAD_INPUT,
                "is virtual, with %zu sources, which is more files than may be open; raise ulimit -n",
                sources - 1);
}

static Status find_needs(hid_t file, const char *path, Needs *needs) {
    SCOPED_HID dataset = H5Dopen2(file, path, H5P_DEFAULT);
    if (dataset < 0 && strstr(hdf5_cause(), "version number for datatype"))
        return FAIL(BAD_INPUT, "has a type that this HDF5 library is too old for, such as HDF5 2's complex; "
                               "build with that library, or store it as the compound {r,i}");
    if (dataset < 0) return FAIL(BAD_INPUT, "is damaged, or a link to nothing: %s", hdf5_cause());
    TRY(hdf5_each_source(dataset, add_needs, needs));
    return allow_descriptors(needs->sources);
}

Status dataset_handle(Pool *pool, hid_t file, const char *path, const char *origin, hid_t *dataset) {
    Needs needs = {0};
    Status status = find_needs(file, path, &needs);
    if (status != OK) return FAIL(status, "%s %s", origin, status_message());
    SCOPED_HID access = H5Pcreate(H5P_DATASET_ACCESS);
    if (needs.cache_bytes > DEFAULT_CACHE)
        H5Pset_chunk_cache(access, CACHE_SLOTS, (size_t)needs.cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
    *dataset = H5Dopen2(file, path, access);
    if (*dataset < 0) return FAIL(BAD_INPUT, "%s is damaged: %s", origin, hdf5_cause());
    return hdf5_keep(pool, *dataset);
}

static Status read_shape(hid_t object, Array *array) {
    SCOPED_HID space = hdf5_space(object);
    hsize_t shape[H5S_MAX_RANK];
    array->rank = H5Sget_simple_extent_dims(space, shape, NULL);
    if (array->rank < 0) return FAIL(BAD_INPUT, "%s is damaged: %s", array->origin, hdf5_cause());
    if (H5Sget_simple_extent_type(space) == H5S_NULL ||
        (H5Sget_simple_extent_npoints(space) && !hdf5_count(object)))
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

/* HDF5 has a complex type of its own from version 2. */
#if H5_VERS_MAJOR >= 2
#define IS_OWN_COMPLEX(type) (H5Tget_class(type) == H5T_COMPLEX)
#else
#define IS_OWN_COMPLEX(type) false
#define H5Tcomplex_create(part) H5I_INVALID_HID
#endif

static bool has_number(hid_t compound, const char *name) {
    int member = H5Tget_member_index(compound, name);
    H5T_class_t kind = member < 0 ? H5T_NO_CLASS : H5Tget_member_class(compound, member);
    return kind == H5T_FLOAT || kind == H5T_INTEGER;
}

/* HDF5 matches members by name, and fills nothing, in silence, for a name that the file lacks. */
static Status make_complex_type(Pool *pool, hid_t stored, const char *origin, hid_t part_type, hid_t *type) {
    static const char *const spellings[][2] = {{"r", "i"}, {"real", "imag"}, {"Real", "Imaginary"}};
    if (IS_OWN_COMPLEX(stored)) return hdf5_keep(pool, *type = H5Tcomplex_create(part_type));
    for (size_t k = 0; H5Tget_nmembers(stored) == 2 && k < sizeof spellings / sizeof *spellings; ++k) {
        if (!has_number(stored, spellings[k][0]) || !has_number(stored, spellings[k][1])) continue;
        *type = hdf5_complex_type(part_type, spellings[k][0], spellings[k][1]);
        return hdf5_keep(pool, *type);
    }
    Label members = {""};
    for (int k = 0; k < H5Tget_nmembers(stored); ++k) {
        char *name = H5Tget_member_name(stored, k);
        text_append(members.text, sizeof members.text, "%s%s", k ? "," : "", name ? name : "");
        H5free_memory(name);
    }
    return FAIL(BAD_INPUT,
                "%s is a compound of {%s}; it must hold plain numbers, "
                "or complex ones as {r,i}, {real,imag} or {Real,Imaginary}",
                origin, members.text);
}

enum { ATTRIBUTE_LIMIT = 1 << 24 };

/* HDF5 reads an attribute only as a whole. */
static Status load_attribute(Pool *pool, hid_t attribute, hid_t type, Array *array) {
    int64_t count = hdf5_count(attribute);
    if ((double)count > hdf5_file_bytes(attribute))
        return FAIL(BAD_INPUT, "%s is damaged: it declares more values than its file has", array->origin);
    if (count > ATTRIBUTE_LIMIT)
        return FAIL(BAD_INPUT, "%s declares %" PRId64 " values; the limit for an attribute is 2^24",
                    array->origin, count);
    double *values = NULL;
    TRY(POOL_ALLOCATE(pool, values, count * array_parts(array)));
    if (H5Aread(attribute, type, values) < 0)
        return FAIL(BAD_INPUT, "%s is damaged: %s", array->origin, hdf5_cause());
    array->source = values;
    array->read = array_of_values(array->origin, values).read;
    return OK;
}

static bool is_single(hid_t type) {
    SCOPED_HID part = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_member_type(type, 0)
                      : IS_OWN_COMPLEX(type)             ? H5Tget_super(type)
                                                         : H5Tcopy(type);
    return H5Tget_class(part) == H5T_FLOAT && H5Tget_size(part) <= sizeof(float);
}

Status dataset_open(Pool *pool, hid_t object, const char *origin, Array *array) {
    SCOPED_HID type = hdf5_type(object);
    Dataset *dataset = NULL;
    TRY(POOL_ALLOCATE(pool, dataset, 1));
    *dataset = (Dataset){.handle = object, .real_type = H5T_NATIVE_DOUBLE, .single_type = H5T_NATIVE_FLOAT};
    *array = (Array){.origin = origin,
                     .about = origin,
                     .holds_complex = H5Tget_class(type) == H5T_COMPOUND || IS_OWN_COMPLEX(type),
                     .holds_single = is_single(type),
                     .axis_order = *hdf5_matlab_class(object).text ? AXES_REVERSED : AXES_UNKNOWN};
    if (array->holds_complex) {
        TRY(make_complex_type(pool, type, origin, H5T_NATIVE_DOUBLE, &dataset->real_type));
        TRY(make_complex_type(pool, type, origin, H5T_NATIVE_FLOAT, &dataset->single_type));
    } else if (!hdf5_holds_numbers(object)) {
        return FAIL(BAD_INPUT, "%s must hold plain real or whole numbers", origin);
    }
    TRY(read_shape(object, array));
    if (H5Iget_type(object) == H5I_ATTR) return load_attribute(pool, object, dataset->real_type, array);
    array->holds_integers = !array->holds_complex && H5Tget_class(type) != H5T_FLOAT;
    dataset->natural = array->holds_integers && H5Tget_sign(type) == H5T_SGN_NONE;
    array->source = dataset;
    array->read = read_rows;
    array->read_single = array->holds_single ? read_single : NULL;
    return netcdf_decode(pool, object, array);
}

Status dataset_open_path(Pool *pool, hid_t file, const char *file_name, const char *path, Array *array) {
    if (hdf5_has(file, path, H5I_GROUP))
        return FAIL(BAD_INPUT, "%s: %s is a group; name a dataset in it", file_name, path);
    if (H5Lexists(file, path, H5P_DEFAULT) <= 0)
        return FAIL(BAD_INPUT, "%s has no dataset %s", file_name, path);
    const char *origin = NULL;
    hid_t dataset = H5I_INVALID_HID;
    TRY(pool_print(pool, &origin, "%s: %s", file_name, path));
    TRY(dataset_handle(pool, file, path, origin, &dataset));
    return dataset_open(pool, dataset, origin, array);
}

int64_t dataset_count(hid_t file, const char *path) {
    SCOPED_HID dataset = H5Dopen2(file, path, H5P_DEFAULT);
    return dataset < 0 ? 0 : hdf5_count(dataset);
}
