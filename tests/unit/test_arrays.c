/* Complex arrays from HDF5, in every spelling. */
#include "check.h"
#include "io/hdf5/dataset.h"
#include <math.h>
#include <string.h>

enum { ROWS = 5, COLUMNS = 2 };
static const Field field = {"field", COLUMNS, .allows_complex = true}, reals = {"reals", COLUMNS};

typedef struct {
    const char *real, *imaginary;
    bool imaginary_first, transposed, attribute;
    double last; /* the last imaginary part */
} Layout;

/* Row i, column c holds 10 i + c, and its negative as the imaginary part, in big-endian single precision. */
static Status open_sample(Pool *pool, Layout layout, Array *array) {
    double values[ROWS * COLUMNS][2];
    for (int i = 0; i < ROWS; ++i)
        for (int c = 0; c < COLUMNS; ++c) {
            double *value = values[layout.transposed ? c * ROWS + i : i * COLUMNS + c];
            value[0] = 10 * i + c;
            value[1] = -value[0];
        }
    if (layout.last != 0) values[ROWS * COLUMNS - 1][1] = layout.last;
    SCOPED_HID memory = H5Tcreate(H5T_COMPOUND, sizeof *values);
    H5Tinsert(memory, layout.real, 0, H5T_NATIVE_DOUBLE);
    H5Tinsert(memory, layout.imaginary, sizeof(double), H5T_NATIVE_DOUBLE);
    SCOPED_HID stored = H5Tcreate(H5T_COMPOUND, 8);
    H5Tinsert(stored, layout.imaginary_first ? layout.imaginary : layout.real, 0, H5T_IEEE_F32BE);
    H5Tinsert(stored, layout.imaginary_first ? layout.real : layout.imaginary, 4, H5T_IEEE_F32BE);
    SCOPED_HID space = H5Screate_simple(
        2, layout.transposed ? (hsize_t[]){COLUMNS, ROWS} : (hsize_t[]){ROWS, COLUMNS}, NULL);
    SCOPED_HID access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 4096, false);
    hid_t file = H5Fcreate("in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    TRY(hdf5_keep(pool, file));
    hid_t object = layout.attribute
                       ? H5Acreate2(file, "z", stored, space, H5P_DEFAULT, H5P_DEFAULT)
                       : H5Dcreate2(file, "z", stored, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    TRY(hdf5_keep(pool, object));
    assert_true((layout.attribute ? H5Awrite(object, memory, values)
                                  : H5Dwrite(object, memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >= 0);
    return dataset_open(pool, object, "z", array);
}

static Status check_rows(void *seen, Slice rows, const void *values) {
    const double *value = values;
    for (int64_t row = rows.first; row < rows.first + rows.count; ++row)
        for (int c = 0; c < COLUMNS; ++c, value += 2)
            REQUIRE(value[0] == (double)(10 * row + c) && value[1] == -value[0], "read %g, %g", value[0],
                    value[1]);
    *(int64_t *)seen += rows.count;
    return OK;
}

static TEST(every_spelling_reads_as_pairs_of_doubles) {
    const char *names[][2] = {{"r", "i"}, {"real", "imag"}, {"Real", "Imaginary"}};
    for (int k = 0; k < 3 * 8; ++k) {
        Pool pool = {0};
        Array array;
        int64_t seen = 0;
        REQUIRE_OK(
            open_sample(&pool, (Layout){names[k / 8][0], names[k / 8][1], k & 1, k & 2, k & 4}, &array));
        REQUIRE_OK(array_conform(&array, &field));
        assert_true(array.holds_complex);
        assert_int_equal(array.rows, ROWS);
        REQUIRE_OK(array_scan(&array, (Slice){1, 3}, check_rows, &seen));
        assert_int_equal(seen, 3);
        pool_clear(&pool);
    }
}

static void expect_refusal(Layout layout, const Field *spec, const char *words) {
    Pool pool = {0};
    Array array;
    Status status = open_sample(&pool, layout, &array);
    if (status == OK) status = array_conform(&array, spec);
    if (status == OK) status = array_scan(&array, (Slice){0, ROWS}, NULL, NULL);
    pool_clear(&pool);
    REQUIRE(status == BAD_INPUT && strstr(status_message(), words), "%s", status_message());
}

static TEST(other_member_names_are_refused) {
    expect_refusal((Layout){"x", "y"}, &field, "{x,y}");
    expect_refusal((Layout){"r", "imag"}, &field, "{r,imag}");
}

static TEST(complex_is_refused_where_it_is_not_allowed) {
    expect_refusal((Layout){"r", "i"}, &reals, "z holds complex numbers");
}

static TEST(imaginary_parts_are_checked_too) {
    expect_refusal((Layout){"r", "i", .last = NAN}, &field, "NaN in row 4");
}

int main(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_reads_as_pairs_of_doubles),
        cmocka_unit_test(other_member_names_are_refused),
        cmocka_unit_test(complex_is_refused_where_it_is_not_allowed),
        cmocka_unit_test(imaginary_parts_are_checked_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
