#include "results/packed_row.h"

#include <stdlib.h>
#include <string.h>

enum { WORDS = sizeof(struct row) / sizeof(uint64_t) };

struct packed_row {
    uint8_t is_kept[(WORDS + 7) / 8]; /* a bit for each word of the row */
    uint64_t words[];
};

struct packed_row *pack_row(const struct row *row) {
    uint64_t words[WORDS];
    memcpy(words, row, sizeof words);
    struct packed_row head = {{0}};
    int count = 0;
    for (int i = 0; i < WORDS; i++) {
        head.is_kept[i / 8] |= (words[i] != 0) << i % 8;
        words[count] = words[i];
        count += words[i] != 0;
    }
    struct packed_row *packed = malloc(sizeof head + count * sizeof *words);
    if (packed != NULL) {
        *packed = head;
        memcpy(packed->words, words, count * sizeof *words);
    }
    return packed;
}

void unpack_row(const struct packed_row *packed, struct row *row) {
    uint64_t words[WORDS];
    const uint64_t *next = packed->words;
    for (int i = 0; i < WORDS; i++) {
        words[i] = (packed->is_kept[i / 8] >> i % 8 & 1) != 0 ? *next++ : 0;
    }
    memcpy(row, words, sizeof words);
}
