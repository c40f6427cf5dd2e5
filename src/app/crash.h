/* A fault in a user's model or kernel on the CPU ends the program with a message, and not with a bare signal.
 */
#pragma once
#include "base/status.h"

/* Call it once MPI has started, whose own handlers keep every other fault. */
LOCAL void crash_catch(void);
