/* The pass over a table of text that counts and indexes its rows. */
#pragma once
#include "io/tables/text.h"

/* A sum may have its label anywhere. Other labels must start the row, and weak ones may as well be names. */
typedef enum { NO_LABEL, WEAK_LABEL, LATE_SUM, SUMMARY } Labelling;

/* All that a scan knows of what is behind it. */
typedef struct {
    Place next;            /* of the first line that it has not seen */
    int64_t seen, rows;    /* the second leaves out those that may be notes or sums at the end */
    int64_t last, trailer; /* the lines of the last row, and of the first of those others or 0 */
    int columns;
    Labelling strongest;
    bool labels_are_data, sum_among_rows, ended;
} Scan;

/* Passes over comments. */
LOCAL Status text_next_row(TextTable *text, Line *line);
/* Goes on over the rows that start before an offset, and adds to the table's index and marks. */
LOCAL Status scan_rows(TextTable *text, Scan *scan, int64_t end);
/* Goes on to the end of the table, each rank over its own share of the bytes. */
COLLECTIVE Status scan_in_shares(Pool *pool, TextTable *text, Scan *scan);
