#include "base/text.h"
#include "math/portable.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Label label_print(const char *format, ...) {
    Label label = {""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

Label label_number(double value) {
    for (int digits = 15;; ++digits) {
        Label label = label_print("%.*g", digits, value);
        if (digits == 17 || strtod(label.text, NULL) == value) return label;
    }
}

Label label_single(double value) {
    for (int digits = 6;; ++digits) {
        Label label = label_print("%.*g", digits, value);
        if (digits == 9 || strtof(label.text, NULL) == value) return label;
    }
}

Label label_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 6; ++unit) bytes /= 1024;
    return label_print("%.3g %s", bytes, units[unit]);
}

Label label_duration(double seconds) {
    if (seconds < 0.9995) return label_print("%.*f ms", seconds < 0.01 ? 2 : 0, seconds * 1e3);
    if (seconds < 59.95) return label_print("%.3g s", seconds);
    double rounded = round(seconds);
    if (rounded < 3600) return label_print("%.0f min %02.0f s", floor(rounded / 60), fmod(rounded, 60));
    return label_print("%.0f h %02.0f min", floor(rounded / 3600), floor(fmod(rounded, 3600) / 60));
}

Label label_rate(double rate, const char *unit) {
    static const char *const prefixes[] = {"", "k ", "M ", "G ", "T ", "P "};
    int prefix = 0;
    for (; rate >= 999.5 && prefix < 5; ++prefix) rate /= 1000;
    return label_print("%.3g %s%s", rate, prefixes[prefix], unit);
}

Label label_count(int64_t count, const char *noun) {
    return label_print("%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void text_append(char *text, size_t size, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static bool read_to_end(const char *text, const char *end) {
    return end != text && !end[strspn(end, " \t")];
}

bool text_to_real(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return read_to_end(text, end);
}

int64_t text_to_list(const char *text, double *values, int64_t capacity) {
    char *end = NULL;
    for (int64_t count = 0; count < capacity; text = end + 1) {
        values[count++] = strtod(text, &end);
        if (read_to_end(text, end)) return count;
        if (end == text || *end != ',') break;
    }
    return 0;
}

bool real_is_integer(double value) {
    return value == floor(value) && fabs(value) < 0x1p63;
}

bool text_to_integer(const char *text, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (read_to_end(text, end)) return errno == 0;
    double real = 0;
    if (!text_to_real(text, &real) || !real_is_integer(real)) return false;
    *value = (int64_t)real;
    return true;
}

bool text_to_bytes(const char *text, size_t *bytes) {
    static const char units[] = "KMGTP";
    char *end = NULL;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value = ldexp(value, 10 * (int)(unit - units + 1));
        ++end;
    }
    if (!(value >= 1 && value < 0x1p63) || (*end && !same_name(end, "B") && !(unit && same_name(end, "iB"))))
        return false;
    *bytes = (size_t)value;
    return true;
}

static bool clock_to_seconds(const char *text, double *seconds) {
    static const double units[] = {86400, 3600, 60, 1};
    *seconds = 0;
    for (int field = strchr(text, '-') ? 0 : 1; field < 4; ++field, ++text) {
        size_t digits = strspn(text, "0123456789");
        double value = (double)strtoll(text, NULL, 10);
        text += digits;
        if (!digits || *text != "-::"[field] || (field > 1 && value >= 60)) return false;
        *seconds += value * units[field];
    }
    return true;
}

/* A bare number is refused, since Slurm takes it for minutes and PBS for seconds. */
bool text_to_seconds(const char *text, double *seconds) {
    static const char letters[] = "smhd";
    static const double units[] = {1, 60, 3600, 86400};
    if (strchr(text, ':')) return clock_to_seconds(text, seconds);
    char *end = NULL;
    *seconds = strtod(text, &end);
    const char *letter =
        end != text && *end && !end[1] ? strchr(letters, tolower((unsigned char)*end)) : NULL;
    if (letter) *seconds *= units[letter - letters];
    return letter && *seconds >= 0;
}

bool same_name(const char *a, const char *b) {
    return strcasecmp(a, b) == 0;
}

bool ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) && same_name(text + strlen(text) - strlen(ending), ending);
}

/* Edits that turn one name into the other; swapping two neighbouring letters is one. */
static int edit_distance(const char *a, const char *b) {
    enum { LONGEST = 40 };
    int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST),
        cost[LONGEST + 1][LONGEST + 1] = {0};
    for (int i = 0; i <= rows; ++i)
        for (int j = 0; j <= columns; ++j) {
            cost[i][j] = i + j;
            if (!i || !j) continue;
            cost[i][j] = (int)smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                      cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = (int)smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void nearest_offer(Nearest *nearest, const char *known) {
    int distance = edit_distance(nearest->given, known);
    bool shortened =
        strlen(nearest->given) >= 3 && strncasecmp(nearest->given, known, strlen(nearest->given)) == 0;
    if (shortened) distance = (int)smaller(distance, 1);
    if (nearest->best && distance >= nearest->distance) return;
    nearest->best = known;
    nearest->distance = distance;
}

bool nearest_is_close(const Nearest *nearest) {
    return nearest->best && nearest->distance <= 1 + (int)strlen(nearest->given) / 4;
}

Command command_for(const char *pattern, const char *path) {
    Command command = {""};
    char *text = command.text;
    bool plain = !path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-")];
    for (const char *file = NULL; (file = strstr(pattern, "FILE")); pattern = file + strlen("FILE")) {
        text_append(text, sizeof command, "%.*s%s%s", (int)(file - pattern), pattern, plain ? "" : "'",
                    *path == '-' ? "./" : "");
        for (const char *at = path; *at; ++at)
            text_append(text, sizeof command, *at == '\'' ? "'\\'%c" : "%c", *at);
        text_append(text, sizeof command, "%s", plain ? "" : "'");
    }
    text_append(text, sizeof command, "%s", pattern);
    return command;
}
