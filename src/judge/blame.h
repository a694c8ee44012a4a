/* The fewest parts of a machine that explain its bad rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_PARTS = 512 };

/* By the parts' positions in their machine. */
struct part_set {
    uint64_t word[MOST_PARTS / 64];
};

void add_part(struct part_set *set, int part);
bool has_part(const struct part_set *set, int part);
void add_parts(struct part_set *set, const struct part_set *more);
bool overlap(const struct part_set *one, const struct part_set *other);
int count_parts(const struct part_set *set);
/* The first from `start` on; MOST_PARTS if there is none. */
int next_part(const struct part_set *set, int start);
// NOLINTBEGIN(bugprone-macro-parentheses): `part` is declared
#define FOR_EACH_PART(part, set) \
    for (int part = next_part(set, 0); (part) < MOST_PARTS; (part) = next_part(set, (part) + 1))
// NOLINTEND(bugprone-macro-parentheses)

/* Stands for all the rows that touch the same parts in the same way. */
struct suspicion {
    struct part_set parts;
    enum involvement {
        ALONE,
        BESIDE_OTHERS, /* a link that was loaded at the same time as other parts' links */
        IN_TOTAL,
    } involvement;
    bool is_bad;            /* one of the rows is */
    struct part_set blamed; /* the result; empty if it is not bad, or another part explains it */
};

/* `at_fault` are the parts that are known beforehand to have such a fault. */
void assign_blame(struct suspicion *all, int count, struct part_set at_fault);
