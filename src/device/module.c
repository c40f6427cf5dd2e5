#include "device/module.h"
#include "api/version.h"
#include "base/text.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char module_name[] = "libsimgpu-cuda.so";

Status module_cpu_level(CpuLevel *level) {
    CpuLevel levels[CPU_LEVEL_LIMIT];
    const char *wanted = getenv("SIMGPU_CPU_LEVEL");
    char usable[64] = "";
    for (int k = cpu_levels(levels) - 1; k >= 0; --k) {
        if (!levels[k].usable) continue;
        *level = levels[k];
        if (!wanted || !*wanted || same_name(wanted, level->name)) return OK;
        text_append(usable, sizeof usable, "%s%s", *usable ? "|" : "", level->name);
    }
    return FAIL(BAD_INPUT, "SIMGPU_CPU_LEVEL=%s: on this processor it must be one of %s", wanted, usable);
}

Status module_own_folder(char *path) {
    Dl_info library;
    if (!dladdr(module_name, &library) || !realpath(library.dli_fname, path))
        return FAIL(FAILED, "the library's own folder is unknown");
    strrchr(path, '/')[1] = 0;
    return OK;
}

Status module_load_gpu(const Backend **backend) {
    char path[PATH_MAX] = "";
    const char *folder = getenv("SIMGPU_MODULE_PATH");
    if (folder && *folder)
        text_append(path, sizeof path, "%s/", folder);
    else
        TRY(module_own_folder(path));
    text_append(path, sizeof path, "%s", module_name);

    if (access(path, F_OK) != 0) return FAIL(FAILED, "there is no %s, which needs nvcc to build", path);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const Backend *(*entry)(void) = module ? dlsym(module, BACKEND_ENTRY) : NULL;
    if (!entry) return FAIL(FAILED, "the CUDA module does not load: %s", dlerror());
    if (entry()->version != BACKEND_VERSION)
        return FAIL(FAILED, "%s is from another version of simgpu-mpi", path);
    *backend = entry();
    return OK;
}
