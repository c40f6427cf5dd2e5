/* What the kernels of api/grids.h that paint do to item i. */
#pragma once
#include "api/grids.h"
#include "math/agents.h"
#include "math/totals.h"

/* Above 0, so that pixels can be compared as signed numbers. NaN is not painted. */
FORMULA int64_t paint_key(double value) {
    return value != value ? 0 : (int64_t)(ordered_bits(value) >> 1);
}

SHARED_FORMULA double column_number(NumberColumn column, int64_t i) {
    if (!column.bytes) return 0;
    if (!column.integer) return real_at(column.bytes == 4 ? F32 : F64, column.values, i);
    return column.bytes == 4 ? ((const int32_t *)column.values)[i]
                             : (double)((const int64_t *)column.values)[i];
}

SHARED_FORMULA void paint_cells_one(const PaintWork *work, int64_t i) {
    const GridWindow *window = &work->window;
    int64_t pixel[2] = {i % work->width, i / work->width}, at = window->origin, key = 0;
    for (int d = 0; d < 2; ++d) {
        double position = work->corner[d] + ((double)pixel[d] + 0.5) * work->pixel;
        int cell = span_along(&window->lattice, d, position), within = cell - window->own.low[d];
        if (position < 0 || position >= work->box[d] || within < 0 || within >= window->own.size[d]) return;
        at += cell * window->pitch[d];
    }
    for (int z = window->own.low[2]; z < window->own.low[2] + window->own.size[2]; ++z)
        key = larger(key, paint_key(column_number(work->shown, at + z * window->pitch[2])));
    work->pixels[i] = key;
}

SHARED_FORMULA void paint_agents_one(const PaintWork *work, int64_t i) {
    int64_t first[2], end[2], key = paint_key(column_number(work->shown, i));
    for (int d = 0; d < 2; ++d) {
        double position = d < work->dimensions ? agent_position(work->precision, work->agents, i, d)
                                               : work->box[d] / 2,
               low = work->snaps ? floor(position / work->side[d]) * work->side[d]
                                 : position - work->side[d] / 2,
               from = (low - work->corner[d]) / work->pixel,
               to = (low + work->side[d] - work->corner[d]) / work->pixel,
               pixels = d ? work->height : work->width;
        if (to <= 0 || from >= pixels) return;
        first[d] = (int64_t)fmin(fmax(ceil(from - 0.5), 0.0), pixels - 1);
        end[d] = larger((int64_t)fmin(ceil(to - 0.5), pixels), first[d] + 1);
    }
    for (int64_t y = first[1]; y < end[1]; ++y)
        for (int64_t x = first[0]; x < end[0]; ++x) raise_to(&work->pixels[y * work->width + x], key);
}

SHARED_FORMULA void paint_survey_one(const PaintWork *work, int64_t i) {
    for (int d = 0; d < work->dimensions; ++d) {
        double position = agent_position(work->precision, work->agents, i, d);
        if (position != floor(position)) raise_to(work->pixels, 1);
    }
}
