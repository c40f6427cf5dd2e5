/* Messages on standard error. One rank speaks for all, and nothing is printed until log_configure. */
#pragma once
#include "base/status.h"
#include <stdbool.h>

typedef enum { LOG_SILENT, LOG_QUIET, LOG_NORMAL, LOG_VERBOSE } LogLevel;

LOCAL void log_configure(LogLevel level);
/* Sets whether this rank is the one that speaks. */
LOCAL void log_speak(bool speaks);
LOCAL bool log_shows(LogLevel level);
/* Sends this thread's warnings to a function, unless that is NULL. */
LOCAL void log_listen(void (*listener)(void *data, const char *warning), void *data);

LOCAL void log_warning(const char *format, ...) PRINTF_LIKE(1);
LOCAL void log_info(const char *format, ...) PRINTF_LIKE(1);
LOCAL void log_detail(const char *format, ...) PRINTF_LIKE(1);
/* A line on a terminal that the next message replaces. */
LOCAL void log_passing(const char *format, ...) PRINTF_LIKE(1);
/* Prints at any level, so the caller chooses the rank. */
LOCAL void log_error(const char *format, ...) PRINTF_LIKE(1);
