/* Finding the backends: the CPU's at the right vector level, and the GPU module. */
#pragma once
#include "base/status.h"
#include "cpu/cpu.h"

/* The widest level that this processor has, or the one that SIMGPU_CPU_LEVEL names. */
LOCAL Status module_cpu_level(CpuLevel *level);

/* The folder of this library, ending in a slash. `path` has PATH_MAX bytes. */
LOCAL Status module_own_folder(char *path);

/* Loads the GPU module from the folder SIMGPU_MODULE_PATH, or else from beside this library. It stays loaded.
 */
LOCAL Status module_load_gpu(const Backend **backend);
