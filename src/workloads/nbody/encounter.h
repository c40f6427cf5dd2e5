/* Explaining a force that was not finite. */
#pragma once
#include "workloads/nbody/bodies.h"

/* Finds the nearest source to the body in `row`, and fails with a message that names both. A fault at the
 * input's own step is bad input. Collective. */
Status encounter_explain(const Bodies *bodies, const NbodyConfig *config, const Array *position, int64_t row,
                         int64_t step, bool in_input);
