/* --resume: which cases a file has already, and how they came out. */
#pragma once

#include "judge/judge.h"

/* Only rank 0 is sure to see the file, so only it has these. */
struct earlier_run {
    struct earlier_rows {
        struct earlier_row *at; /* sorted by key */
        int count;
    } done, windows, parts;
    bool has_verdict;  /* then only rows of the same machine and GPU count */
    int last_recalled; /* the position in the file of the last row that has counted */
};

bool read_earlier_run(struct earlier_run *earlier, const char *path, const struct run_facts *facts,
                      struct error *error);
/* `rows` describe the case on this rank. If the file has every rank's, they become the saved ones.
 * Either way `windows` gets each job's worst saved window, as an interrupted burn-in leaves them.
 */
bool recall_case(struct earlier_run *earlier, const struct ranks *ranks,
                 const struct bench_case *bench, const struct rows *rows, struct rows *windows);
/* Does the file have this verdict already, after all the rows that it rests on? */
bool has_part_row(const struct earlier_run *earlier, const struct row *row);
void free_earlier_run(struct earlier_run *earlier);
