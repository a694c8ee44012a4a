/* Which rows measure the same thing. Floors, resuming and comparing all ask this. */
#pragma once

#include "results/columns.h"

/* Hashes of a row's key columns. A window has the identity of its case's row. */
struct case_id {
    uint64_t key; /* those that files of every release have, or imply */
    /* Each of these is 0 where it matches any value. */
    uint64_t beside;
    double threads;
    /* The variant that was asked for, or 0 for none. An older file only says which one ran. */
    uint64_t variant;
    bool variant_only_ran;
};

struct case_id case_of(const struct row *row);
/* Rows can only be the same case if their `key` is equal, so a list may be sorted by that. */
bool same_case(const struct case_id *saved, const struct case_id *wanted);

/* Equal for processors of one model that ran the same case, and should be equally fast. */
uint64_t similar_case_of(const struct row *row);
/* Equal for the rows of one processor in its own memory, or of one direction of a link. */
uint64_t route_of(const struct row *row);
