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

/* As in x, yh, z_t or nx; or as the usual models of the atmosphere and the ocean name them. */
static char direction_of(const char *name) {
    static const struct {
        char direction;
        const char *beginnings[8];
    } known[] = {{'x', {"lon", "west_east", "xi_", "easting"}},
                 {'y', {"lat", "south_north", "eta_", "northing"}},
                 {'z', {"lev", "plev", "pressure", "dep", "height", "alt", "bottom_top", "s_"}},
                 {'t', {"time", "valid_time", "ocean_time"}}};
    for (size_t k = 0; k < sizeof known / sizeof *known; ++k)
        for (int word = 0; word < 8 && known[k].beginnings[word]; ++word)
            if (strncasecmp(name, known[k].beginnings[word], strlen(known[k].beginnings[word])) == 0)
                return known[k].direction;
    name += tolower((unsigned char)*name) == 'n' && strlen(name) == 2;
    int first = tolower((unsigned char)*name);
    if (first >= 'i' && first <= 'k' && (!name[1] || name[1] == '_')) return (char)(first - 'i' + 'x');
    return (char)(first && strchr("xyzt", first) && (strlen(name) <= 2 || !isalpha((unsigned char)name[1]))
                      ? first
                      : '?');
}

static bool coordinates_fall(hid_t scale) {
    SCOPED_HID space = H5Dget_space(scale);
    SCOPED_HID memory = H5Screate_simple(1, (hsize_t[]){2}, NULL);
    double values[2] = {0};
    return H5Sget_simple_extent_ndims(space) == 1 && H5Sget_simple_extent_npoints(space) > 1 &&
           H5Sselect_elements(space, H5S_SELECT_SET, 2, (hsize_t[]){0, 1}) >= 0 &&
           H5Dread(scale, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values) >= 0 &&
           values[1] < values[0];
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
        SCOPED_HID scale = scales[axis].len
                               ? H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, scales[axis].p)
                               : H5I_INVALID_HID;
        if (scale >= 0 && H5Iget_name(scale, path, sizeof path) > 0 && strrchr(path, '/'))
            array->dimensions[axis] =
                (Dimension){direction_of(strrchr(path, '/') + 1), coordinates_fall(scale)};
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
