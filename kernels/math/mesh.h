/* What the kernels of api/mesh.h do for one item. */
#pragma once
#include "api/mesh.h"
#include "math/fft.h"
#include "math/law.h"
#include "math/router.h"
#include "math/rows.h"
#include "math/tree.h"
#include "math/unrolled.h"

FORMULA int bricks_along(const MeshPatch *patch) {
    return (patch->size + BRICK - 1) / BRICK;
}

/* One axis's parts of a node's place in the patch. */
typedef struct {
    int32_t brick;
    int64_t node;
} Along;

/* The index may be up to a period off. */
FORMULA Along along_axis(const MeshPatch *patch, int axis, int index) {
    int64_t size = patch->size, bricks = bricks_along(patch);
    index += index < 0 ? patch->size : index >= patch->size ? -patch->size : 0;
    Along whole = {0, index * (axis == 0   ? size * size
                               : axis == 1 ? size
                                           : 1)},
          bricked = {(int32_t)(index / BRICK *
                               (axis == 0   ? bricks * bricks
                                : axis == 1 ? bricks
                                            : 1)),
                     (int64_t)(index % BRICK) * (axis == 0   ? BRICK_RODS
                                                 : axis == 1 ? BRICK
                                                             : 1)};
    return patch->bricks ? bricked : whole;
}

FORMULA int64_t patch_place(const MeshPatch *patch, Along x, Along y, Along z) {
    return x.node + y.node + z.node +
           (patch->bricks ? (patch->bricks[x.brick + y.brick + z.brick] - 1) * (int64_t)BRICK_NODES : 0);
}

/* A point's nearest node along an axis, and the weights of that and its neighbours. */
typedef struct {
    int node;
    double weights[3];
} Cloud;

/* A coordinate that is not finite is taken for 0, so that it leads nowhere outside the patch. */
FORMULA Cloud cloud_at(const MeshPatch *patch, const double *position, int axis) {
    double x = (position[axis] - patch->origin[axis]) * patch->per_length;
    if (!(x > -1 && x < patch->size + 1)) x = 0;
    double nearest = floor(x + 0.5), d = x - nearest;
    Cloud cloud = {(int)nearest, {(0.5 - d) * (0.5 - d) / 2, 0.75 - d * d, (0.5 + d) * (0.5 + d) / 2}};
    cloud.node += cloud.node < 0 ? patch->size : cloud.node >= patch->size ? -patch->size : 0;
    return cloud;
}

/* The last brick of an axis may be thin, so that a range meets three. */
SHARED_FORMULA void mesh_cover_one(const MeshCover *work, int64_t i) {
    const MeshPatch *patch = &work->patch;
    int32_t bricks[3][3], counts[3] = {0, 0, 0};
    for (int c = 0; c < 3; ++c)
        for (int node = cloud_at(patch, work->position + 3 * i, c).node, k = -work->reach; k <= work->reach;
             ++k) {
            int32_t brick = along_axis(patch, c, node + k).brick;
            if (!counts[c] || (brick != bricks[c][counts[c] - 1] && counts[c] < 3))
                bricks[c][counts[c]++] = brick;
        }
    for (int x = 0; x < counts[0]; ++x)
        for (int y = 0; y < counts[1]; ++y)
            for (int z = 0; z < counts[2]; ++z) {
                int32_t *place = patch->bricks + bricks[0][x] + bricks[1][y] + bricks[2][z];
                if (!atomic_read32(place) && !atomic_swap_if(place, 0, -1))
                    atomic_swap_if(place, -1, 1 + atomic_add32(work->places, 1));
            }
}

SHARED_FORMULA void mesh_route_one(const MeshRoute *work, int64_t brick) {
    const MeshPatch *patch = &work->patch;
    int bricks = bricks_along(patch), x0 = (int)(brick / bricks / bricks) * BRICK,
        y0 = (int)(brick / bricks % bricks) * BRICK, place = patch->bricks[brick] - 1,
        width = (int)smaller(BRICK, patch->size - y0);
    const NodeOwner *planes = work->owners + x0, *lines = work->owners + patch->size + y0;
    for (int x = 0; place >= 0 && x < smaller(BRICK, patch->size - x0); ++x)
        for (int y = 0, end = 0; y < width; y = end) {
            while (end < width && lines[end].rank == lines[y].rank) ++end;
            Rod *rod =
                (Rod *)router_take_many(&work->router, planes[x].rank + lines[y].rank, end - y, sizeof *rod);
            for (int k = y; rod && k < end; ++k, ++rod) {
                rod->in_patch = place * BRICK_RODS + x * BRICK + k;
                rod->in_grid =
                    (planes[x].index * lines[k].lines + lines[k].index) * bricks + (int32_t)(brick % bricks);
            }
        }
}

SHARED_FORMULA void mesh_move_one(const MeshMove *work, int64_t k) {
    const MeshPatch *patch = &work->patch;
    Rod *rod = work->rods + k / BRICK;
    int z = (int)(k % BRICK), along = rod->in_grid % bricks_along(patch) * BRICK + z;
    int64_t in_patch = (int64_t)rod->in_patch * BRICK + z,
            in_grid = (int64_t)(rod->in_grid / bricks_along(patch)) * patch->size + along;
    Precision precision = patch->precision;
    if (along >= patch->size) return;
    switch (work->movement) {
    case PACK_MASSES: rod->masses[z] = ((const int64_t *)patch->values)[in_patch]; break;
    case ADD_MASSES:
        if (rod->masses[z]) atomic_add((int64_t *)work->grid + in_grid, rod->masses[z]);
        break;
    case PACK_ANSWERS: set_real(precision, work->answers, k, real_at(precision, work->grid, in_grid)); break;
    case PLACE_ANSWERS:
        set_real(precision, patch->values, in_patch, real_at(precision, work->answers, k));
        break;
    }
}

SHARED_FORMULA void add_cloud(const MeshPatch *patch, const int node[3], int64_t masses[3][3][3]) {
    UNROLLED for (int x = 0; x < 3; ++x) UNROLLED for (int y = 0; y < 3; ++y)
        UNROLLED for (int z = 0; z < 3; ++z) {
        int64_t place =
            patch_place(patch, along_axis(patch, 0, node[0] + x - 1), along_axis(patch, 1, node[1] + y - 1),
                        along_axis(patch, 2, node[2] + z - 1));
        if (masses[x][y][z]) atomic_add((int64_t *)patch->values + place, masses[x][y][z]);
        masses[x][y][z] = 0;
    }
}

/* In a halo, bodies in a row have one nearest node, and are summed before they meet the others there. */
SHARED_FORMULA void mesh_deposit_one(const MeshDeposit *work, int64_t item) {
    int64_t masses[3][3][3] = {{{0}}}, first = item * CLOUD_RUN;
    int node[3] = {0, 0, 0};
    for (int64_t k = first; k < smaller(first + CLOUD_RUN, work->bodies.count); ++k) {
        int64_t i = work->order ? work->order[k] : k;
        Cloud clouds[3];
        UNROLLED for (int c = 0; c < 3; ++c) clouds[c] =
            cloud_at(&work->patch, work->bodies.position + 3 * i, c);
        if (k > first &&
            (clouds[0].node != node[0] || clouds[1].node != node[1] || clouds[2].node != node[2]))
            add_cloud(&work->patch, node, masses);
        UNROLLED for (int c = 0; c < 3; ++c) node[c] = clouds[c].node;
        double mass = work->bodies.mass[i] * work->weight;
        UNROLLED for (int x = 0; x < 3; ++x) UNROLLED for (int y = 0; y < 3; ++y)
            UNROLLED for (int z = 0; z < 3; ++z) masses[x][y][z] +=
            (int64_t)(mass * clouds[0].weights[x] * clouds[1].weights[y] * clouds[2].weights[z]);
    }
    add_cloud(&work->patch, node, masses);
}

FORMULA void mesh_contrast_one(const MeshContrast *work, int64_t k) {
    set_real(work->precision, work->values, k, ((double)work->sums[k] - work->mean) / work->mean);
}

FORMULA double cloud_window(int64_t number, int64_t size) {
    double angle = M_PI * (double)number / (double)size, sinc = number ? sin(angle) / angle : 1;
    return sinc * sinc * sinc;
}

FORMULA ComplexValue derivative_of(const MeshFilter *work, const Wave *wave) {
    double size = wave->nyquist[0] || wave->nyquist[1] || wave->nyquist[2] ? 0
                  : work->order                                            ? 1 / wave->squared
                                                                           : 1;
    for (int k = 0; k < work->order; ++k) size *= (double)wave->number[work->axes[k]];
    ComplexValue factor = {work->order == 1 ? 0 : size, work->order == 1 ? size : 0};
    return factor;
}

FORMULA void mesh_filter_strand(const MeshFilter *work, int64_t number) {
    const GridBox *box = &work->modes;
    int64_t size = box->grid.length[0];
    Strand strand = strand_begin(box, number);
    Wave wave = wave_at(&box->grid, strand.at);
    double across = cloud_window(wave.number[1], size) * cloud_window(wave.number[2], size),
           width = 2 * M_PI * work->smoothing / (double)size;
    for (; strand.left; strand_next(box, &strand)) {
        wave_move(&wave, &box->grid, strand.at);
        double window = across * cloud_window(wave.number[0], size);
        ComplexValue factor = {0, 0};
        if (wave.squared > 0 && work->kind == FILTER_GREEN)
            factor.re = exp(-width * width * wave.squared) / (wave.squared * window * window);
        if (wave.squared > 0 && work->kind == FILTER_DERIVATIVE) factor = derivative_of(work, &wave);
        if (work->kind == FILTER_INTERLACE) {
            double angle = -M_PI * (double)(wave.number[0] + wave.number[1] + wave.number[2]) / (double)size,
                   re = cos(angle), im = sin(angle);
            ComplexValue own = mode_at(box, strand.place), next = mode_at(box, strand.place + box->item_step);
            set_mode(box, strand.place, own.re + next.re * re - next.im * im,
                     own.im + next.re * im + next.im * re);
            factor.re = 0.5 / window;
        }
        multiply_mode(box, strand.place, work->factor * factor.re, work->factor * factor.im);
    }
}

/* The clouds' mean of the potential over the plane across `axis` at each of seven nodes along it. */
SHARED_FORMULA void plane_means(const MeshPatch *patch, const Cloud clouds[3], int axis, double means[7]) {
    int second = axis == 0 ? 1 : 0, third = axis == 2 ? 1 : 2;
    UNROLLED for (int k = 0; k < 7; ++k) {
        Along along = along_axis(patch, axis, clouds[axis].node + k - 3);
        means[k] = 0;
        UNROLLED for (int y = 0; y < 3; ++y) UNROLLED for (int z = 0; z < 3; ++z) {
            int64_t place = patch_place(patch, along, along_axis(patch, second, clouds[second].node + y - 1),
                                        along_axis(patch, third, clouds[third].node + z - 1));
            means[k] = fma(clouds[second].weights[y] * clouds[third].weights[z],
                           real_at(patch->precision, patch->values, place), means[k]);
        }
    }
}

SHARED_FORMULA void mesh_pull_one(const MeshPull *work, int64_t k) {
    const BodyColumns *bodies = &work->bodies;
    int64_t i = work->order[k];
    double a[3] = {0, 0, 0}, potential = 0, means[7];
    Cloud clouds[3];
    UNROLLED for (int c = 0; c < 3; ++c) clouds[c] = cloud_at(&work->patch, bodies->position + 3 * i, c);
    UNROLLED for (int c = 0; c < 3; ++c) {
        plane_means(&work->patch, clouds, c, means);
        UNROLLED for (int x = 0; x < 3; ++x) {
            a[c] -= clouds[c].weights[x] * (8 * (means[x + 3] - means[x + 1]) - (means[x + 4] - means[x]));
            if (c == 0) potential += clouds[c].weights[x] * means[x + 2];
        }
        bodies->acceleration[3 * i + c] = a[c] *= work->scale * work->patch.per_length / 12;
        if (work->copy) work->copy[3 * i + c] = a[c];
    }
    if (work->with_potential)
        bodies->potential[i] = work->scale * potential + work->constant + work->own * bodies->mass[i];
    raise_to(work->tallies + PULL_MOST, (int64_t)bits_of(square_of(a)));
    if (row_number(bodies->rows, i) % work->apart == 0)
        atomic_add(work->tallies + PULL_LOGS, rough_log_f64(square_of(a)));
}

FORMULA void mesh_square_one(const MeshSquare *work, int64_t k) {
    double value = real_at(work->precision, work->values, k);
    set_real(work->precision, work->sums, k,
             real_at(work->precision, work->sums, k) + work->factor * value * value);
}

FORMULA void mesh_displace_one(const MeshDisplace *work, int64_t i) {
    const MeshPatch *patch = &work->patch;
    int64_t row = row_number(work->bodies.rows, i);
    int node[3] = {(int)(row / patch->size / patch->size), (int)(row / patch->size % patch->size),
                   (int)(row % patch->size)};
    if (!patch->values) {
        for (int c = 0; c < 3; ++c) work->bodies.position[3 * i + c] = node[c] / patch->per_length;
        return;
    }
    double value = real_at(patch->precision, patch->values,
                           patch_place(patch, along_axis(patch, 0, node[0]), along_axis(patch, 1, node[1]),
                                       along_axis(patch, 2, node[2])));
    work->bodies.position[3 * i + work->axis] += work->distance * value;
    work->bodies.velocity[3 * i + work->axis] += work->speed * value;
}
