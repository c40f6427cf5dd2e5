/* The checks of --debug-model, on a CPU. The program wraps the model's assignments in SIMGPU_CHECKED and its
 * indices of tables in SIMGPU_INDEX. The compiler calls the handlers below at a division by zero or an index
 * outside an array. A check that fails leaves the model's code at once. */
#pragma once
#include "model/context.h"

#ifdef SIMGPU_DEBUG
#include <setjmp.h>

static _Thread_local SimgpuContext *simgpu_watched;
static _Thread_local jmp_buf simgpu_escape;
static _Thread_local char simgpu_complaint[256];

#define SIMGPU_WATCH(context, ...)    \
    do {                              \
        simgpu_watched = (context);   \
        if (!setjmp(simgpu_escape)) { \
            __VA_ARGS__               \
        }                             \
        simgpu_watched = NULL;        \
    } while (0)

SIMGPU_INLINE void simgpu_complain(int line, const char *message) {
    if (!simgpu_watched) return;
    simgpu_halt(simgpu_watched, line, false, message);
    longjmp(simgpu_escape, 1);
}

SIMGPU_INLINE double simgpu_checked(int line, double value) {
    if (value != value) simgpu_complain(line, "a value is NaN");
    return value;
}

SIMGPU_INLINE int64_t simgpu_index(int line, const char *name, const int64_t *shape, int64_t index) {
    int64_t count = 1;
    for (int axis = 0; axis < 8; ++axis) count *= shape[axis];
    if (index >= 0 && index < count) return index;
    snprintf(simgpu_complaint, sizeof simgpu_complaint,
             "the index %lld is outside the table %s, which has %lld values", (long long)index, name,
             (long long)count);
    simgpu_complain(line, simgpu_complaint);
    return 0;
}

/* A constant, such as NAN itself, is meant. */
#define SIMGPU_IF_REAL(value) _Generic((value), float : (value), double : (value), default : 0)
#define SIMGPU_CHECKED(line, ...)                                                                       \
    __builtin_choose_expr(                                                                              \
        _Generic((__VA_ARGS__), float : 1, double : 1, default : 0) &&                                  \
            !__builtin_constant_p(SIMGPU_IF_REAL((__VA_ARGS__))),                                       \
        (__typeof__(SIMGPU_IF_REAL((__VA_ARGS__))))simgpu_checked(line, SIMGPU_IF_REAL((__VA_ARGS__))), \
        (__VA_ARGS__))
#define SIMGPU_INDEX(line, name, ...) simgpu_index(line, #name, table.name##_shape, (__VA_ARGS__))

/* What the compiler hands to a handler starts with this. */
typedef struct {
    const char *file;
    uint32_t line, column;
} SimgpuSite;

SIMGPU_INLINE void simgpu_complain_at(const SimgpuSite *site, const char *message) {
    const char *ending = strrchr(site->file, '.');
    if (!ending || strcmp(ending, ".h") != 0) simgpu_complain((int)site->line, message);
}

void __ubsan_handle_divrem_overflow(void *site, void *dividend SIMGPU_UNUSED, void *divisor SIMGPU_UNUSED) {
    simgpu_complain_at(site, "division by zero");
}

void __ubsan_handle_out_of_bounds(void *site, void *index SIMGPU_UNUSED) {
    simgpu_complain_at(site, "an index is outside its array");
}
#else
#define SIMGPU_WATCH(context, ...) \
    do {                           \
        __VA_ARGS__                \
    } while (0)
#define SIMGPU_CHECKED(line, ...) (__VA_ARGS__)
#endif
