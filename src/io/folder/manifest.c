#include "io/folder/manifest.h"
#include "base/parameter.h"
#include "math/digest.h"
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A line starts with its break, so that one which a kill has cut short spoils no other. */
#define LINE_START "\nfile "

static uint64_t add_bytes(uint64_t sum, const char *bytes, int64_t count, int64_t first) {
    for (int64_t k = 0; k < count; k += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + k, smaller(count - k, 8));
        sum += digest_word(word, first + k);
    }
    return sum;
}

/* Adds the first `limit` bytes of a file to a proof of none. */
static bool measure(Proof *proof, const char *path, int64_t limit) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    char bytes[1 << 16];
    for (int64_t count = 1; count > 0; proof->bytes += count) {
        count = (int64_t)fread(bytes, 1, smaller(sizeof bytes, limit - proof->bytes), file);
        proof->sum = add_bytes(proof->sum, bytes, count, proof->bytes);
    }
    bool failed = ferror(file);
    fclose(file);
    return !failed;
}

Proof proof_of_start(const char *text, const char *name) {
    int64_t bytes = (int64_t)strlen(text);
    Proof proof = {.sum = add_bytes(0, text, bytes, 0), .bytes = bytes, .growing = true};
    snprintf(proof.name, sizeof proof.name, "%s", name);
    return proof;
}

Status proof_of_file(Proof *proof, const char *path, const char *name) {
    *proof = proof_of_start("", name);
    proof->growing = false;
    return measure(proof, path, INT64_MAX) ? OK : FAIL(FAILED, "cannot read %s: %s", path, strerror(errno));
}

/* A growing file is empty for a moment when it is new. */
bool proof_holds(const Proof *proof, const char *path) {
    Proof found = {0};
    if (!measure(&found, path, proof->bytes + !proof->growing)) return false;
    return (found.bytes == proof->bytes && found.sum == proof->sum) || (proof->growing && !found.bytes);
}

void proof_print(FILE *file, const Proof *proof) {
    fprintf(file, LINE_START "%s %" PRId64 " %s %016" PRIx64 " %016" PRIx64 ".", proof->name, proof->bytes,
            proof->growing ? "start" : "whole", proof->sum, proof->job);
}

static bool parse(const char *line, Proof *proof) {
    Label text = label_print("%.*s", (int)strcspn(line, " "), line);
    if (strlen(text.text) >= sizeof proof->name || strchr(text.text, '/')) return false;
    *proof = proof_of_start("", text.text);
    char *next = NULL;
    proof->bytes = strtoll(line + strlen(text.text), &next, 10);
    proof->growing = strncmp(next, " start ", 7) == 0;
    if (proof->bytes < 0 || proof->bytes == INT64_MAX ||
        (!proof->growing && strncmp(next, " whole ", 7) != 0))
        return false;
    proof->sum = strtoull(next + 7, &next, 16);
    proof->job = strtoull(next, &next, 16);
    return *next == '.';
}

static int by_name_and_order(const void *a, const void *b) {
    const Proof *first = a, *second = b;
    int order = strcmp(first->name, second->name);
    return order ? order : first->order < second->order ? -1 : 1;
}

Status manifest_add_text(Manifest *manifest, const char *text) {
    int64_t lines = 0;
    for (const char *line = text; (line = strstr(line, LINE_START)); ++line) ++lines;
    Proof *proofs = reallocarray(manifest->proofs, manifest->count + lines + 1, sizeof *proofs);
    if (!proofs) return FAIL(FAILED, "the host is out of memory");
    manifest->proofs = proofs;
    while ((text = strstr(text, LINE_START))) {
        Proof *proof = &proofs[manifest->count];
        if (parse(text += strlen(LINE_START), proof)) proof->order = manifest->count++;
    }
    qsort(proofs, manifest->count, sizeof *proofs, by_name_and_order);
    return OK;
}

Status manifest_add_file(Manifest *manifest, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return OK;
    char *text = NULL;
    ssize_t length = getdelim(&text, &(size_t){0}, 0, file);
    fclose(file);
    bool empty = length <= 0 || !*text,
         foreign = !empty && strncmp(text, LINE_START, smaller(length, strlen(LINE_START))) != 0;
    Status status = empty || foreign ? OK : manifest_add_text(manifest, text);
    free(text);
    if (!foreign) return status;
    return FAIL(BAD_INPUT,
                "%s is in the way, and this program did not write it; move it, or choose another folder",
                path);
}

Slice manifest_find(const Manifest *manifest, const char *name) {
    Slice found = {0, 0};
    for (int64_t end = manifest->count; found.first < end;) {
        int64_t middle = (found.first + end) / 2;
        if (strcmp(manifest->proofs[middle].name, name) < 0)
            found.first = middle + 1;
        else
            end = middle;
    }
    while (found.first + found.count < manifest->count &&
           strcmp(manifest->proofs[found.first + found.count].name, name) == 0)
        ++found.count;
    return found;
}

Status manifest_append(const char *path, const Proof *proof) {
    FILE *file = fopen(path, "ae");
    if (file) proof_print(file, proof);
    bool written = file && fflush(file) == 0 && fdatasync(fileno(file)) == 0;
    Status status =
        written ? OK : FAIL(FAILED, "cannot note %s in %s: %s", proof->name, path, strerror(errno));
    if (file) fclose(file);
    return status;
}

Status manifest_journal(const Folder *folder, Proof proof) {
    proof.job = folder->job;
    return manifest_append(folder_file(&folder->path, JOURNAL_NAME).path, &proof);
}

Status manifest_journal_file(const Folder *folder, const char *name, const char *path) {
    Proof proof;
    TRY(proof_of_file(&proof, path, name));
    return manifest_journal(folder, proof);
}

bool manifest_skips(const char *line, const char *chosen) {
    return choice_index(chosen, label_print("%.*s", (int)strcspn(line, "=\n"), line).text) != NO_CHOICE;
}

uint64_t manifest_job(const char *identity, const char *chosen) {
    uint64_t sum = 0;
    for (size_t length = 0; *identity; identity += length + (identity[length] != 0)) {
        length = strcspn(identity, "\n");
        if (!manifest_skips(identity, chosen))
            sum += digest_word(add_bytes(0, identity, (int64_t)length, 0), 0);
    }
    return sum;
}
