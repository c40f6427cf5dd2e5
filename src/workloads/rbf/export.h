/* What a finished job writes besides its estimates. */
#pragma once
#include "io/pictures/picture.h"
#include "io/tables/csv.h"
#include "workloads/rbf/estimator.h"

/* The fit, with all that `fit=` needs; a grid's axes; and /run's figures. */
COLLECTIVE Status export_fit(Fit *fit, const Targets *targets, Output *output);

/* estimate.csv and estimate.png, where the job has them, from the estimates in the result. */
LOCAL Status export_views(const Estimator *estimator, Csv *table, Picture *picture);
/* Their names, as a plan has them. */
LOCAL const char *export_names(const Targets *targets);
