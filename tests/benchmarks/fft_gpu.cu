// A bare cuFFT call: forward, in place, complex f32, on random data.
// Usage: baseline_fft_gpu BATCH N1 [N2 [N3]]. Prints points a second, from the median of the runs.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cufft.h>

constexpr int RUNS = 7;

__global__ void scatter(cufftComplex *field, long long count) {
    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15ULL;
        bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9ULL;
        field[i] = {int(bits >> 32) * 0x1p-31F, int(bits ^ bits >> 29) * 0x1p-31F};
    }
}

static int fail(const char *what) {
    fprintf(stderr, "baseline_fft_gpu: %s\n", what);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 5) return fail("give a batch and one to three sizes");
    int dimensions = argc - 2;
    long long batch = atoll(argv[1]), count = batch, sizes[3];
    for (int axis = 0; axis < dimensions; ++axis) count *= sizes[axis] = atoll(argv[2 + axis]);
    cufftComplex *field = nullptr;
    if (cudaMalloc(&field, count * sizeof *field)) return fail("cannot allocate the field");
    cufftHandle plan;
    size_t work_bytes;
    if (cufftCreate(&plan) || cufftMakePlanMany64(plan, dimensions, sizes, nullptr, 1, 0, nullptr, 1, 0,
                                                  CUFFT_C2C, batch, &work_bytes))
        return fail("cannot plan");
    cudaEvent_t start, stop;
    cudaEventCreate(&start), cudaEventCreate(&stop);
    float milliseconds[RUNS];
    for (float &spent : milliseconds) {
        scatter<<<4096, 256>>>(field, count);
        cudaEventRecord(start);
        if (cufftExecC2C(plan, field, field, CUFFT_FORWARD)) return fail("cannot transform");
        cudaEventRecord(stop), cudaEventSynchronize(stop), cudaEventElapsedTime(&spent, start, stop);
    }
    if (cudaError_t error = cudaGetLastError()) return fail(cudaGetErrorString(error));
    std::sort(milliseconds, milliseconds + RUNS);
    printf("%g\n", 1e3 * count / milliseconds[RUNS / 2]);
}
