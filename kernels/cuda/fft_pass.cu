// fft_pass on a GPU. cuFFT chooses its kernels by a batch's size and strides, which would make a line's bits
// depend on the split. So short lines of 2^k points take block_fft, and all others are copied to a panel of
// one fixed shape.
#include "cuda/block_fft.cuh"
#include "cuda/cufft.cuh"
#include "math/fft.h"

constexpr int MOST_BITS = 12;

// Neighbouring threads take neighbouring lines, which lie side by side in memory.
struct StridedCrew : Crew {
    int line_bits;
    __device__ int rank() const { return threadIdx.x >> line_bits; }
    __device__ int number() const { return threadIdx.x & ((1 << line_bits) - 1); }
    __device__ void meet() const { __syncthreads(); }
};

template <class Real> constexpr int MOST_THREADS = 4096 / sizeof(Real);

template <class Real> __device__ inline Two<Real> conjugate(Two<Real> value) {
    return {value.x, -value.y};
}

// Swapping the parts before and after makes a transform its inverse.
template <class Real> __device__ inline Two<Real> swapped_if(bool inverse, Two<Real> value) {
    return inverse ? Two<Real>{value.y, value.x} : value;
}

// A real line of 2 n points goes as a complex one of n, whose modes k and n − k are then mixed by these: −i
// exp(−πi k / n).
template <class Real> static __global__ void make_mixers(Two<Real> *table, int bits) {
    double sine, cosine;
    sincospi((double)thread_index() / (1 << bits), &sine, &cosine);
    table[thread_index()] = {(Real)-sine, (Real)-cosine};
}

template <class Real> __device__ inline Two<Real> mixed(Two<Real> own, Two<Real> mirror, Two<Real> mixer) {
    return complex_multiply_add(mixer, own - conjugate(mirror), own + conjugate(mirror));
}

extern __shared__ __align__(16) char tiles[];

template <class Real, int BITS>
static __global__
__launch_bounds__(MOST_THREADS<Real>) void complex_lines_across(const __grid_constant__ FftPass pass,
                                                                StridedCrew crew, int pitch,
                                                                const Two<Real> *__restrict__ twiddles) {
    if (BITS) crew.bits = BITS;
    crew.parts = 1;
    int64_t lines = pass.outer * pass.inner, line = ((int64_t)blockIdx.x << crew.line_bits) + crew.number(),
            outer = smaller(line, lines - 1) / pass.inner,
            first = smaller(line, lines - 1) + (outer * (pass.length - 1) + crew.rank()) * pass.inner,
            step = crew.size() * pass.inner;
    bool inverse = pass.kind == FFT_INVERSE;
    Two<Real> v[HELD];
#pragma unroll
    for (int j = 0; j < HELD; ++j)
        v[j] = swapped_if(inverse, static_cast<const Two<Real> *>(pass.in)[first + j * step]);
    block_fft(v, crew, reinterpret_cast<Two<Real> *>(tiles) + crew.number() * pitch, twiddles);
    if (line >= lines) return;
#pragma unroll
    for (int j = 0; j < HELD; ++j)
        static_cast<Two<Real> *>(pass.out)[first + j * step] = (Real)pass.factor * swapped_if(inverse, v[j]);
}

// KIND is FFT_FORWARD for both complex kinds.
template <class Real, FftKind KIND, int BITS>
static __global__
__launch_bounds__(MOST_THREADS<Real>) void lines_along(const __grid_constant__ FftPass pass, Crew crew,
                                                       const Two<Real> *__restrict__ twiddles) {
    if (BITS) crew.bits = BITS;
    crew.parts = 1;
    int count = 1 << crew.bits;
    int64_t line = (int64_t)blockIdx.x * (blockDim.x / crew.size()) + crew.number(),
            read = smaller(line, pass.outer - 1);
    const Two<Real> *in =
                        static_cast<const Two<Real> *>(pass.in) + read * (count + (KIND == FFT_REAL_INVERSE)),
                    *mixers = twiddles + TWIDDLE_COUNT;
    Two<Real> v[HELD],
        *out = static_cast<Two<Real> *>(pass.out) + line * (count + (KIND == FFT_REAL_FORWARD)),
        *tile = reinterpret_cast<Two<Real> *>(tiles) + crew.number() * padded(count);
    bool inverse = KIND == FFT_REAL_INVERSE || pass.kind == FFT_INVERSE;
#pragma unroll
    for (int j = 0, k = crew.rank(); j < HELD; ++j, k += crew.size()) {
        v[j] = in[k];
        if (KIND == FFT_REAL_INVERSE) {
            Two<Real> mirror = in[count - k];
            if (k == 0) v[j].y = mirror.y = 0;
            v[j] = mixed(v[j], mirror, conjugate(mixers[k]));
        }
        v[j] = swapped_if(inverse, v[j]);
    }
    block_fft(v, crew, tile, twiddles);
    if (KIND == FFT_REAL_FORWARD) {
        crew.meet();
#pragma unroll
        for (int j = 0; j < HELD; ++j) tile[crew.rank() + j * crew.size()] = v[j];
        crew.meet();
    }
    if (line >= pass.outer) return;
    Real factor = KIND == FFT_REAL_FORWARD ? pass.factor / 2 : pass.factor;
    if (KIND == FFT_REAL_FORWARD && crew.rank() == 0) out[count] = {2 * factor * (v[0].x - v[0].y), 0};
#pragma unroll
    for (int j = 0, k = crew.rank(); j < HELD; ++j, k += crew.size())
        out[k] = factor * (KIND == FFT_REAL_FORWARD ? mixed(v[j], tile[-k & (count - 1)], mixers[k])
                                                    : swapped_if(inverse, v[j]));
}

// How many lines' tiles fit in a block's shared memory.
static int room_for_lines(Stream *stream, Precision precision, int bits) {
    int bytes = 0;
    CHECK(stream, cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, stream->card));
    return bytes / ((padded(1 << bits) + 32) * 2 * real_bytes(precision));
}

// Those of the complex transform, or 0 if block_fft cannot take it.
static int bits_for(Stream *stream, const FftPass &pass) {
    for (int bits = HELD_BITS; bits <= MOST_BITS; ++bits)
        if (pass.length == int64_t{1} << (bits + fft_is_real(pass.kind)))
            return room_for_lines(stream, pass.precision, bits) ? bits : 0;
    return 0;
}

template <class Real> static const Two<Real> *twiddles_for(Stream *stream, Precision precision, int bits) {
    void *&table = stream->twiddles[precision][bits];
    if (!table && CHECK(stream, cudaMalloc(&table, (TWIDDLE_COUNT + (1 << MOST_BITS)) * sizeof(Two<Real>)))) {
        launch_each(stream, make_twiddles<Real>, TWIDDLE_COUNT, static_cast<Two<Real> *>(table), Crew{bits});
        launch_each(stream, make_mixers<Real>, 1 << bits, static_cast<Two<Real> *>(table) + TWIDDLE_COUNT,
                    bits);
        CHECK(stream, cudaStreamSynchronize(stream->queue)); // the library's caller may change the queue
    }
    return static_cast<const Two<Real> *>(table);
}

template <class Real, int BITS> static void pass_in_blocks(Stream *stream, const FftPass &pass, int bits) {
    const Two<Real> *twiddles = twiddles_for<Real>(stream, pass.precision, bits);
    Crew crew = {bits};
    if (pass.strided) {
        int threads = bits < 8 ? BLOCK : MOST_THREADS<Real> / (bits > 9 && sizeof(Real) == 4 ? 1 : 2);
        int lines = threads / crew.size();
        while (lines > room_for_lines(stream, pass.precision, bits)) lines /= 2;
        // The lines of half a warp fall in different banks.
        int pitch = divide_up(padded(1 << bits), 16) * 16 + larger(128 / sizeof(Two<Real>) / lines, 1);
        return launch_sharing(stream, complex_lines_across<Real, BITS>,
                              divide_up(pass.outer * pass.inner, lines), lines * crew.size(),
                              lines * pitch * sizeof(Two<Real>), pass,
                              StridedCrew{crew, __builtin_ctz(lines)}, pitch, twiddles);
    }
    int lines = larger(BLOCK / 2 / crew.size(), 1);
    launch_sharing(stream,
                   pass.kind == FFT_REAL_FORWARD   ? lines_along<Real, FFT_REAL_FORWARD, BITS>
                   : pass.kind == FFT_REAL_INVERSE ? lines_along<Real, FFT_REAL_INVERSE, BITS>
                                                   : lines_along<Real, FFT_FORWARD, BITS>,
                   divide_up(pass.outer, lines), lines * crew.size(),
                   lines * padded(1 << bits) * sizeof(Two<Real>), pass, crew, twiddles);
}

// Real lines go as complex ones, since cuFFT may pack two of them into one, and so mix their rounding.
static LaidShape panel_shape(const FftPass &pass) {
    int64_t count = larger(pass.panel_bytes / (pass.length * 2 * real_bytes(pass.precision)), 1);
    bool inverse = pass.kind == FFT_INVERSE || pass.kind == FFT_REAL_INVERSE;
    return {{pass.precision, inverse ? FFT_INVERSE : FFT_FORWARD, 1, {pass.length}, count},
            pass.strided && count > 1};
}

static size_t panel_bytes(const LaidShape &shape) {
    return divide_up(shape.count * shape.length[0] * 2 * real_bytes(shape.precision), 256) * 256;
}

template <class Real, bool BACK>
static __global__ void move_panel(const __grid_constant__ FftPass pass, int64_t first, int64_t count) {
    int64_t index = thread_index(), length = pass.length, kept = length / 2 + 1,
            line = first + (pass.strided ? index % count : index / length),
            k = pass.strided ? index / count : index % length;
    if (index >= count * length) return;
    Two<Real> &held = static_cast<Two<Real> *>(pass.work)[index],
              *values = static_cast<Two<Real> *>(BACK ? pass.out : pass.in);
    Real *reals = reinterpret_cast<Real *>(values), factor = pass.factor;
    int64_t place = line + (line / pass.inner * (length - 1) + k) * pass.inner;
    if (line >= pass.outer * pass.inner) {
        if (!BACK) held = {0, 0};
    } else if (!BACK) {
        held = pass.kind == FFT_REAL_FORWARD   ? Two<Real>{reals[place], 0}
               : pass.kind != FFT_REAL_INVERSE ? values[place]
               : k < kept                      ? values[line * kept + k]
                                               : conjugate(values[line * kept + length - k]);
        if (pass.kind == FFT_REAL_INVERSE && (k == 0 || 2 * k == length)) held.y = 0;
    } else if (pass.kind == FFT_REAL_INVERSE) {
        reals[place] = factor * held.x;
    } else if (pass.kind != FFT_REAL_FORWARD) {
        values[place] = factor * held;
    } else if (k < kept) {
        values[line * kept + k] = {factor * held.x, k == 0 || 2 * k == length ? 0 : factor * held.y};
    }
}

template <class Real> static void pass_in_panels(Stream *stream, const FftPass &pass) {
    LaidShape shape = panel_shape(pass);
    for (int64_t first = 0; first < pass.outer * pass.inner; first += shape.count) {
        launch_each(stream, move_panel<Real, false>, shape.count * pass.length, pass, first, shape.count);
        if (pass.length > 1)
            cufft_run(stream, shape, pass.work, pass.work,
                      static_cast<char *>(pass.work) + panel_bytes(shape));
        launch_each(stream, move_panel<Real, true>, shape.count * pass.length, pass, first, shape.count);
    }
}

size_t fft_pass_bytes(Stream *stream, const FftPass *pass) {
    if (bits_for(stream, *pass)) return 0;
    LaidShape shape = panel_shape(*pass);
    size_t work = pass->length > 1 ? cufft_work_bytes(stream, shape) : 0;
    return work == SIZE_MAX ? work : panel_bytes(shape) + work;
}

// The usual f32 lengths get kernels of their own, in which every stride is a constant.
void fft_pass(Stream *stream, const FftPass *pass) {
    int bits = bits_for(stream, *pass);
    if (!pass->outer || !pass->inner) return;
    if (!bits)
        return (pass->precision == F32 ? pass_in_panels<float> : pass_in_panels<double>)(stream, *pass);
    (pass->precision == F64 ? pass_in_blocks<double, 0>
     : bits == 9            ? pass_in_blocks<float, 9>
     : bits == 10           ? pass_in_blocks<float, 10>
     : bits == 11           ? pass_in_blocks<float, 11>
     : bits == 12           ? pass_in_blocks<float, 12>
                            : pass_in_blocks<float, 0>)(stream, *pass, bits);
}
