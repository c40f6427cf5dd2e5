/* A way out of clean-up that can hang after a GPU's fault. */
#pragma once
#include "base/status.h"

/* Ends the process, with this message, unless it is called with NULL within a minute. */
LOCAL void watchdog_set(const char *message);
