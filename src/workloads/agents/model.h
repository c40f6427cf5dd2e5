/* A compiled model, and the parameters, arrays and series that it declares. */
#pragma once
#include "device/code.h"
#include "engine/cells.h"
#include "math/real.h"
#include "workloads/agents/config.h"

typedef struct {
    SourceFile source;
    const char *stripped; /* of comments */
    bool built_in;
    Code code;
    ModelInfo info;
    void *create, *settle, *observe, *phases[MODEL_LIST_LIMIT];
    RecordLayout layout;

    /* The fields are position (if there is space), id and the model's own; and then come the tables. */
    int state_arrays, id_array;
    Field arrays[2 * MODEL_LIST_LIMIT + 3];
    SeriesColumn series[MODEL_LIST_LIMIT + 2];
} AgentModel;

static inline int model_count(const AgentModel *model, int list) {
    return model->info.count[list];
}

/* Compiles or loads the job's model, and gives the workload its tables. The job owns the code. */
LOCAL Status model_open(AgentModel *model, const AgentsConfig *config, Job *job, Device *device,
                        Workload *workload);

/* Asks the model again, now that the call has its parameters and box, checks each phase's radius, and gives
 * its search. */
LOCAL Status model_settle_radii(AgentModel *model, Device *device, const ModelCall *call, Search *searches);

LOCAL void model_launch(Device *device, void *function, const ModelCall *call, bool in_place);
