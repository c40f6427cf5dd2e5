/* Exact sums, random numbers, and numbers to and from text. */
#include "base/range.h"
#include "check.h"
#include "math/exact.h"
#include "math/philox.h"
#include <float.h>

static double sum_of(const double *terms, int count) {
    ExactSum sum = {0};
    for (int k = 0; k < count; ++k) exact_add(&sum, terms[k]);
    return exact_value(&sum);
}

static double any_double(Draws *draws) {
    double fraction = 2 * draw_uniform(draws) - 1;
    return ldexp(fraction, (int)(2090 * draw_uniform(draws)) - 1070);
}

static TEST(exact_sum_keeps_a_small_term_among_cancelling_giants) {
    Draws draws = {.seed = 1};
    for (int trial = 0; trial < 2000; ++trial) {
        double a = any_double(&draws), b = any_double(&draws), kept = any_double(&draws);
        assert_true(sum_of((double[]){a, b, kept, -a, -b}, 5) == kept);
    }
    assert_true(sum_of((double[]){DBL_MAX, DBL_TRUE_MIN, -DBL_MAX}, 3) == DBL_TRUE_MIN);
    assert_true(sum_of((double[]){DBL_MAX}, 1) == DBL_MAX);
}

static TEST(exact_sum_matches_wide_integers_however_it_is_split) {
    Draws draws = {.seed = 2};
    ExactSum integer = {0}, parts[3] = {0};
    __int128 expected = 0;
    for (int k = 0; k < 10000; ++k) {
        double term = round(ldexp(draw_normal(&draws), k % 90));
        expected += (__int128)term;
        exact_add(&integer, term);
        exact_add(&parts[k * k % 3], term);
    }
    exact_merge(&parts[2], &parts[1]);
    exact_merge(&parts[2], &parts[0]);
    assert_true(exact_value(&parts[2]) == exact_value(&integer));
    assert_true(fabs(exact_value(&integer) / (double)expected - 1) <= DBL_EPSILON);
}

static TEST(exact_sum_reports_terms_that_are_not_finite) {
    assert_true(isnan(sum_of((double[]){1, INFINITY}, 2)));
    assert_true(isnan(sum_of((double[]){NAN, 1}, 2)));
}

/* Known answers published with Random123. */
static TEST(philox_gives_the_published_words) {
    Philox zeros = philox((Philox){{0}}, 0);
    Philox ones = philox((Philox){{~0U, ~0U, ~0U, ~0U}}, UINT64_MAX);
    Philox pi = philox((Philox){{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822);
    const uint32_t expected[3][4] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                     {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                     {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    assert_memory_equal(zeros.word, expected[0], sizeof zeros);
    assert_memory_equal(ones.word, expected[1], sizeof ones);
    assert_memory_equal(pi.word, expected[2], sizeof pi);
}

static TEST(printed_numbers_read_back) {
    Draws draws = {.seed = 3};
    for (int trial = 0; trial < 2000; ++trial) {
        double value = any_double(&draws), back = 0;
        assert_true(text_to_real(label_number(value).text, &back) && back == value);
    }
    assert_string_equal(label_number(0.1).text, "0.1");
}

static TEST(whole_numbers_are_told_from_others) {
    int64_t value = 0;
    assert_true(text_to_integer("1e6", &value) && value == 1000000);
    assert_true(text_to_integer("100.0", &value) && value == 100);
    assert_true(text_to_integer("9007199254740993", &value) && value == 9007199254740993);
    const char *refused[] = {"2.7", "", "ten", "1e30", "nan", "1,2", "99999999999999999999"};
    for (size_t k = 0; k < sizeof refused / sizeof *refused; ++k)
        assert_false(text_to_integer(refused[k], &value));
}

static TEST(sizes_take_units) {
    size_t bytes = 0;
    assert_true(text_to_bytes("512M", &bytes) && bytes == 512U << 20);
    assert_true(text_to_bytes("1.5GiB", &bytes) && bytes == 3U << 29);
    assert_true(text_to_bytes("1000", &bytes) && bytes == 1000);
    const char *refused[] = {"", "G", "-1G", "8X", "nan", "1e30"};
    for (size_t k = 0; k < sizeof refused / sizeof *refused; ++k)
        assert_false(text_to_bytes(refused[k], &bytes));
}

static TEST(ranges_mind_their_ends) {
    assert_false(range_holds(range_parse("(0, inf)"), 0));
    assert_true(range_holds(range_parse("(0, inf)"), DBL_TRUE_MIN));
    assert_false(range_holds(range_parse("[0, inf)"), INFINITY));
    assert_true(range_holds(range_parse("[0, 5]"), 5));
    assert_false(range_holds(range_parse(NULL), NAN));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_sum_keeps_a_small_term_among_cancelling_giants),
        cmocka_unit_test(exact_sum_matches_wide_integers_however_it_is_split),
        cmocka_unit_test(exact_sum_reports_terms_that_are_not_finite),
        cmocka_unit_test(philox_gives_the_published_words),
        cmocka_unit_test(printed_numbers_read_back),
        cmocka_unit_test(whole_numbers_are_told_from_others),
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(ranges_mind_their_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
