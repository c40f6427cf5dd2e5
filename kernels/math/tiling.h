/* What the kernels of api/agents.h that know of tiles do to item i. */
#pragma once
#include "math/agents.h"
#include "math/router.h"

typedef struct {
    int along[3];
} TilePlace;

SHARED_FORMULA TilePlace agent_place(const TileMap *map, Precision precision, RecordColumns columns,
                                     int64_t i) {
    const CellGrid *lattice = &map->lattice;
    TilePlace place = {{0, 0, 0}};
    for (int d = 0; d < 3; ++d) {
        if (d >= lattice->dimensions) continue;
        double at =
            (agent_position(precision, columns, i, d) * lattice->per_length[d] + lattice->first_span[d]) *
            map->fine;
        int64_t end = (int64_t)lattice->spans[d] * map->fine, length = (int64_t)lattice->cells[d] * map->fine,
                whole = at >= (double)end ? end - 1
                        : at > 0          ? (int64_t)at
                                          : 0;
        place.along[d] = (int)(whole < length ? whole : whole % length);
    }
    return place;
}

/* An axis that the tile has whole has no edges. */
SHARED_FORMULA int tile_depth(const TileMap *map, const CellBox *tile, TilePlace place) {
    int depth = ANY_DEPTH;
    for (int d = 0; d < 3; ++d) {
        int inside = place.along[d] - tile->low[d], reach = map->reach[d];
        inside = (int)smaller(inside, tile->size[d] - 1 - inside);
        if (inside < 0) return -1;
        if (inside < 4 * (int64_t)reach && tile->size[d] < map->lattice.cells[d] * map->fine)
            depth = (int)smaller(depth, (int64_t)inside * DEPTH_A_REACH / reach);
    }
    return depth;
}

SHARED_FORMULA bool agent_is_inmost(const AgentSort *sort, int64_t row) {
    bool inside = true;
    for (int d = 0; d < sort->layout.dimensions; ++d) {
        double position = agent_position(sort->layout.precision, sort->from, row, d);
        inside &= (position >= sort->inmost[d][0]) & (position < sort->inmost[d][1]);
    }
    return inside;
}

/* The inmost are deep enough for every choice that is made by depth. */
SHARED_FORMULA int agent_depth(const AgentSort *sort, int64_t row) {
    if (agent_is_inmost(sort, row)) return ANY_DEPTH;
    return tile_depth(&sort->map, &sort->map.own,
                      agent_place(&sort->map, sort->layout.precision, sort->from, row));
}

SHARED_FORMULA bool place_reaches(const TileMap *map, int axis, int64_t place, int low, int high) {
    int64_t first = place - map->reach[axis], last = place + map->reach[axis],
            length = (int64_t)map->lattice.cells[axis] * map->fine;
    return low < high && ((last >= low && first < high) ||
                          (map->lattice.wraps[axis] && (last - length >= low || first + length < high)));
}

SHARED_FORMULA void agents_route_one(const AgentSort *sort, int64_t i) {
    const TileMap *map = &sort->map;
    if (agent_is_inmost(sort, i)) return;
    TilePlace place = agent_place(map, sort->layout.precision, sort->from, i);
    int depth = tile_depth(map, &map->own, place), firsts[32], ends[32], waiting = depth < DEPTH_A_REACH;
    if (!sort->router.outbox && depth <= sort->deepest) atomic_add(&sort->notes[map->ranks], 1);
    firsts[0] = 0, ends[0] = map->ranks;
    while (waiting--) {
        int first = firsts[waiting], end = ends[waiting], middle = (first + end) / 2;
        if (end - first > 1) {
            TileCut cut = map->cuts[middle];
            int along = cut.axis == 0 ? place.along[0] : cut.axis == 1 ? place.along[1] : place.along[2];
            if (place_reaches(map, cut.axis, along, cut.low, cut.at))
                firsts[waiting] = first, ends[waiting++] = middle;
            if (place_reaches(map, cut.axis, along, cut.at, cut.high))
                firsts[waiting] = middle, ends[waiting++] = end;
        } else if (first != sort->router.rank) {
            char *record = router_take(&sort->router, first, sort->layout.record_bytes);
            if (record)
                record_pack(&sort->layout, record, sort->from, i);
            else
                raise_to(&sort->notes[first], 1 + tile_depth(map, &map->tiles[first], place));
        }
    }
}

SHARED_FORMULA void agents_bin_one(const AgentSort *sort, int64_t i) {
    if (i == 0) sort->cell_count[-1] = sort->first_row;
    if (sort->deepest < ANY_DEPTH && agent_depth(sort, i) > sort->deepest)
        sort->cell[i] = -1;
    else
        agent_bin(sort, i);
}

/* The last item is only there to end the sums. */
SHARED_FORMULA void agents_choose_one(const AgentSort *sort, int64_t i) {
    int64_t row = sort->first_row + i,
            end = sort->cell_start ? sort->cell_start[tile_volume(&sort->grid.held)] : sort->count - 1;
    int depth = row < end ? agent_depth(sort, row) : -1;
    sort->cell[i] = depth >= sort->shallowest && depth <= sort->deepest;
}

SHARED_FORMULA void agents_enlist_one(const AgentSort *sort, int64_t i) {
    if (sort->cell[i]) sort->rows[sort->arrival[i]] = (int32_t)(sort->first_row + i);
}

SHARED_FORMULA int32_t *agent_crowd(const AgentWeighing *work, int64_t i) {
    return &work->crowds[key_slot((uint64_t)agent_cell(&work->grid, work->precision, work->from, i),
                                  work->crowd_count)];
}

SHARED_FORMULA void agents_crowd_one(const AgentWeighing *work, int64_t i) {
    atomic_add32(agent_crowd(work, i), 1);
}

SHARED_FORMULA void agents_weigh_one(const AgentWeighing *work, int64_t i) {
    const TileMap *map = &work->map;
    int64_t stands_for = smaller(work->stride, work->rows - i * work->stride),
            row = i * work->stride + key_slot((uint64_t)i, stands_for), cells = 1, node = 0;
    TilePlace place = agent_place(map, work->precision, work->from, row);
    int first = 0, end = map->ranks;
    for (int level = 0; level < work->level; ++level) {
        int middle = (first + end) / 2;
        if (end - first == 1) return;
        bool upper = place.along[map->cuts[middle].axis] >= map->cuts[middle].at;
        *(upper ? &first : &end) = middle;
        node = 2 * node + upper;
    }
    /* The cells around an agent's own are taken to be as crowded as the part of that which is held. */
    int64_t seen = 1;
    for (int d = 0; d < work->grid.dimensions; ++d) {
        int64_t low = place.along[d] - place.along[d] % map->fine, held = work->held.low[d],
                part = smaller(low + map->fine, held + work->held.size[d]) - larger(low, held);
        cells *= 3 * (int64_t)map->fine;
        seen *= part > 0 ? part : map->fine;
    }
    int64_t cost = AGENT_COST + (work->grid.dimensions ? cells * (*agent_crowd(work, row) - 1) / seen : 0);
    const CellBox *tile = &map->tiles[first];
    for (int d = 0; d < map->lattice.dimensions; ++d) {
        int64_t bin = work->level < 0 ? i % work->bins
                                      : (place.along[d] - tile->low[d]) * smaller(work->bins, tile->size[d]) /
                                            tile->size[d];
        atomic_add(&work->load[(3 * node + d) * work->bins + bin], cost * stands_for);
    }
}
