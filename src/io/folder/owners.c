#include "io/folder/owners.h"
#include "io/hdf5/checksum.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Whether a file of this name says which job wrote it. */
static bool is_stamped(const char *name) {
    return strcmp(strrchr(name, '.'), ".h5") == 0 || strcmp(name, VALUES_NAME) == 0;
}

/* Gives how many bytes it has read. */
static size_t read_head(const char *path, void *head, size_t bytes) {
    FILE *file = fopen(path, "re");
    size_t count = file ? fread(head, 1, bytes, file) : 0;
    if (file) fclose(file);
    return count;
}

static const char *run_text(Job *file, const char *name) {
    SCOPED_HID attribute = H5Aopen_by_name(file->file, "run", name, H5P_DEFAULT, H5P_DEFAULT);
    const char *text = NULL;
    return attribute >= 0 && hdf5_text(&file->pool, attribute, file->path, &text) == OK ? text : NULL;
}

/* Close the file in any case. */
static Owner open_stamped(const Folder *folder, const char *path, Job *file) {
    const char *identity = job_open(file, path, NULL, 0) == OK && file->ours ? run_text(file, "job") : NULL;
    if (!identity) return STRANGER;
    return manifest_job(identity, folder->chosen) == folder->job ? THIS_JOB : OTHER_JOB;
}

/* A checkpoint that is cut short has lost its checksum and its stamp, so another must stand beside it. */
static bool is_damaged_checkpoint(const Folder *folder, const char *path, bool opens) {
    static const char signature[] = "\211HDF\r\n\032\n";
    char head[sizeof signature - 1];
    if (checksum_is_there(path)) return true;
    return !opens && memcmp(head, signature, read_head(path, head, sizeof head)) == 0 &&
           (checksum_is_there(folder_file(&folder->path, CHECKPOINT_NAME).path) ||
            checksum_is_there(folder_file(&folder->path, PREVIOUS_NAME).path));
}

/* As far as the kind of file tells: only a regular one may be this job's. */
static Owner owner_by_kind(const char *path) {
    struct stat about;
    return lstat(path, &about) != 0 ? NOBODY : S_ISREG(about.st_mode) ? THIS_JOB : STRANGER;
}

Owner owner_of_stamped(const Folder *folder, const char *name) {
    Path path = folder_file(&folder->path, name);
    Owner owner = owner_by_kind(path.path);
    if (owner != THIS_JOB) return owner;
    ValuesHead head = {0};
    read_head(path.path, &head, sizeof head);
    if (memcmp(head.mark, VALUES_MARK, sizeof head.mark) == 0)
        return head.job == folder->job ? THIS_JOB : OTHER_JOB;
    if (strcmp(name, DAMAGED_NAME) == 0 && checksum_is_there(path.path)) return THIS_JOB;
    SCOPED_JOB file = {0};
    owner = open_stamped(folder, path.path, &file);
    if (owner != STRANGER || strncmp(name, "checkpoint", strlen("checkpoint")) != 0) return owner;
    return is_damaged_checkpoint(folder, path.path, file.file >= 0) ? THIS_JOB : STRANGER;
}

/* One that was about to become the result has lost its head, but has every value. */
bool owners_have_values(const Folder *folder, uint64_t token) {
    ValuesHead head = {0};
    read_head(folder_file(&folder->path, VALUES_NAME).path, &head, sizeof head);
    return owner_of_stamped(folder, VALUES_NAME) == THIS_JOB &&
           (head.token == token || memcmp(head.mark, VALUES_MARK, sizeof head.mark) != 0);
}

/* Takes the manifest from a file that this program wrote, and then returns STOPPED to end the search. */
static Status read_stamped(const Path *folder, const char *name, void *context) {
    Owners *owners = context;
    Path path = folder_file(folder, name);
    if (owner_by_kind(path.path) != THIS_JOB) return OK;
    SCOPED_JOB file = {0};
    Owner owner = open_stamped(owners->folder, path.path, &file);
    if (owner == STRANGER) return OK;
    const char *lines = run_text(&file, "files");
    if (!lines) {
        owners->old = outputs_of_old_job(&file);
        owners->old_owner = owner;
    }
    if (lines) TRY(manifest_add_text(&owners->manifest, lines));
    if (owner == THIS_JOB && owners->manifest.count) owners->alias = owners->manifest.proofs->job;
    return STOPPED;
}

/* Reads what the folder's result or checkpoint holds, and the journal. A job of version 0.1.0 that was killed
 * early has only its snapshots to show. */
static Status owners_open(Owners *owners, const Folder *folder) {
    static const char *const names[] = {RESULT_NAME, CHECKPOINT_NAME, PREVIOUS_NAME, DAMAGED_NAME};
    *owners = (Owners){.folder = folder, .alias = folder->job};
    Status status = OK;
    for (size_t k = 0; status == OK && k < sizeof names / sizeof *names; ++k)
        status = read_stamped(&folder->path, names[k], owners);
    if (status == OK) status = folder_each(&folder->path, "snapshot_+([0-9]).h5", read_stamped, owners);
    if (status != STOPPED) TRY(status);
    TRY(manifest_add_file(&owners->manifest, folder_file(&folder->path, JOURNAL_NAME).path));
    for (int64_t k = 0; k < owners->manifest.count; ++k)
        if (owners->manifest.proofs[k].job == owners->alias) owners->manifest.proofs[k].job = folder->job;
    return OK;
}

static void owners_close(const Owners *owners) {
    free(owners->manifest.proofs);
}
#define SCOPED_OWNERS __attribute__((cleanup(owners_close))) Owners

Status owners_each(const Folder *folder, const char *pattern, FolderVisit *visit, void *context) {
    SCOPED_OWNERS owners = {0};
    TRY(owners_open(&owners, folder));
    owners.context = context;
    return folder_each(&folder->path, pattern, visit, &owners);
}

/* Once a file has stopped growing, its start proves nothing. */
static Owner owner_in_manifest(const Owners *owners, const char *name, const char *path) {
    Owner owner = STRANGER;
    bool closed = false;
    Slice found = manifest_find(&owners->manifest, name);
    for (int64_t k = found.first + found.count - 1; k >= found.first && owner != THIS_JOB; --k) {
        const Proof *proof = &owners->manifest.proofs[k];
        closed |= !proof->growing;
        if (!(closed && proof->growing) && proof_holds(proof, path))
            owner = proof->job == owners->folder->job ? THIS_JOB : OTHER_JOB;
    }
    return owner;
}

/* An old result does not tell whether its queries were a table, so estimate.csv must also look like ours. */
static bool is_old(const Owners *owners, const char *name, const char *path) {
    if (owners->old_owner == NOBODY || !outputs_include(&owners->old, name)) return false;
    char head[1 << 13] = "";
    read_head(path, head, sizeof head - 1);
    head[strcspn(head, "\n")] = 0;
    return strcmp(name, "estimate.csv") != 0 || (*head == 'x' && strstr(head, ",estimate"));
}

Owner owners_find(const Owners *owners, const char *name) {
    if (is_stamped(name)) return owner_of_stamped(owners->folder, name);
    Path path = folder_file(&owners->folder->path, name);
    Owner owner = owner_by_kind(path.path);
    if (owner != THIS_JOB) return owner;
    owner = owner_in_manifest(owners, name, path.path);
    return owner == STRANGER && is_old(owners, name, path.path) ? owners->old_owner : owner;
}

Status owners_adopt(const Owners *owners, const char *name) {
    Path path = folder_file(&owners->folder->path, name);
    if (owners->old_owner != THIS_JOB || is_stamped(name) || !is_old(owners, name, path.path) ||
        owner_in_manifest(owners, name, path.path) == THIS_JOB)
        return OK;
    return manifest_journal_file(owners->folder, name, path.path);
}

Status owners_allow(const Folder *folder, const char *name) {
    Path path = folder_file(&folder->path, name);
    if (owner_by_kind(path.path) == NOBODY) return OK;
    SCOPED_OWNERS owners = {.folder = folder};
    bool stamped = is_stamped(name);
    if (!stamped) TRY(owners_open(&owners, folder));
    if ((stamped ? owner_of_stamped(folder, name) : owners_find(&owners, name)) == THIS_JOB) return OK;
    return FAIL(FAILED, "%s is in the way, and this job did not write it; move it, and go on with --resume",
                path.path);
}

Status owners_begin_file(const Folder *folder, const char *name, const char *start) {
    SCOPED_OWNERS owners = {0};
    TRY(owners_allow(folder, name));
    TRY(owners_open(&owners, folder));
    Proof proof = proof_of_start(start, name);
    Slice found = manifest_find(&owners.manifest, name);
    const Proof *last = found.count ? &owners.manifest.proofs[found.first + found.count - 1] : NULL;
    bool noted = last && last->growing && last->sum == proof.sum && last->job == folder->job;
    return noted ? OK : manifest_journal(folder, proof);
}

/* The newest line of each name stands for the file. */
static Status print_own(const Folder *folder, bool finished, FILE *lines) {
    SCOPED_OWNERS owners = {0};
    TRY(owners_open(&owners, folder));
    const Proof *end = owners.manifest.proofs + owners.manifest.count;
    for (const Proof *line = owners.manifest.proofs; line < end; ++line) {
        if (line->job != folder->job || (line + 1 < end && strcmp(line->name, line[1].name) == 0)) continue;
        Proof proof = *line;
        Path path = folder_file(&folder->path, line->name);
        if (finished && line->growing && proof_holds(line, path.path))
            TRY(proof_of_file(&proof, path.path, line->name));
        proof.job = folder->job;
        proof_print(lines, &proof);
    }
    return OK;
}

Status owners_list(const Folder *folder, bool finished, Pool *pool, const char **text) {
    char *printed = NULL;
    FILE *lines = open_memstream(&printed, &(size_t){0});
    if (!lines) return FAIL(FAILED, "the host is out of memory");
    Status status = print_own(folder, finished, lines);
    fclose(lines);
    *text = printed;
    TRY(pool_defer(pool, free, printed));
    return status;
}
