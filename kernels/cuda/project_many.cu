// Many points onto an image, in one reading. Atomics in device memory are the limit, so each block takes a
// stretch of the points, and sums the part of the image where they crowd in shared memory. The sums are
// integers, so where a share is added changes no bit.
#include "cuda/project.cuh"

constexpr int THREADS = 1024, BINS = 32;
static_assert(BINS * BINS == THREADS);

// A square of pixels. Shared memory has only 32-bit atomics, so each digit has two planes.
struct Window {
    int side, column, row;
    uint32_t *low, *high; // [digits, side, side]

    __device__ void add(int place, int64_t digit) const {
        uint32_t part = (uint32_t)digit, before = atomicAdd(low + place, part);
        atomicAdd(high + place, (uint32_t)(digit >> 32) + (before + part < part));
    }
};

// Centres the window on the bin that has the most of a sample round it. `counts` has room for THREADS + 1.
__device__ inline void place_window(const ProjectDeposit &work, Slice points, int *counts, Window &window) {
    int width = work.image.width + 1, height = work.image.height + 1, x = threadIdx.x % BINS,
        y = threadIdx.x / BINS;
    counts[threadIdx.x] = counts[THREADS] = 0;
    __syncthreads();
    if (Splat splat; splat_of(&work, points.first + points.count * threadIdx.x / THREADS, &splat))
        atomicAdd(counts + (splat.row + 1) * BINS / height * BINS + (splat.column + 1) * BINS / width, 1);
    __syncthreads();
    int across = window.side * BINS / (2 * width), up = window.side * BINS / (2 * height), near = 0;
    for (int row = max(y - up, 0); row <= min(y + up, BINS - 1); ++row)
        for (int column = max(x - across, 0); column <= min(x + across, BINS - 1); ++column)
            near += counts[row * BINS + column];
    atomicMax(counts + THREADS, (near + counts[threadIdx.x]) * THREADS + (int)threadIdx.x);
    __syncthreads();
    int best = counts[THREADS] % THREADS;
    window.column = (2 * (best % BINS) + 1) * width / (2 * BINS) - window.side / 2;
    window.row = (2 * (best / BINS) + 1) * height / (2 * BINS) - window.side / 2;
    __syncthreads();
}

// The points of a warp that lie outside the window.
struct Strays {
    int64_t digits[4 * WARP];
    int quads[WARP];
};
static_assert(sizeof(Strays) <= sizeof(Line));

// Atomics on one 32-byte sector cost as much as one. So a stray's four shares go side by side, into its quad,
// from four neighbouring lanes. All lanes of the warp must call it.
__device__ inline void add_splat(const ImageSums &image, const Window &window, const Splat &splat,
                                 Strays &strays) {
    unsigned x = splat.column - window.column, y = splat.row - window.row, last = window.side - 1;
    bool marks = splat.weight != 0, inside = x < last && y < last;
    unsigned outside = __ballot_sync(ALL_LANES, marks && !inside);
    int lane = threadIdx.x % WARP, turn = __popc(outside & ((1U << lane) - 1)), place = y * window.side + x;
    double shares[4];
    for (int corner = 0; corner < 4; ++corner) shares[corner] = splat_share(&splat, corner);
    if (marks && !inside) strays.quads[turn] = (splat.row + 1) * (image.width + 1) + splat.column + 1;
#pragma unroll 1
    for (int d = 0; d < image.digits; ++d, place += window.side * window.side) {
#pragma unroll
        for (int corner = 0; corner < 4; ++corner) {
            int64_t digit = share_digit(&shares[corner], &image);
            if (marks && inside) window.add(place + corner / 2 * window.side + corner % 2, digit);
            if (marks && !inside) strays.digits[4 * turn + corner] = digit;
        }
        __syncwarp();
#pragma unroll 1
        for (int k = lane; k < 4 * __popc(outside); k += WARP)
            if (strays.digits[k])
                atomic_add(image.quads + d * image_quad_words(&image) + 4 * strays.quads[k / 4] + k % 4,
                           strays.digits[k]);
        __syncwarp();
    }
}

__device__ inline void empty_window(const ImageSums &image, const Window &window) {
    int area = window.side * window.side;
    for (int k = threadIdx.x; k < image.digits * area; k += THREADS) {
        int row = window.row + k % area / window.side, column = window.column + k % window.side;
        int64_t sum = (int64_t)((uint64_t)window.high[k] << 32 | window.low[k]);
        if (sum && row >= 0 && row < image.height && column >= 0 && column < image.width)
            atomic_add(image.words + k / area * image_pixels(&image) + (int64_t)row * image.width + column,
                       sum);
    }
}

template <class Real>
static __global__ __launch_bounds__(THREADS) void deposit_many(const __grid_constant__ ProjectDeposit work,
                                                               int64_t stretch, int side) {
    constexpr int EACH = POINTS_A_LANE<Real>;
    extern __shared__ Line lines[];
    Line &line = lines[threadIdx.x / WARP];
    int words = work.image.digits * side * side;
    auto *planes = reinterpret_cast<uint32_t *>(lines + THREADS / WARP);
    Window window = {side, 0, 0, planes, planes + words};
    int64_t begin = blockIdx.x * stretch, end = smaller(begin + stretch, work.view.count);
    for (int k = threadIdx.x; k < 2 * words; k += THREADS) planes[k] = 0;
    place_window(work, {begin, end - begin}, reinterpret_cast<int *>(lines), window);
    for (int64_t first = begin + threadIdx.x / WARP * WARP * EACH; first < end; first += THREADS * EACH) {
        Real screen[3 * EACH];
        int64_t own = first + threadIdx.x % WARP * EACH;
        project_line(work.view, static_cast<Real *>(work.screen), first, line, screen);
        if (own + THREADS * EACH < end)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const Real *>(work.view.points) +
                                                          3 * (own + THREADS * EACH)));
#pragma unroll
        for (int i = 0; i < EACH; ++i) {
            Splat splat = {};
            if (own + i < end) splat_on(&work, own + i, screen[3 * i], screen[3 * i + 1], &splat);
            add_splat(work.image, window, splat, reinterpret_cast<Strays &>(line));
        }
    }
    __syncthreads();
    empty_window(work.image, window);
}

static __global__ void empty_quads(const __grid_constant__ ImageSums image) {
    int64_t digit = thread_index() / image_pixels(&image), pixel = thread_index() % image_pixels(&image),
            sum = 0;
    if (digit >= image.digits) return;
    for (int corner = 0; corner < 4; ++corner) {
        int64_t row = pixel / image.width + 1 - corner / 2, column = pixel % image.width + 1 - corner % 2,
                *word = image.quads + digit * image_quad_words(&image) +
                        4 * (row * (image.width + 1) + column) + corner;
        sum += *word;
        *word = 0;
    }
    image.words[thread_index()] += sum;
}

void project_deposit_many(Stream *stream, const ProjectDeposit &work) {
    constexpr int LINE_BYTES = THREADS / WARP * sizeof(Line), GRAIN = THREADS * POINTS_A_LANE<float>;
    int capacity = 0, pixel_bytes = work.image.digits * sizeof(int64_t);
    cudaDeviceGetAttribute(&capacity, cudaDevAttrMaxSharedMemoryPerBlockOptin, stream->card);
    int side = (int)sqrt((capacity - LINE_BYTES) / pixel_bytes);
    int64_t stretch = GRAIN * larger(divide_up(work.view.count, (int64_t)GRAIN * stream->multiprocessors), 1);
    launch_sharing(stream, work.view.precision == F32 ? deposit_many<float> : deposit_many<double>,
                   divide_up(work.view.count, stretch), THREADS, LINE_BYTES + side * side * pixel_bytes, work,
                   stretch, side);
    launch_each(stream, empty_quads, work.image.digits * image_pixels(&work.image), work.image);
}
