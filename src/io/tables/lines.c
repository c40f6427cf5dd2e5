#include "io/tables/lines.h"
#include "io/tables/cells.h"
#include "math/portable.h"
#include <ctype.h>
#include <string.h>

enum { READ_BYTES = 1 << 18, BUFFER_BYTES = TABLE_LINE_LIMIT + 2 };

/* A non-breaking space is a blank, but between digits, where it separates thousands. */
static void mend_spaces(char *text, const char *end) {
    for (char *at = text; (at = memchr(at, 0xc2, end - at)) && at + 2 < end; ++at)
        if (at[1] == '\xa0' &&
            (at == text || !isdigit((unsigned char)at[-1]) || !isdigit((unsigned char)at[2])))
            at[0] = at[1] = ' ';
}

/* Keeps what has not been used, and at least doubles it, so that a long line is searched only a few times. */
static Status refill(Lines *lines) {
    int64_t used = lines->next.offset - lines->origin, kept = lines->filled - used;
    memmove(lines->buffer, lines->buffer + used, kept);
    lines->origin += used;
    int64_t left = lines->source->bytes - lines->origin - kept,
            wanted = smaller(smaller(larger(kept, READ_BYTES), BUFFER_BYTES - kept), left);
    TRY(source_read(lines->source, (Slice){lines->origin + kept, wanted}, lines->buffer + kept));
    lines->filled = kept + wanted;
    lines->buffer[lines->filled] = '\0';
    mend_spaces(lines->buffer, lines->buffer + lines->filled);
    return OK;
}

Status lines_open(Pool *pool, const Source *source, Lines *lines) {
    Place top = {memcmp(source->head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, 1};
    *lines = (Lines){.source = source, .path = source->path, .top = top, .next = top, .origin = top.offset};
    TRY(POOL_ALLOCATE(pool, lines->buffer, smaller(BUFFER_BYTES, source->bytes) + 2));
    return refill(lines);
}

void lines_seek(Lines *lines, Place place) {
    lines->next = place;
    if (place.offset >= lines->origin && place.offset <= lines->origin + lines->filled) return;
    lines->origin = place.offset;
    lines->filled = 0;
    lines->buffer[0] = '\0';
}

/* Gives a line end or a NUL, and counts the `breaks` in quotes. Only a cell's start opens a quote, so that 5"
 * is plain text. Only spreadsheets put line ends in cells, and they put no space before the quote. */
static const char *find_end(const char *text, bool comment, int64_t *breaks, bool *in_quotes) {
    bool quoted = false;
    for (const char *at = text;; ++at) {
        at += strcspn(at, comment ? "\r\n" : "\r\n\"");
        if (*at != '"') {
            if (!*at || !*in_quotes) return at;
            *breaks += *at == '\n' || at[1] != '\n';
        } else if (quoted && at[1] == '"') {
            ++at;
        } else {
            quoted = !quoted && (at == text || strchr(",;\t ", at[-1]));
            *in_quotes = quoted && (at == text || at[-1] != ' ');
        }
    }
}

static bool is_empty_row(const Line *line) {
    /* That is how an empty cell is written where there is only one column. */
    if (line->end - line->text == 2 && memcmp(line->text, "\"\"", 2) == 0) return false;
    if (line->text + strspn(line->text, " \t,;\"") >= line->end) return true;
    if (strncmp(line->text, "```", 3) == 0) return true;
    size_t length = line->end - line->text;
    return line->text + strspn(line->text, " \t-=+") >= line->end &&
           (memmem(line->text, length, "----", 4) || memmem(line->text, length, "====", 4));
}

Status lines_next(Lines *lines, Line *line) {
    for (;;) {
        const char *text = lines->buffer + (lines->next.offset - lines->origin),
                   *stop = lines->buffer + lines->filled;
        bool comment = starts_comment(text + strspn(text, " \t")), in_quotes = false;
        int64_t breaks = 0;
        const char *end = find_end(text, comment, &breaks, &in_quotes);
        if (end < stop && !*end)
            return FAIL(BAD_INPUT,
                        "%s is no text, and in no other format that is read: line %" PRId64
                        " has a zero byte; save it as HDF5, .npy or UTF-8 text",
                        lines->path, lines->next.number + breaks);
        bool exhausted = lines->origin + lines->filled == lines->source->bytes,
             too_long = end - text > TABLE_LINE_LIMIT;
        if (in_quotes && (too_long || exhausted))
            return FAIL_AT_LINE(lines->path, lines->next.number,
                                "opens a quote that is not closed; close or remove it");
        if (too_long)
            return FAIL_AT_LINE(lines->path, lines->next.number,
                                "is longer than the limit of %s; put each row on a line, or use HDF5",
                                label_bytes(TABLE_LINE_LIMIT).text);
        /* The byte after a carriage return must be in the buffer too. */
        if (stop - end < 2 && !exhausted) {
            TRY(refill(lines));
            continue;
        }
        *line = (Line){text < stop ? text : NULL, end, .place = lines->next, .comment = comment};
        lines->next.offset += end - text + (end < stop) + (end[0] == '\r' && end[1] == '\n');
        lines->next.number += 1 + breaks;
        if (!line->text || !is_empty_row(line)) return OK;
    }
}
