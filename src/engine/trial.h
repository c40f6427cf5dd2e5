/* Timing a little work on a team of one:
 *
 *   Trial trial = {alone};
 *   while (trial_again(&trial)) LAUNCH(...);
 *   TRY(trial.status); */
#pragma once
#include "comm/team.h"

typedef struct {
    Team *alone;
    Status status;
    double seconds; /* of the fastest run, and above 0 */
    int runs;
    double start;
} Trial;

/* Waits for the last run, and says whether to make another. */
LOCAL bool trial_again(Trial *trial);
