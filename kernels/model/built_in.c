/* A built-in model for the CPU, wrapped as a user's is. The build defines SIMGPU_MODEL as its file. */
#include SIMGPU_MODEL /* NOLINT(bugprone-suspicious-include) */

#include "model/entries.h"
