#include "workloads/agents/source_text.h"
#include <regex.h>
#include <stdio.h>
#include <string.h>

#define BLANKS "[ \t\r\n\\]*"

/* Of the comment or the quotation that starts here, or 0. */
static size_t aside_length(const char *text) {
    if (strncmp(text, "//", 2) == 0) return strcspn(text, "\n");
    if (strncmp(text, "/*", 2) == 0) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    if (*text != '"' && *text != '\'') return 0;
    size_t length = 1;
    while (text[length] && text[length] != *text && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == *text);
}

Status source_strip(Pool *pool, const char *text, const char **code) {
    char *copy = NULL;
    TRY(POOL_ALLOCATE(pool, copy, strlen(text) + 1));
    *code = memcpy(copy, text, strlen(text) + 1);
    while (*copy) {
        size_t length = aside_length(copy);
        copy += !length;
        for (; length--; ++copy)
            if (*copy != '\n') *copy = ' ';
    }
    return OK;
}

/* `group` gets the place of the second parenthesis's match. */
static bool has_match(const char *code, const char *pattern, regmatch_t *group) {
    regex_t compiled;
    regmatch_t groups[3] = {0};
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0) return true;
    bool found = regexec(&compiled, code, 3, groups, 0) == 0;
    regfree(&compiled);
    if (group) *group = groups[2];
    return found;
}

bool source_calls_events(const char *code) {
    return has_match(code, "\\b(spawn|die|claim)" BLANKS "[(]", NULL);
}

int source_slots_claimed(const char *code) {
    return has_match(code, "\\bclaim" BLANKS "[(]", NULL) +
           has_match(code, "\\bclaim" BLANKS "[(].*\\bclaim" BLANKS "[(]", NULL);
}

/* A helper that is handed all the totals may read any. */
bool source_reads_total(const char *code, const char *tally) {
    char pattern[256];
    snprintf(pattern, sizeof pattern, "\\btotal" BLANKS "[.]" BLANKS "%s\\b|\\bTotals\\b", tally);
    return has_match(code, pattern, NULL);
}

Status source_explain(Status status, const char *name, const char *code) {
    static const char phase[] = "simgpu_user_phase_";
    regmatch_t vector = {0};
    if (has_match(code, "\\w[(] *(int|int64_t|real|float|double) *, *(\\w+ *[[][^]]*[]])", &vector))
        return FAIL(status,
                    "%s: %.*s is not a plain name; write a vector as one entry an axis, such as vx and vy",
                    name, (int)(vector.rm_eo - vector.rm_so), code + vector.rm_so);
    const char *missing = strstr(status_message(), phase);
    if (strstr(status_message(), "redefinition") || strstr(status_message(), "already")) return status;
    if (strstr(status_message(), "simgpu_user_init"))
        return FAIL(status, "%s has no INIT, which count needs", name);
    if (!missing) return status;
    missing += strlen(phase);
    return FAIL(status, "%s lists %.*s in PHASES, but has no PHASE of that name", name,
                (int)strspn(missing, NAME_LETTERS), missing);
}
