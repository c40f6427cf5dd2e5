/* Explaining a force that was not finite. */
#pragma once
#include "workloads/nbody/bodies.h"

typedef struct {
    int64_t row, step;
    bool in_input; /* which makes it bad input */
    bool stale;    /* bodies whose own force stayed finite have moved since */
    bool stalled;  /* its force is finite, but its own step fell past the floor */
} Encounter;

/* Finds the source nearest to the body, and fails with a message that names both. Collective. */
Status encounter_explain(const Bodies *bodies, const NbodyConfig *config, const Array *position,
                         Encounter encounter);
