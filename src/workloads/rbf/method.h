/* Which way a job is fitted, and the memory that this takes. */
#pragma once
#include "comm/comm.h"
#include "workloads/rbf/local.h"

typedef enum { FIT_DENSE, FIT_ITERATIVE, FIT_LOCAL, FIT_GIVEN } FitKind;

typedef struct {
    FitKind kind;
    Centres shape; /* its counts only */
    int columns, neighbors;
    int64_t queries;
    bool with_variance, chooses_epsilon;
    int64_t patch; /* points on which epsilon is chosen, unless a dense fit uses all */
} Method;

/* Settles `solver`. Collective. */
Status method_choose(Method *method, RbfConfig *config, const Inputs *inputs, int64_t count, int64_t queries,
                     Comm *comm, const Device *device);
const char *method_name(const Method *method);

/* How one rank spends its budget. */
typedef struct {
    int64_t tile_values, batch; /* queries */
    double scratch_bytes;       /* bytes of scratch for local solves */
    double bytes;
} Allowance;

Allowance method_allowance(const Method *method, double share, double budget);
