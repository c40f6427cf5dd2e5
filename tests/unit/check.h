/* cmocka, and the checks that the unit tests share. */
#pragma once
#include "base/status.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) void name(void **state __attribute__((unused)))

/* cmocka's failures jump out, which the abort tells the compiler and the linter. */
#define REQUIRE(condition, ...) \
    do {                        \
        if (condition) break;   \
        fail_msg(__VA_ARGS__);  \
        abort();                \
    } while (0)
#define REQUIRE_OK(call) REQUIRE((call) == OK, "%s", status_message())

enum { SKIPPED = 77 };
