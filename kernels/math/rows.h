/* What the kernels of api/rows.h do for one item. */
#pragma once
#include "api/rows.h"
#include "math/real.h"

FORMULA int64_t row_number(RowNumbers rows, int64_t i) {
    return rows.listed ? rows.listed[i] : rows.first + i;
}

FORMULA void rows_pick_one(const RowsPick *work, int64_t item) {
    int64_t k = work->listed ? count_below(work->wanted, work->wanted_count - 1, work->listed[item]) : item,
            i = work->listed ? item : work->wanted[k] - work->held.first;
    if (work->listed ? work->wanted[k] != work->listed[i] : i < 0 || i >= work->held.count) return;
    memcpy(work->picked + work->width * k, work->vectors + work->width * i, work->width * sizeof(double));
}

FORMULA void rows_copy_one(const RowsCopy *work, int64_t k) {
    if (work->limit && k >= *work->limit) return;
    int64_t from = work->from_rows[k], to = work->to_rows ? work->to_rows[k] : k;
    for (int w = 0; w < work->words; ++w) work->to[to * work->words + w] = work->from[from * work->words + w];
}

FORMULA void rows_add_one(const RowsAdd *work, int64_t k) {
    work->to[k] += work->from[k];
}

FORMULA int64_t view_index(const RowsView *view, int64_t row, int64_t column) {
    return (view->rows ? view->rows[row] : row) * view->row_step + column * view->column_step;
}
FORMULA bool view_has_integers(const RowsView *view) {
    return view->element == ELEMENT_I64 || view->element == ELEMENT_I32;
}
FORMULA int64_t view_integer(const RowsView *view, int64_t index) {
    return view->element == ELEMENT_I64 ? ((const int64_t *)view->base)[index]
                                        : ((const int32_t *)view->base)[index];
}
FORMULA double view_real(const RowsView *view, int64_t index) {
    return view_has_integers(view) ? (double)view_integer(view, index)
                                   : real_at(view->element == ELEMENT_F32 ? F32 : F64, view->base, index);
}

/* Returns whether the number is, or would be, new there. */
FORMULA bool view_set(const RowsView *view, int64_t index, double real, int64_t integer, bool writes) {
    if (view->element == ELEMENT_F32) real = (float)real;
    if (!writes)
        return view_has_integers(view) ? view_integer(view, index) != integer
                                       : bits_of(view_real(view, index)) != bits_of(real);
    if (view->element == ELEMENT_I64)
        ((int64_t *)view->base)[index] = integer;
    else if (view->element == ELEMENT_I32)
        ((int32_t *)view->base)[index] = (int32_t)integer;
    else
        set_real(view->element == ELEMENT_F32 ? F32 : F64, view->base, index, real);
    return true;
}

FORMULA void note_finding(const RowsConvert *work, int finding) {
    if (!work->findings[finding]) work->findings[finding] = 1;
}

FORMULA void rows_convert_one(const RowsConvert *work, int64_t k) {
    int64_t row = k / work->columns, column = k % work->columns, at = view_index(&work->from, row, column);
    Element element = work->to.element;
    bool whole = view_has_integers(&work->from), wants_whole = view_has_integers(&work->to);
    double given = view_real(&work->from, at), real = given - (column < 3 ? work->origin[column] : 0);
    if (work->factor != 0) real *= work->factor;
    double limit = element == ELEMENT_I32                  ? 0x1p31 - 1
                   : element == ELEMENT_F32                ? whole ? 0x1p24 : 0x1.fffffep127
                   : work->to.base && whole != wants_whole ? 0x1p53 - 1
                                                           : INFINITY;
    if (fabs(real) > limit || (wants_whole && real != trunc(real)) ||
        (work->checks && !(real >= work->low && real <= work->high))) {
        note_finding(work, FOUND_REFUSED);
    } else if (work->to.base) {
        int64_t integer = whole ? view_integer(&work->from, at) : wants_whole ? (int64_t)real : 0;
        bool changed =
            view_set(&work->to, view_index(&work->to, row, column), real, integer, !work->compares);
        if (work->compares) note_finding(work, changed ? FOUND_CHANGED : FOUND_UNCHANGED);
    }
}

FORMULA Survey survey_of_nothing(void) {
    Survey survey = {0, 0, INFINITY, INFINITY, -INFINITY, -INFINITY, 0};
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
    if (next->least_size < survey->least_size) survey->least_size = next->least_size;
}

FORMULA Survey survey_of_values(const RowsView *values, int64_t first, int64_t end) {
    Survey survey = survey_of_nothing();
    for (int64_t k = first; k < end; ++k) {
        double value = view_real(values, k * values->row_step);
        Survey one = {
            value > 0, !isfinite(value), value != 0 ? fabs(value) : INFINITY, value, value, -INFINITY, 0};
        survey_append(&survey, &one);
    }
    return survey;
}

FORMULA void rows_survey_one(const RowsSurvey *work, int64_t part) {
    work->parts[part] =
        survey_of_values(&work->values, part * work->span, smaller((part + 1) * work->span, work->total));
}
