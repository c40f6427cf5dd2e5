// The usual GPU kernel: one thread a body, sources staged in shared memory, every pair twice, fast math.
// Usage: baseline_gravity_gpu N f32|f64, with N a multiple of 256. Prints interactions a second.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int BLOCK = 256;

template <class Real> struct alignas(16) Body { Real x, y, z, mass; };

template <class Real> __global__ void accelerate(const Body<Real> *bodies, Body<Real> *out, int count) {
    __shared__ Body<Real> staged[BLOCK];
    Body<Real> me = bodies[blockIdx.x * BLOCK + threadIdx.x], sum = {};
    for (int first = 0; first < count; first += BLOCK) {
        __syncthreads();
        staged[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 32
        for (Body<Real> other : staged) {
            Real dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
            Real inverse = rsqrt(Real(1e-4) + dx * dx + dy * dy + dz * dz),
                 strength = other.mass * inverse * inverse * inverse;
            sum.x += strength * dx, sum.y += strength * dy, sum.z += strength * dz;
        }
    }
    out[blockIdx.x * BLOCK + threadIdx.x] = sum;
}

template <class Real> int measure(int count) {
    std::vector<Body<Real>> host(count);
    for (auto &body : host) body = {Real(drand48()), Real(drand48()), Real(drand48()), Real(drand48())};
    Body<Real> *bodies = nullptr;
    cudaMalloc(&bodies, 2 * count * sizeof *bodies);
    cudaMemcpy(bodies, host.data(), count * sizeof *bodies, cudaMemcpyHostToDevice);
    cudaEvent_t start, stop;
    cudaEventCreate(&start), cudaEventCreate(&stop);
    float best = 1e30F, spent = 0;
    for (int run = 0; run < 2 || (run < 100 && spent < 200); ++run) {
        float milliseconds = 0;
        cudaEventRecord(start);
        accelerate<<<count / BLOCK, BLOCK>>>(bodies, bodies + count, count);
        cudaEventRecord(stop), cudaEventSynchronize(stop), cudaEventElapsedTime(&milliseconds, start, stop);
        best = std::min(best, milliseconds), spent += milliseconds;
    }
    printf("%g\n", 1e3 * count * count / best);
    return cudaGetLastError() != cudaSuccess;
}

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    return (strcmp(argv[2], "f32") == 0 ? measure<float> : measure<double>)(atoi(argv[1]));
}
