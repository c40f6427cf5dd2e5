/* Checking and counting reals where they lie, on a device. */
#pragma once
#include "comm/team.h"
#include "math/rows.h"

enum { SURVEY_PARTS = 2048 };

/* Lays out the parts for so many values, and fills in the rest but for `parts`. */
static inline RowsSurvey survey_plan(const double *values, int64_t count) {
    int64_t span = larger(divide_up(count, SURVEY_PARTS), 64);
    return (RowsSurvey){.count = divide_up(count, span), .span = span, .total = count, .values = values};
}

/* Gives the survey of all the values. Where the work has `parts`, it leaves in each the survey of all before
 * it. */
LOCAL Status survey_run(Team *team, RowsSurvey work, Survey *survey);

/* Whether all are finite, and in a range of base/range.h. */
LOCAL bool survey_fits(const Survey *survey, const char *range);
