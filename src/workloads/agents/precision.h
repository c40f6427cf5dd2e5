/* How far out a model's agents can be before their positions have too few digits for it. */
#pragma once
#include "engine/fields.h"
#include "workloads/agents/model.h"

/* Sets the call's limits, given one length each of the moves and the radii, which may be infinite. */
LOCAL void precision_set_limits(ModelCall *call, Precision precision, double move, double radius);

/* A move that is rounded away leaves no trace. So this runs each phase on copies of a few agents that stand
 * at the origin, with no neighbours, and gives the root mean square of their moves along an axis; infinite if
 * they make none. It spoils the call's counts and faults. */
COLLECTIVE Status precision_measure_moves(const AgentModel *model, const FieldSet *agents, ModelCall call,
                                          char *scratch, double *move);
/* Its memory on the device. */
LOCAL Status precision_allocate(const FieldSet *agents, char **scratch);
