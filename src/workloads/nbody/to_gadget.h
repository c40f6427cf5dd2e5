/* The bodies once more as GADGET writes them, for yt, pynbody and the like. */
#pragma once
#include "workloads/nbody/bodies.h"

/* Writes /Header and /PartTypeN, after the root datasets. Collective. */
Status to_gadget(const Bodies *bodies, const NbodyConfig *config, Output *output);
