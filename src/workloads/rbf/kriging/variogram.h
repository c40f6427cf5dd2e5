/* The empirical variogram (Matheron 1962), and the model that fits it. */
#pragma once
#include "io/hdf5/output.h"
#include "workloads/rbf/samples.h"

enum { BIN_LIMIT = 256, CURVE_POINTS = 201 };

typedef struct {
    int bins; /* or 0, if the job is no kriging */
    double cutoff;
    int64_t points; /* that it is from */
    int64_t pairs[BIN_LIMIT];
    double distance[BIN_LIMIT], gamma[BIN_LIMIT]; /* their means; NaN in an empty bin */
} Variogram;

/* Of the first column, less its polynomial and drift. Every rank finds the same. */
COLLECTIVE Status variogram_measure(Variogram *self, Team *team, const Samples *samples,
                                    const RbfConfig *config);
/* Fills in whichever of the sill, range and nugget the config lacks. */
LOCAL Status variogram_fit(const Variogram *self, RbfConfig *config, Job *job);
/* The model, from 0 to the cutoff. */
LOCAL void variogram_curve(const Variogram *self, const RbfConfig *config, double distances[CURVE_POINTS],
                           double model[CURVE_POINTS]);
COLLECTIVE Status variogram_save(const Variogram *self, const RbfConfig *config, Output *output);
