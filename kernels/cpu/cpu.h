/* The CPU backend, which is built once for each vector level. */
#pragma once
#include "api/backend.h"

typedef struct {
    const char *name;
    const Backend *backend;
    bool usable; /* on this processor */
} CpuLevel;

enum { CPU_LEVEL_LIMIT = 3 };

/* Lists this build's levels, from the narrowest vectors to the widest, and returns how many there are. */
int cpu_levels(CpuLevel levels[CPU_LEVEL_LIMIT]);

/* In bytes, within the limits of this process's control groups. */
typedef struct {
    size_t total, available;
} HostMemory;

HostMemory cpu_memory(void);
