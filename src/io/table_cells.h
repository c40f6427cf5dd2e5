/* A line of a table as cells, and a cell as a number. */
#pragma once
#include "base/text.h"
#include "io/table_lines.h"

enum { TABLE_COLUMN_LIMIT = 1 << 16 };

/* As a separator it stands for any run of spaces and tabs. */
enum { BLANKS = ' ' };

/* Without its quotes and the blanks around it. */
typedef struct {
    const char *text;
    int length;
    bool quoted;
} Cell;

typedef struct {
    Cell *cells; /* room for TABLE_COLUMN_LIMIT + 1 */
    int count;   /* above the limit if the line has too many */
    int width;   /* less the empty cells at the end */
} Row;

void row_split(Row *row, const Line *line, char separator);
/* How many cells at the start are numbers. */
int row_leading_numbers(const Row *row);

typedef enum {
    CELL_EMPTY,
    CELL_NUMBER,
    CELL_GROUPED, /* 1,234.5 */
    CELL_MISSING, /* NA, nan, #DIV/0! */
    CELL_DIGITS,  /* starts as a number does: 12kg, 2024-01-31 */
    CELL_TEXT,
} CellKind;

enum { MARK_POINT = 1, MARK_COMMA = 2 };

typedef struct {
    CellKind kind;
    int mark;      /* a number's decimal mark, or 0 */
    bool doubtful; /* the mark could as well separate thousands: 1,234 but not 0,234 or 1,23 */
} CellForm;

CellForm cell_form(Cell cell);
/* These take a CELL_NUMBER. The second refuses a fraction, and whatever it cannot give exactly. */
double cell_real(Cell cell);
bool cell_whole(Cell cell, int64_t *value);

/* The cell's beginning, fit for a message. */
Label cell_label(Cell cell);
