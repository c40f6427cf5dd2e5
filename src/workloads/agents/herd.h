/* A rank's agents on its device: the columns that hold them now, and those that the next pass writes. */
#pragma once
#include "comm/team.h"

typedef struct {
    Team *team;
    const RecordLayout *layout;
    int64_t count;
    AgentColumns now, next;
    Buffer buffers[2];
    int current; /* the buffer of `now` */
} Herd;

/* Makes room for so many rows in `next`, whose contents are lost. */
Status herd_reserve_next(Herd *herd, int64_t rows);
/* Makes room in `now`, keeping its `count` rows. */
Status herd_grow(Herd *herd, int64_t rows);
void herd_swap(Herd *herd);
/* Frees `next`, for a model that changes its agents only in place. */
Status herd_drop_next(Herd *herd);
