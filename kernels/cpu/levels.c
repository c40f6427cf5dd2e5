#include "cpu/cpu.h"

extern const Backend backend_baseline, backend_v3, backend_v4;

int cpu_levels(CpuLevel levels[CPU_LEVEL_LIMIT]) {
    int count = 0;
    levels[count++] = (CpuLevel){.name = "baseline", .backend = &backend_baseline, .usable = true};
#ifdef __x86_64__
    bool v3 =
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    bool v4 = v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
              __builtin_cpu_supports("avx512vl");
    levels[count++] = (CpuLevel){.name = "x86-64-v3", .backend = &backend_v3, .usable = v3};
    levels[count++] = (CpuLevel){.name = "x86-64-v4", .backend = &backend_v4, .usable = v4};
#endif
    return count;
}
