/* Which chunks a rank draws in each round. A round is a stretch of all the chunks, which the ranks share:
 * first those that only add to the sums, which a checkpoint can hold, and then those with stored paths. */
#pragma once
#include "comm/team.h"

/* What one rank has room for. */
typedef struct {
    int64_t slots;            /* see PathNeeds */
    int64_t storing, summing; /* chunks in a round of each sort */
    int buffers;              /* for stored paths: 2 if they are written while the next are drawn */
    int64_t work_bytes, buffer_bytes, integral_bytes;
    double bytes; /* all of those, the tables and the sums */
} Room;

int64_t chunks_holding(const PathModel *model, int64_t paths);

/* `pace` is how many samples a round should have at most. */
Room room_find(const PathModel *model, int64_t keep, PathNeeds needs, double pace, double share,
               double budget);

typedef struct {
    Slice chunks;
    int64_t size, rounds;
    double *counts; /* [ranks]: each one's chunks in a whole round */
} Stretch;

typedef struct {
    const Comm *comm;
    Stretch storing, summing;
} PathRounds;

/* Collective. */
Status rounds_plan(PathRounds *rounds, const PathModel *model, int64_t keep, Room room, Team *team);
/* Leaves out the first so many chunks of those that are not stored. */
void rounds_skip(PathRounds *rounds, int64_t chunks);
Slice rounds_chunks(const PathRounds *rounds, int64_t round);
