// The caller's own cudaMalloc arrays, on its own stream. They hold NaN until work that is still queued at the
// call fills them, so a call that used any other stream would give NaN. The answers are the CPU backend's.
#include "on_card.cuh"
#include <functional>

using Values = std::vector<double>;
using Call = std::function<void(simgpu *, const simgpu_array *)>;

static __global__ void fill_late(double *to, const double *from, int64_t count) {
    for (long long start = clock64(); clock64() - start < 50000000;) {
    }
    for (int64_t k = threadIdx.x; k < count; k += blockDim.x) to[k] = from[k];
}

struct Bench {
    simgpu *card, *cpu;
    cudaStream_t stream;
};

// Twice, since a first call loads code and makes plans, which waits for every stream.
static void check(const Bench &bench, const char *name, const std::vector<Values> &given, const Call &call) {
    std::vector<Values> wanted = given;
    std::vector<simgpu_array> host, device;
    std::vector<double *> sources;
    for (Values &values : wanted) {
        double *array = nullptr, *source = nullptr;
        size_t bytes = values.size() * sizeof(double);
        SUCCEEDS(cudaMalloc(&array, bytes));
        SUCCEEDS(cudaMalloc(&source, bytes));
        SUCCEEDS(cudaMemcpy(source, values.data(), bytes, cudaMemcpyHostToDevice));
        host.push_back(simgpu_f64(values.data(), (int64_t)values.size()));
        device.push_back(simgpu_f64(array, (int64_t)values.size()));
        sources.push_back(source);
    }
    call(bench.cpu, host.data());
    for (int turn = 0; turn < 2; ++turn) {
        for (simgpu_array array : device)
            SUCCEEDS(cudaMemset(array.data, 0xff, array.count * sizeof(double)));
        SUCCEEDS(cudaDeviceSynchronize());
        for (size_t k = 0; k < device.size(); ++k)
            fill_late<<<1, 256, 0, bench.stream>>>((double *)device[k].data, sources[k], device[k].count);
        SUCCEEDS(cudaGetLastError());
        call(bench.card, device.data());
        SUCCEEDS(cudaStreamQuery(bench.stream));
        REQUIRE(!strcmp(simgpu_backend_used(bench.card), "cuda") && simgpu_kernel_seconds(bench.card) > 0);
        Values result(wanted.back().size());
        SUCCEEDS(cudaMemcpy(result.data(), device.back().data, result.size() * sizeof(double),
                            cudaMemcpyDeviceToHost));
        require(matches(result.data(), wanted.back(), 1e-8), name, "differs from the CPU's", __LINE__);
    }
    for (simgpu_array array : device) SUCCEEDS(cudaFree(array.data));
    for (double *source : sources) SUCCEEDS(cudaFree(source));
    printf("%s: ok\n", name);
}

static void square(void **columns, size_t count, int64_t) {
    auto *x = static_cast<double *>(columns[0]);
    for (size_t i = 0; i < count; ++i) x[i] *= x[i];
}

static void step_squares(simgpu *context, const simgpu_array *columns) {
    const char *source = "__global__ void square(real *x, unsigned n) {\n"
                         "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                         "    if (i < n) x[i] *= x[i];\n"
                         "}\n";
    simgpu_kernel *kernel = nullptr;
    SUCCEEDS(simgpu_kernel_create(context, SIMGPU_F64, source, "square", square, &kernel));
    SUCCEEDS(simgpu_kernel_step(kernel, 1, columns, 2));
    simgpu_kernel_destroy(kernel);
}

static void interpolate(simgpu *context, const simgpu_array *a) {
    simgpu_rbf *fit = nullptr;
    const double smoothing = 0.1;
    SUCCEEDS(simgpu_rbf_fit(context, nullptr, 2, 1, a[0], a[1], simgpu_f64(&smoothing, 1), &fit));
    SUCCEEDS(simgpu_rbf_evaluate(fit, a[2], a[3], simgpu_none()));
    simgpu_rbf_destroy(fit);
}

// Each call's last array is its result.
static void check_calls(const Bench &bench) {
    check(bench, "fft", {scattered(2 * 3 * 20 * 12, 1)}, [](simgpu *context, const simgpu_array *a) {
        const int64_t length[] = {20, 12};
        SUCCEEDS(simgpu_fft(context, SIMGPU_INVERSE, 2, length, 3, a[0], a[0]));
    });
    check(bench, "gravity", {scattered(900, 1), Values(300, 0.5), Values(900)},
          [](simgpu *context, const simgpu_array *a) {
              SUCCEEDS(simgpu_gravity(context, 1, 0.1, SIMGPU_F64, a[0], a[1], a[2], simgpu_none()));
          });
    check(bench, "project", {scattered(900, 1), Values(300, 0.5), Values(64)},
          [](simgpu *context, const simgpu_array *a) {
              SUCCEEDS(simgpu_project(context, "width=8 height=8 yaw=30", a[0], a[1], simgpu_none(), a[2]));
          });
    check(bench, "multiply", {scattered(30 * 20, 1), scattered(20 * 2, 2), Values(30 * 2)},
          [](simgpu *context, const simgpu_array *a) {
              SUCCEEDS(simgpu_multiply(context, 30, 20, 2, a[0], a[1], a[2]));
          });
    check(bench, "solve", {Values{4, 1, 0, 1, 3, 1, 0, 1, 2}, scattered(6, 1)},
          [](simgpu *context, const simgpu_array *a) { SUCCEEDS(simgpu_solve(context, 3, a[0], a[1])); });
    check(bench, "paths", {Values(16, 0.04), Values(5 * 17)}, [](simgpu *context, const simgpu_array *a) {
        SUCCEEDS(
            simgpu_paths(context, "process=rbergomi hurst=0.1 eta=1 rho=-0.5 steps=16", a[0], 3, 5, a[1]));
    });
    check(bench, "rbf", {scattered(100, 1), scattered(50, 2), scattered(60, 3), Values(30)}, interpolate);
    check(bench, "kernel", {scattered(1000, 1)}, step_squares);
}

int main() {
    Bench bench = {open_first_card(), nullptr, nullptr};
    SUCCEEDS(simgpu_open(MPI_COMM_SELF, SIMGPU_CPU, SIMGPU_ANY_CARD, &bench.cpu));
    puts("On the default stream");
    check_calls(bench);
    puts("On a stream that does not wait for it");
    SUCCEEDS(cudaStreamCreateWithFlags(&bench.stream, cudaStreamNonBlocking));
    SUCCEEDS(simgpu_set_stream(bench.card, bench.stream));
    check_calls(bench);
    simgpu_close(bench.cpu);
    simgpu_close(bench.card);
    SUCCEEDS(cudaStreamDestroy(bench.stream)); // it is still the caller's
    MPI_Finalize();
}
