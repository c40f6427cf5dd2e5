/* A line of a table as cells, and a cell as a number. */
#pragma once
#include "base/text.h"

enum { TABLE_COLUMN_LIMIT = 1 << 16, NUMBER_LIMIT = 400 /* characters: %f of the largest double fits */ };

/* As a separator it stands for any run of spaces and tabs. */
enum { BLANKS = ' ' };

/* A cell's text, without its quotes and the blanks around it. */
typedef struct {
    const char *text;
    int length;
    bool quoted;
} Cell;

static inline Cell cell_of(const char *text, size_t length) {
    return (Cell){.text = text, .length = (int)length};
}

typedef struct {
    Cell *cells; /* room for TABLE_COLUMN_LIMIT + 1 */
    int count;   /* above the limit if the line has too many */
    int width;   /* less the empty cells at the end */
} Row;

LOCAL void row_split(Row *row, const char *text, const char *end, char separator);
/* How many cells at the start are numbers. */
LOCAL int row_leading_numbers(const Row *row);
/* pandas heads unnamed columns with an empty cell and 0, 1, 2 and so on; papers with (1), (2). */
LOCAL bool row_is_numbering(const Row *row);

typedef enum {
    CELL_EMPTY,
    CELL_NUMBER,
    CELL_GAP,    /* NA, nan, #DIV/0! */
    CELL_DIGITS, /* starts as a number does: 12kg, 2024-01-31 */
    CELL_TEXT,
} CellKind;

/* A decimal mark, and whether the other one separates thousands. */
enum { MARK_POINT = 1, MARK_COMMA = 2, MARK_GROUPS = 4 };

typedef struct {
    int marks;
    bool doubtful;           /* the mark could as well separate thousands: 1,234 but not 0,234 or 1,23 */
    char text[NUMBER_LIMIT]; /* as C spells it */
} Number;

/* Fills `number` for a CELL_NUMBER. */
LOCAL CellKind cell_parse(Cell cell, Number *number);
LOCAL CellKind cell_kind(Cell cell);
/* Refuses a fraction, and whatever it cannot give exactly. */
LOCAL bool number_integer(const Number *number, int64_t *value);
LOCAL bool cell_integer(Cell cell, int64_t *value);

/* The cell's beginning, fit for a message. */
LOCAL Label cell_label(Cell cell);
/* Whether it is one of "first|second", in any letter case. */
LOCAL bool cell_is(Cell cell, const char *words);

/* Whether the text starts with #, %, ! or //, other than as a spreadsheet's failed cell such as #N/A does. */
LOCAL bool starts_comment(const char *text);
#define COMMENT_MARKS " \t#%!/"
