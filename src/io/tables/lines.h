/* A text file as lines, in bounded memory, from any place that was passed before. */
#pragma once
#include "io/arrays/source.h"
#include <inttypes.h>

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
    const Source *source;
    const char *path;
    Place top, next;
    char *buffer; /* holds `filled` bytes of the file from `origin`, then a NUL */
    int64_t origin, filled;
} Lines;

/* Refuses a table, with a message that goes on from "PATH: line N ". */
#define FAIL_AT_LINE(path, line, ...) \
    (status_record(__VA_ARGS__), FAIL(BAD_INPUT, "%s: line %" PRId64 " %s", path, line, status_message()))

LOCAL Status lines_open(Pool *pool, const Source *source, Lines *lines);
LOCAL void lines_seek(Lines *lines, Place place);
/* Passes over empty rows: those with nothing but separators, or a rule such as `-----`. */
LOCAL Status lines_next(Lines *lines, Line *line);
