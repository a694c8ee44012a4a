/* A row of results. It is filled from a job or parsed once from a file, and holds numbers, enums
 * and places. Its texts are names and remarks, which are shown or compared, never parsed. */
#pragma once

#include "plan/request.h"

#include <string.h>

enum { FORMAT_VERSION = 1, WHOLE = 0 };

enum scope { SCOPE_JOB, SCOPE_TOTAL, SCOPE_WINDOW, SCOPE_PART };
enum row_status { ROW_OK, ROW_SLOW, ROW_SKIPPED, ROW_FAILED };
enum part_verdict { NO_VERDICT, PART_OK, PART_UNKNOWN, PART_FAULTY, PART_MISSING, VERDICT_COUNT };

/* Where a word stands for the places, `places` has those that are known. */
struct row_places {
    struct places places;
    char word[200]; /* all-ranks, all-gpus, lost-gpu, or a pattern such as own or all-peers */
};

struct cache_sizes {
    uint64_t bytes[CACHE_LEVELS];
};

/* TEXT(name, type, uses, bytes, meaning), NUMBER(name, type, uses, significant digits, meaning),
 * CHOICE(name, uses, meaning, names by number...) and OTHER(name, C type, storage, type, uses,
 * meaning), with the enums of columns.h. An unknown value is "", NaN or zero. The axes' columns go
 * between these, where axis_table.h says. New columns go at the end, with their `.older` value.
 * `case_` is the column `case`. */
#define COLUMNS(TEXT, NUMBER, CHOICE, OTHER)                                                      \
    NUMBER(format_version, SETTING, SHARED, WHOLE, "version of this format")                      \
    TEXT(timestamp, FREE_TEXT, OWN, 24, "when the row was finished, in UTC")                      \
    TEXT(host, FREE_TEXT, SHARED | LABEL, 72, "host name")                                        \
    NUMBER(rank, SETTING, SHARED | LABEL, WHOLE, "MPI rank; empty in the total of all ranks")     \
    TEXT(label, FREE_TEXT, SHARED | LABEL, MAX_LABEL_BYTES + 1, "the text of --label")            \
    NUMBER(case_, MEASURE, SHARED, WHOLE, "a number that one case's rows share")                  \
    CHOICE(scope, KEY, "job, total, window or part", "job", "total", "window", "part")            \
    OTHER(on, struct row_places, AS_PLACES, WORD, KEY, "who ran it")                              \
    OTHER(joined, struct row_places, AS_PLACES, WORD, KEY | SHARED, "all who ran at once")        \
    OTHER(from, struct row_places, AS_PLACES, WORD, KEY | SHARED, "where the inputs are")         \
    OTHER(to, struct row_places, AS_PLACES, WORD, KEY | SHARED, "where z is")                     \
    CHOICE(both_ways, KEY | SHARED, "yes or no", "no", "yes")                                     \
    NUMBER(stride, SETTING, KEY | SHARED, WHOLE, "bytes from one touched element to the next")    \
    TEXT(device, FREE_TEXT, SHARED | LABEL, 96, "the processor's model")                          \
    NUMBER(elements, MEASURE, SHARED, WHOLE, "per array")                                         \
    NUMBER(array_bytes, MEASURE, SHARED, WHOLE, "per array")                                      \
    NUMBER(threads, SETTING, KEY | SUMMED, WHOLE, "CPU threads that ran")                         \
    TEXT(variant, WORD, OWN, 40, "the code that ran; --variant replays it")                       \
    NUMBER(page_bytes, MEASURE, OWN, WHOLE,                                                       \
           "the page size of most of a host array; the smallest, if the arrays differ")           \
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
    OTHER(memory_nodes, struct node_set, AS_NODES, WORD, OWN,                                     \
          "the NUMA nodes where the host arrays were found")                                      \
    OTHER(cache_levels, struct cache_sizes, AS_CACHES, FREE_TEXT, OWN,                            \
          "bytes of cache in use at each level")                                                  \
    NUMBER(passes, MEASURE, OWN, WHOLE, "per sample")                                             \
    NUMBER(floor_gbps, MEASURE, METRIC, 6, "the highest floor that applied, in GB/s")             \
    NUMBER(sm_mhz, MEASURE, METRIC, WHOLE, "the GPU's core clock under load, in MHz")             \
    NUMBER(memory_mhz, MEASURE, METRIC, WHOLE, "the GPU's memory clock under load, in MHz")       \
    NUMBER(temperature_c, MEASURE, METRIC, WHOLE, "the GPU's temperature in degrees Celsius")     \
    NUMBER(power_w, MEASURE, METRIC, 4, "the GPU's power under load, in watts")                   \
    TEXT(throttle_reasons, FREE_TEXT, OWN, 96, "what limits the GPU's clocks, or none")           \
    TEXT(ecc, WORD, OWN, 4, "on or off")                                                          \
    NUMBER(ecc_errors, MEASURE, METRIC, WHOLE,                                                    \
           "uncorrected ECC errors since the driver was loaded")                                  \
    NUMBER(pcie_gen, MEASURE, METRIC, WHOLE, "PCIe generation under load")                        \
    NUMBER(pcie_width, MEASURE, METRIC, WHOLE, "PCIe lanes under load")                           \
    TEXT(beside, WORD, KEY, 400, "in a join, the options that apply only to the other jobs",      \
         .older = MATCHES_ANY, .phrase = "beside %s")                                             \
    TEXT(preset, WORD, SHARED, 16, "the name given to --preset", .older = "")                     \
    OTHER(findings, finding_set, AS_FINDINGS, WORD, OWN,                                          \
          "codes for what notes says in words, joined by spaces", .older = "")                    \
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
           .phrase = "by rank%s")                                                                 \
    NUMBER(time_s, MEASURE, SHARED, 9, "the seconds given to --time", .older = "")                \
    CHOICE(verdict, OWN, "ok, unknown, faulty or missing", "", "ok", "unknown", "faulty",         \
           "missing")                                                                             \
    CHOICE(distance, OWN, "for core-to-core, the smallest thing that the two cores share", "",    \
           "same-l2", "same-l3", "same-node", "same-socket", "other-socket")

/* Where a job's arrays are, as its processor sees them. */
enum reach {
    REACH_OTHER,     /* another NUMA node, several places, or a link in both directions */
    REACH_OWN,       /* all are in its own memory */
    REACH_HOST_LINK, /* a GPU moves data one way, to or from the host */
    REACH_PEER_LINK, /* or another GPU */
};

/* What the plan knew of a row and no column holds. A row that is read from a file lacks it. */
struct row_context {
    /* For tables: */
    int set, job;     /* the command line of its preset, and its position in its case */
    unsigned varying; /* a bit for each axis that has several values in that set */
    struct row_places case_side[SIDE_COUNT]; /* of the whole case, even if it has no such array */
    int listed_rank;    /* the lender that `each-rank` stands for in this case; else negative */
    int chaser;         /* the CPU or SM that a chase under --load had to itself; else negative */
    int kept_samples;   /* how many raw times follow the row */
    struct span remark; /* in `notes`: what holds for its machine or GPU in every row */
    bool in_file;       /* the file that this run resumes has this part's row already */

    char whole_case[400]; /* as `beside`, for the total of all ranks */

    /* For the verdict: */
    int machine, local_ranks;     /* the lowest rank on its machine, and how many that has */
    struct node_set runner_nodes; /* that its threads may run on */
    enum node_kind memory_kind;   /* of those nodes */
    int node_ranks;               /* that have cores there */
    enum cause cause;             /* why it has no figure */
    bool cause_is_shared;         /* by all the jobs of its case */
    bool is_from_elsewhere;       /* a resumed file has it from another machine or GPU */
    bool is_optional;             /* nothing is missing if it was skipped */
    bool is_confidential, has_nvlinks, over_nvlink;
    double share_of_cores; /* of the whole machine's, that its threads used */
    char gpu_remarks[sizeof((struct telemetry *)0)->remarks];

    /* Set by src/judge: */
    bool lacks_reference, is_in_reference;
    unsigned met;   /* the kinds of standard that it has met */
    char miss[200]; /* the one that it missed by most, in words */
    double shortfall;
};

/* In `asked`, for a file that lacks the axis's column and so matches any value. */
enum { ANY_VALUE = INT32_MIN };

/* Plain data, so that ranks can send it as bytes. */
struct row {
#define TEXT_FIELD(name, type, uses, bytes, ...) char name[bytes];
#define NUMBER_FIELD(name, ...) double name;
#define CHOICE_FIELD(name, ...) int name;
#define OTHER_FIELD(name, c_type, ...) c_type name;
    COLUMNS(TEXT_FIELD, NUMBER_FIELD, CHOICE_FIELD, OTHER_FIELD)
    /* As in struct job. A total has NOT_APPLICABLE where its jobs differ. */
    int64_t asked[AXIS_COUNT];
    double size_percent;
    struct variant asked_variant;
    bool beside_unknown; /* its file is from before that column */
    struct row_context context;
};

/* The processor of a job or a window, and the first one of a total or a part. */
static inline struct place runner_of(const struct row *row) {
    return row->on.places.at[0];
}

/* It has no places if the kernel has no array on that side. */
static inline const struct places *side_places(const struct row *row, int side) {
    return side == SIDE_FROM ? &row->from.places : &row->to.places;
}

/* NULL for a part. */
static inline const struct kernel *kernel_of(const struct row *row) {
    return row->asked[AXIS_KERNEL] >= 0 ? &kernels[row->asked[AXIS_KERNEL]] : NULL;
}

/* Is its figure a latency, and not a rate? */
static inline bool in_ns(const struct row *row) {
    return kernel_of(row) != NULL && kernel_of(row)->kind->hops_per_pass > 0;
}

static inline bool is_total(const struct row *row) {
    return row->scope == SCOPE_TOTAL;
}

static inline bool is_total_of_ranks(const struct row *row) {
    return is_total(row) && row->on.places.count == 0;
}

static inline bool is_window(const struct row *row) {
    return row->scope == SCOPE_WINDOW;
}

static inline bool is_part(const struct row *row) {
    return row->scope == SCOPE_PART;
}

static inline bool is_measured(const struct row *row) {
    return !is_part(row) && (row->status == ROW_OK || row->status == ROW_SLOW);
}

/* Did other processors of its rank run at the same time? */
static inline bool in_join(const struct row *row) {
    return row->joined.places.count > 1;
}

/* Is it a chase under --load, or the load itself? */
static inline bool is_under_load(const struct row *row) {
    return row->asked[AXIS_LOAD] >= 0;
}

/* A load is throttled on purpose, so its rate says nothing about the hardware. */
static inline bool is_load_row(const struct row *row) {
    return is_under_load(row) && !in_ns(row);
}

static inline bool has_any_node(const struct node_set *nodes) {
    return memcmp(nodes, &(struct node_set){{0}}, sizeof *nodes) != 0;
}

static inline bool has_finding(const struct row *row, finding_set any) {
    return (row->findings & any) != 0;
}

/* Adds findings, and the words for them to the notes. */
#define NOTE(row, found, ...) ((row)->findings |= (found), JOIN((row)->notes, "; ", __VA_ARGS__))

/* The rate that floors and percent of peak refer to: its link's, if it crossed one. */
double judged_gbps(const struct row *row);
/* The scheduler's name for the row's machine, or else its host name. */
const char *machine_name(const struct row *row);
enum reach reach_of(const struct row *row);
bool same_places(const struct places *one, const struct places *other);
/* Copies only the places in use, so that the rest of the field is zeros. */
void set_places(struct row_places *field, const struct places *places);
void set_place(struct row_places *field, struct place place);

/* A case's rows on one rank. Each is followed by its raw times. */
struct rows {
    char *data;
    size_t bytes;
};

bool rows_add(struct rows *rows, const struct row *row, const double *samples);
/* The first row after `row`, or the very first after NULL; NULL at the end. */
struct row *rows_next(const struct rows *rows, const struct row *row);
// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared
#define FOR_EACH_ROW(each, rows) \
    for (struct row *each = rows_next(rows, NULL); (each) != NULL; (each) = rows_next(rows, each))
// NOLINTEND(bugprone-macro-parentheses)
const double *samples_of(const struct row *row);
