// What this card can do at most. Usage: baseline_ceilings f32|f64|bytes|launches. Prints the multiply-adds,
// the bytes read and written by a copy, or the empty launches with a wait for each, in a second.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int CHAINS = 16, TURNS = 1 << 13, BLOCKS = 1 << 14, THREADS = 256;
constexpr size_t BYTES = size_t{1} << 30;

template <class Real> __global__ void multiply_add(Real *out) {
    Real chains[CHAINS], sum = 0;
    for (int k = 0; k < CHAINS; ++k) chains[k] = Real(threadIdx.x + k) / 1024;
#pragma unroll 32
    for (int turn = 0; turn < TURNS; ++turn)
        for (Real &value : chains) value = fma(value, value, Real(-1.25));
    for (Real value : chains) sum += value;
    out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

__global__ void nothing() {}

template <class Work> static double best_rate(double items, int runs, Work work) {
    double best = 0;
    while (runs--) {
        auto start = std::chrono::steady_clock::now();
        work();
        cudaDeviceSynchronize();
        best = fmax(best,
                    items / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best;
}

int main(int argc, char **argv) {
    std::string resource = argc == 2 ? argv[1] : "";
    char *memory = nullptr;
    cudaMalloc(&memory, 2 * BYTES);
    double operations = (double)CHAINS * TURNS * BLOCKS * THREADS, rate = 0;
    if (resource == "f32")
        rate = best_rate(operations, 4, [&] { multiply_add<<<BLOCKS, THREADS>>>((float *)memory); });
    if (resource == "f64")
        rate = best_rate(operations, 4, [&] { multiply_add<<<BLOCKS, THREADS>>>((double *)memory); });
    if (resource == "bytes")
        rate =
            best_rate(2.0 * BYTES, 9, [&] { cudaMemcpy(memory + BYTES, memory, BYTES, cudaMemcpyDefault); });
    if (resource == "launches") rate = best_rate(1, 1000, [] { nothing<<<1, 1>>>(); });
    printf("%g\n", rate);
    return rate > 0 && cudaGetLastError() == cudaSuccess ? EXIT_SUCCESS : EXIT_FAILURE;
}
