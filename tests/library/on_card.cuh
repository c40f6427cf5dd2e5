// What the tests that use CUDA themselves share.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <simgpu/simgpu.h>
#include <vector>

[[noreturn]] inline void skip(const char *why) {
    printf("Skipped: %s\n", why);
    MPI_Finalize();
    exit(77);
}

inline void require(bool holds, const char *what, const char *why, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s: %s\n", line, what, why);
    exit(1);
}
#define REQUIRE(condition) require(condition, #condition, "false", __LINE__)

inline void succeed(simgpu_status status, const char *what, int line) {
    require(status == SIMGPU_OK, what, simgpu_message(), line);
}
inline void succeed(cudaError_t code, const char *what, int line) {
    require(code == cudaSuccess, what, cudaGetErrorString(code), line);
}
#define SUCCEEDS(call) succeed(call, #call, __LINE__)

// Starts MPI too.
inline simgpu *open_first_card() {
    int support = 0, cards = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &support);
    if (cudaGetDeviceCount(&cards) != cudaSuccess || !cards) skip("there is no card");
    simgpu *context = nullptr;
    SUCCEEDS(simgpu_open(MPI_COMM_SELF, SIMGPU_CUDA, 0, &context));
    return context;
}

inline std::vector<double> scattered(size_t count, double seed) {
    std::vector<double> values(count);
    for (size_t k = 0; k < count; ++k) values[k] = (float)sin(seed + 0.7 * (double)(k * k % 10007));
    return values;
}

// To within a share of the largest value wanted.
template <class Real> bool matches(const Real *values, const std::vector<double> &wanted, double tolerance) {
    double largest = 0;
    for (double value : wanted) largest = fmax(largest, fabs(value));
    for (size_t k = 0; k < wanted.size(); ++k)
        if (!(fabs(values[k] - wanted[k]) <= tolerance * largest)) {
            fprintf(stderr, "value %zu is %.17g, not %.17g\n", k, (double)values[k], wanted[k]);
            return false;
        }
    return true;
}
