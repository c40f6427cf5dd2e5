/* Which character separates a table's cells. */
#pragma once
#include "io/table_cells.h"

/* A table's form is judged from its first lines that have digits. */
enum { SAMPLE_LINES = 256 };

/* The next line that has a digit and is no comment. */
Status sample_next(Lines *lines, Line *line);

/* `row` is scratch. */
Status separator_find(Lines *lines, Row *row, char *separator);
