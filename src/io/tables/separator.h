/* Which character separates a table's cells. */
#pragma once
#include "io/tables/cells.h"
#include "io/tables/lines.h"

/* A table's form is judged from its first lines that have digits. */
enum { SAMPLE_LINES = 256 };

/* The next line that may have a number and is no comment. */
Status sample_next(Lines *lines, Line *line);

/* `row` is scratch. */
Status separator_find(Lines *lines, Row *row, char *separator);
