/* What the kernels of api/grids.h that copy cells and add deposits do to item i. */
#pragma once
#include "api/grids.h"
#include "math/agents.h"
#include "math/exact.h"

SHARED_FORMULA int64_t piece_cell(const GridCopy *work, int64_t i) {
    int low = 0, high = work->piece_count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (work->pieces[middle].first <= i)
            low = middle;
        else
            high = middle - 1;
    }
    const GridPiece *piece = &work->pieces[low];
    int within = (int)(i - piece->first), row = within / piece->size[0];
    return piece->at + within % piece->size[0] + row % piece->size[1] * work->pitch[1] +
           row / piece->size[1] * work->pitch[2];
}

SHARED_FORMULA void grids_pack_one(const GridCopy *work, int64_t i) {
    record_pack(&work->layout, work->records + i * work->layout.record_bytes, work->columns,
                piece_cell(work, i));
}

SHARED_FORMULA void grids_unpack_one(const GridCopy *work, int64_t i) {
    record_unpack(&work->layout, work->records + i * work->layout.record_bytes, work->columns,
                  piece_cell(work, i));
}

/* NULL for a grid of whole numbers. */
SHARED_FORMULA int32_t *deposit_last(const DepositWork *work, const GridDeposit *deposit) {
    return work->integers >> deposit->grid & 1
               ? NULL
               : &work->last[deposit->grid * work->columns.capacity + deposit->cell];
}

SHARED_FORMULA void deposits_link_one(const DepositWork *work, int64_t i) {
    GridDeposit *deposit = &work->deposits[i];
    RecordMember member = work->layout.member[deposit->grid];
    char *column = agent_column(work->columns, member.offset);
    int32_t *last = deposit_last(work, deposit);
    if (last) {
        deposit->next = atomic_swap(last, (int32_t)i);
        deposit->scattered = 0;
        for (int k = 0; k < DEPOSIT_DIGITS; ++k) deposit->digits[k] = 0;
    } else if (member.bytes == 8) {
        atomic_add((int64_t *)column + deposit->cell, deposit->value.integer);
    } else {
        atomic_add32((int32_t *)column + deposit->cell, (int32_t)deposit->value.integer);
    }
}

SHARED_FORMULA int deposit_first_digit(const GridDeposit *deposit) {
    return exact_term(deposit->value.number, EXACT_BOTTOM).first - 2;
}

SHARED_FORMULA void deposits_gather_one(const DepositWork *work, int64_t i) {
    const GridDeposit *deposit = &work->deposits[i];
    const int32_t *last = deposit_last(work, deposit);
    if (!last || (*last == i && deposit->next < 0)) return;
    GridDeposit *gatherer = &work->deposits[*last];
    ExactTerm term = exact_term(deposit->value.number, EXACT_BOTTOM);
    int first = term.first - deposit_first_digit(gatherer);
    if (first < 0 || first + 3 > DEPOSIT_DIGITS)
        atomic_write32(&gatherer->scattered, 1);
    else
        for (int k = 0; k < 3; ++k) atomic_add(&gatherer->digits[first + k], term.digit[k]);
}

SHARED_FORMULA double deposits_sum(const DepositWork *work, int64_t i, double before) {
    const GridDeposit *deposit = &work->deposits[i];
    ExactSum sum = {{0}};
    exact_add(&sum, before);
    for (int64_t k = i; deposit->scattered && k >= 0; k = work->deposits[k].next)
        exact_add(&sum, work->deposits[k].value.number);
    for (int k = 0, first = deposit_first_digit(deposit); !deposit->scattered && k < DEPOSIT_DIGITS; ++k)
        if (deposit->digits[k]) sum.digit[first + k] += deposit->digits[k];
    return exact_value(&sum);
}

SHARED_FORMULA void deposits_apply_one(const DepositWork *work, int64_t i) {
    const GridDeposit *deposit = &work->deposits[i];
    int32_t *last = deposit_last(work, deposit);
    if (!last || atomic_read32(last) != i) return;
    atomic_write32(last, -1);
    RecordMember member = work->layout.member[deposit->grid];
    Precision precision = member.bytes == 4 ? F32 : F64;
    char *column = agent_column(work->columns, member.offset);
    double before = real_at(precision, column, deposit->cell);
    if (isfinite(before))
        set_real(precision, column, deposit->cell,
                 deposit->next < 0 ? before + deposit->value.number : deposits_sum(work, i, before));
}
