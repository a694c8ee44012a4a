/* --random: the order in which a pass visits an array's granules, and the evidence that it visited
 * each one once. Read by C, CUDA and the simulator. */
#pragma once

#include "kernels/list.h"

/* A permutation of 0..count-1 that needs no table. The numbers are laid out as a near square, with
 * a power of two of columns; only the last row can have gaps. */
struct shuffle {
    uint64_t count;
    uint32_t rows, column_bits;
};

PORTABLE struct shuffle shuffle_of(uint64_t count) {
    struct shuffle shuffle = {count, 0, 0};
    while ((count >> 2 * (shuffle.column_bits + 1)) != 0) {
        shuffle.column_bits++;
    }
    shuffle.rows = (uint32_t)((count + (1U << shuffle.column_bits) - 1) >> shuffle.column_bits);
    return shuffle;
}

/* Moves `row` on, cyclically, by a share of all rows that `hash` gives in units of 2^-32. */
PORTABLE uint32_t rotate_row(uint32_t row, uint32_t hash, uint32_t rows) {
    row += (uint32_t)((uint64_t)hash * rows >> 32);
    return row < row - rows ? row : row - rows; /* the difference wraps if row < rows */
}

/* Permutes the whole square, gaps included, by a Feistel network: each round changes the row by a
 * hash of the column or the reverse, so each can be undone. Linear hashes alone would
 * leave few distinct distances between visits, which a prefetcher could learn. It is all 32-bit
 * arithmetic without a branch, because a GPU has no 64-bit multiplier and a CPU can then do a
 * vector at a time: `offset` is added to `position` in 32 bits for that. */
PORTABLE uint64_t shuffle_square(struct shuffle shuffle, uint64_t position, uint32_t offset) {
    const uint32_t mask = (1U << shuffle.column_bits) - 1;
    uint32_t column = ((uint32_t)position & mask) + offset;
    uint32_t row = (uint32_t)(position >> shuffle.column_bits) + (column >> shuffle.column_bits);
    column &= mask;
    row = rotate_row(row, (column + 1) * 0x9E3779B1U, shuffle.rows);
    column ^= (row * 0x85EBCA6BU + 0x632BE5ABU) * row >> 1 >> (31 - shuffle.column_bits);
    row = rotate_row(row, (column * 0xC2B2AE35U + 0x27D4EB2FU) * column, shuffle.rows);
    return (uint64_t)row << shuffle.column_bits | column;
}

/* The granule visited at `position`, which is under the count. One that falls into a gap is
 * shuffled again (cycle walking), which happens about once per row. */
PORTABLE uint64_t granule_at(struct shuffle shuffle, uint64_t position) {
    do {
        position = shuffle_square(shuffle, position, 0);
    } while (position >= shuffle.count);
    return position;
}

/* A second visit leaves the data of `write` or `copy` right. So every kernel adds a granule's mark
 * to its sum for each element that it visits there. Marks are never 0, so a lost or repeated visit
 * changes the sum; they differ, so one of each does not cancel; and they are no larger than a
 * sum's terms, so it stays exact. */
enum { MARKS = 4096 };

PORTABLE uint32_t mark_of(uint64_t granule) {
    return 1 + (uint32_t)granule % MARKS;
}

/* What one pass over `elements` adds up to. The last granule may be short. */
PORTABLE uint64_t marks_in_pass(uint64_t elements, uint64_t granule_elements) {
    const uint64_t whole = elements / granule_elements;
    const uint64_t rest = whole % MARKS;
    return (whole / MARKS * (MARKS * (MARKS + 1) / 2) + rest * (rest + 1) / 2) * granule_elements +
           elements % granule_elements * mark_of(whole);
}
