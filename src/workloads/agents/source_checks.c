/* What the program adds to a model's text: the checks of --debug-model, and the guard of given columns. Lines
 * keep their numbers. */
#include "workloads/agents/source_text.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

/* Up to the comma, semicolon or bracket that ends it. */
static size_t expression_length(const char *code) {
    int depth = 0, questions = 0;
    for (const char *at = code;; ++at) {
        depth += (*at && strchr("([{", *at)) - (*at && strchr(")]}", *at));
        if (!depth) questions += (*at == '?') - (*at == ':');
        if (!*at || *at == '#') return 0;
        if (depth < 0 || questions < 0 || (!depth && strchr(",;", *at))) return (size_t)(at - code);
    }
}

static bool is_word_at(const char *code, size_t at, const char *word) {
    return (!at || !strchr(NAME_LETTERS, code[at - 1])) && strspn(code + at, NAME_LETTERS) == strlen(word) &&
           strncmp(code + at, word, strlen(word)) == 0;
}

/* Where the value starts, if an assignment or a return does here; or 0. */
static size_t value_after(const char *code, size_t at) {
    bool assigns = code[at] == '=' && code[at + 1] != '=' && !strchr("=!<>", code[at - 1]);
    if (!assigns && !is_word_at(code, at, "return")) return 0;
    at += assigns ? 1 : strlen("return");
    char first = code[at + strspn(code + at, blanks)];
    return first && !strchr("{;,}", first) ? at : 0;
}

/* Where the index starts, if table.NAME[ does here; or 0. */
static size_t index_after(const char *code, size_t at, Label *name) {
    int length = 0;
    if (!is_word_at(code, at, "table") ||
        sscanf(code + at, "table . %63[A-Za-z0-9_] [%n", name->text, &length) != 1)
        return 0;
    const char *ending = strrchr(name->text, '_');
    return length && !(ending && strcmp(ending, "_shape") == 0) ? at + length : 0;
}

static void print_checked(FILE *file, const char *text, const char *code, int *closings) {
    Label name = {""};
    size_t value = 0, index = 0;
    bool directive = false;
    for (size_t at = 0, depth = 0; text[at]; ++at) {
        while (closings[at]--) fputc(')', file);
        size_t length = at && (at == value || at == index) ? expression_length(code + at) : 0;
        if (length) {
            fprintf(file, at == value ? " SIMGPU_CHECKED(__LINE__, " : "SIMGPU_INDEX(__LINE__, %s, ",
                    name.text);
            ++closings[at + length];
        }
        fputc(text[at], file);
        if (code[at] == '#') directive = true;
        if (at > 1 && code[at] == '\n' && code[at - 1 - (code[at - 1] == '\r')] != '\\') directive = false;
        if (!directive) depth += (code[at] == '{') - (code[at] == '}' && depth);
        size_t found = depth && !directive ? value_after(code, at) : 0;
        if (found) value = found;
        found = index_after(code, at, &name);
        if (found) index = found;
    }
}

static void print_kept(FILE *file, const char *text, const char *code, UNUSED int *closings) {
    const char *subject = NULL;
    for (size_t at = 0, depth = 0; text[at]; ++at) {
        if (!depth && is_word_at(code, at, "INIT")) subject = "agent";
        if (!depth && is_word_at(code, at, "CELL_INIT")) subject = "cell";
        depth += (code[at] == '{') - (code[at] == '}' && depth);
        if (!depth && strchr("};", code[at])) subject = NULL;
        bool used = subject && depth && is_word_at(code, at, "me") &&
                    strchr("-,)", code[at + 2 + strspn(code + at + 2, blanks)]);
        if (used) fprintf(file, "simgpu_%s_as_given(context_, __LINE__, me)", subject);
        if (!used) fputc(text[at], file);
        at += used;
    }
}

static Status rewrite(Pool *pool, void (*print)(FILE *, const char *, const char *, int *), const char *text,
                      const char *code, const char **rewritten) {
    int *closings = NULL;
    char *written = NULL;
    size_t length = 0;
    TRY(POOL_ALLOCATE(pool, closings, strlen(text) + 1));
    FILE *file = open_memstream(&written, &length);
    if (file) print(file, text, code, closings);
    Status status = file && fclose(file) == 0 ? pool_print(pool, rewritten, "%s", written)
                                              : FAIL(FAILED, "the host has no room for the model");
    free(written);
    return status;
}

Status source_add_checks(Pool *pool, const char *text, const char *code, const char **checked) {
    return rewrite(pool, print_checked, text, code, checked);
}

Status source_keep_given(Pool *pool, const char *text, const char *code, const char **kept) {
    return rewrite(pool, print_kept, text, code, kept);
}
