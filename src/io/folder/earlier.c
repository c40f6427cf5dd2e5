/* A folder of earlier files has a manifest of its own, named MOVING until all are there. Its lines name the
 * job that they wait for. They were proved as they were moved, so a time of last change stands for the
 * checksum. */
#include "io/folder/earlier.h"
#include "base/log.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EARLIER "simgpu-earlier"
#define ANY_EARLIER EARLIER "?(.+([0-9]))"
#define MOVING "simgpu.moving"
#define MOVED "simgpu.files"

static bool measure(const Path *folder, Proof *proof) {
    struct stat about;
    if (lstat(folder_file(folder, proof->name).path, &about) != 0) return false;
    proof->bytes = about.st_size;
    proof->sum = (uint64_t)about.st_mtim.tv_sec * 1000000000 + (uint64_t)about.st_mtim.tv_nsec;
    return true;
}

static bool is_there(const Path *folder, const Proof *proof) {
    Proof found = *proof;
    return measure(folder, &found) && found.bytes == proof->bytes && found.sum == proof->sum;
}

/* Something to do in each folder of earlier files that has a manifest of this name. */
typedef struct Visit {
    const Folder *folder;
    const char *manifest;
    Status (*act)(const struct Visit *visit, const Path *aside, const Manifest *manifest);
    void *context;
} Visit;

static Status visit_one(const Path *folder, const char *name, void *context) {
    const Visit *visit = context;
    Path aside = folder_file(folder, name), path = folder_file(&aside, visit->manifest);
    Manifest manifest = {0};
    bool found = manifest_add_file(&manifest, path.path) == OK && manifest.count;
    Status status = found ? visit->act(visit, &aside, &manifest) : OK;
    free(manifest.proofs);
    return status;
}

static Status visit_all(Visit *visit) {
    return folder_each(&visit->folder->path, ANY_EARLIER, visit_one, visit);
}

/* Every file gets its second name before any loses its first, so one folder or the other is always whole. */
static Status move(const Visit *visit, const Path *aside, const Manifest *manifest) {
    const Path *folder = &visit->folder->path;
    for (const Proof *proof = manifest->proofs; proof < manifest->proofs + manifest->count; ++proof) {
        Path from = folder_file(folder, proof->name), to = folder_file(aside, proof->name);
        if (is_there(folder, proof) && link(from.path, to.path) != 0 && errno != EEXIST &&
            rename(from.path, to.path) != 0)
            return FAIL(FAILED, "cannot move %s to %s: %s", from.path, aside->path, strerror(errno));
    }
    for (const Proof *proof = manifest->proofs; proof < manifest->proofs + manifest->count; ++proof)
        if (strcmp(proof->name, RESULT_NAME) == 0 && is_there(folder, proof))
            TRY(folder_remove(folder, proof->name));
    for (const Proof *proof = manifest->proofs; proof < manifest->proofs + manifest->count; ++proof)
        if (is_there(folder, proof) && is_there(aside, proof)) TRY(folder_remove(folder, proof->name));
    if (rename(folder_file(aside, MOVING).path, folder_file(aside, MOVED).path) == 0) return OK;
    return FAIL(FAILED, "cannot write in %s: %s", aside->path, strerror(errno));
}

Status earlier_mend(const Folder *folder) {
    return visit_all(&(Visit){.folder = folder, .act = move, .manifest = MOVING});
}

/* What waited for a job that failed now waits for this one. */
static Status hand_over(const Visit *visit, const Path *aside, const Manifest *manifest) {
    Proof proof = manifest->proofs[0];
    proof.job = visit->folder->job;
    return manifest_append(folder_file(aside, MOVED).path, &proof);
}

static Status list_if_ours(const Path *folder, const char *name, void *visited) {
    const Owners *owners = visited;
    Proof proof = proof_of_start("", name);
    proof.job = owners->folder->job;
    if (owners_find(owners, name) >= OTHER_JOB && measure(folder, &proof))
        proof_print(owners->context, &proof);
    return OK;
}

static Status write_text(FILE *file, const void *text) {
    fputs(text, file);
    return OK;
}

static Status make_aside(const Folder *folder, const char *lines) {
    Path aside = folder_file(&folder->path, EARLIER);
    for (int number = 2; mkdir(aside.path, 0777) != 0; ++number) {
        if (errno != EEXIST) return FAIL(FAILED, "cannot make %s: %s", aside.path, strerror(errno));
        if (rmdir(aside.path) != 0)
            aside = folder_file(&folder->path, label_print(EARLIER ".%d", number).text);
    }
    Status status =
        atomic_file_write(folder, label_print("%s/" MOVING, basename(aside.path)).text, write_text, lines);
    if (status != OK) rmdir(aside.path);
    return status;
}

Status earlier_set_aside(const Folder *folder) {
    TRY(visit_all(&(Visit){.folder = folder, .act = hand_over, .manifest = MOVED}));
    char *lines = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&lines, &length);
    if (!stream) return FAIL(FAILED, "the host is out of memory");
    Status status = owners_each(folder, ANY_OUTPUT, list_if_ours, stream);
    fclose(stream);
    if (status == OK && length) status = make_aside(folder, lines);
    free(lines);
    return status == OK ? earlier_mend(folder) : status;
}

static Status spare_inputs(const Visit *visit, const Path *aside, const Manifest *manifest) {
    for (const Proof *proof = manifest->proofs; proof < manifest->proofs + manifest->count; ++proof)
        TRY(folder_spare_input(folder_file(aside, proof->name).path, visit->context));
    return OK;
}

Status earlier_spare_inputs(const Folder *folder, const Job *job) {
    return visit_all(
        &(Visit){.folder = folder, .context = (void *)job, .act = spare_inputs, .manifest = MOVED});
}

/* It is the user's once a file in it has changed, and a file that was added keeps the folder. */
static Status remove_if_due(const Visit *visit, const Path *aside, const Manifest *manifest) {
    bool due = false, changed = false;
    for (const Proof *proof = manifest->proofs; proof < manifest->proofs + manifest->count; ++proof) {
        due |= proof->job == visit->folder->job;
        changed |= !is_there(aside, proof) && measure(aside, (Proof[]){*proof});
    }
    if (!due) return OK;
    if (changed) log_warning("%s has changed since it was set aside, so it is kept", aside->path);
    for (int64_t k = 0; !changed && k < manifest->count; ++k)
        TRY(folder_remove(aside, manifest->proofs[k].name));
    TRY(folder_remove(aside, MOVED));
    rmdir(aside->path);
    return OK;
}

Status earlier_remove(const Folder *folder) {
    return visit_all(&(Visit){.folder = folder, .act = remove_if_due, .manifest = MOVED});
}

static Status add_path(const Visit *visit, const Path *aside, UNUSED const Manifest *manifest) {
    Path *list = visit->context;
    text_append(list->path, sizeof list->path, "%s%s", *list->path ? ", " : "", aside->path);
    return OK;
}

Path earlier_list(const Folder *folder) {
    Path list = {""};
    Visit visit = {.folder = folder, .context = &list, .act = add_path, .manifest = MOVED};
    return visit_all(&visit) == OK ? list : (Path){""};
}
