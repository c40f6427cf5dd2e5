/* Chebyshev's basis of some order, and the matrices that turn a far cell's moments into an expansion. */
#pragma once
#include "engine/pile.h"
#include "math/multipole.h"

enum { LEVEL_LIMIT = 32, OFFSET_REACH = 3, OFFSET_SPAN = 2 * OFFSET_REACH + 1 };

/* It must stay where it is until the team closes. */
typedef struct {
    Team *team;
    Centres kernel; /* on the host */
    CubeFrame frame;
    int class_count, classes[MULTIPOLE_CLASSES][3];
    FarCell by_offset[OFFSET_SPAN][OFFSET_SPAN][OFFSET_SPAN];
    int table_count, built, levels[LEVEL_LIMIT]; /* the last: whose each table is */

    Chebyshev basis;
    Translations view;
    int orders[MULTIPOLE_CLASSES];
    Pile degrees, halving, turned;
    Buffer values;
} Translator;

LOCAL void translator_open(Translator *self, Team *team, Centres kernel, CubeFrame frame);
LOCAL Status translator_set_order(Translator *self, int order);
/* Of one table at that order. */
LOCAL double translator_bytes(const Translator *self, int order);

/* Of the distance, if the kernel is one, so that all levels share a table; or else 0. */
LOCAL int translator_power(const Translator *self);
/* Gives a cell of some level its table, which is there after the next translator_build. */
LOCAL void translator_assign(Translator *self, int level, TargetCell *cell);
LOCAL Status translator_build(Translator *self);
