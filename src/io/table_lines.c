#include "io/table_lines.h"
#include "api/types.h"
#include "base/text.h"
#include "math/portable.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 18, BUFFER_BYTES = TABLE_LINE_LIMIT + 2 };

bool starts_comment(const char *text) {
    static const char *const failures[] = {"#N/A",  "#NV",   "#DIV/0!", "#VALUE!", "#WERT!",
                                           "#REF!", "#NUM!", "#NAME?",  "#NULL!",  "####"};
    if (*text != '#') return false;
    for (size_t k = 0; k < sizeof failures / sizeof *failures; ++k) {
        size_t length = strlen(failures[k]);
        if (strncmp(text, failures[k], length) != 0) continue;
        /* A cell too narrow for its number is all hashes, but so is a banner. */
        if (failures[k][1] == '#') return strspn(text + strspn(text, "#"), ",;\t") == 0;
        return !strchr(",;\t \r\n", text[length]);
    }
    return true;
}

/* Keeps what has not been used, and at least doubles it, so that a long line is searched only a few times. */
static Status refill(Lines *lines) {
    int64_t used = lines->next.offset - lines->origin, kept = lines->filled - used;
    memmove(lines->buffer, lines->buffer + used, kept);
    lines->origin += used;
    int64_t wanted = smaller(larger(kept, READ_BYTES), BUFFER_BYTES - kept);
    ssize_t got = pread(lines->descriptor, lines->buffer + kept, wanted, lines->origin + kept);
    lines->filled = kept + larger(got, 0);
    lines->buffer[lines->filled] = '\0';
    lines->exhausted = got == 0;
    if (got < 0 && errno != EINTR) return FAIL(BAD_INPUT, "cannot read %s: %s", lines->path, strerror(errno));
    return OK;
}

static void close_file(void *lines) {
    close(((Lines *)lines)->descriptor);
}

Status lines_open(Pool *pool, const char *path, Lines *lines) {
    *lines = (Lines){.path = path, .top = {0, 1}};
    struct stat about;
    if (stat(path, &about) != 0) return FAIL(BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(about.st_mode)) return FAIL(BAD_INPUT, "%s is a folder; name a table or an HDF5 file", path);
    if (!S_ISREG(about.st_mode))
        return FAIL(BAD_INPUT, "%s is a pipe or a device, which can be read only once; save it as a file",
                    path);
    lines->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (lines->descriptor < 0) return FAIL(BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    TRY(pool_defer(pool, close_file, lines));
    TRY(POOL_ALLOCATE(pool, lines->buffer, BUFFER_BYTES + 1));
    TRY(refill(lines));
    if (memcmp(lines->buffer, "\xff\xfe", 2) == 0 || memcmp(lines->buffer, "\xfe\xff", 2) == 0)
        return FAIL(BAD_INPUT, "%s is UTF-16 text; save it as UTF-8", path);
    if (memcmp(lines->buffer, "\xef\xbb\xbf", 3) == 0) lines->top.offset = 3;
    lines->next = lines->top;
    return OK;
}

void lines_seek(Lines *lines, Place place) {
    lines->next = place;
    if (place.offset >= lines->origin && place.offset <= lines->origin + lines->filled) return;
    lines->origin = place.offset;
    lines->filled = 0;
    lines->buffer[0] = '\0';
    lines->exhausted = false;
}

typedef struct {
    const char *end; /* a line end or a NUL */
    int64_t breaks;  /* line ends inside quotes */
    bool in_quotes;
} Stretch;

/* A quote opens a cell only at the cell's start, so that 5" is plain text. Only spreadsheets put line ends in
 * cells, and they put no space before the quote. */
static Stretch find_end(const char *text, bool comment) {
    Stretch extent = {.end = text};
    for (bool quoted = false;; ++extent.end) {
        const char *at = extent.end += strcspn(extent.end, comment ? "\r\n" : "\r\n\"");
        if (*at != '"') {
            if (!*at || !extent.in_quotes) return extent;
            extent.breaks += *at == '\n' || at[1] != '\n';
        } else if (quoted && at[1] == '"') {
            ++extent.end;
        } else {
            quoted = !quoted && (at == text || strchr(",;\t ", at[-1]));
            extent.in_quotes = quoted && (at == text || at[-1] != ' ');
        }
    }
}

static Status read_line(Lines *lines, Line *line) {
    for (;;) {
        const char *text = lines->buffer + (lines->next.offset - lines->origin),
                   *stop = lines->buffer + lines->filled;
        bool comment = starts_comment(text + strspn(text, " \t"));
        Stretch extent = find_end(text, comment);
        const char *end = extent.end;
        if (end < stop && !*end)
            return FAIL(BAD_INPUT,
                        "%s is neither HDF5 nor a text table: line %" PRId64
                        " has a zero byte; save it as UTF-8 text",
                        lines->path, lines->next.number + extent.breaks);
        bool too_long = end - text > TABLE_LINE_LIMIT;
        if (extent.in_quotes && (too_long || lines->exhausted))
            return FAIL(BAD_INPUT,
                        "%s: line %" PRId64 " opens a quote that is not closed; close or remove it",
                        lines->path, lines->next.number);
        if (too_long)
            return FAIL(BAD_INPUT,
                        "%s: line %" PRId64
                        " is longer than the limit of %s; put each row on a line, or use HDF5",
                        lines->path, lines->next.number, label_bytes(TABLE_LINE_LIMIT).text);
        /* The byte after a carriage return must be in sight too. */
        if (stop - end >= 2 || lines->exhausted) {
            *line = (Line){text < stop ? text : NULL, end, lines->next, comment};
            lines->next.offset += end - text + (end < stop) + (end[0] == '\r' && end[1] == '\n');
            lines->next.number += 1 + extent.breaks;
            return OK;
        }
        TRY(refill(lines));
    }
}

static bool is_empty_row(const Line *line) {
    /* That is how an empty cell is written where there is only one column. */
    if (line->end - line->text == 2 && memcmp(line->text, "\"\"", 2) == 0) return false;
    if (line->text + strspn(line->text, " \t,;\"") >= line->end) return true;
    size_t length = line->end - line->text;
    return line->text + strspn(line->text, " \t-=+") >= line->end &&
           (memmem(line->text, length, "----", 4) || memmem(line->text, length, "====", 4));
}

Status lines_next(Lines *lines, Line *line) {
    do TRY(read_line(lines, line));
    while (line->text && is_empty_row(line));
    return OK;
}
