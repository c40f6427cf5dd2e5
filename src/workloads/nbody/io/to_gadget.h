/* The bodies once more as GADGET writes them, for yt, pynbody and the like. */
#pragma once
#include "workloads/nbody/system.h"

/* Writes /Header and /PartTypeN, after the root datasets. */
COLLECTIVE Status to_gadget(const BodySystem *bodies, Output *output);
