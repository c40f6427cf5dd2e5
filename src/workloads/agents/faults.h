/* Telling the user what a model's code has met. */
#pragma once
#include "comm/team.h"
#include "workloads/agents/model.h"

static inline bool faults_found(const ModelFaults *faults) {
    return faults->lost || faults->coarse || faults->halted;
}

/* Where a fault can arise: in agents that were read, in INIT or OBSERVE, in a step, or after one. */
typedef enum { IN_INPUT, AT_START, IN_STEP, AFTER_STEP } Occasion;

/* Call it if any rank has a fault. It fails for the agent with the lowest id. */
COLLECTIVE Status faults_explain(const AgentModel *model, Team *team, const ModelCall *call,
                                 Occasion occasion);
