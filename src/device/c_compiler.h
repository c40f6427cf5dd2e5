/* The host's C compiler, as a backend's Compiler. It is `CC`, or else cc; its target is a CPU level's name.
 */
#pragma once
#include "api/backend.h"
#include "base/status.h"

extern const Compiler c_compiler;

LOCAL const char *c_compiler_command(void);
