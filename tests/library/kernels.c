#include "support.h"

enum { ROWS = 5003, STEPS = 3 };

/* Each of these adds its second column to its first. */
static const char cuda[] = "__global__ void drift(real *x, real *v, unsigned n) {\n"
                           "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                           "    if (i < n) x[i] += v[i];\n"
                           "}\n";
static const char ptx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry drift(.param .u64 x, .param .u64 v, .param .u32 n) {\n"
    "    .reg .pred %past;\n    .reg .u32 %r<4>;\n    .reg .u64 %a<3>;\n    .reg .f64 %d<2>;\n"
    "    mov.u32 %r0, %ctaid.x;\n    mov.u32 %r1, %ntid.x;\n    mov.u32 %r2, %tid.x;\n"
    "    mad.lo.u32 %r0, %r0, %r1, %r2;\n    ld.param.u32 %r3, [n];\n"
    "    setp.ge.u32 %past, %r0, %r3;\n    @%past ret;\n"
    "    ld.param.u64 %a0, [x];\n    ld.param.u64 %a1, [v];\n    mul.wide.u32 %a2, %r0, 8;\n"
    "    add.u64 %a0, %a0, %a2;\n    add.u64 %a1, %a1, %a2;\n"
    "    ld.f64 %d0, [%a0];\n    ld.f64 %d1, [%a1];\n    add.f64 %d0, %d0, %d1;\n"
    "    st.f64 [%a0], %d0;\n    ret;\n}\n";

static void drift(void **columns, size_t count, int64_t first) {
    (void)first;
    for (size_t i = 0; i < count; ++i) ((double *)columns[0])[i] += ((double *)columns[1])[i];
}

static void number(void **columns, size_t count, int64_t first) {
    for (size_t i = 0; i < count; ++i) ((float *)columns[0])[i] = (float)(first + (int64_t)i);
}

static void check_drift(simgpu_type type, const char *source, simgpu_function *function, const char *used) {
    double *x = noise(ROWS, 1), *v = noise(ROWS, 2);
    simgpu_array columns[] = {place(type, x, ROWS), place(type, v, ROWS)};
    simgpu_kernel *kernel = NULL;
    SUCCEEDS(simgpu_kernel_create(context, type, source, "drift", function, &kernel));
    SUCCEEDS(simgpu_kernel_step(kernel, 2, columns, STEPS - 1));
    SUCCEEDS(simgpu_kernel_step(kernel, 2, columns, 1));
    assert_string_equal(simgpu_backend_used(context), used);
    SUCCEEDS(simgpu_kernel_step(kernel, 2, columns, 0));
    for (int i = 0; i < ROWS; ++i) x[i] += STEPS * v[i];
    MATCHES(columns[0], x, rounding(type));
    MATCHES(columns[1], v, 0);
    simgpu_kernel_destroy(kernel);
}

TEST(a_function_steps_columns) {
    check_drift(SIMGPU_F64, NULL, drift, "cpu");
    check_drift(SIMGPU_F64, cuda, drift, backend_is("cuda") ? "cuda" : "cpu");
}

TEST(a_function_is_told_its_first_row) {
    simgpu_kernel *kernel = NULL;
    simgpu_array column = place(SIMGPU_F32, NULL, ROWS);
    double *rows = zeros(ROWS);
    for (int i = 0; i < ROWS; ++i) rows[i] = i;
    SUCCEEDS(simgpu_kernel_create(context, SIMGPU_F32, NULL, NULL, number, &kernel));
    SUCCEEDS(simgpu_kernel_step(kernel, 1, &column, 1));
    MATCHES(column, rows, 0);
    simgpu_kernel_destroy(kernel);
}

TEST(source_runs_only_on_a_card) {
    simgpu_kernel *kernel = NULL;
    if (!backend_is("cuda")) {
        REFUSED("only on a GPU", simgpu_kernel_create(context, SIMGPU_F64, cuda, "drift", NULL, &kernel));
        return;
    }
    REFUSED("oops", simgpu_kernel_create(context, SIMGPU_F64, "__global__ void drift() { oops; }", "drift",
                                         NULL, &kernel));
    REFUSED("no function", simgpu_kernel_create(context, SIMGPU_F64, ptx, "draft", NULL, &kernel));
    check_drift(SIMGPU_F64, cuda, NULL, "cuda");
    check_drift(SIMGPU_F32, cuda, NULL, "cuda");
    check_drift(SIMGPU_F64, ptx, NULL, "cuda");
    simgpu_array column = blank(4);
    SUCCEEDS(simgpu_kernel_create(context, SIMGPU_F64, ptx, "drift", NULL, &kernel));
    REFUSED("1 pointer", simgpu_kernel_step(kernel, 1, &column, 1));
    simgpu_kernel_destroy(kernel);
}

TEST(no_rows_succeed_and_bad_columns_are_refused) {
    simgpu_kernel *kernel = NULL;
    simgpu_array four = blank(4), five = blank(5), single = place(SIMGPU_F32, NULL, 4), none = simgpu_none();
    REFUSED("function", simgpu_kernel_create(context, SIMGPU_F64, NULL, NULL, NULL, &kernel));
    REFUSED("entry", simgpu_kernel_create(context, SIMGPU_F64, cuda, NULL, drift, &kernel));
    assert_null(kernel);
    SUCCEEDS(simgpu_kernel_create(context, SIMGPU_F64, NULL, NULL, drift, &kernel));
    SUCCEEDS(simgpu_kernel_step(kernel, 2, (simgpu_array[]){none, none}, 1));
    SUCCEEDS(simgpu_kernel_step(kernel, 0, NULL, 1));
    REFUSED("column 1 has 5", simgpu_kernel_step(kernel, 2, (simgpu_array[]){four, five}, 1));
    REFUSED("column 1 is f32", simgpu_kernel_step(kernel, 2, (simgpu_array[]){four, single}, 1));
    REFUSED("steps", simgpu_kernel_step(kernel, 1, &four, -1));
    simgpu_kernel_destroy(kernel);
}

SUBJECT(kernels, CASE(a_function_steps_columns), CASE(a_function_is_told_its_first_row),
        CASE(source_runs_only_on_a_card), CASE(no_rows_succeed_and_bad_columns_are_refused))
