/* Pictures of the agents as a run goes, looking at the box. */
#pragma once
#include "engine/fields.h"
#include "engine/image.h"
#include "workloads/agents/model.h"

typedef struct {
    Image image;
    AgentExport export;
    Buffer points;
} AgentFrames;

LOCAL Status agent_frames_plan(AgentFrames *frames, AgentsConfig *config, const AgentModel *model,
                               const double box[3]);
LOCAL Status agent_frames_allocate(AgentFrames *frames, const FieldSet *agents);
COLLECTIVE Status agent_frames_draw(AgentFrames *frames, const FieldSet *agents, Picture *frame);
