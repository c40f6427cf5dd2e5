/* Random paths. Paths 2 p and 2 p + 1 are the real and imaginary parts of transform p, whose length is the
 * ring's. A chunk of such pairs is the unit of work, and the only place where sums are rounded. */
#pragma once
#include "api/types.h"

#define PATH_KERNELS(K)      \
    K(paths_draw, PathBatch) \
    K(paths_price, PathBatch)

/* With x the noise of variance 1 and u a path's deviation, a path's value after step s is: */
typedef enum {
    PATH_NOISE,  /* gain u, where u = x */
    PATH_SUM,    /* base[s] + gain u, where u ← exp(−decay) u + x */
    PATH_BERGOMI /* 1 + u, the price; a step's volatility times √dt is base[s] exp(convolution + residual x)
                  */
} PathKind;

enum { PATH_LIST_LIMIT = 64, PATH_LEAST_RING_BITS = 5, PATH_LEAST_PART_BITS = 9, PATH_MOST_PARTS = 5 };

/* Of u, of u², and of (the running maximum − start) / peak_unit. */
typedef enum { MOMENT_FIRST, MOMENT_SECOND, MOMENT_PEAK } Moment;
/* A moment's sum has so many digits of 32 bits, from the top down; the first counts units of 2³². */
enum { MOMENT_DIGITS = 4 };

typedef struct {
    Precision precision;
    PathKind kind;
    int ring_bits, ring_parts; /* the ring has ring_parts × 2^ring_bits points; the parts are 1, 3 or 5 */
    int64_t steps, count, chunk_pairs;
    uint64_t seed;
    /* Reals. [ring / 2, 2]: the noise's amplitude at modes k and k + ring / 2; or for PATH_BERGOMI, [ring,
     * 2]: the transform of the convolution's weights, over the ring's length. */
    const void *spectrum;
    const void *base; /* [1 + maturities, path_base_reals] reals, and 0 past the last step */
    double start, gain, decay, residual, rho, peak_unit;

    int barriers, maturities, strikes;
    bool falls; /* a barrier lies below the start */
    double barrier[PATH_LIST_LIMIT], strike[PATH_LIST_LIMIT];
    /* Each maturity has a grid of as many steps. The driver is self-similar, so its exponent there is the
     * path's times this. */
    double stretch[PATH_LIST_LIMIT];
    double width[PATH_LIST_LIMIT]; /* see below */
    double price_rho;              /* rho; or 0 if the variance is certain, as rho then changes no price */
} PathModel;

/* With e a path's estimate of an option, f that of the final price less 1, and z = f / (width + |f|): a
 * strike's sums are of e, e², e f and e z, and a maturity's of f, f², z, z f and z⁸. */
enum { OPTION_SUM, OPTION_SQUARES, OPTION_BY_FORWARD, OPTION_BY_TILT };
enum { FORWARD_SUM, FORWARD_SQUARES, TILT_SUM, TILT_BY_FORWARD, TILT_EIGHTHS, PRICE_SUMS };

/* The work area that a backend wants: a fixed part, and slots, which are each enough for a chunk or more. */
typedef struct {
    int64_t fixed_bytes, slot_bytes, slots;
} PathNeeds;

/* paths_draw makes the paths of some chunks, stores them or not, and adds to the sums. paths_price then adds
 * each path's estimate of each option that is out of the money. */
typedef struct {
    PathModel model;
    Slice chunks;
    void *work;
    int64_t slots;

    int64_t keep; /* paths from this one on are not stored */
    void *stored; /* [paths of the batch, steps], with the start before them unless PATH_NOISE */
    void *integrals; /* [paths of the batch, maturities, 4]: ∫ √V dW and ∫ V dt, then the same along −W */

    int64_t *moments;   /* [2, or 3 with barriers; MOMENT_DIGITS, steps] */
    int64_t *hits;      /* [barriers, steps]: paths that first reach it at that step */
    int64_t *overflows; /* how many terms did not fit a moment's sum */
    ExactSum *prices;   /* [maturities, strikes + 1, PRICE_SUMS]; the maturity's own are last */
} PathBatch;
