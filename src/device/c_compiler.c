#include "device/c_compiler.h"
#include "base/pool.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char *c_compiler_command(void) {
    const char *command = getenv("CC");
    return command && command[strspn(command, " \t")] ? command : "cc";
}

/* `name` has one folder at most. */
static Status write_file(Pool *pool, const char *folder, const char *name, const char *text) {
    const char *path = NULL;
    TRY(pool_print(pool, &path, "%s/%.*s", folder, (int)strcspn(name, "/"), name));
    if (strchr(name, '/')) mkdir(path, 0700);
    TRY(pool_print(pool, &path, "%s/%s", folder, name));
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    return file && fclose(file) == 0 && written
               ? OK
               : FAIL(FAILED, "error: cannot write %s: %s", path, strerror(errno));
}

/* No shell comes between, so nothing in a path or in CC is interpreted. */
static Status run(const char *const *words, const char *log_path) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int cause = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ), outcome = 0;
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return FAIL(FAILED, "error: cannot run the C compiler %s: %s; install one, or name one in CC",
                    words[0], strerror(cause));
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) continue;
    return outcome == 0 ? OK : FAIL(BAD_INPUT, "error: %s failed", words[0]);
}

static Status compile_in(Pool *pool, const char *folder, const Build *build, const char *target,
                         const char *path, const char *log_path) {
    for (const SourceFile *header = build->headers; header->name; ++header)
        TRY(write_file(pool, folder, header->name, header->text));
    TRY(write_file(pool, folder, "source.c", build->text));
    const char *command = NULL, *source = NULL, *architecture = NULL, **words = NULL;
    TRY(pool_print(pool, &command, "%s", c_compiler_command()));
    TRY(pool_print(pool, &source, "%s/source.c", folder));
    TRY(pool_print(pool, &architecture, "-march=%s", target));
    const char *const rest[] = {
        "-std=gnu11", "-O3", "-fPIC", "-shared", "-ffp-contract=off", "-fno-math-errno",
        "-Werror=implicit-function-declaration", "-Werror=return-type", "-Werror=array-bounds",
        /* Without it, a user's own function would lose to the C library's of that name. */
        "-Wl,-Bsymbolic", "-I", folder, source, "-o", path, "-lm",
        strcmp(target, "baseline") == 0 ? NULL : architecture, NULL};
    TRY(POOL_ALLOCATE(pool, words, (int64_t)(strlen(command) + sizeof rest / sizeof *rest)));
    int count = 0;
    const char *blanks = access(command, X_OK) == 0 ? "" : " \t"; /* a program's path may have spaces */
    for (char *place = NULL; (words[count] = strtok_r(count ? NULL : (char *)command, blanks, &place));)
        ++count;
    memcpy(words + count, rest, sizeof rest);
    return run(words, log_path);
}

static int remove_entry(const char *path, UNUSED const struct stat *about, UNUSED int kind,
                        UNUSED struct FTW *place) {
    return remove(path);
}

static bool compile(const Build *build, const char *target, const char *path, char *log, size_t log_size) {
    SCOPED_POOL pool = {0};
    const char *folder = NULL, *log_path = NULL;
    Status status = pool_print(&pool, &folder, "%s.files", path);
    if (status == OK) status = pool_print(&pool, &log_path, "%s/log", folder);
    size_t length = 0;
    if (status == OK) {
        mkdir(folder, 0700);
        status = compile_in(&pool, folder, build, target, path, log_path);
        FILE *file = fopen(log_path, "re");
        length = file ? fread(log, 1, log_size / 2, file) : 0;
        if (file) fclose(file);
        nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    snprintf(log + length, log_size - length, "\n%s", status_message());
    return status == OK;
}

static void *load(const char *path, char *log, size_t log_size) {
    void *code = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!code) snprintf(log, log_size, "%s", dlerror());
    return code;
}

static void unload(void *code) {
    dlclose(code);
}

const Compiler c_compiler = {.compile = compile, .load = load, .find = dlsym, .unload = unload};
