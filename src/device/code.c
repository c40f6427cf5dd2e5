#include "device/code.h"
#include "base/log.h"
#include "device/module.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_BYTES = 1 << 16 };

/* The host's C compiler is `CC`, or else cc; its target is a CPU level's name. */
static const char *c_compiler_command(void) {
    const char *command = getenv("CC");
    return command && command[strspn(command, " \t")] ? command : "cc";
}

static bool write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    return file && fclose(file) == 0 && written;
}

/* `name` has one folder at most. */
static Status write_file(Pool *pool, const char *folder, const char *name, const char *text) {
    const char *path = NULL;
    TRY(pool_print(pool, &path, "%s/%.*s", folder, (int)strcspn(name, "/"), name));
    if (strchr(name, '/')) mkdir(path, 0700);
    TRY(pool_print(pool, &path, "%s/%s", folder, name));
    return write_text(path, text) ? OK : FAIL(FAILED, "error: cannot write %s: %s", path, strerror(errno));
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
        "-Werror=implicit-function-declaration", "-Werror=return-type",
        /* The checks lead the compiler to report indices that are never reached. */
        build->checked ? "-Wno-array-bounds" : "-Werror=array-bounds",
        /* Without it, a user's own function would lose to the C library's of that name. */
        "-Wl,-Bsymbolic", "-I", folder, source, "-o", path, "-lm",
        build->checked ? "-fsanitize=integer-divide-by-zero,float-divide-by-zero,bounds" : "-lm",
        /* The compiler's own handlers are left out. */
        build->checked ? "-nodefaultlibs" : "-lm", "-lc", "-lgcc",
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

/* An object's instructions lie between its start and its dynamic section. */
static _Atomic uintptr_t loaded_start, loaded_end;

bool code_has_instruction(uintptr_t address) {
    return address >= loaded_start && address < loaded_end;
}

static void *load_object(const char *path, char *log, size_t log_size) {
    void *code = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!code) snprintf(log, log_size, "%s", dlerror());
    struct link_map *map = NULL;
    if (code && dlinfo(code, RTLD_DI_LINKMAP, &map) == 0) {
        loaded_start = map->l_addr;
        loaded_end = (uintptr_t)map->l_ld;
    }
    return code;
}

static void unload(void *code) {
    dlclose(code);
}

static const Compiler c_compiler = {.compile = compile, .load = load_object, .find = dlsym, .unload = unload};

/* What is in the cache gets run, so nobody else may be able to write there. */
static bool make_private(const char *folder) {
    struct stat about;
    mkdir(folder, 0700);
    return lstat(folder, &about) == 0 && S_ISDIR(about.st_mode) && about.st_uid == geteuid() &&
           !(about.st_mode & 022) && access(folder, W_OK) == 0;
}

static Status find_cache(Pool *pool, const char **folder) {
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!caches || caches[0] != '/') TRY(pool_print(pool, &caches, "%s/.cache", home ? home : "/dev/null"));
    mkdir(caches, 0700);
    TRY(pool_print(pool, folder, "%s/simgpu-mpi", caches));
    if (make_private(*folder)) return OK;
    TRY(pool_print(pool, folder, "/tmp/simgpu-mpi-%u", geteuid()));
    return make_private(*folder)
               ? OK
               : FAIL(FAILED,
                      "there is no private folder for compiled code; set XDG_CACHE_HOME to one of your own");
}

/* FNV-1a in 128 bits, with each text's end. */
static void hash_text(unsigned __int128 *hash, const char *text) {
    do *hash = (*hash ^ (unsigned char)*text) * (((unsigned __int128)1 << 88) + 0x13b);
    while (*text++);
}

static Label key_of(const Backend *backend, const Build *build, const char *target) {
    unsigned __int128 hash = (unsigned __int128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    const char *const parts[] = {SIMGPU_VERSION,
                                 backend->compiler ? backend->libraries() : c_compiler_command(), target,
                                 build->fast_math ? "fast" : "", build->text};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; ++k) hash_text(&hash, parts[k]);
    for (const SourceFile *header = build->headers; header->name; ++header) hash_text(&hash, header->text);
    return label_print("%016" PRIx64 "%016" PRIx64, (uint64_t)(hash >> 64), (uint64_t)hash);
}

/* The user's line in a log's line, which a C compiler writes as NAME:12 and NVRTC as NAME(12); or 0. */
static long line_named(const char *text, const char *name) {
    const char *at = strstr(text, name);
    if (!at || !strchr(":(", at[strlen(name)]) || !at[strlen(name)]) return 0;
    return strtol(at + strlen(name) + 1, NULL, 10);
}

/* The first error. If it lies in our headers, the user's line is the next one named (a macro's use), or else
 * the one before (the #include), or else the last (after which our own code goes on). */
static Status explain(char *log, const CodeSource *source) {
    const char *error = NULL;
    bool in_ours = strstr(log, "model/");
    long line = 0, before = 0, last = 1;
    for (char *place = NULL, *text = strtok_r(log, "\n", &place); text && !line;
         text = strtok_r(NULL, "\n", &place)) {
        const char *found = strstr(text, "error: ");
        if (found && error) break;
        if (found) error = found + strlen("error: ");
        if (error)
            line = line_named(text, source->name);
        else if (strstr(text, " from ") && line_named(text, source->name))
            before = line_named(text, source->name);
    }
    if (line) return FAIL(BAD_INPUT, "%s:%ld: %s", source->name, line, error);
    for (const char *letter = source->text; *letter; ++letter) last += *letter == '\n' && letter[1];
    if (before && before <= last)
        return FAIL(BAD_INPUT, "%s:%ld: %s; check the lists above this line", source->name, before,
                    error ? error : log);
    if (!error || !in_ours) return FAIL(BAD_INPUT, "%s: %s", source->name, error ? error : log);

    return FAIL(BAD_INPUT, "%s:%ld: %s; check the file's braces and lists", source->name, last, error);
}

static Status join_text(Pool *pool, const CodeSource *source, const char **text) {
    char *name = NULL;
    TRY(POOL_ALLOCATE(pool, name, 2 * (int64_t)strlen(source->name) + 1));
    for (size_t k = 0, length = 0; source->name[k]; ++k) {
        if (strchr("\\\"", source->name[k])) name[length++] = '\\';
        name[length++] = (char)(source->name[k] == '\n' ? ' ' : source->name[k]);
    }
    return pool_print(pool, text, "%s\n#line 1 \"%s\"\n%s\n\n%s\n", source->before, name, source->text,
                      source->after);
}

/* A file system with no locks only means that ranks compile side by side. */
static Status fill_cache(Pool *pool, const Code *code, const CodeSource *source, const Build *build,
                         const char *target, const char *path) {
    const char *lock_path = NULL, *temporary = NULL;
    char *log = NULL, host[64] = "";
    gethostname(host, sizeof host - 1);
    TRY(POOL_ALLOCATE(pool, log, LOG_BYTES));
    TRY(pool_print(pool, &lock_path, "%s.lock", path));
    TRY(pool_print(pool, &temporary, "%s.%s.%d", path, host, getpid()));
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0) flock(lock, LOCK_EX);
    Status status = OK;
    if (access(path, F_OK) != 0) {
        log_detail("Compiling %s for %s.", source->name, target);
        if (source->ready && !write_text(temporary, build->text))
            status = FAIL(BAD_INPUT, "%s: cannot write %s: %s", source->name, temporary, strerror(errno));
        else if (!source->ready && !code->compiler->compile(build, target, temporary, log, LOG_BYTES))
            status = explain(log, source);
        else if (rename(temporary, path) != 0)
            status = FAIL(FAILED, "cannot write %s: %s", path, strerror(errno));
        unlink(temporary);
    }
    unlink(lock_path);
    if (lock >= 0) close(lock);
    return status;
}

static Status load(Pool *pool, const char *path, const char *name, Code *code) {
    char log[1024] = "";
    code->handle = code->compiler->load(path, log, sizeof log);
    if (!code->handle) return FAIL(BAD_INPUT, "%s does not load: %.*s", name, (int)strcspn(log, "\n"), log);
    return pool_defer(pool, code->compiler->unload, code->handle);
}

Status code_build(Pool *pool, const Device *device, const CodeSource *source, Code *code) {
    const Backend *backend = device->backend;
    code->compiler = backend->compiler ? backend->compiler : &c_compiler;
    Label target = label_print("%s", device->level ? device->level : "baseline");
    if (backend->compiler) backend->compiler->target(device->stream, target.text, sizeof target.text);
    Build build = {.text = source->text,
                   .headers = embedded_headers,
                   .fast_math = source->fast_math && backend->compiler,
                   .checked = source->checked};
    if (!source->ready) TRY(join_text(pool, source, &build.text));
    const char *path = NULL;
    TRY(find_cache(pool, &path));
    TRY(pool_print(pool, &path, "%s/%s", path, key_of(backend, &build, target.text).text));
    if (access(path, F_OK) == 0) {
        if (load(pool, path, source->name, code) == OK) return OK;
        unlink(path); /* damaged */
    }
    TRY(fill_cache(pool, code, source, &build, target.text, path));
    return load(pool, path, source->name, code);
}

Status code_load_built(Pool *pool, const Device *device, const char *name, Code *code) {
    char path[PATH_MAX];
    TRY(module_own_folder(path));
    text_append(path, sizeof path, "simgpu-models/%s-%s.so", name,
                device->level ? device->level : "baseline");
    code->compiler = &c_compiler;
    return load(pool, path, name, code);
}
