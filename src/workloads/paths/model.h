/* A process as the kernels take it: its constants, and its tables on the device. */
#pragma once
#include "comm/team.h"
#include "workloads/paths/config.h"

/* Gives the config its default ring, or checks the one that it has. */
LOCAL Status model_choose_ring(PathsConfig *config);
/* Files of format 1 do not name their ring. */
LOCAL int64_t model_ring_of_format_1(PathsConfig config);

/* All but the tables. The chunks follow from the ring alone, as sums must not depend on anything else. */
LOCAL Status model_settle(PathModel *model, const PathsConfig *config);

LOCAL Status model_allocate_tables(PathModel *model, Device *device);
LOCAL Status model_upload_tables(PathModel *model, const PathsConfig *config, const Array *xi, Team *team);

/* The exact mean of all paths after so many steps. */
LOCAL double model_mean(const PathsConfig *config, int64_t steps);
