/* Whether f32 keeps enough of the positions. A pair at distance d, a distance R from the frame's origin, has
 * a force error of about 1e-7 R / d. So the bodies most at risk get their forces in f64, from both the true
 * and the rounded positions. */
#pragma once
#include "workloads/nbody/system.h"

enum { ROUNDING_BUCKETS = 2048, ROUNDING_BATCH = 64 };

typedef struct {
    Team *team;
    BodiesRounding work;
    int64_t total; /* bodies */
    int64_t *rows; /* [2 ROUNDING_BUCKETS], on the host */
} Rounding;

/* It follows the forces' own. The team owns the memory. */
LOCAL Status rounding_allocate(Rounding *self, const BodySystem *bodies);

/* Call it when the forces are those of the positions. If one is wrong by over 1e-3, `flaw` says so, and else
 * is left as it is. */
COLLECTIVE Status rounding_check(Rounding *self, char flaw[MESSAGE_LIMIT]);
