/* Atomic updates for formulas that many threads run at once. Each returns the value before. */
#pragma once
#include "math/portable.h"

#ifdef __CUDACC__
#define SHARED_FORMULA static inline __device__
SHARED_FORMULA int32_t atomic_add32(int32_t *at, int32_t term) {
    return atomicAdd(at, term);
}
SHARED_FORMULA int64_t atomic_add(int64_t *at, int64_t term) {
    return (int64_t)atomicAdd((unsigned long long *)at, (unsigned long long)term);
}
SHARED_FORMULA int64_t atomic_raise(int64_t *at, int64_t value) {
    return atomicMax((long long *)at, (long long)value);
}
SHARED_FORMULA int64_t atomic_lower(int64_t *at, int64_t value) {
    return atomicMin((long long *)at, (long long)value);
}
SHARED_FORMULA void atomic_raise_unsigned(uint64_t *at, uint64_t value) {
    if (value > *(volatile uint64_t *)at) atomicMax((unsigned long long *)at, (unsigned long long)value);
}
SHARED_FORMULA void atomic_set_bits(uint32_t *at, uint32_t bits) {
    if (bits & ~*(volatile uint32_t *)at) atomicOr(at, bits);
}
SHARED_FORMULA int32_t atomic_swap(int32_t *at, int32_t value) {
    return atomicExch(at, value);
}
SHARED_FORMULA int32_t atomic_swap_if(int32_t *at, int32_t expected, int32_t value) {
    return atomicCAS(at, expected, value);
}
SHARED_FORMULA int64_t atomic_read(const int64_t *at) {
    return *(const volatile int64_t *)at;
}
SHARED_FORMULA int32_t atomic_read32(const int32_t *at) {
    return *(const volatile int32_t *)at;
}
SHARED_FORMULA void atomic_write32(int32_t *at, int32_t value) {
    *(volatile int32_t *)at = value;
}
SHARED_FORMULA double atomic_add_real(double *at, double term) {
    return atomicAdd(at, term);
}
SHARED_FORMULA void atomic_fence(void) {
    __threadfence_system();
}
#else
#define SHARED_FORMULA static inline
SHARED_FORMULA int32_t atomic_add32(int32_t *at, int32_t term) {
    return __atomic_fetch_add(at, term, __ATOMIC_RELAXED);
}
SHARED_FORMULA int64_t atomic_add(int64_t *at, int64_t term) {
    return __atomic_fetch_add(at, term, __ATOMIC_RELAXED);
}
SHARED_FORMULA int64_t atomic_raise(int64_t *at, int64_t value) {
    int64_t before = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (before < value &&
           !__atomic_compare_exchange_n(at, &before, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return before;
}
SHARED_FORMULA int64_t atomic_lower(int64_t *at, int64_t value) {
    int64_t before = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (before > value &&
           !__atomic_compare_exchange_n(at, &before, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return before;
}
SHARED_FORMULA void atomic_raise_unsigned(uint64_t *at, uint64_t value) {
    uint64_t before = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (before < value &&
           !__atomic_compare_exchange_n(at, &before, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}
SHARED_FORMULA void atomic_set_bits(uint32_t *at, uint32_t bits) {
    if (bits & ~__atomic_load_n(at, __ATOMIC_RELAXED)) __atomic_fetch_or(at, bits, __ATOMIC_RELAXED);
}
SHARED_FORMULA int32_t atomic_swap(int32_t *at, int32_t value) {
    return __atomic_exchange_n(at, value, __ATOMIC_RELAXED);
}
SHARED_FORMULA int32_t atomic_swap_if(int32_t *at, int32_t expected, int32_t value) {
    return __sync_val_compare_and_swap(at, expected, value);
}
SHARED_FORMULA int64_t atomic_read(const int64_t *at) {
    return __atomic_load_n(at, __ATOMIC_RELAXED);
}
SHARED_FORMULA int32_t atomic_read32(const int32_t *at) {
    return __atomic_load_n(at, __ATOMIC_RELAXED);
}
SHARED_FORMULA void atomic_write32(int32_t *at, int32_t value) {
    __atomic_store_n(at, value, __ATOMIC_RELAXED);
}
SHARED_FORMULA double atomic_add_real(double *at, double term) {
    double before = 0, after = term;
    for (__atomic_load(at, &before, __ATOMIC_RELAXED);
         after = before + term,
         !__atomic_compare_exchange(at, &before, &after, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
        continue;
    return before;
}
SHARED_FORMULA void atomic_fence(void) {
    __sync_synchronize();
}
#endif

/* These spare the atomic update where it would change nothing. */
SHARED_FORMULA void raise_to(int64_t *most, int64_t value) {
    if (value > atomic_read(most)) atomic_raise(most, value);
}

SHARED_FORMULA void lower_to(int64_t *least, int64_t value) {
    if (value < atomic_read(least)) atomic_lower(least, value);
}
