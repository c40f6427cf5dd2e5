/* A text file as lines, in bounded memory, from any place that was passed before. */
#pragma once
#include "base/pool.h"
#include <stdbool.h>

enum { TABLE_LINE_LIMIT = 4 << 20 };

typedef struct {
    int64_t offset, number; /* in bytes from 0, and lines from 1 */
} Place;

/* It starts at its place, and goes on over line ends that are inside a quoted cell. */
typedef struct {
    const char *text, *end; /* NULL after the last line; valid until the next is read */
    Place place;
    bool comment;
} Line;

typedef struct {
    const char *path;
    int descriptor;
    Place top, next;
    char *buffer; /* holds `filled` bytes of the file from `origin`, then a NUL */
    int64_t origin, filled;
    bool exhausted; /* the file ends where the buffer does */
} Lines;

/* `lines` must last as long as the pool, which closes the file. */
Status lines_open(Pool *pool, const char *path, Lines *lines);
void lines_seek(Lines *lines, Place place);
/* Passes over empty rows: those with nothing but separators, or a rule such as `-----`. */
Status lines_next(Lines *lines, Line *line);

/* Whether the text starts with `#`, other than as a spreadsheet's failed cell such as #N/A does. */
bool starts_comment(const char *text);
