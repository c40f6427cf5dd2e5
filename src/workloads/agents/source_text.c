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

static bool has_match(const char *code, const char *pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0) return true;
    bool found = regexec(&compiled, code, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* Gives the pattern's first group. */
static bool find_match(const char *code, const char *pattern, Label *group) {
    regex_t compiled;
    regmatch_t parts[2];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0) return false;
    bool found = regexec(&compiled, code, 2, parts, 0) == 0;
    regfree(&compiled);
    if (found) *group = label_print("%.*s", (int)(parts[1].rm_eo - parts[1].rm_so), code + parts[1].rm_so);
    return found;
}

bool source_calls_events(const char *code) {
    return has_match(code, "\\b(spawn|die|claim)" BLANKS "[(]");
}

bool source_has_links(const char *code) {
    return has_match(code, "\\bFOR_LINKED" BLANKS "[(]");
}

int source_slots_claimed(const char *code) {
    return has_match(code, "\\bclaim" BLANKS "[(]") +
           has_match(code, "\\bclaim" BLANKS "[(].*\\bclaim" BLANKS "[(]");
}

/* A helper that is handed all the totals may read any. */
bool source_reads_total(const char *code, const char *tally) {
    char pattern[256];
    snprintf(pattern, sizeof pattern, "\\btotal" BLANKS "[.]" BLANKS "%s\\b|\\bTotals\\b", tally);
    return has_match(code, pattern);
}

Status source_explain(Status status, const char *name, const char *code) {
    static const char phase[] = "simgpu_user_phase_", listed[] = "SIMGPU_IN_PHASES_";
    const char *missing = strstr(status_message(), phase), *unlisted = strstr(status_message(), listed);
    if (unlisted && strncmp(status_message(), name, strlen(name)) == 0 &&
        !strstr(status_message(), "redecl") && !strstr(status_message(), "already"))
        return FAIL(status, "%.*s: PHASES does not list the phase %.*s",
                    (int)(strlen(name) + strspn(status_message() + strlen(name), ":0123456789") - 1),
                    status_message(), (int)strspn(unlisted + strlen(listed), NAME_LETTERS),
                    unlisted + strlen(listed));
    Label field = {""};
    if (strstr(status_message(), "array-bounds") &&
        find_match(code, "[(][a-z0-9_ ]+,[ ]*([A-Za-z0-9_]+([[][^]]*[]]){2,})[ ]*[)]", &field))
        return FAIL(status, "%s: %s is not a plain name, or one with one index", name, field.text);
    if (!missing || strstr(status_message(), "redefinition") || strstr(status_message(), "already"))
        return status;
    missing += strlen(phase);
    return FAIL(status, "%s lists %.*s in PHASES, but has no PHASE of that name", name,
                (int)strspn(missing, NAME_LETTERS), missing);
}
