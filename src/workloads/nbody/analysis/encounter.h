/* Explaining a force that was not finite. */
#pragma once
#include "workloads/nbody/system.h"

/* Finds the source nearest to the body, and fails with a message that names both. `origin` names the
 * positions if they are as the user gave them, and is else NULL. */
COLLECTIVE Status encounter_explain(const BodySystem *bodies, Fault encounter, const char *origin);
