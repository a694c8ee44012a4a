/* The column table, from which every format is written and read. */
#pragma once

#include "results/row.h"

/* What a cell holds, which says how a copy saved by a spreadsheet may spell it. */
enum cell_type {
    FREE_TEXT,
    WORD,    /* one of our own, in any letter case */
    SETTING, /* a word, a whole number or a share */
    MEASURE,
};

enum column_use {
    OWN = 0,         /* a total has its own value, or none */
    SHARED = 1 << 0, /* a total has it if its jobs agree */
    SUMMED = 1 << 1, /* a total adds up its jobs' */
    KEY = 1 << 2,    /* rows of two runs match on it */
    METRIC = 1 << 3, /* a gauge in the Prometheus format */
    LABEL = 1 << 4,  /* labels those gauges, as the keys do */
};

/* Only AS_NUMBER is a number in JSON. */
enum storage {
    AS_TEXT,
    AS_NUMBER,
    AS_CHOICE,
    AS_AXIS,
    AS_PLACES,
    AS_NODES,
    AS_CACHES,
    AS_FINDINGS
};

struct column {
    const char *name, *meaning;
    enum cell_type type;
    unsigned uses;
    enum storage stored;
    size_t offset, bytes;
    int digits;
    const char *const *choices;
    enum axis_id axis;
    bool starts_with_flags;      /* the field holds what follows them */
    const char *phrase, *unsaid; /* as in struct axis */
    const char *older;           /* its value in files from before it; NULL if there are none */
    bool older_on_gpu;           /* as in struct axis */
};

/* In the order of a file. A last one has no name. */
const struct column *columns(void);
// NOLINTBEGIN(bugprone-macro-parentheses): `column` is declared
#define FOR_EACH_COLUMN(column) \
    for (const struct column *column = columns(); (column)->name != NULL; (column)++)
// NOLINTEND(bugprone-macro-parentheses)
#define IS_COLUMN(column, field) ((column)->offset == offsetof(struct row, field))
enum { MOST_COLUMNS = 128 };

/* Every column unknown. */
void row_clear(struct row *row);
void copy_cell(struct row *to, const struct row *from, const struct column *column);
/* Adds a cell's value to a hash. Two cells have the same hash if a file would show them alike. */
uint64_t hash_cell(uint64_t hash, const struct row *row, const struct column *column);

/* What a file from before the column means by this row, whose earlier columns are set. */
const char *older_text(const struct row *row, const struct column *column);
