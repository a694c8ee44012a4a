/* A row of results, and the column table from which every format is written and read. */
#pragma once

#include "plan/request.h"

#include <string.h>

enum { FORMAT_VERSION = 1, WHOLE = 0 };

enum scope { SCOPE_JOB, SCOPE_TOTAL, SCOPE_WINDOW };
enum row_status { ROW_OK, ROW_SLOW, ROW_SKIPPED, ROW_FAILED };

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

/* TEXT(name, type, uses, bytes, meaning), NUMBER(name, type, uses, significant digits, meaning) and
 * CHOICE(name, uses, meaning, names by number...). An unknown value is "" or NaN. The axes' columns
 * go between these, where axis_table.h says. New columns go at the end, with their `.older` value.
 * `case_` is the column `case`. */
#define COLUMNS(TEXT, NUMBER, CHOICE, FINDING_SET)                                                \
    NUMBER(format_version, SETTING, SHARED, WHOLE, "version of this format")                      \
    TEXT(timestamp, FREE_TEXT, OWN, 24, "when the row was finished, in UTC")                      \
    TEXT(host, FREE_TEXT, SHARED | LABEL, 72, "host name")                                        \
    NUMBER(rank, SETTING, SHARED | LABEL, WHOLE, "MPI rank; empty in the total of all ranks")     \
    TEXT(label, FREE_TEXT, SHARED | LABEL, MAX_LABEL_BYTES + 1, "the text of --label")            \
    NUMBER(case_, MEASURE, SHARED, WHOLE, "a number that one case's rows share")                  \
    CHOICE(scope, KEY, "job, total or window", "job", "total", "window")                          \
    TEXT(on, WORD, KEY, 600, "who ran it")                                                        \
    TEXT(joined, WORD, KEY | SHARED, 600, "all who ran at once")                                  \
    TEXT(from, WORD, KEY | SHARED, 200, "where the inputs are")                                   \
    TEXT(to, WORD, KEY | SHARED, 200, "where z is")                                               \
    CHOICE(both_ways, KEY | SHARED, "yes or no", "no", "yes")                                     \
    NUMBER(stride, SETTING, KEY | SHARED, WHOLE, "bytes from one touched element to the next")    \
    TEXT(device, FREE_TEXT, SHARED | LABEL, 96, "the processor's model")                          \
    NUMBER(elements, MEASURE, SHARED, WHOLE, "per array")                                         \
    NUMBER(array_bytes, MEASURE, SHARED, WHOLE, "per array")                                      \
    NUMBER(threads, SETTING, KEY | SUMMED, WHOLE, "CPU threads that ran")                         \
    TEXT(variant, WORD, OWN, 40, "the code that ran; --variant replays it")                       \
    NUMBER(page_bytes, MEASURE, OWN, WHOLE, "the smallest page size of the host arrays")          \
    NUMBER(cache_bytes, MEASURE, OWN, WHOLE, "all the last-level cache in use")                   \
    NUMBER(peak_gbps, MEASURE, METRIC, 6,                                                         \
           "the memory's pin rate, or the link's one-way rate, in GB/s")                          \
    NUMBER(bytes, MEASURE, OWN, WHOLE, "counted in one pass; in a total, in one sample")          \
    NUMBER(samples, MEASURE, OWN, WHOLE, "timed samples")                                         \
    NUMBER(seconds, MEASURE, OWN, 9, "median time of those bytes")                                \
    NUMBER(gbps, MEASURE, METRIC, 9, "median rate in GB/s")                                       \
    NUMBER(gbps_best, MEASURE, METRIC, 9, "the fastest sample's rate in GB/s")                    \
    NUMBER(gbps_worst, MEASURE, METRIC, 9, "the slowest sample's rate in GB/s")                   \
    NUMBER(link_gbps, MEASURE, METRIC, 9,                                                         \
           "GB/s in the busier direction of the link nearest its limit")                          \
    NUMBER(spread_percent, MEASURE, METRIC, 3,                                                    \
           "interquartile range of the times over their median")                                  \
    NUMBER(peak_percent, MEASURE, METRIC, 4, "link_gbps, or else gbps, over peak_gbps")           \
    NUMBER(latency_ns, MEASURE, METRIC, 5, "median nanoseconds per hop")                          \
    CHOICE(status, OWN, "ok, slow, skipped or failed", "ok", "slow", "skipped", "failed")         \
    TEXT(notes, FREE_TEXT, OWN, 800, "flags, then reasons and remarks, joined by semicolons",     \
         .starts_with_flags = true)                                                               \
    TEXT(job_id, FREE_TEXT, SHARED, 48, "the scheduler's job")                                    \
    TEXT(node, FREE_TEXT, SHARED | LABEL, 72, "the scheduler's name for the machine")             \
    TEXT(version, FREE_TEXT, SHARED, 16, "of polystream")                                         \
    TEXT(driver, FREE_TEXT, SHARED, 32, "the GPU driver's version")                               \
    TEXT(uuid, FREE_TEXT, LABEL, 48, "of the GPU that ran it")                                    \
    TEXT(pci_address, FREE_TEXT, OWN, 16, "of the GPU that ran it")                               \
    TEXT(memory_nodes, WORD, OWN, 600, "the NUMA nodes where the host arrays were found")         \
    TEXT(cache_levels, FREE_TEXT, OWN, 96, "bytes of cache in use at each level")                 \
    NUMBER(passes, MEASURE, OWN, WHOLE, "per sample")                                             \
    NUMBER(floor_gbps, MEASURE, METRIC, 6, "the highest floor that applied, in GB/s")             \
    NUMBER(sm_mhz, MEASURE, METRIC, WHOLE, "the GPU's core clock under load, in MHz")             \
    NUMBER(memory_mhz, MEASURE, METRIC, WHOLE, "the GPU's memory clock under load, in MHz")       \
    NUMBER(temperature_c, MEASURE, METRIC, WHOLE, "the GPU's temperature in degrees Celsius")     \
    NUMBER(power_w, MEASURE, METRIC, 4, "the GPU's power in watts, as its driver averages it")    \
    TEXT(throttle_reasons, FREE_TEXT, OWN, 96, "what limits the GPU's clocks, or none")           \
    TEXT(ecc, WORD, OWN, 4, "on or off")                                                          \
    NUMBER(ecc_errors, MEASURE, METRIC, WHOLE,                                                    \
           "uncorrected ECC errors since the driver was loaded")                                  \
    NUMBER(pcie_gen, MEASURE, METRIC, WHOLE, "PCIe generation under load")                        \
    NUMBER(pcie_width, MEASURE, METRIC, WHOLE, "PCIe lanes under load")                           \
    TEXT(beside, WORD, KEY, 400, "in a join, the options that apply only to the other jobs",      \
         .older = MATCHES_ANY, .phrase = "beside %s")                                             \
    TEXT(preset, WORD, SHARED, 16, "the name given to --preset", .older = "")                     \
    FINDING_SET(findings, "codes for what notes says in words, joined by spaces")                 \
    NUMBER(gbps_q1, MEASURE, OWN, 9, "the rate that a quarter of the samples are under, in GB/s", \
           .older = "")                                                                           \
    NUMBER(gbps_q3, MEASURE, OWN, 9, "the rate that a quarter of the samples are over, in GB/s",  \
           .older = "")                                                                           \
    NUMBER(elapsed_s, MEASURE, KEY, 9, "when a window ended, in seconds from its case's start",   \
           .older = "")                                                                           \
    NUMBER(memory_bytes, MEASURE, OWN, WHOLE, "the capacity of the memory under test",            \
           .older = "")                                                                           \
    NUMBER(accesses_per_second, MEASURE, METRIC, 9, "granules visited per second under --random", \
           .older = "")                                                                           \
    NUMBER(local_rank, SETTING, KEY | SHARED, WHOLE,                                              \
           "in another rank's memory, this rank's number on its machine", .older = "",            \
           .phrase = "by rank%s")

/* Plain data, so that ranks can send it as bytes. */
struct row {
#define TEXT_FIELD(name, type, uses, bytes, ...) char name[bytes];
#define NUMBER_FIELD(name, ...) double name;
#define CHOICE_FIELD(name, ...) int name;
#define FINDING_FIELD(name, ...) finding_set name;
    COLUMNS(TEXT_FIELD, NUMBER_FIELD, CHOICE_FIELD, FINDING_FIELD)
    char asked[AXIS_COUNT][sizeof(struct variant)];

    /* Not in files: what tables need to arrange and head the rows of a run. */
    struct row_context {
        struct place runner;
        bool in_ns, in_join;
        bool in_near_memory; /* its arrays are in its runner's own memory or the host's */
        bool has_peer;
        char listed_rank[16]; /* the lender that `each-rank` stands for in this case */
        char chaser[32];      /* the core or SM that a chase under --load had to itself */
        bool is_gap;      /* it stands for a part that was not measured, and belongs to no case */
        int kept_samples; /* how many raw times follow the row */
        int set, job;
        unsigned varying;
        char varied[96];     /* its values on the axes that vary, places and kernel aside */
        char constants[200]; /* and on the others */
        char chosen[200];    /* those of the constants that were asked for */
        char places[SIDE_COUNT][200]; /* of the whole case, even if this kernel has no such array */
        char relative[SIDE_COUNT][200]; /* as its runner sees them: own, peer */
        char whole_case[400];           /* as `beside`, for the total of all ranks */
    } context;
};

struct column {
    const char *name, *meaning;
    enum cell_type type;
    unsigned uses;
    enum { AS_TEXT, AS_NUMBER, AS_CHOICE, AS_FINDINGS } stored;
    size_t offset, bytes;
    int digits;
    const char *const *choices;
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

struct cell {
    char text[2400];
};

/* Every column unknown. */
void row_clear(struct row *row);
/* A cell as CSV shows it before quoting; "" if unknown. Valid while the row and `room` are. */
const char *cell_text(const struct row *row, const struct column *column, struct cell *room);
/* The reverse, for text in just that form. False if the column has no such value. */
bool set_cell(struct row *row, const struct column *column, const char *text);

/* What a file from before the column means by this row, whose earlier columns are set. */
const char *older_text(const struct row *row, const struct column *column);

/* The keys on which a row of any release matches one value only, less the thread count, which also
 * depends on the machine. A window has the key of its case's row. */
struct cell key_text(const struct row *row);

/* Adds findings, and the words for them to the notes. */
#define NOTE(row, found, ...) ((row)->findings |= (found), JOIN((row)->notes, "; ", __VA_ARGS__))
/* "in-cache; noisy" */
struct cell flags_text(const struct row *row);
/* The whole `notes` column. */
struct cell notes_text(const struct row *row);

static inline bool is_measured(const struct row *row) {
    return row->status == ROW_OK || row->status == ROW_SLOW;
}

static inline bool is_total(const struct row *row) {
    return row->scope == SCOPE_TOTAL;
}

static inline bool is_window(const struct row *row) {
    return row->scope == SCOPE_WINDOW;
}

/* Is it a chase under --load, or the load itself? */
static inline bool is_under_load(const struct row *row) {
    return row->asked[AXIS_LOAD][0] != '\0';
}

/* A load is throttled on purpose, so its rate says nothing about the hardware. */
static inline bool is_load_row(const struct row *row) {
    return is_under_load(row) && strcmp(row->asked[AXIS_LOAD], row->asked[AXIS_KERNEL]) == 0;
}

static inline bool has_finding(const struct row *row, finding_set any) {
    return (row->findings & any) != 0;
}

/* The rate that floors and percent of peak refer to. */
double judged_gbps(const struct row *row);
/* The scheduler's name for the row's machine, or else its host name. */
const char *machine_name(const struct row *row);

/* A case's rows on one rank. Each is followed by its raw times. */
struct rows {
    char *data;
    size_t bytes;
};

bool rows_add(struct rows *rows, const struct row *row, const double *samples);
/* The first row after `row`, or the very first after NULL; NULL at the end. */
struct row *rows_next(const struct rows *rows, const struct row *row);
// NOLINTBEGIN(bugprone-macro-parentheses): `row` is declared
#define FOR_EACH_ROW(row, rows) \
    for (struct row *row = rows_next(rows, NULL); (row) != NULL; (row) = rows_next(rows, row))
// NOLINTEND(bugprone-macro-parentheses)
const double *samples_of(const struct row *row);
