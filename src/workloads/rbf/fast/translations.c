/* A matrix holds the kernel's Chebyshev coefficients in the target's coordinates x and the source's y. The
 * kernel depends on x − y alone, so it is sampled on a grid of those differences, and each axis is then
 * expanded. */
#include "workloads/rbf/fast/translations.h"
#include "math/radial.h"
#include <stdlib.h>

enum { SYMMETRIES = 48, SHARED_LEVEL = 8, NODE_LIMIT = 2 * MULTIPOLE_ORDER_LIMIT };
static const int permutations[6][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}};

/* A class has its offsets in falling order. Bit i of a symmetry reflects the class's axis i. */
static void classify(Translator *self, const int offset[3]) {
    int p = 0, sizes[3], signs = 0, kind = 0;
    while (abs(offset[permutations[p][0]]) < abs(offset[permutations[p][1]]) ||
           abs(offset[permutations[p][1]]) < abs(offset[permutations[p][2]]))
        ++p;
    for (int i = 0; i < 3; ++i) {
        sizes[i] = abs(offset[permutations[p][i]]);
        signs |= (offset[permutations[p][i]] < 0) << i;
    }
    if (sizes[0] < 2) return;
    while (kind < self->class_count && memcmp(self->classes[kind], sizes, sizeof sizes) != 0) ++kind;
    if (kind == self->class_count) memcpy(self->classes[self->class_count++], sizes, sizeof sizes);
    self->by_offset[offset[0] + OFFSET_REACH][offset[1] + OFFSET_REACH][offset[2] + OFFSET_REACH] =
        (FarCell){.kind = (int16_t)kind, .symmetry = (int16_t)(8 * p + signs)};
}

void translator_open(Translator *self, Team *team, Centres kernel, CubeFrame frame) {
    *self = (Translator){.team = team, .kernel = kernel, .frame = frame};
    for (int k = 0; k < OFFSET_SPAN * OFFSET_SPAN * OFFSET_SPAN; ++k) {
        int offset[3] = {k % OFFSET_SPAN - OFFSET_REACH, k / OFFSET_SPAN % OFFSET_SPAN - OFFSET_REACH,
                         k / OFFSET_SPAN / OFFSET_SPAN - OFFSET_REACH};
        if ((frame.dimensions > 1 || !offset[1]) && (frame.dimensions > 2 || !offset[2]))
            classify(self, offset);
    }
}

/* Across a gap of g sides, the terms fall by a factor of exp(asinh 2g) a degree. */
static int class_order(const int sizes[3], int order) {
    double gap2 = 0;
    for (int axis = 0; axis < 3; ++axis) gap2 += pow(fmax(sizes[axis] - 1, 0), 2);
    return (int)fmin(ceil(order * asinh(2) / asinh(2 * sqrt(gap2))) + 1, order);
}

static int64_t matrix_values(int terms) {
    return divide_up(terms, MULTIPOLE_PANEL) * MULTIPOLE_PANEL * terms;
}

double translator_bytes(const Translator *self, int order) {
    int64_t values = 0;
    for (int kind = 0; kind < self->class_count; ++kind)
        values +=
            matrix_values(chebyshev_terms(self->frame.dimensions, class_order(self->classes[kind], order)));
    return (double)values * sizeof(double);
}

/* Adds `factor` × x times a series to another, whose coefficients are so far apart. */
static void add_times_x(double *to, const double *series, int count, int64_t step, double factor) {
    for (int j = 0; j < count; ++j) {
        to[(j + 1) * step] += factor * series[j * step] / 2;
        to[abs(j - 1) * step] += factor * series[j * step] / 2;
    }
}

static Status list_halving(Translator *self, int order) {
    double rows[MULTIPOLE_ORDER_LIMIT + 1][MULTIPOLE_ORDER_LIMIT + 1] = {{1}, {0.5, 0.5}};
    for (int i = 1; i < order; ++i) {
        for (int j = 0; j <= i; ++j) rows[i + 1][j] = rows[i][j] - rows[i - 1][j];
        add_times_x(rows[i + 1], rows[i], i + 1, 1, 1);
    }
    for (int i = 0; i <= order; ++i)
        TRY(pile_add(&self->halving, self->team, rows[i], order + 1, sizeof **rows));
    return PILE_PUBLISH(&self->halving, self->team, self->basis.halving);
}

static Status list_terms(Translator *self, int dimensions, int order) {
    for (int all = 0; all <= order; ++all)
        for (int later = 0; later <= (dimensions > 1 ? all : 0); ++later)
            for (int c = 0; c <= (dimensions > 2 ? later : 0); ++c)
                TRY(pile_add(&self->degrees, self->team, (uint8_t[]){all - later, later - c, c, 0}, 1, 4));
    const uint8_t(*degrees)[4] = self->degrees.host.memory;
    for (int symmetry = 0; symmetry < (dimensions > 2 ? SYMMETRIES : 8 * dimensions); ++symmetry)
        for (int term = 0; term < self->basis.terms; ++term) {
            int own[3], sign = 1;
            for (int i = 0; i < 3; ++i) {
                own[permutations[symmetry / 8][i]] = degrees[term][i];
                if (symmetry >> i & degrees[term][i] & 1) sign = -sign;
            }
            int16_t turned = (int16_t)(sign * (chebyshev_term(dimensions, own[0], own[1], own[2]) + 1));
            TRY(PILE_ADD(&self->turned, self->team, &turned));
        }
    TRY(PILE_PUBLISH(&self->degrees, self->team, self->basis.degrees));
    return PILE_PUBLISH(&self->turned, self->team, self->view.turned);
}

Status translator_set_order(Translator *self, int order) {
    int dimensions = self->frame.dimensions;
    TRY(team_wait(self->team));
    buffer_release(&self->values);
    self->basis =
        (Chebyshev){.dimensions = dimensions, .order = order, .terms = chebyshev_terms(dimensions, order)};
    self->view.table_values = self->degrees.count = self->halving.count = self->turned.count = self->built =
        0;
    for (int kind = 0; kind < self->class_count; ++kind) {
        self->orders[kind] = class_order(self->classes[kind], order);
        self->view.terms[kind] = chebyshev_terms(dimensions, self->orders[kind]);
        self->view.starts[kind] = self->view.table_values;
        self->view.table_values += matrix_values(self->view.terms[kind]);
    }
    TRY(list_halving(self, order));
    return list_terms(self, dimensions, order);
}

/* One table serves all levels of an odd power of the distance. */
int translator_power(const Translator *self) {
    Radial radial = self->kernel.radial;
    return radial == RADIAL_LINEAR ? 1 : radial == RADIAL_CUBIC ? 3 : radial == RADIAL_QUINTIC ? 5 : 0;
}

void translator_assign(Translator *self, int level, TargetCell *cell) {
    int power = translator_power(self);
    cell->factor = ldexp(1, (SHARED_LEVEL - level) * power);
    if (power) level = SHARED_LEVEL;
    for (cell->table = 0; cell->table < self->table_count; ++cell->table)
        if (self->levels[cell->table] == level) return;
    self->levels[self->table_count++] = level;
}

typedef struct {
    int order, nodes;
    double *places; /* of (x − y) / 2 */
    double *shares; /* [order + 1, order + 1, nodes]: of T_a(x) T_b(y) in each node's Lagrange polynomial */
} Differences;

/* Goes through the polynomials T_m((x − y) / 2), as series in x and y. */
static Status expand_differences(Differences *self, Pool *pool, int order) {
    int nodes = 17 * order / 10 + 4;
    int64_t side = nodes + 1;
    double *before = NULL, *now = NULL;
    *self = (Differences){.order = order, .nodes = nodes};
    TRY(POOL_ALLOCATE(pool, self->places, nodes));
    TRY(POOL_ALLOCATE(pool, self->shares, (int64_t)(order + 1) * (order + 1) * nodes));
    TRY(POOL_ALLOCATE(pool, before, side * side));
    TRY(POOL_ALLOCATE(pool, now, side * side));
    now[0] = 1;
    for (int m = 0; m < nodes; ++m) {
        self->places[m] = cos(M_PI * (m + 0.5) / nodes);
        for (int n = 0; n < nodes; ++n) {
            double weight =
                (m ? 2.0 : 1.0) / nodes * cos(M_PI * (m * (2 * n + 1) % (4 * nodes)) / (2 * nodes));
            for (int64_t k = 0; k < (int64_t)(order + 1) * (order + 1); ++k)
                self->shares[k * nodes + n] += weight * now[k / (order + 1) * side + k % (order + 1)];
        }
        for (int64_t k = 0; k < side * side; ++k) before[k] = -before[k];
        for (int k = 0; k <= m; ++k) {
            add_times_x(before + k, now + k, m + 1, side, m ? 1 : 0.5);
            add_times_x(before + k * side, now + k * side, m + 1, 1, m ? -1 : -0.5);
        }
        double *next = before;
        before = now;
        now = next;
    }
    return OK;
}

/* Expands the slowest axis of [nodes, count] values. An axis that the points lack has one node. */
static void expand_axis(const Differences *grid, bool real, int a, int b, const double *restrict values,
                        int64_t count, double *restrict out) {
    const double *shares = grid->shares + ((int64_t)a * (grid->order + 1) + b) * grid->nodes;
    for (int64_t k = 0; k < count; ++k) out[k] = real ? 0 : values[k];
    for (int n = 0; real && n < grid->nodes; ++n)
        for (int64_t k = 0; k < count; ++k) out[k] += shares[n] * values[n * count + k];
}

static void sample_kernel(const Translator *self, const Differences *grid, int level, int kind,
                          double *values) {
    int dimensions = self->frame.dimensions;
    double side = ldexp(self->frame.side, -level) * self->kernel.epsilon;
    for (int64_t k = 0; k < (int64_t)pow(grid->nodes, dimensions); ++k) {
        double distance2 = 0;
        for (int64_t axis = 0, rest = k; axis < dimensions; ++axis, rest /= grid->nodes)
            distance2 += pow(grid->places[rest % grid->nodes] - self->classes[kind][axis], 2);
        values[k] = radial_value(self->kernel.radial, self->kernel.table, distance2 * side * side);
    }
}

/* `values` has room for the samples, and a plane of them. */
static void fill_matrix(const Translator *self, const Differences *grid, int kind, double *values,
                        double *matrix) {
    int dimensions = self->frame.dimensions, order = self->orders[kind], terms = self->view.terms[kind];
    int64_t across = dimensions > 1 ? (int64_t)grid->nodes * grid->nodes : grid->nodes;
    double *plane = values + (int64_t)pow(grid->nodes, dimensions), line[NODE_LIMIT] = {0};
    for (int z = 0; z < (dimensions > 2 ? (order + 1) * (order + 1) : 1); ++z) {
        int az = z / (order + 1), bz = z % (order + 1), a_left = order - az + 1, b_left = order - bz + 1;
        expand_axis(grid, dimensions > 2, az, bz, values, across, plane);
        for (int y = 0; y < (dimensions > 1 ? a_left * b_left : 1); ++y) {
            int ay = y / b_left, by = y % b_left;
            expand_axis(grid, dimensions > 1, ay, by, plane, grid->nodes, line);
            for (int ax = 0; ax < a_left - ay; ++ax)
                for (int bx = 0; bx < b_left - by; ++bx) {
                    int64_t a = chebyshev_term(dimensions, ax, ay, az),
                            b = chebyshev_term(dimensions, bx, by, bz);
                    expand_axis(grid, true, ax, bx, line, 1,
                                matrix + (a / MULTIPOLE_PANEL * terms + b) * MULTIPOLE_PANEL +
                                    a % MULTIPOLE_PANEL);
                }
        }
    }
}

Status translator_build(Translator *self) {
    if (self->built == self->table_count) return OK;
    Team *team = self->team;
    SCOPED_POOL pool = {0};
    Differences grid;
    double *table = NULL, *scratch = NULL;
    size_t bytes = self->view.table_values * sizeof *table;
    TRY(expand_differences(&grid, &pool, self->basis.order));
    int64_t each = 2 * (int64_t)pow(grid.nodes, self->frame.dimensions);
    TRY(POOL_ALLOCATE(&pool, table, self->view.table_values));
    TRY(POOL_ALLOCATE(&pool, scratch, self->class_count * each));
    TRY(self->built ? team_extend(team, &self->values, self->table_count * bytes, self->built * bytes)
                    : team_reserve(team, &self->values, self->table_count * bytes));
    self->view.values = self->values.memory;
    for (; self->built < self->table_count; ++self->built) {
#pragma omp parallel for schedule(dynamic) num_threads(team->device->threads)
        for (int kind = 0; kind < self->class_count; ++kind) {
            sample_kernel(self, &grid, self->levels[self->built], kind, scratch + kind * each);
            fill_matrix(self, &grid, kind, scratch + kind * each, table + self->view.starts[kind]);
        }
        TRY(team_copy(team, (char *)self->values.memory + self->built * bytes, table, bytes));
    }
    return OK;
}
