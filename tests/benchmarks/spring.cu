// spring.c as a raw kernel.
__global__ void move(real *x, real *y, real *vx, real *vy, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const real dt = 0.01, a = x[i], b = y[i], u = vx[i] - dt * a, v = vy[i] - dt * b;
    x[i] = a + dt * u, y[i] = b + dt * v, vx[i] = u, vy[i] = v;
}
