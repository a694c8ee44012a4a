/* --expect: the rows of a good machine. */
#pragma once

#include "results/case_id.h"
#include "results/packed_row.h"

struct expected_row {
    struct case_id id;
    uint64_t route, runner, model; /* the runner is one processor of one machine */
    double gbps, peak_gbps, memory_bytes;
    enum { SOUND, SHRUNK_ROW, UNSOUND } state;
    struct packed_row *row;
    double other_threads; /* of a row of this run that differs in nothing else; 0 without one */
    bool met;             /* this run has the row, however fast */
};

struct reference {
    struct expected_row *rows; /* sorted by key */
    int count;
    struct route_model {
        uint64_t route, model;
    } * routes; /* that have a row that is not UNSOUND, sorted */
    int route_count;
    struct node_set memoryless_nodes; /* whose cores worked in another node's memory */
    bool is_given;
};

bool read_reference(struct reference *reference, const char *path, struct error *error);
void free_reference(struct reference *reference);

/* What the file's rows for one case come to, as from several good nodes. */
struct expectation {
    double gbps;                    /* their median; NaN if none can serve */
    double peak_gbps, memory_bytes; /* their least */
    const char *lack;               /* why none can */
    bool has_case;                  /* it has a sound row for the case */
    bool is_gap;                    /* the lack leaves a processor or link without a reference */
};

/* Also notes that this run has those rows. */
struct expectation expect(struct reference *reference, const struct row *row);
