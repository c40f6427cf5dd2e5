/* Pictures of the agents as a run goes, looking at the box. */
#pragma once
#include "engine/image.h"
#include "workloads/agents/herd.h"
#include "workloads/agents/model.h"

typedef struct {
    Image image;
    AgentExport export;
    Buffer points;
} AgentFrames;

Status agent_frames_plan(AgentFrames *frames, AgentsConfig *config, const AgentModel *model,
                         const double box[3]);
/* Collective. */
Status agent_frames_draw(AgentFrames *frames, const Herd *herd, int64_t population, const Folder *folder,
                         const char *name);
