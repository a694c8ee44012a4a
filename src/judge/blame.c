#include "judge/blame.h"

#include "base/text.h"

void add_part(struct part_set *set, int part) {
    set->word[part / 64] |= (uint64_t)1 << part % 64;
}

bool has_part(const struct part_set *set, int part) {
    return (set->word[part / 64] >> part % 64 & 1) != 0;
}

void add_parts(struct part_set *set, const struct part_set *more) {
    for (int i = 0; i < COUNT_OF(set->word); i++) {
        set->word[i] |= more->word[i];
    }
}

bool overlap(const struct part_set *one, const struct part_set *other) {
    uint64_t common = 0;
    for (int i = 0; i < COUNT_OF(one->word); i++) {
        common |= one->word[i] & other->word[i];
    }
    return common != 0;
}

int count_parts(const struct part_set *set) {
    int count = 0;
    for (int i = 0; i < COUNT_OF(set->word); i++) {
        count += __builtin_popcountll(set->word[i]);
    }
    return count;
}

int next_part(const struct part_set *set, int start) {
    for (int part = start; part < MOST_PARTS; part = (part / 64 + 1) * 64) {
        const uint64_t rest = set->word[part / 64] >> part % 64;
        if (rest != 0) {
            return part + __builtin_ctzll(rest);
        }
    }
    return MOST_PARTS;
}

struct inquiry {
    struct suspicion *all, *end;
    struct part_set at_fault;
    struct part_set cleared; /* the ends of the pairs that are not bad */
};

static bool is_open(const struct inquiry *inquiry, const struct suspicion *at) {
    return at->is_bad && !overlap(&at->parts, &inquiry->at_fault);
}

static bool is_pair(const struct suspicion *at) {
    return at->involvement == ALONE && count_parts(&at->parts) == 2;
}

static void blame(struct inquiry *inquiry, struct suspicion *at, int part) {
    add_part(&at->blamed, part);
    add_part(&inquiry->at_fault, part);
}

/* A GPU with bad links makes all its pairs bad, and its peers have good pairs with each other. */
static void blame_ends_without_a_good_pair(struct inquiry *inquiry) {
    for (struct suspicion *at = inquiry->all; at < inquiry->end; at++) {
        if (is_pair(at) && is_open(inquiry, at) && overlap(&at->parts, &inquiry->cleared)) {
            FOR_EACH_PART(part, &at->parts) {
                if (!has_part(&inquiry->cleared, part)) {
                    blame(inquiry, at, part);
                }
            }
        }
    }
}

/* Where only some pairs have a direct link, such a GPU keeps good pairs too. It is then in more bad
 * pairs than each of its peers there. */
static void blame_common_ends(struct inquiry *inquiry) {
    int pairs[MOST_PARTS] = {0};
    struct part_set outdone = {{0}};
    for (const struct suspicion *at = inquiry->all; at < inquiry->end; at++) {
        FOR_EACH_PART(part, &at->parts) {
            pairs[part] += is_pair(at) && is_open(inquiry, at);
        }
    }
    for (int pass = 0; pass < 2; pass++) {
        for (struct suspicion *at = inquiry->all; at < inquiry->end; at++) {
            const int one = next_part(&at->parts, 0);
            const int ends[] = {one, next_part(&at->parts, one + 1)};
            for (int end = 0; end < 2 && is_pair(at) && is_open(inquiry, at); end++) {
                if (pass == 0 && pairs[ends[end]] <= pairs[ends[!end]]) {
                    add_part(&outdone, ends[end]);
                } else if (pass == 1 && !has_part(&outdone, ends[end])) {
                    blame(inquiry, at, ends[end]);
                }
            }
        }
    }
}

static bool is_wide(const struct suspicion *at) {
    return at->involvement == IN_TOTAL || count_parts(&at->parts) > 2;
}

/* What no single part explains blames its parts together, with all else that shares a part with it.
 * Links that are bad only beside each other share a switch. */
static void blame_together(struct inquiry *inquiry, struct suspicion *first) {
    struct part_set joint = first->parts;
    for (int before = 0; before < count_parts(&joint);) {
        before = count_parts(&joint);
        for (const struct suspicion *at = inquiry->all; at < inquiry->end; at++) {
            const bool together =
                at->involvement == BESIDE_OTHERS && first->involvement == BESIDE_OTHERS;
            if (is_open(inquiry, at) && is_wide(at) == is_wide(first) &&
                (together || overlap(&at->parts, &joint))) {
                add_parts(&joint, &at->parts);
            }
        }
    }
    first->blamed = joint;
    add_parts(&inquiry->at_fault, &joint);
}

void assign_blame(struct suspicion *all, int count, struct part_set at_fault) {
    struct inquiry inquiry = {all, all + count, at_fault, {{0}}};
    for (struct suspicion *at = all; at < inquiry.end; at++) {
        if (at->is_bad && at->involvement == ALONE && count_parts(&at->parts) == 1) {
            blame(&inquiry, at, next_part(&at->parts, 0));
        } else if (!at->is_bad && is_pair(at)) {
            add_parts(&inquiry.cleared, &at->parts);
        }
    }
    blame_ends_without_a_good_pair(&inquiry);
    blame_common_ends(&inquiry);
    /* A total, or a row over many parts, is bad whenever one of them is, so it comes last. */
    for (int wide = 0; wide <= 1; wide++) {
        for (struct suspicion *at = all; at < inquiry.end; at++) {
            if (is_open(&inquiry, at) && is_wide(at) == wide) {
                blame_together(&inquiry, at);
            }
        }
    }
}
