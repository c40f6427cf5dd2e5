#include "base/log.h"
#include <stdarg.h>
#include <stdio.h>

static LogLevel shown = LOG_SILENT;
static bool line_is_open;
static _Thread_local bool silent;
static _Thread_local void (*warn)(void *data, const char *warning), *warn_data;

void log_configure(LogLevel level) {
    shown = level;
}
void log_speak(bool speaks) {
    silent = !speaks;
}
bool log_shows(LogLevel level) {
    return level <= (warn ? LOG_QUIET : silent ? LOG_SILENT : shown);
}
void log_listen(void (*listener)(void *data, const char *warning), void *data) {
    warn = listener;
    warn_data = data;
}

/* One write a line, so that a launcher cannot cut it. */
static void print(const char *prefix, bool passing, const char *format, va_list arguments) {
    char text[2 * MESSAGE_LIMIT];
    vsnprintf(text, sizeof text, format, arguments);
    if (warn)
        warn(warn_data, text);
    else
        fprintf(stderr, "%s%s%s%s", line_is_open ? "\r\033[K" : "", prefix, text, passing ? "" : "\n");
    line_is_open = passing;
}

#define LOGGER(name, level, prefix, passing)       \
    void name(const char *format, ...) {           \
        if (!log_shows(level)) return;             \
        va_list arguments;                         \
        va_start(arguments, format);               \
        print(prefix, passing, format, arguments); \
        va_end(arguments);                         \
    }

LOGGER(log_error, LOG_SILENT, "simgpu-mpi: error: ", false)
LOGGER(log_warning, LOG_QUIET, "simgpu-mpi: warning: ", false)
LOGGER(log_info, LOG_NORMAL, "", false)
LOGGER(log_passing, LOG_NORMAL, "", true)
LOGGER(log_detail, LOG_VERBOSE, "", false)
