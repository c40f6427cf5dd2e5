/* Missing and packed data, as in sections 2.5.1 and 8.1 of the CF Conventions; and the names of dimensions.
 */
#include "io/arrays/coding.h"
#include "io/hdf5/dataset.h"
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Pool *pool;
    hid_t dataset;
    const char *origin;
} Variable;

/* Reads from `least` to `most` numbers, or none if there is no such attribute. */
static Status read_numbers(const Variable *variable, const char *name, int least, int most, double *values,
                           int *count) {
    if (H5Aexists(variable->dataset, name) <= 0) return OK;
    SCOPED_HID attribute = H5Aopen(variable->dataset, name, H5P_DEFAULT);
    const char *text = NULL;
    int64_t found = hdf5_count(attribute);
    if (hdf5_holds_text(attribute)) {
        TRY(hdf5_text(variable->pool, attribute, variable->origin, &text));
        found = text_to_list(text, values, most);
    }
    if (found < least || found > most ||
        (!text && (!hdf5_holds_numbers(attribute) || H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)))
        return FAIL(BAD_INPUT, "%s has an attribute %s that is not %s", variable->origin, name,
                    least == 2 ? "two numbers" : "a number");
    *count += (int)found;
    return OK;
}

/* netCDF's marker for values that were never written, or NaN. Bytes have none. */
static double default_fill(hid_t dataset) {
    SCOPED_HID type = H5Dget_type(dataset);
    SCOPED_HID creation = H5Dget_create_plist(dataset);
    int bits = 8 * (int)H5Tget_size(type);
    if (bits < 16 || (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER)) return NAN;
    double fill = H5Tget_class(type) == H5T_FLOAT     ? 0x1.ep122
                  : H5Tget_sign(type) == H5T_SGN_NONE ? ldexp(1, bits) - 1
                                                      : 1 - ldexp(1, bits - 1),
           own = 0;
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &own);
    bool netcdf = own == fill || H5Aexists(dataset, "_Netcdf4Coordinates") > 0 ||
                  H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0;
    return netcdf ? fill : NAN;
}

/* The classic model has no unsigned types, so a signed one may stand for one. */
static Status find_wrap(const Variable *variable, double *wrap) {
    SCOPED_HID type = H5Dget_type(variable->dataset);
    if (H5Aexists(variable->dataset, "_Unsigned") <= 0 || H5Tget_class(type) != H5T_INTEGER) return OK;
    SCOPED_HID attribute = H5Aopen(variable->dataset, "_Unsigned", H5P_DEFAULT);
    const char *text = NULL;
    TRY(hdf5_text(variable->pool, attribute, variable->origin, &text));
    if (same_name(text, "true") && H5Tget_sign(type) != H5T_SGN_NONE)
        *wrap = ldexp(1, 8 * (int)H5Tget_size(type));
    return OK;
}

/* A packed variable's range should have the stored type. Where it has another, its meaning is in doubt. */
static Status read_bounds(const Variable *variable, const char *name, int count, bool packed, double *values,
                          int *found) {
    if (H5Aexists(variable->dataset, name) <= 0) return OK;
    SCOPED_HID attribute = H5Aopen(variable->dataset, name, H5P_DEFAULT);
    if (attribute < 0) return OK;
    SCOPED_HID type = H5Aget_type(attribute);
    SCOPED_HID stored = H5Dget_type(variable->dataset);
    if (packed && H5Tget_class(type) != H5Tget_class(stored)) return OK;
    return read_numbers(variable, name, count, count, values, found);
}

/* As in x, yh, z_t, nx, longitude or depth. */
static char direction_of(const char *name) {
    static const char *const beginnings[] = {"xlon", "ylat", "zlev", "zplev", "zdep", "zheight", "zalt"};
    for (size_t k = 0; k < sizeof beginnings / sizeof *beginnings; ++k)
        if (strncasecmp(name, beginnings[k] + 1, strlen(beginnings[k] + 1)) == 0) return *beginnings[k];
    name += tolower((unsigned char)*name) == 'n' && strlen(name) == 2;
    int first = tolower((unsigned char)*name);
    return (char)(first >= 'x' && first <= 'z' && (strlen(name) <= 2 || !isalpha((unsigned char)name[1]))
                      ? first
                      : 0);
}

/* Each axis lists references to its dimension scales. */
static void find_directions(hid_t dataset, Array *array) {
    if (H5Aexists(dataset, "DIMENSION_LIST") <= 0) return;
    SCOPED_HID attribute = H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT);
    SCOPED_HID type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t scales[ARRAY_RANK_LIMIT] = {0};
    if (hdf5_stored_count(attribute) != array->rank || H5Aread(attribute, type, scales) < 0) return;
    for (int axis = 0; axis < array->rank; ++axis) {
        char path[256] = "";
        if (scales[axis].len) H5Rget_name(dataset, H5R_OBJECT, scales[axis].p, path, sizeof path);
        if (strrchr(path, '/')) array->axis_directions[axis] = direction_of(strrchr(path, '/') + 1);
        H5free_memory(scales[axis].p);
    }
}

Status netcdf_decode(Pool *pool, hid_t dataset, Array *array) {
    find_directions(dataset, array);
    if (array->holds_complex) return OK;
    Variable variable = {.pool = pool, .dataset = dataset, .origin = array->origin};
    Coding coding = coding_plain("its fill value, missing_value or valid range");
    double valid[2] = {-INFINITY, INFINITY};
    int packing = 0, bounds = 0;
    TRY(find_wrap(&variable, &coding.wrap));
    TRY(read_numbers(&variable, "scale_factor", 1, 1, &coding.scale, &packing));
    TRY(read_numbers(&variable, "add_offset", 1, 1, &coding.offset, &packing));
    TRY(read_numbers(&variable, "_FillValue", 1, 1, coding.markers, &coding.marker_count));
    if (!coding.marker_count) coding.marker_count = !isnan(coding.markers[0] = default_fill(dataset));
    TRY(read_numbers(&variable, "missing_value", 1, MARKER_LIMIT - 1, coding.markers + coding.marker_count,
                     &coding.marker_count));
    TRY(read_bounds(&variable, "valid_min", 1, packing, valid, &bounds));
    TRY(read_bounds(&variable, "valid_max", 1, packing, valid + 1, &bounds));
    TRY(read_bounds(&variable, "valid_range", 2, packing, valid, &bounds));
    if (valid[1] < 0) valid[1] += coding.wrap;
    coding.valid = (Range){valid[0], valid[1]};
    if (packing)
        TRY(pool_print(pool, &array->about, "%s, unpacked with scale_factor %g and add_offset %g",
                       array->about, coding.scale, coding.offset));
    return packing || bounds || coding.wrap || coding.marker_count ? coding_apply(pool, &coding, array) : OK;
}
