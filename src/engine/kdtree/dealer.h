/* Sending queries to where the points near them are, and their answers back. However the queries lie, each
 * rank gets at most 4/3 of its share of them, among at most four times its share of the points. */
#pragma once
#include "engine/kdtree/kdtree.h"
#include "engine/route.h"

/* It starts zeroed, and must stay where it is until the team closes. */
typedef struct {
    const KdTree *tree;
    Route route;
    double *ends; /* see KdDeal */
    Buffer leaves, tickets, tallies, answers;
    int64_t count;
} Dealer;

/* Replaces this rank's queries by those that it is to answer. Both are on the device, in rows of `width`. */
COLLECTIVE Status dealer_send(Dealer *self, const KdTree *tree, int width, Queries *queries);
/* Takes rows of so many words for the second, and gives them for the first. */
COLLECTIVE Status dealer_reply(Dealer *self, const double *answers, int words, double *out);
