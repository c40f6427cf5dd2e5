/* Which bodies should be a group. Its perturbation is the tide across it over its own pull: the sum of
 * 2 (m / M) (size / d)³ over its neighbours. A light one counts as if it had the group's mass, since it needs
 * the members' separate forces just as much. */
#pragma once
#include "workloads/nbody/integrators/hermite/regularised.h"

typedef struct {
    const GravityLaw *law;
    double close;  /* the distance within which bodies may be grouped */
    double limit;  /* of the perturbation at which they are */
    int64_t total; /* of the bodies */
    /* A current neighbour as the group that it is. */
    Group (*open)(const void *context, const Neighbour *body);
    const void *context;
} Grouping;

/* What a search has found round a body. */
typedef struct {
    const Neighbourhood *around;
    bool crowded; /* it would have gone farther */
} Surroundings;

/* How far to search round a group, or a single body. */
LOCAL double grouping_reach(const Grouping *rules, const Group *group);

/* Fills in the perturbers and the slow-down for a step that has just ended. Returns false if there are no
 * tides that matter. */
LOCAL bool grouping_find_tides(const Grouping *rules, const Group *group, Surroundings found, Tides *tides);

/* Returns how many groups should take its place: none, if it is to stay. They may take in current neighbours.
 */
LOCAL int grouping_review(const Grouping *rules, const Group *group, Surroundings found,
                          Group next[GROUP_LIMIT]);

/* The longest step in which no neighbour can close in on it, and it cannot spread out to one. */
LOCAL double grouping_longest_step(const Grouping *rules, const Group *group, Surroundings found);
