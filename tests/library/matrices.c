#include "support.h"

static double *product(int rows, int inner, int columns, const double *left, const double *right) {
    double *out = zeros(rows * columns);
    for (int i = 0; i < rows; ++i)
        for (int j = 0; j < columns; ++j)
            for (int k = 0; k < inner; ++k)
                out[i * columns + j] += left[i * inner + k] * right[k * columns + j];
    return out;
}

TEST(solving_undoes_a_product) {
    enum { ORDER = 37 };
    double *entries = zeros(ORDER * ORDER);
    for (int i = 0; i < ORDER; ++i)
        for (int j = 0; j < ORDER; ++j) entries[i * ORDER + j] = 1.0 / (1 + i + j) + (i == j);
    for (int count = 1; count <= 3; count += 2) {
        const double *solutions = noise(count * ORDER, 1);
        simgpu_array matrix = place(SIMGPU_F64, entries, ORDER * ORDER),
                     sides =
                         place(SIMGPU_F64, product(count, ORDER, ORDER, solutions, entries), count * ORDER);
        SUCCEEDS(simgpu_solve(context, ORDER, matrix, sides));
        MATCHES(sides, solutions, 1e-12);
    }
}

TEST(products_match_the_definition_even_when_empty) {
    const int sizes[][3] = {{19, 7, 3}, {5, 33, 1}, {4, 0, 3}, {0, 5, 3}, {4, 5, 0}, {0, 0, 0}};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; ++k) {
        int rows = sizes[k][0], centres = sizes[k][1], columns = sizes[k][2];
        const double *left = noise(rows * centres, 1), *right = noise(centres * columns, 2);
        simgpu_array matrix = place(SIMGPU_F64, left, rows * centres),
                     weights = place(SIMGPU_F64, right, centres * columns), out = blank(rows * columns);
        SUCCEEDS(simgpu_multiply(context, rows, centres, columns, matrix, weights, out));
        MATCHES(out, product(rows, centres, columns, left, right), 1e-13);
    }
}

TEST(empty_systems_succeed) {
    simgpu_array matrix = blank(4), none = simgpu_none();
    SUCCEEDS(simgpu_solve(context, 0, none, none));
    SUCCEEDS(simgpu_solve(context, 2, matrix, none));
}

TEST(bad_matrices_are_refused) {
    simgpu_array saddle = place(SIMGPU_F64, (double[]){1, 2, 2, 1}, 4),
                 two = place(SIMGPU_F64, noise(2, 1), 2), three = blank(3);
    REFUSED("matrix has 3", simgpu_solve(context, 2, three, two));
    REFUSED("sides has 3", simgpu_solve(context, 2, saddle, three));
    REFUSED("size", simgpu_solve(context, -2, saddle, two));
    REFUSED("positive definite", simgpu_solve(context, 2, saddle, two));
    MATCHES(two, noise(2, 1), 0);
    REFUSED("matrix has 3", simgpu_multiply(context, 2, 2, 1, three, two, two));
    REFUSED("weights has 3", simgpu_multiply(context, 2, 2, 1, saddle, three, two));
    REFUSED("out has 3", simgpu_multiply(context, 2, 2, 1, saddle, two, three));
    REFUSED("size", simgpu_multiply(context, -2, -2, -1, saddle, two, two));
}

SUBJECT(matrices, CASE(solving_undoes_a_product), CASE(products_match_the_definition_even_when_empty),
        CASE(empty_systems_succeed), CASE(bad_matrices_are_refused))
