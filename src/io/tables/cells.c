#include "io/tables/cells.h"
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool starts_comment(const char *text) {
    static const char failures[] = "#N/A #NV #DIV/0! #VALUE! #WERT! #REF! #NUM! #NAME? #NULL! ";
    if (*text != '#') return *text == '%' || *text == '!' || (*text == '/' && text[1] == '/');
    size_t hashes = strspn(text, "#"), length = strcspn(text, ",;\t \r\n");
    /* A cell too narrow for its number is all hashes, but so is a banner. */
    if (hashes >= 4) return strspn(text + hashes, ",;\t") == 0;
    const char *failure = memmem(failures, sizeof failures, text, length);
    return !failure || failure[length] != ' ';
}

static const char *skip_padding(const char *at, const char *end, char separator) {
    while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t'))) ++at;
    return at;
}

static const char *closing_quote(const char *at, const char *end) {
    for (++at; at < end; ++at)
        if (*at == '"' && (++at == end || *at != '"')) return at - 1;
    return NULL;
}

/* Returns where the cell ends: at a separator, or at the end of the line. */
static const char *take_cell(const char *text, const char *end, char separator, Cell *cell) {
    const char *quote = text < end && *text == '"' ? closing_quote(text, end) : NULL;
    const char *from = quote ? quote + 1 : text,
               *at = from < end ? memchr(from, separator, end - from) : NULL;
    if (!at) at = end;
    const char *tab = separator == BLANKS && from < at ? memchr(from, '\t', at - from) : NULL;
    if (tab) at = tab;
    bool quoted = quote && skip_padding(quote + 1, at, BLANKS) == at;
    end = quoted ? quote : at;
    text = skip_padding(text + quoted, end, BLANKS);
    while (end > text && (end[-1] == ' ' || end[-1] == '\t')) --end;
    *cell = (Cell){.text = text, .length = (int)(end - text), .quoted = quoted};
    return at;
}

void row_split(Row *row, const char *text, const char *end, char separator) {
    row->count = row->width = 0;
    for (const char *at = text; row->count <= TABLE_COLUMN_LIMIT; ++at) {
        at = skip_padding(at, end, separator);
        if (separator == BLANKS && (at == end || (*at == '#' && starts_comment(at)))) return;
        Cell *cell = &row->cells[row->count++];
        at = take_cell(at, end, separator, cell);
        if (cell->length) row->width = row->count;
        if (at == end) return;
    }
}

int row_leading_numbers(const Row *row) {
    int count = 0;
    while (count < row->width && cell_kind(row->cells[count]) == CELL_NUMBER) ++count;
    return count;
}

bool cell_is(Cell cell, const char *words) {
    for (int length = 0; *words; words += length + (words[length] != 0)) {
        length = (int)strcspn(words, "|");
        if (length == cell.length && strncasecmp(words, cell.text, length) == 0) return true;
    }
    return false;
}

/* Typeset and full-width signs become ASCII, and whatever can only separate thousands becomes '. */
static char *copy_as_ascii(char *plain, const char *at, const char *end) {
    for (int length = 0; at < end; at += length, ++plain) {
        *plain = (char)(*at == ' ' || *at == '_' ? '\'' : *at);
        length = (unsigned char)*at < 0xc2 ? 1 : (unsigned char)*at < 0xe0 ? 2 : 3;
        if (end - at < length) length = 1;
        if (length == 1) continue;
        if (cell_is(cell_of(at, length), "\u2212")) *plain = '-';
        if (cell_is(cell_of(at, length), "\u00a0|\u2009|\u202f|\u2019")) *plain = '\'';
        if (memcmp(at, "\xef\xbc", 2) == 0) *plain = (char)(at[2] - 0x60);
    }
    return plain;
}

static char *skip_digits(char *at) {
    while (*at >= '0' && *at <= '9') ++at;
    return at;
}

/* Takes out the marks between groups of three digits, and gives the end of the digits. */
static char *join_groups(char *digits, Number *number) {
    char *first = skip_digits(digits), *at = first, mark = *first;
    if (first == digits || first - digits > 3 || *digits == '0') return first;
    while (*at == mark && (mark == '.' || mark == ',' || mark == '\'') && skip_digits(at + 1) == at + 4)
        at += 4;
    number->doubtful = at == first + 4 && mark != '\'' && !*at;
    bool grouped = at > first + 4 || (at > first && (mark == '\'' || *at == '.' + ',' - mark));
    if (!grouped || *at == mark) return first;
    if (mark != '\'') number->marks = MARK_GROUPS | (mark == ',' ? MARK_POINT : MARK_COMMA);
    for (; *first == mark; first += 3) memmove(first, first + 1, strlen(first));
    return first;
}

/* Respells the number's text, which ends at `at`, as C would, and says whether it is a number. */
static bool spell_number(Number *number, char *at) {
    char *text = number->text;
    *at = '\0';
    if (at[-1] == '-' && isdigit((unsigned char)*text)) { /* as in accounts */
        memmove(text + 1, text, at - text - 1);
        *text = '-';
    }
    text += *text == '-' || *text == '+';
    number->marks = number->doubtful = false;
    at = join_groups(text, number);
    /* A comma without a digit on each side is punctuation. */
    if (*at == '.' || (*at == ',' && at > text && isdigit((unsigned char)at[1]))) {
        number->marks |= *at == '.' ? MARK_POINT : MARK_COMMA;
        *at = '.';
        at = skip_digits(at + 1);
    }
    if (at == text + (*text == '.')) return false; /* no digits */
    if (!*at || !strchr("eEdD", *at)) return !*at;
    *at = 'e';
    at += 1 + (at[1] == '-' || at[1] == '+');
    return *at && !*skip_digits(at);
}

CellKind cell_parse(Cell cell, Number *number) {
    if (!cell.length) return CELL_EMPTY;
    if (cell.length >= NUMBER_LIMIT) return CELL_TEXT;
    if ((*cell.text == 'T' || *cell.text == 'F') && cell_is(cell, "true|false"))
        cell = cell_of(*cell.text == 'T' ? "1" : "0", 1);
    if (spell_number(number, mempcpy(number->text, cell.text, cell.length)) ||
        spell_number(number, copy_as_ascii(number->text, cell.text, cell.text + cell.length)))
        return CELL_NUMBER;
    if (isdigit((unsigned char)number->text[strspn(number->text, "+-.(")])) return CELL_DIGITS;
    int sign = *cell.text == '-' || *cell.text == '+';
    Cell word = cell_of(cell.text + sign, cell.length - sign);
    /* Fortran fills a field that overflows with stars. */
    bool gap = cell_is(word, "|na|n/a|n.a.|<na>|nd|n.d.|nan|null|none|missing|unknown|nil|inf|infinity"
                             "|-|--|.|..|...|?|\u2013|\u2014") ||
               (*word.text == '#' && word.length > 1 && !starts_comment(word.text)) ||
               (*word.text == '*' && word.text[word.length - 1] == '*');
    return gap ? CELL_GAP : CELL_TEXT;
}

CellKind cell_kind(Cell cell) {
    Number number;
    return cell_parse(cell, &number);
}

bool number_integer(const Number *number, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(number->text, &end, 10);
    if (!*end || (*end == '.' && !end[1 + strspn(end + 1, "0")] && end > number->text)) return errno == 0;
    /* From 2^53, whatever wrote it with an exponent may have rounded it already. */
    double real = strtod(number->text, NULL);
    if (real != floor(real) || fabs(real) >= 0x1p53) return false;
    *value = (int64_t)real;
    return true;
}

bool cell_integer(Cell cell, int64_t *value) {
    Number number;
    return cell_parse(cell, &number) == CELL_NUMBER && number_integer(&number, value);
}

bool row_is_numbering(const Row *row) {
    bool pandas = row->width > 2 && !row->cells[0].length;
    for (int c = pandas; c < row->width; ++c)
        if (!cell_is(row->cells[c], (pandas ? label_print("%d", c - 1) : label_print("(%d)", c + 1)).text))
            return false;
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
