/* Numbers and names, to and from people. */
#pragma once
#include "base/status.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A short text returned by value: printf("%s", label_bytes(n).text). */
typedef struct {
    char text[96];
} Label;

LOCAL Label label_print(const char *format, ...) PRINTF_LIKE(1);
LOCAL Label label_number(double value);     /* short, and reads back as the same double */
LOCAL Label label_single(double value);     /* the same for a float: whoever stored 0.001 meant 0.001 */
LOCAL Label label_bytes(double bytes);      /* 1.5 GiB */
LOCAL Label label_duration(double seconds); /* 12 ms, 3.2 s, 4 min 05 s, 2 h 10 min */
LOCAL Label label_rate(double rate, const char *unit);    /* 3.04 T interactions/s */
LOCAL Label label_count(int64_t count, const char *noun); /* 1 rank, 2 ranks */

/* A command for the user to run, with each FILE replaced by the path as a shell must be given it. */
typedef struct {
    char text[MESSAGE_LIMIT];
} Command;
LOCAL Command command_for(const char *pattern, const char *path);

/* Appends to a string in a buffer of `size` bytes, cutting what does not fit. */
LOCAL void text_append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Each takes the whole text, but for surrounding blanks. */
LOCAL bool text_to_real(const char *text, double *value);
LOCAL bool text_to_integer(const char *text, int64_t *value);  /* 100, 100.0 and 1e2 */
LOCAL bool text_to_bytes(const char *text, size_t *bytes);     /* 512M, 8G, 1.5GiB */
LOCAL bool text_to_seconds(const char *text, double *seconds); /* 90s, 10m, 1.5h, 2d, 1-12:00:00 */

/* Reads "1,2,3". Returns how many there are, or 0 if it is no such list or has more than `capacity`. */
LOCAL int64_t text_to_list(const char *text, double *values, int64_t capacity);

LOCAL bool real_is_integer(double value);                   /* and fits an int64_t */
LOCAL bool same_name(const char *a, const char *b);         /* in any letter case */
LOCAL bool ends_with(const char *text, const char *ending); /* likewise */

/* Finds the known name that a misspelt one is nearest to. Start it as {.given = name}. */
typedef struct {
    const char *given, *best;
    int distance;
} Nearest;

LOCAL void nearest_offer(Nearest *nearest, const char *known);
/* Whether `best` is a likely slip of the hand, rather than just the least different. */
LOCAL bool nearest_is_close(const Nearest *nearest);
