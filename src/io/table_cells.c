#include "io/table_cells.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NUMBER_LIMIT = 400 }; /* characters: %f of the largest double fits */

static const char TYPESET_MINUS[] = "\xe2\x88\x92";

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *skip_padding(const char *at, const char *end, char separator) {
    while (at < end && is_blank(*at) && (*at != separator || separator == BLANKS)) ++at;
    return at;
}

static const char *closing_quote(const char *at, const char *end) {
    for (++at; at < end; ++at)
        if (*at == '"' && (++at == end || *at != '"')) return at - 1;
    return NULL;
}

static Cell trimmed(const char *text, const char *end, bool quoted) {
    text = skip_padding(text, end, BLANKS);
    while (end > text && is_blank(end[-1])) --end;
    return (Cell){text, (int)(end - text), quoted};
}

/* Returns where the cell ends: at a separator, or at the end of the line. */
static const char *take_cell(const char *text, const char *end, char separator, Cell *cell) {
    const char *quote = text < end && *text == '"' ? closing_quote(text, end) : NULL;
    const char *at = quote ? quote + 1 : text;
    while (at < end && *at != separator && !(separator == BLANKS && *at == '\t')) ++at;
    bool quoted = quote && skip_padding(quote + 1, at, BLANKS) == at;
    *cell = quoted ? trimmed(text + 1, quote, true) : trimmed(text, at, false);
    return at;
}

void row_split(Row *row, const Line *line, char separator) {
    row->count = row->width = 0;
    for (const char *at = line->text; row->count <= TABLE_COLUMN_LIMIT; ++at) {
        at = skip_padding(at, line->end, separator);
        if (separator == BLANKS && (at == line->end || (*at == '#' && starts_comment(at)))) return;
        Cell *cell = &row->cells[row->count++];
        at = take_cell(at, line->end, separator, cell);
        if (cell->length) row->width = row->count;
        if (at == line->end) return;
    }
}

int row_leading_numbers(const Row *row) {
    int count = 0;
    while (count < row->width && cell_form(row->cells[count]).kind == CELL_NUMBER) ++count;
    return count;
}

static int sign_length(Cell cell) {
    if (cell.length >= 3 && memcmp(cell.text, TYPESET_MINUS, 3) == 0) return 3;
    return cell.length && (*cell.text == '-' || *cell.text == '+');
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && is_digit(*at)) ++at;
    return at;
}

static bool is_exponent(const char *at, const char *end) {
    if (!strchr("eEdD", *at++)) return false;
    if (at < end && (*at == '-' || *at == '+')) ++at;
    return at < end && skip_digits(at, end) == end;
}

/* Digits, then groups of three after a mark each, then perhaps a fraction. */
static bool is_grouped(const char *text, const char *end) {
    static const char *const marks[] = {",", ".", " ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    const char *first = skip_digits(text, end);
    if (first == text || first - text > 3) return false;
    for (size_t k = 0; k < sizeof marks / sizeof *marks; ++k) {
        const char *at = first;
        int length = (int)strlen(marks[k]);
        while (end - at >= length + 3 && memcmp(at, marks[k], length) == 0 &&
               skip_digits(at + length, end) == at + length + 3)
            at += length + 3;
        if (at > first &&
            (at == end || (strchr(",.", *at) && *at != *marks[k] && skip_digits(at + 1, end) == end)))
            return true;
    }
    return false;
}

static bool is_missing(const char *text, const char *end) {
    static const char *const words[] = {
        "",     "na",   "n/a",     "n.a.",    "<na>", "nd",           "n.d.",        "nan",
        "null", "none", "missing", "unknown", "nil",  "inf",          "infinity",    "-",
        "--",   ".",    "..",      "...",     "?",    "\xe2\x80\x93", "\xe2\x80\x94"};
    size_t length = end - text;
    for (size_t k = 0; k < sizeof words / sizeof *words; ++k)
        if (strlen(words[k]) == length && strncasecmp(text, words[k], length) == 0) return true;
    /* Fortran fills a field that overflows with stars. */
    return (*text == '#' && length > 1 && !starts_comment(text)) || (*text == '*' && end[-1] == '*');
}

CellForm cell_form(Cell cell) {
    if (!cell.length) return (CellForm){.kind = CELL_EMPTY};
    const char *text = cell.text + sign_length(cell), *end = cell.text + cell.length;
    const char *mark = skip_digits(text, end), *at = mark;
    CellForm form = {.kind = CELL_NUMBER};
    /* A comma without a digit on each side is punctuation. */
    if (at < end && (*at == '.' || (*at == ',' && at > text && at + 1 < end && is_digit(at[1])))) {
        form.mark = *at == '.' ? MARK_POINT : MARK_COMMA;
        at = skip_digits(at + 1, end);
        form.doubtful = at == end && at - mark == 4 && mark > text && mark - text <= 3 && *text != '0';
    }
    bool has_digits = at - text > (form.mark != 0);
    if (has_digits && cell.length < NUMBER_LIMIT && (at == end || is_exponent(at, end))) return form;
    if (has_digits) return (CellForm){.kind = is_grouped(text, end) ? CELL_GROUPED : CELL_DIGITS};
    return (CellForm){.kind = is_missing(text, end) ? CELL_MISSING : CELL_TEXT};
}

static void spell_for_c(Cell cell, char text[NUMBER_LIMIT]) {
    int sign = sign_length(cell);
    if (sign && *cell.text != '+') *text++ = '-';
    for (int k = sign; k < cell.length; ++k) {
        char c = cell.text[k];
        *text++ = (char)(c == ',' ? '.' : c > '9' ? 'e' : c);
    }
    *text = '\0';
}

double cell_real(Cell cell) {
    char text[NUMBER_LIMIT];
    spell_for_c(cell, text);
    return strtod(text, NULL);
}

bool cell_whole(Cell cell, int64_t *value) {
    char text[NUMBER_LIMIT], *end = NULL;
    spell_for_c(cell, text);
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (!*end || (*end == '.' && !end[1 + strspn(end + 1, "0")] && end > text)) return errno == 0;
    /* From 2^53, whatever wrote it with an exponent may have rounded it already. */
    double real = strtod(text, NULL);
    if (real != floor(real) || fabs(real) >= 0x1p53) return false;
    *value = (int64_t)real;
    return true;
}

Label cell_label(Cell cell) {
    enum { SHOWN = 40 };
    int length = cell.length < SHOWN ? cell.length : SHOWN;
    while (length > 0 && length < cell.length && (cell.text[length] & 0xc0) == 0x80) --length;
    Label label = label_print("%.*s%s", length, cell.text, length < cell.length ? "..." : "");
    for (char *at = label.text; *at; ++at)
        if ((unsigned char)*at < ' ') *at = ' ';
    return label;
}
