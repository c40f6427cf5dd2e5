/* A table of text. Opening scans the file once, to count and index its rows; numbers are parsed only in the
 * rows that are read. */
#pragma once
#include "comm/comm.h"
#include "io/tables/lines.h"
#include "io/tables/table.h"
#include <string.h>

/* Where its rows are, and what they look like. */
typedef struct {
    char separator;
    Place data;
    const char *keyword; /* that starts each row, if other lines lie between them */
    int64_t count;       /* of rows, as the file states it */
    int64_t count_line;  /* that states it, or 0 */
    bool ends_at_count;  /* other things follow the rows */
    const Heading *preamble, *header;

    /* Of a typical row, which others are checked against. */
    int64_t typical_line;
    int typical_count, typical_width, leading_numbers, numbers, last_number;
    bool numeric[TABLE_COLUMN_LIMIT + 1]; /* by column */
    bool aligned;   /* a run of separators may be just one, so an absent cell leaves no trace */
    bool row_names; /* the first cell is quoted, as by R, which leaves that column out of the header */
} Layout;

/* Finds the separator and the first typical row from a table's first lines. `row` is scratch. */
LOCAL Status sample_study(Lines *lines, Row *row, char *separator, Place *typical);
/* Finds the whole layout, for a table that does not declare it. */
LOCAL Status layout_find(Pool *pool, Lines *lines, Row *row, Layout *layout);
LOCAL void layout_take_typical(Layout *layout, const Row *row, int64_t line);

/* Where rows start with a label, that may start with % or ! too. */
static inline bool layout_is_comment(const Layout *layout, const Line *line) {
    return line->comment && (!strchr("%!", *line->text) || layout->numeric[0] || !layout->typical_line ||
                             strchr(COMMENT_MARKS, line->text[1]));
}

/* A line is judged by what it has in the columns where the typical row has numbers. */
typedef enum { WORDS, MIXED, DATA } Role;
LOCAL Role layout_role(const Layout *layout, const Row *row);

typedef struct {
    int64_t row;
    Place place;
} IndexEntry;

typedef struct {
    Comm *comm; /* the ranks that open it together, or NULL */
    Lines lines;
    Layout layout;
    Row row; /* the one being read */
    IndexEntry *index;
    int64_t index_count, index_stride; /* the second is in bytes */
    /* The marks that some cell shows beyond doubt: in each column, and anywhere. */
    unsigned char column_marks[TABLE_COLUMN_LIMIT + 4];
    int marks;
} TextTable;

LOCAL Status text_table_open(Pool *pool, const Source *source, Comm *comm, TextTable **text);
/* Scans a file of a format that declares its rows. Leaves the table without `read` if the file is of none. */
COLLECTIVE Status declared_open(Pool *pool, TextTable *text, Table *table);
/* Counts and indexes the rows, once the layout has been declared or found. */
COLLECTIVE Status text_table_scan(Pool *pool, TextTable *text, Table *table);
