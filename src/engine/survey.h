/* Checking and counting reals where they lie, on a device or in an input. */
#pragma once
#include "engine/camera.h"
#include "engine/convert.h"
#include "math/rows.h"

enum { SURVEY_PARTS = 2048 };

/* Lays out the parts for so many values, and fills in the rest but for `parts`. */
static inline RowsSurvey survey_plan_view(RowsView values, int64_t count) {
    int64_t span = larger(divide_up(count, SURVEY_PARTS), 64);
    return (RowsSurvey){.count = divide_up(count, span), .span = span, .total = count, .values = values};
}
static inline RowsSurvey survey_plan(const double *values, int64_t count) {
    return survey_plan_view(view_of(values, ELEMENT_F64, 1), count);
}

/* Gives the survey of all the values. Where the work has `parts`, it leaves in each the survey of all before
 * it. */
LOCAL Status survey_run(Team *team, RowsSurvey work, Survey *survey);

/* These take this rank's even share of an array, and refuse a value that its spec does not allow. The first
 * is for one column, and the second for up to three. */
LOCAL Status array_survey(Team *team, const Array *array, Survey *survey);
/* The box round all ranks' shares, which is inside out if there are no rows. */
COLLECTIVE Status array_box(Team *team, const Array *array, Box *box);
