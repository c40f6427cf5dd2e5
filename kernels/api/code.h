/* Code that is compiled at start-up: agent models and raw kernels. */
#pragma once
#include "api/types.h"

typedef struct {
    const char *name, *text;
} SourceFile;

/* What models include, by the names they use for it, and the built-in models. Each ends with {0}. */
extern const SourceFile embedded_headers[], embedded_models[];

/* Everything that decides the compiled code. All of it is host memory. */
typedef struct {
    const char *text;
    const SourceFile *headers; /* ends with {0} */
    bool fast_math;
    bool checked; /* on a CPU: it has handlers for divisions by zero and for bad indices */
} Build;

/* code_launch. A GPU runs `blocks` blocks of a kernel that takes *`argument` by value. A CPU calls
 * `function(argument, first, end)` on disjoint chunks of the items. */
typedef struct {
    void *function;
    const void *argument;
    int64_t items, blocks;
    int block_size;
} CodeLaunch;

enum { RAW_WINDOWS = 3 };

/* code_step_columns: calls a raw kernel `steps` times on a rank's rows. */
typedef struct {
    void *function;
    void *const *columns; /* a host array */
    int column_count, real_bytes, block_size;
    Slice rows;
    int64_t steps;
    /* If not NULL, the columns are pinned host memory, and a GPU passes them through this device memory:
     * [RAW_WINDOWS, column_count, window_rows] reals. */
    void *window;
    int64_t window_rows;
} CodeColumns;
