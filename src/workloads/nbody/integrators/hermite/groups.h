/* All the close groups among Hermite's bodies.
 *
 * A group's centre takes block steps as a point. After each, the host brings the members up to that time
 * under the tides of the neighbours. What the members' separate places did to those neighbours, and to the
 * centre, is then added to them. So the block steps never see a quick orbit, and energy and momentum are
 * still kept. */
#pragma once
#include "workloads/nbody/integrators/hermite/blocks.h"

typedef struct Groups Groups;

/* The team owns the memory. */
LOCAL Status groups_create(Groups **groups, Blocks *blocks);
/* Follows a block step, which for tick 0 is that of the last meeting. It leaves the forces up to date, unless
 * this is the last tick before the next meeting. */
COLLECTIVE Status groups_follow(Groups *self, int64_t tick);
/* Precedes a meeting: undoes the groups, and sets how close bodies must be for the next. */
LOCAL Status groups_end(Groups *self);
