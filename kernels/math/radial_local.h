/* The small systems of radial_local. On a GPU the lanes of a warp solve one together. */
#pragma once
#include "math/lanes.h"
#include "math/radial_search.h"

SHARED_FORMULA double dot_product(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t k = 0; k < count; ++k) sum += a[k] * b[k];
    return sum;
}

/* Gram and Schmidt's method, twice over, on the first `counted` rows of a column-major matrix. The other rows
 * are carried along. Fails if a column is within `noise` of the span of the earlier ones. */
SHARED_FORMULA bool orthonormalise(double *matrix, int64_t rows, int64_t counted, int columns, double noise) {
    for (int j = 0; j < columns; ++j) {
        double *column = matrix + j * rows, before = sqrt(dot_product(column, column, counted));
        for (int turn = 0; turn < 2 * j; ++turn) {
            const double *earlier = matrix + turn % j * rows;
            double overlap = dot_product(earlier, column, counted);
            MEET();
            FOR_LANES(i, 0, rows) column[i] -= overlap * earlier[i];
            MEET();
        }
        double after = sqrt(dot_product(column, column, counted));
        if (!(after > noise * before)) return false;
        MEET();
        FOR_LANES(i, 0, rows) column[i] /= after;
        MEET();
    }
    return true;
}

/* Gauss's elimination with row pivoting. The columns after the first `order` become their solutions. */
SHARED_FORMULA void eliminate(double *matrix, int64_t order, int64_t width) {
    for (int64_t j = 0; j < order; ++j) {
        const double *column = matrix + j * order;
        int64_t pivot = j;
        for (int64_t i = j + 1; i < order; ++i) pivot = fabs(column[i]) > fabs(column[pivot]) ? i : pivot;
        MEET();
        FOR_LANES(c, j, width) {
            double swapped = matrix[c * order + pivot];
            matrix[c * order + pivot] = matrix[c * order + j];
            matrix[c * order + j] = swapped;
        }
        MEET();
        FOR_LANES(c, j + 1, width) matrix[c * order + j] /= column[j];
        MEET();
        for (int64_t c = j + 1; c < width; ++c) {
            double factor = matrix[c * order + j];
            FOR_LANES(i, j + 1, order) matrix[c * order + i] -= factor * column[i];
        }
        MEET();
    }
    for (int64_t j = order - 1; j > 0; --j) {
        for (int64_t c = order; c < width; ++c)
            FOR_LANES(i, 0, j) matrix[c * order + i] -= matrix[c * order + j] * matrix[j * order + i];
        MEET();
    }
}

FORMULA int64_t local_work_values(const Centres *centres, int more_monomials, int64_t pitch,
                                  int64_t columns) {
    int64_t monomials = centres->monomials + more_monomials, order = pitch + monomials;
    return 2 * (int64_t)centres->width + (pitch + 1) * monomials + order * (2 * order + columns + 2);
}

typedef struct {
    const Centres *centres;
    const int32_t *set;
    const double *query;
    int64_t size, order;
    double *basis;  /* [monomials, size + 1], orthonormal on the set; the last row is the query's */
    double *kept;   /* [order + 1, order]: the matrix, and then the query's column */
    double *matrix; /* [order + sides, order] */
} Patch;

/* Lays out the work area and fills the basis. False if the set does not determine the polynomial well enough.
 */
SHARED_FORMULA bool patch_basis(Patch *patch, double *work, double least_noise) {
    const Centres *centres = patch->centres;
    int64_t size = patch->size, order = patch->order = size + centres->monomials;
    patch->basis = work + 2 * (int64_t)centres->width;
    patch->kept = patch->basis + (size + 1) * centres->monomials;
    patch->matrix = patch->kept + order * (order + 1);
    MEET();
    FOR_LANES(axis, 0, centres->width) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < size; ++i) {
            low = fmin(low, centre_at(centres, patch->set[i])[axis]);
            high = fmax(high, centre_at(centres, patch->set[i])[axis]);
        }
        frame_axis(low, high, work + 2 * axis);
    }
    MEET();
    for (int m = 0; m < centres->monomials; ++m) FOR_LANES(i, 0, size + 1)
    patch->basis[m * (size + 1) + i] =
        monomial_at(centres, work, m, i < size ? centre_at(centres, patch->set[i]) : patch->query);
    MEET();
    return orthonormalise(patch->basis, size + 1, size, centres->monomials,
                          fmax(frame_noise(centres->width, work), least_noise));
}

/* Also fills the matrix. */
SHARED_FORMULA bool patch_begin(Patch *patch, double *work, double nugget) {
    if (!patch_basis(patch, work, 0)) return false;
    const Centres *centres = patch->centres;
    int64_t size = patch->size, order = patch->order;
    for (int64_t j = 0; j <= size; ++j) {
        const double *point = j < size ? centre_at(centres, patch->set[j]) : patch->query;
        FOR_LANES(i, j < size ? j : 0, order) {
            double value = i < size ? radial_between(centres, centre_at(centres, patch->set[i]), point)
                                    : patch->basis[(i - size) * (size + 1) + j];
            if (j == size)
                patch->kept[order * order + i] = value;
            else
                patch->kept[j * order + i] = patch->kept[i * order + j] =
                    value +
                    (i == j ? centres->smoothing_scale * centres->smoothing[patch->set[i]] + nugget : 0);
        }
    }
    for (int64_t j = size; j < order; ++j) FOR_LANES(i, size, order) patch->kept[j * order + i] = 0;
    MEET();
    FOR_LANES(k, 0, order * order) patch->matrix[k] = patch->kept[k];
    return true;
}

SHARED_FORMULA void patch_estimate(const RadialLocal *work, Patch *patch, double *scratch, int64_t query) {
    const Centres *centres = patch->centres;
    if (!patch_begin(patch, scratch, 0)) {
        raise_to(&work->faults->flat, 1);
        FOR_LANES(c, 0, work->columns) work->estimate[query * work->columns + c] = NAN;
        return;
    }
    int64_t size = patch->size, order = patch->order, columns = work->columns;
    double *sides = patch->matrix + order * order, *at_query = patch->kept + order * order;
    for (int64_t c = 0; c <= columns; ++c) FOR_LANES(i, 0, order)
    sides[c * order + i] = c == columns ? at_query[i]
                           : i < size   ? work->values[c * centres->count + patch->set[i]]
                                        : 0;
    MEET();
    eliminate(patch->matrix, order, order + columns + (work->variance != NULL));
    FOR_LANES(c, 0, columns + 1) {
        double value = dot_product(sides + c * order, at_query, order);
        if (c < columns) work->estimate[query * columns + c] = value;
        if (c == columns && work->variance)
            work->variance[query] = fmax(radial_at_zero(centres->radial) - value, 0.0);
    }
    double worst = 0;
    FOR_LANES(k, 0, size * columns) {
        int64_t i = k % size, c = k / size;
        double miss = fabs(dot_product(patch->kept + i * order, sides + c * order, order) -
                           work->values[c * centres->count + patch->set[i]]) /
                      work->sizes[c];
        worst = isnan(miss) ? INFINITY : fmax(worst, miss);
    }
    if ((int64_t)bits_of(worst) > work->faults->residual)
        atomic_raise(&work->faults->residual, (int64_t)bits_of(worst));
}

/* Returns the set's new size. */
SHARED_FORMULA int64_t add_anchors(const RadialLocal *work, int32_t *set, int64_t size) {
    for (int m = 0; m < work->search.centres.monomials; ++m) {
        int32_t anchor = (int32_t)marks_slot(work->search.marks, work->anchors[m]);
        bool held = false;
        for (int64_t i = 0; i < size; ++i) held |= set[i] == anchor;
        if (held) continue;
        FOR_LANES(once, 0, 1) set[size] = anchor;
        MEET();
        ++size;
    }
    return size;
}

SHARED_FORMULA void cardinal_store(const RadialSearch *search, int64_t query, const double *weights,
                                   int64_t count, int64_t own) {
    int32_t *set = search->sets + query * search->pitch;
    MEET();
    FOR_LANES(i, 0, search->pitch) {
        search->distances[query * search->pitch + i] = i < count ? weights[i] / sqrt(weights[own]) : 0;
        set[i] = (int32_t)search->keys[set[i]];
    }
}

SHARED_FORMULA void patch_cardinal(const RadialLocal *work, Patch given, double *scratch, int64_t query) {
    Patch *patch = &given;
    const RadialSearch *search = &work->search;
    int32_t *set = search->sets + query * search->pitch;
    int64_t own = 0;
    while (own < search->size && set[own] >= 0) ++own;
    patch->size = own;
    /* The polynomial must be determined without the query, or its function would have no radial part. */
    Centres richer = search->centres;
    richer.monomials += work->more_monomials;
    patch->centres = &richer;
    bool sound = work->more_monomials && patch_basis(patch, scratch, 0.1);
    if (!sound) richer.monomials = search->centres.monomials;
    sound = sound || (own >= richer.monomials && patch_basis(patch, scratch, 1e-2));
    MEET();
    FOR_LANES(i, own, search->pitch) set[i] = (int32_t)marks_slot(search->marks, search->first + query);
    MEET();
    patch->size = sound ? own + 1 : add_anchors(work, set, own + 1);
    /* A touch of smoothing keeps the system definite where the kernel is flat, or two points nearly coincide.
     */
    double nugget = 1e-12 * fabs(radial_at_zero(patch->centres->radial));
    for (int64_t i = 0; i < own; ++i)
        nugget = fmax(nugget, 1e-12 * fabs(radial_between(patch->centres, centre_at(patch->centres, set[i]),
                                                          patch->query)));
    sound = search->own_keys[query] >> 32 && patch_begin(patch, scratch, nugget);
    if (!sound) {
        cardinal_store(search, query, NULL, 0, 0);
        return;
    }
    double *weights = patch->matrix + patch->order * patch->order;
    FOR_LANES(i, 0, patch->order) weights[i] = i == own;
    MEET();
    eliminate(patch->matrix, patch->order, patch->order + 1);
    cardinal_store(search, query, weights, weights[own] > 0 && isfinite(weights[own]) ? patch->size : 0, own);
}

SHARED_FORMULA void solve_patches(const RadialLocal *work, int64_t slot, int64_t slots) {
    const RadialSearch *search = &work->search;
    double *scratch = work->work + slot * local_work_values(&search->centres, work->more_monomials,
                                                            search->pitch, work->columns);
    for (int64_t query = slot; query < search->count; query += slots) {
        Patch patch = {&search->centres, search->sets + query * search->pitch, search_query(search, query),
                       search->size};
        if (search->rule != NEAR_EARLIER)
            patch_estimate(work, &patch, scratch, query);
        else
            patch_cardinal(work, patch, scratch, query);
    }
}

SHARED_FORMULA void radial_variance_one(const RadialVariance *work, int64_t query) {
    double *variance = work->variance + query;
    if (work->dots) {
        *variance = fmax(*variance - work->dots[query], 0.0);
        return;
    }
    const Centres *centres = &work->trend.centres;
    int64_t monomials = centres->monomials;
    const double *overlaps = work->overlaps + query * monomials,
                 *point = work->trend.queries.points + query * centres->width;
    double *factors = work->factors + 2 * query * monomials, *t = factors + monomials;
    for (int m = 0; m < monomials; ++m) t[m] = monomial_at(centres, work->trend.frame, m, point);
    for (int64_t m = monomials - 1; m >= 0; --m) t[m] = dot_product(t, work->basis + m * monomials, m + 1);
    *variance = radial_at_zero(centres->radial);
    for (int m = 0; m < monomials; ++m) {
        double cornered = dot_product(work->corner + m * monomials, t, monomials);
        *variance += t[m] * (cornered - 2 * overlaps[m]);
        factors[m] = overlaps[m] - (cornered - work->sigma * t[m]) / 2;
    }
}
