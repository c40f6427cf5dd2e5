#pragma once
#include "workloads/nbody/system.h"

/* The direct sum as a walk that opens every cell. Its state is that of another force, which must be zeroed.
 */
extern const Force every_leaf_force;
