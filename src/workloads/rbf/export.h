/* What a finished job writes besides its estimates. Both are collective. */
#pragma once
#include "io/folder/folder.h"
#include "workloads/rbf/estimator.h"

/* The fit, with all that `fit=` needs; a grid's axes; and /run's figures. `samples` are in the input's order.
 */
Status export_fit(Fit *fit, const Samples *samples, const Inputs *inputs, const Targets *targets,
                  Output *output);

/* estimate.csv and estimate.png, where the job has them, from the estimates in the result. */
Status export_views(const Estimator *estimator, const Inputs *inputs, const Folder *folder);
/* Their names, as a plan has them. */
const char *export_names(const Targets *targets);
