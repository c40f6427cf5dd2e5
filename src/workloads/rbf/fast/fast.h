/* The fast product: the sum over a cloud's points by the method of api/multipole.h. The cells of targets, and
 * what each sums in which order, follow from the points alone. So a target's bits depend neither on the ranks
 * nor on the other targets. */
#pragma once
#include "engine/kdtree/halo.h"
#include "workloads/rbf/fast/translations.h"
#include "workloads/rbf/split/cloud.h"

/* Its children follow it, as in api/kdtree.h. */
typedef struct {
    int32_t first, count, end, place[3];
    uint8_t level;
    bool straddles; /* ranks, so that each that wants its moments joins them from its parts' */
    bool listed;
} SourceCell;

/* Cells whose moments are found together. */
typedef struct {
    Pile leaves, parents;
    int64_t level_ends[LEVEL_LIMIT]; /* of the parents, from the finest level up */
    MultipoleMoments work;
} Ascent;

/* It must stay where it is until the team closes. */
typedef struct {
    const Cloud *cloud;
    Translator translator;
    Pile sources;
    Slice *source_slices;
    Ascent own, joined;
    Buffer moments;

    /* For the present targets. */
    Halo point_halo, cell_halo;
    Pile cells, far, near, tasks, descending, candidates;
    int64_t level_ends[LEVEL_LIMIT]; /* of those that descend */
    Buffer sorting, host_keys, points_at_hand, weights_at_hand, moments_at_hand, expansions;
    MultipoleExpansions translation;
    MultipoleSum sum;
} Fast;

/* sources.c. `kernel` has its table on the host. */
LOCAL Status fast_open(Fast *self, const Cloud *cloud, Centres kernel);
LOCAL Status fast_set_order(Fast *self, int order);
/* Finds the moments of one column of weights. */
LOCAL void fast_gather(Fast *self, const double *weights);
LOCAL void fast_release(Fast *self);

/* memory.c. What a rank would hold for so many targets at once, if the points were evenly spread. */
LOCAL double fast_expected_bytes(const Cloud *cloud, Centres kernel, int64_t total, int64_t targets,
                                 int order);
/* What it would hold beyond what it does, at that order. */
LOCAL double fast_more_bytes(const Fast *self, int order);
/* And beyond that, once it has first aimed at its own points. */
LOCAL double fast_first_aim_bytes(const Fast *self, int order);

/* targets.c. The targets, on the device, must stay until the last sum, which follows fast_gather of the same
 * weights. */
COLLECTIVE Status fast_aim(Fast *self, Queries targets);
COLLECTIVE Status fast_sum(Fast *self, const double *weights, double *out, int64_t out_step);

/* What sources.c and targets.c share. The first lists the cells that are `listed`, and clears that. */
LOCAL Status ascent_list(Ascent *ascent, Fast *fast);
LOCAL void ascent_run(Ascent *ascent, const Fast *fast, const double *points, const double *weights,
                      double *moments);
LOCAL Cube cube_at(const CubeFrame *frame, int level, const int32_t place[3]);
