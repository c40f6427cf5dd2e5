/* Messages on standard error. One rank speaks for all, and nothing is printed until log_configure. */
#pragma once
#include "base/status.h"
#include <stdbool.h>

typedef enum { LOG_SILENT, LOG_QUIET, LOG_NORMAL, LOG_VERBOSE } LogLevel;

void log_configure(LogLevel level);
/* Sets whether this rank is the one that speaks. */
void log_speak(bool speaks);
bool log_shows(LogLevel level);
/* Sends this thread's warnings to a function, unless that is NULL. */
void log_listen(void (*listener)(void *data, const char *warning), void *data);

void log_warning(const char *format, ...) PRINTF_LIKE(1);
void log_info(const char *format, ...) PRINTF_LIKE(1);
void log_detail(const char *format, ...) PRINTF_LIKE(1);
/* A line on a terminal that the next message replaces. */
void log_passing(const char *format, ...) PRINTF_LIKE(1);
/* Prints at any level, so the caller chooses the rank. */
void log_error(const char *format, ...) PRINTF_LIKE(1);
