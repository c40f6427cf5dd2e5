/* The host's memory. A batch job or a container has only what its control group allows. */
#include "cpu/cpu.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The number after `key` at the start of a line, or `otherwise`. */
static size_t number_in(const char *folder, const char *name, const char *key, size_t otherwise) {
    char path[PATH_MAX + 64], line[128], *end = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        size_t number = strtoull(line + strlen(key), &end, 10);
        if (end > line + strlen(key)) otherwise = number;
        break;
    }
    if (file) fclose(file);
    return otherwise;
}

typedef struct {
    const char *root, *limit, *usage, *cached[2];
} Version;

static const Version first = {.root = "/sys/fs/cgroup/memory",
                              .limit = "memory.limit_in_bytes",
                              .usage = "memory.usage_in_bytes",
                              .cached = {"total_inactive_file ", "total_active_file "}},
                     second = {.root = "/sys/fs/cgroup",
                               .limit = "memory.max",
                               .usage = "memory.current",
                               .cached = {"inactive_file ", "active_file "}};

/* Every group above this one binds it too, and a container sees its own as the root. Cached files give way. A
 * group that is full is killed, so a tenth is left for the libraries and for pieces of files. */
static void limit_by(const Version *version, const char *group, HostMemory *memory) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s", version->root, (int)strcspn(group, "\n"), group);
    for (; strlen(folder) >= strlen(version->root); *strrchr(folder, '/') = 0) {
        size_t limit = number_in(folder, version->limit, "", SIZE_MAX);
        if (limit >= SIZE_MAX / 4) continue;
        size_t used = number_in(folder, version->usage, "", 0), spare = limit;
        for (int k = 0; k < 2; ++k) spare += number_in(folder, "memory.stat", version->cached[k], 0);
        spare = spare > used ? (spare - used) / 10 * 9 : 0;
        if (limit < memory->total) memory->total = limit;
        if (spare < memory->available) memory->available = spare;
    }
}

HostMemory cpu_memory(void) {
    size_t total = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    HostMemory memory = {total, number_in("/proc", "meminfo", "MemAvailable:", total / 1024) * 1024};
    FILE *groups = fopen("/proc/self/cgroup", "re");
    /* A line is ID:CONTROLLERS:PATH. */
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = 0;
        if (!*controllers || strstr(controllers, "memory"))
            limit_by(*controllers ? &first : &second, group, &memory);
    }
    if (groups) fclose(groups);
    return memory;
}
