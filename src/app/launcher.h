/* Whether the program was started by a launcher that its MPI library understands. */
#pragma once
#include "comm/comm.h"

/* Under another library's launcher, each process takes itself for a whole job. This refuses that. */
LOCAL Status launcher_check(const Comm *world);
