/* What the kernels of api/rows.h do for one item. */
#pragma once
#include "api/rows.h"
#include "math/portable.h"

FORMULA int64_t row_number(RowNumbers rows, int64_t i) {
    return rows.listed ? rows.listed[i] : rows.first + i;
}

/* How many of the rising values are below `value`. */
FORMULA int64_t count_below(const int64_t *values, int64_t count, int64_t value) {
    int64_t low = 0;
    while (low < count) {
        int64_t middle = low + (count - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

FORMULA void rows_pick_one(const RowsPick *work, int64_t item) {
    int64_t k = work->listed ? count_below(work->wanted, work->wanted_count - 1, work->listed[item]) : item,
            i = work->listed ? item : work->wanted[k] - work->held.first;
    if (work->listed ? work->wanted[k] != work->listed[i] : i < 0 || i >= work->held.count) return;
    for (int c = 0; c < 3; ++c) work->picked[3 * k + c] = work->vectors[3 * i + c];
}

FORMULA void rows_copy_one(const RowsCopy *work, int64_t k) {
    if (work->limit && k >= *work->limit) return;
    int64_t from = work->from_rows[k], to = work->to_rows ? work->to_rows[k] : k;
    for (int w = 0; w < work->words; ++w) work->to[to * work->words + w] = work->from[from * work->words + w];
}

FORMULA void rows_add_one(const RowsAdd *work, int64_t k) {
    work->to[k] += work->from[k];
}

FORMULA Survey survey_of_nothing(void) {
    Survey survey = {0, 0, 0, INFINITY, -INFINITY, -INFINITY, 0};
    return survey;
}

FORMULA void survey_append(Survey *survey, const Survey *next) {
    bool rises = next->most > survey->most;
    double lower = rises ? survey->most : next->most, second = rises ? next->second : survey->second;
    survey->second = lower > second ? lower : second;
    if (rises) survey->most = next->most, survey->positive_before = survey->positive + next->positive_before;
    if (next->least < survey->least) survey->least = next->least;
    survey->positive += next->positive;
    survey->not_finite += next->not_finite;
    survey->changed += next->changed;
}

FORMULA Survey survey_of_values(const double *values, const double *before, int64_t first, int64_t end) {
    Survey survey = survey_of_nothing();
    for (int64_t k = first; k < end; ++k) {
        double value = values[k];
        Survey one = {value > 0,
                      !isfinite(value),
                      before && bits_of(before[k]) != bits_of(value),
                      value,
                      value,
                      -INFINITY,
                      0};
        survey_append(&survey, &one);
    }
    return survey;
}

FORMULA void rows_survey_one(const RowsSurvey *work, int64_t part) {
    work->parts[part] = survey_of_values(work->values, work->before, part * work->span,
                                         smaller((part + 1) * work->span, work->total));
}
