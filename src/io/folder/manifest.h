/* Proof that this program wrote a file that cannot say so itself, such as a table or a picture: a line with
 * the file's size and checksum. A job adds lines to the folder's journal, each before its file appears.
 * Checkpoints and the result hold them too, as /run `files`, and the journal goes once the result stands. All
 * of it is for one rank. */
#pragma once
#include "io/folder/folder.h"

typedef struct {
    char name[48];
    uint64_t job, sum;
    int64_t bytes;
    bool growing; /* the file only starts with those bytes */
    int64_t order;
} Proof;

/* A zeroed manifest is empty. Its owner frees `proofs`. */
typedef struct {
    Proof *proofs; /* by name, and then in the order in which they were added */
    int64_t count;
} Manifest;

/* The proof of the file at `path`, as it is now. */
LOCAL Status proof_of_file(Proof *proof, const char *path, const char *name);
/* The proof of a file that will start with this text. */
LOCAL Proof proof_of_start(const char *text, const char *name);
LOCAL bool proof_holds(const Proof *proof, const char *path);
LOCAL void proof_print(FILE *file, const Proof *proof);

/* Adds the whole lines of a text. */
LOCAL Status manifest_add_text(Manifest *manifest, const char *text);
/* The same for a file, which may be absent. One that is no manifest is refused. */
LOCAL Status manifest_add_file(Manifest *manifest, const char *path);
/* The proofs of one name. */
LOCAL Slice manifest_find(const Manifest *manifest, const char *name);

/* Adds a line to the end of a file, and syncs it. */
LOCAL Status manifest_append(const char *path, const Proof *proof);
/* Adds a line for the folder's job to its journal. */
LOCAL Status manifest_journal(const Folder *folder, Proof proof);
LOCAL Status manifest_journal_file(const Folder *folder, const char *name, const char *path);

/* The checksum that Folder holds as `job`. */
LOCAL uint64_t manifest_job(const char *identity, const char *chosen);
/* Whether a line of an identity is that of one of the parameters "first|second". */
LOCAL bool manifest_skips(const char *line, const char *chosen);
