/* What a table's first lines show of its rows. */
#pragma once
#include "io/tables/cells.h"
#include "io/tables/lines.h"

/* Finds the separator, and the first typical row. `row` is scratch. */
LOCAL Status sample_study(Lines *lines, Row *row, char *separator, Place *typical);
