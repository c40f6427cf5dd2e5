/* The formulas of api/paths.h. */
#pragma once
#include "api/paths.h"
#include "math/atomic.h"
#include "math/exact.h"
#include "math/philox.h"
#include "math/real.h"

FORMULA int64_t path_ring(const PathModel *model) {
    return (int64_t)model->ring_parts << model->ring_bits;
}

FORMULA int64_t path_columns(const PathModel *model) {
    return model->steps + (model->kind != PATH_NOISE);
}

/* Half the ring, rounded up to a power of two. */
FORMULA int64_t path_base_reals(const PathModel *model) {
    return INT64_C(1) << (model->ring_bits + (model->ring_parts == 1 ? -1 : model->ring_parts == 3 ? 1 : 2));
}

FORMULA int path_moments(const PathModel *model) {
    return model->barriers ? 3 : 2;
}

FORMULA int64_t chunk_first_path(const PathModel *model, int64_t chunk) {
    return 2 * chunk * model->chunk_pairs;
}

/* A counter's four words make two complex normals, each from a radius and an angle. They are the modes k and
 * k + ring / 2; or step k's dW and residual; or its dW′. f64 takes its low bits from a second counter, so
 * that it draws the same paths as f32. */
typedef enum { DRAW_MODES = 0, DRAW_DRIVER = 2, DRAW_PRICE = 4, DRAW_LOW_BITS = 1 } PathDraw;

FORMULA Philox path_bits(uint64_t seed, int64_t pair, uint32_t index, uint32_t draw) {
    Philox counter = {{index, (uint32_t)pair, (uint32_t)(pair >> 32), draw}};
    return philox(counter, seed);
}

/* In (0, 1]. */
FORMULA float uniform_f32(uint32_t word) {
    return (float)word * 0x1p-32F + 0x1p-33F;
}
FORMULA double uniform_f64(uint32_t word, uint32_t low) {
    return (word + ((low >> 11) + 0.5) * 0x1p-21) * 0x1p-32;
}

/* In [−π, π]. */
FORMULA float angle_f32(uint32_t word) {
    return (float)(int32_t)word * (float)(M_PI * 0x1p-31);
}
FORMULA double half_turns_f64(uint32_t word, uint32_t low) {
    return ((int32_t)word + low * 0x1p-32) * 0x1p-31;
}

FORMULA bool moment_fits(double term) {
    return fabs(term) < 0x1p63;
}

/* Takes the next digit off the top of a term. */
FORMULA int64_t moment_digit(double *term) {
    int64_t digit = (int64_t)(*term * 0x1p-32);
    *term = (*term - (double)digit * 0x1p32) * 0x1p32;
    return digit;
}

FORMULA double normal_share_below(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

/* Black and Scholes' price of the option that is out of the money at a price of 1: a put below that strike,
 * and else a call. `spread` is the standard deviation of the final price's logarithm. */
FORMULA double outer_option(double forward, double log_forward, double spread, double strike,
                            double log_strike) {
    double side = strike < 1 ? -1 : 1;
    if (spread == 0) return fmax(side * (forward - strike), 0.0);
    double d = (log_forward - log_strike) / spread + spread / 2;
    return side * (forward * normal_share_below(side * d) - strike * normal_share_below(side * (d - spread)));
}

SHARED_FORMULA void exact_add_shared(ExactSum *sum, double value) {
    if (!isfinite(value)) {
        atomic_add(&sum->invalid, 1);
        return;
    }
    ExactTerm term = exact_term(value, EXACT_BOTTOM);
    for (int k = 0; k < 3; ++k) atomic_add(&sum->digit[term.first + k], term.digit[k]);
}

FORMULA ExactSum *price_sums(const PathBatch *batch, int64_t maturity, int64_t strike) {
    return batch->prices + (maturity * (batch->model.strikes + 1) + strike) * PRICE_SUMS;
}

FORMULA int64_t price_task_count(const PathBatch *batch) {
    return batch->chunks.count * batch->model.maturities * batch->model.strikes;
}

/* One option over one chunk. Given W the final price is log-normal, and a path's estimate is the mean of its
 * prices along W and −W. */
SHARED_FORMULA void price_task(const PathBatch *batch, int64_t task) {
    const PathModel *model = &batch->model;
    int64_t options = (int64_t)model->maturities * model->strikes, maturity = task % options / model->strikes,
            which = task % model->strikes, first = chunk_first_path(model, task / options);
    int64_t end =
        smaller(first + 2 * model->chunk_pairs, model->count - chunk_first_path(model, batch->chunks.first));
    double strike = model->strike[which], log_strike = log(strike), rho = model->price_rho,
           option[PRICE_SUMS] = {0}, forward[PRICE_SUMS] = {0};
    for (int64_t path = first; path < end; ++path) {
        double e = 0, f = 0;
        for (int64_t side = 0, at = 4 * (path * model->maturities + maturity); side < 2; ++side, at += 2) {
            double driven = real_at(model->precision, batch->integrals, at),
                   variance = real_at(model->precision, batch->integrals, at + 1),
                   logarithm = rho * driven - rho * rho * variance / 2, mean = exp(logarithm);
            e += outer_option(mean, logarithm, sqrt((1 - rho * rho) * variance), strike, log_strike) / 2;
            f += (mean - 1) / 2;
        }
        double z = f / (model->width[maturity] + fabs(f));
        option[OPTION_SUM] += e;
        option[OPTION_SQUARES] += e * e;
        option[OPTION_BY_FORWARD] += e * f;
        option[OPTION_BY_TILT] += e * z;
        forward[FORWARD_SUM] += f;
        forward[FORWARD_SQUARES] += f * f;
        forward[TILT_SUM] += z;
        forward[TILT_BY_FORWARD] += z * f;
        forward[TILT_EIGHTHS] += (z * z * (z * z)) * (z * z * (z * z));
    }
    for (int k = 0; k < PRICE_SUMS; ++k) {
        if (k <= OPTION_BY_TILT) exact_add_shared(price_sums(batch, maturity, which) + k, option[k]);
        if (!which) exact_add_shared(price_sums(batch, maturity, model->strikes) + k, forward[k]);
    }
}
