/* What a table's first lines say of it: its separator, its header, and where its data begin. */
#pragma once
#include "io/table_cells.h"

typedef struct {
    char separator;
    int columns;
    const char **names; /* one a column, or NULL without a header */
    int name_count;
    bool commented; /* the header is a comment, so it may be only a remark */
    int64_t header_line;
    const char *title; /* the line above the data, if there is one and no header */
    Place data;

    /* Of a typical row, which others are checked against. */
    int64_t typical_line;
    int typical_count, typical_width, leading_numbers;
    bool aligned; /* a run of separators may be just one, so an absent cell leaves no trace */
} Layout;

/* `row` is scratch. */
Status layout_find(Pool *pool, Lines *lines, Row *row, Layout *layout);

/* row_split, refusing a row that is past the limit on columns. */
Status layout_split(const Layout *layout, const char *path, const Line *line, Row *row);
