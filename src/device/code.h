/* Users' source as code on this rank's device. A private cache keeps it by source, options and target, and a
 * lock there lets one rank compile while the others wait. */
#pragma once
#include "device/device.h"

typedef struct {
    const Compiler *compiler;
    void *handle;
} Code;

typedef struct {
    const char *name, *text;    /* the user's file */
    const char *before, *after; /* our own lines around it */
    bool fast_math, checked;    /* as in Build */
    bool ready;                 /* it is PTX, which the driver takes as it is */
} CodeSource;

/* The pool unloads the code. A compile error is bad input, and names the user's file and line. */
LOCAL Status code_build(Pool *pool, const Device *device, const CodeSource *source, Code *code);
/* Loads what the project's build compiled for the CPU: simgpu-models/NAME-LEVEL.so. */
LOCAL Status code_load_built(Pool *pool, const Device *device, const char *name, Code *code);

/* Whether an instruction belongs to the code that was last loaded for the CPU. A signal's handler may ask. */
LOCAL bool code_has_instruction(uintptr_t address);

/* NULL if there is no such function. */
static inline void *code_find(const Code *code, const char *name) {
    return code->compiler->find(code->handle, name);
}
