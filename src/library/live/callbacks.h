/* Telling the caller of progress, and asking whether to stop. */
#pragma once
#include "simulation/advance.h"

/* A Monitor's `pause`, whose context is the library's. It gives STOPPED if this rank's caller cancels. */
LOCAL Status callbacks_pause(void *context, SafePoint point);
/* The same, and fails on all ranks if one would stop. */
COLLECTIVE Status callbacks_agree(void *context, Comm *comm, SafePoint point);
