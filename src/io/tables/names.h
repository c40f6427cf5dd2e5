/* The names of columns, as people write them: with numbers, units and punctuation. */
#pragma once
#include "io/tables/cells.h"

/* A line above a table's rows. */
typedef struct Heading {
    const char *text;
    int64_t number;
    bool commented;
    const char **names; /* if it has one for each column */
    int count;
    const struct Heading *above;
} Heading;

/* Whether it is a dash, is in brackets, or has no words but units. */
LOCAL bool name_is_unit(const char *text);
/* Whether it is one of "first|second", once it has lost its number and its unit: `1:x`, `x [pc]`, `x_pc`. */
LOCAL bool name_matches(const char *name, const char *wanted);

/* The first column from `from` on that is so named, or −1. */
LOCAL int heading_find(const Heading *heading, const char *wanted, bool exact, int from);
