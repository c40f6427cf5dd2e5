#pragma once
#include "api/radau.h"
#include "base/status.h"

typedef struct {
    RadauTables steps;
    double track[RADAU_NODES][RADAU_NODES]; /* what g[k] adds to a Track's term 3 + j, over h², as [j][k] */
} Ias15Tables;

LOCAL void ias15_tables(Ias15Tables *tables);
