/* A compiled model, and the parameters, arrays and series that it declares. */
#pragma once
#include "device/code.h"
#include "engine/cells.h"
#include "math/real.h"
#include "workloads/agents/config.h"

enum { NO_ARRAY = -1 };

typedef struct {
    SourceFile source;
    const char *stripped; /* of comments */
    bool built_in;
    Code code;
    ModelInfo info;
    void *create, *settle, *observe, *census, *judge, *create_cells, *observe_cells,
        *phases[MODEL_LIST_LIMIT];
    void *ensemble; /* or NULL */
    RecordLayout layout;
    int periodic; /* a bit for each axis */

    /* The fields are position (if there is space), id and the model's own. Then come the tables, the grids,
     * and any edges and sweep. */
    int state_arrays, id_array, grid_arrays, edges_array, sweep_array;
    Field arrays[3 * MODEL_LIST_LIMIT + 5];
    SeriesColumn series[MODEL_LIST_LIMIT + 2];
} AgentModel;

static inline int model_count(const AgentModel *model, int list) {
    return model->info.count[list];
}
static inline const ModelItem *model_item(const AgentModel *model, int list, int k) {
    return &model->info.items[list][k];
}
/* Whether a phase lists events, and so may need more room. */
static inline bool model_has_events(const AgentModel *model) {
    return model->info.dynamic || model->info.letter_bytes || model_count(model, MODEL_GRIDS);
}
/* Only a model of grids can do without. */
LOCAL bool model_has_agents(const AgentModel *model);

/* Compiles or loads the job's model, and gives the workload its tables. The job owns the code. */
LOCAL Status model_open(AgentModel *model, AgentsConfig *config, Job *job, Device *device,
                        Workload *workload);
/* model_tables.c: the second half of that, which checks the lists. */
LOCAL Status model_declare(AgentModel *model, Precision precision, Job *job, Workload *workload);

/* Asks the model again, now that the call has its parameters and box, checks each phase's radius, and gives
 * its search. */
LOCAL Status model_settle_radii(AgentModel *model, Device *device, const ModelCall *call, Search *searches);

LOCAL void model_launch(Device *device, void *function, const ModelCall *call, bool in_place);
/* On the cells of the call's grids. */
LOCAL void model_launch_cells(Device *device, void *function, const ModelCall *call);
