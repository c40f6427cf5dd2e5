/* The kernel's sum over a cloud: the fast one, at an order that sampled rows vouch for, or else the direct
 * one. */
#pragma once
#include "workloads/rbf/fast/fast.h"

enum { SAMPLED_ROWS = 4096 };

/* The team owns its memory, and it must stay where it is. Weights are [columns, count] on the device. */
typedef struct {
    Cloud *cloud;
    int order; /* or 0, for the direct sum */
    Fast fast;
    bool aimed;             /* at the cloud's own points */
    const double *gathered; /* the weights whose moments it has, once those no longer change */
    int64_t chunk;          /* places that all ranks hold at once, for the direct sum */
    double *chunk_points, *chunk_weights, *work;
    int64_t work_values;
    Slice *slices;
    Buffer sums;
} Product;

LOCAL Status product_allocate(Product *self, Cloud *cloud, int64_t total, int64_t work_values);
/* What the fast product would take beyond that, with so many queries at once. */
LOCAL double product_expected_bytes(const Cloud *cloud, const RbfConfig *config, int64_t total,
                                    int64_t queries);
/* Takes the fast product, from that order on or else from the usual one, if there is the memory for it. */
COLLECTIVE Status product_hasten(Product *self, const RbfConfig *config, int order);
/* Takes so many orders more, if there are any, and else the direct product. */
COLLECTIVE Status product_refine(Product *self, int more);
/* Says why it goes on with the direct one. */
LOCAL Status product_give_up(Product *self, const char *why);

/* At the cloud's own points, into [columns, count]. */
COLLECTIVE Status product_multiply(Product *self, const double *weights, double *out);

/* The same, after raising the order until it is within a part of `tolerance` on so many evenly spread rows.
 * Unless it is NULL, `errors` gets [columns, rows] on the host: the direct sum there, less the one in `out`.
 */
COLLECTIVE Status product_verify(Product *self, const double *weights, double tolerance, int rows,
                                 double *out, double *errors);
LOCAL void product_sample(const Cloud *cloud, int rows, int64_t *places);

/* At any queries, into [queries, columns]. The weights must be final. */
COLLECTIVE Status product_evaluate(Product *self, const double *weights, Queries queries, bool fast,
                                   double *out);
