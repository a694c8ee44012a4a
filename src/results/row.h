/* A result, and the column table that every format is written from. */
#ifndef POLYSTREAM_ROW_H
#define POLYSTREAM_ROW_H

#include "plan/request.h"

enum { FORMAT_VERSION = 1 };

enum column_role {
    CONTEXT,
    KEY,    /* rows of two runs match on these */
    METRIC, /* a gauge in the Prometheus format */
};

enum { WHOLE = 0 };

/* TEXT(name, role, bytes, meaning) and NUMBER(name, role, significant digits, meaning). An unknown
 * value is "" or NaN. New columns go at the end. `case_` is the column `case`. */
#define COLUMNS(TEXT, NUMBER)                                                                  \
    NUMBER(format_version, CONTEXT, WHOLE, "version of this format")                           \
    TEXT(timestamp, CONTEXT, 24, "when the row was finished, in UTC")                          \
    TEXT(host, CONTEXT, 72, "host name")                                                       \
    NUMBER(rank, CONTEXT, WHOLE, "MPI rank; empty in the total of all ranks")                  \
    TEXT(label, CONTEXT, MAX_LABEL_BYTES + 1, "the text of --label")                           \
    NUMBER(case_, CONTEXT, WHOLE, "a number that one case's rows share")                       \
    TEXT(scope, KEY, 8, "job or total")                                                        \
    TEXT(kernel, KEY, 16, "the kernel's first name")                                           \
    TEXT(backend, KEY, 16, "host, device, pinned or managed")                                  \
    TEXT(on, KEY, 200, "who ran it")                                                           \
    TEXT(joined, KEY, 200, "all who ran at once")                                              \
    TEXT(from, KEY, 200, "where the inputs are")                                               \
    TEXT(to, KEY, 200, "where z is")                                                           \
    TEXT(both_ways, KEY, 4, "yes or no")                                                       \
    TEXT(type, KEY, 8, "double or float")                                                      \
    NUMBER(stride, KEY, WHOLE, "bytes from one touched element to the next")                   \
    TEXT(migrate, KEY, 16, "managed memory: fault or prefetch")                                \
    TEXT(advise, KEY, 16, "managed memory: the advice")                                        \
    TEXT(bind, KEY, 8, "spread, close or none")                                                \
    TEXT(size, KEY, 24, "as asked: bytes per array, a share such as 10%, or auto")             \
    TEXT(isa, KEY, 16, "as asked, or auto")                                                    \
    TEXT(stores, KEY, 16, "as asked, or auto")                                                 \
    TEXT(pages, KEY, 8, "as asked, or auto")                                                   \
    TEXT(block_size, KEY, 16, "as asked, or auto")                                             \
    TEXT(blocks, KEY, 16, "as asked, or auto")                                                 \
    TEXT(device, CONTEXT, 96, "the processor's model")                                         \
    NUMBER(elements, CONTEXT, WHOLE, "per array")                                              \
    NUMBER(array_bytes, CONTEXT, WHOLE, "per array")                                           \
    NUMBER(threads, KEY, WHOLE, "CPU threads that ran")                                        \
    TEXT(variant, CONTEXT, 40, "the code that ran; --variant replays it")                      \
    NUMBER(page_bytes, CONTEXT, WHOLE, "the smallest page size of the host arrays")            \
    NUMBER(cache_bytes, CONTEXT, WHOLE, "all the last-level cache in use")                     \
    NUMBER(peak_gbps, METRIC, 6, "the memory's pin rate, or the link's one-way rate, in GB/s") \
    NUMBER(bytes, CONTEXT, WHOLE, "counted in one pass; in a total, in one sample")            \
    NUMBER(samples, CONTEXT, WHOLE, "timed samples")                                           \
    NUMBER(seconds, CONTEXT, 9, "median time of those bytes")                                  \
    NUMBER(gbps, METRIC, 9, "median rate in GB/s")                                             \
    NUMBER(gbps_best, METRIC, 9, "the fastest sample's rate in GB/s")                          \
    NUMBER(gbps_worst, METRIC, 9, "the slowest sample's rate in GB/s")                         \
    NUMBER(link_gbps, METRIC, 9, "GB/s in the busier direction of the busiest link")           \
    NUMBER(spread_percent, METRIC, 3, "interquartile range of the times over their median")    \
    NUMBER(peak_percent, METRIC, 4, "link_gbps, or else gbps, over peak_gbps")                 \
    NUMBER(latency_ns, METRIC, 5, "median nanoseconds per hop")                                \
    TEXT(status, CONTEXT, 8, "ok, slow, skipped or failed")                                    \
    TEXT(notes, CONTEXT, 800, "flags, then reasons and remarks, joined by semicolons")         \
    TEXT(job_id, CONTEXT, 48, "the scheduler's job")                                           \
    TEXT(node, CONTEXT, 72, "the scheduler's name for the machine")                            \
    TEXT(version, CONTEXT, 16, "of polystream")                                                \
    TEXT(driver, CONTEXT, 32, "the GPU driver's version")                                      \
    TEXT(uuid, CONTEXT, 48, "of the GPU that ran it")                                          \
    TEXT(pci_address, CONTEXT, 16, "of the GPU that ran it")                                   \
    TEXT(memory_nodes, CONTEXT, 200, "the NUMA nodes where the host arrays were found")        \
    TEXT(cache_levels, CONTEXT, 96, "bytes of cache in use at each level")                     \
    NUMBER(passes, CONTEXT, WHOLE, "per sample")                                               \
    NUMBER(floor_gbps, METRIC, 6, "the highest floor that applied, in GB/s")                   \
    NUMBER(sm_mhz, METRIC, WHOLE, "the GPU's core clock under load, in MHz")                   \
    NUMBER(memory_mhz, METRIC, WHOLE, "the GPU's memory clock under load, in MHz")             \
    NUMBER(temperature_c, METRIC, WHOLE, "the GPU's temperature in degrees Celsius")           \
    NUMBER(power_w, METRIC, 4, "the GPU's power in watts, as its driver averages it")          \
    TEXT(throttle_reasons, CONTEXT, 96, "what limits the GPU's clocks, or none")               \
    TEXT(ecc, CONTEXT, 4, "on or off")                                                         \
    NUMBER(ecc_errors, METRIC, WHOLE, "uncorrected ECC errors since the driver was loaded")    \
    NUMBER(pcie_gen, METRIC, WHOLE, "PCIe generation under load")                              \
    NUMBER(pcie_width, METRIC, WHOLE, "PCIe lanes under load")

enum verdict { ROW_OK, ROW_SLOW, ROW_SKIPPED, ROW_FAILED };

/* Plain data, so that ranks can send it as bytes. */
struct row {
#define TEXT_FIELD(name, role, bytes, meaning) char name[bytes];
#define NUMBER_FIELD(name, role, digits, meaning) double name;
    COLUMNS(TEXT_FIELD, NUMBER_FIELD)

    /* Not columns: what a table needs to arrange rows. */
    enum verdict verdict;
    int set;          /* of the preset */
    unsigned varying; /* a bit for each axis that has several values in that set */
    char varied[96];  /* this job's values on those axes, places and kernel aside */
    char places[2]
               [200]; /* --from and --to of the whole case, even if this kernel has no such array */
};

struct column {
    const char *name, *meaning;
    enum column_role role;
    size_t offset;
    size_t text_bytes; /* 0 for a number */
    int digits;
};

extern const struct column columns[];
extern const int column_count;

/* Every column unknown. */
void row_clear(struct row *row);
void set_verdict(struct row *row, enum verdict verdict);
bool is_measured(const struct row *row);
bool is_total(const struct row *row);
bool has_flag(const struct row *row, const char *flag);
/* The rate that floors and percent of peak refer to. */
double judged_gbps(const struct row *row);

/* A cell as CSV shows it before quoting; "" if unknown. Valid until the next call with `room`. */
const char *cell_text(const struct row *row, const struct column *column, struct phrase *room);

/* A case's rows on one rank. Each is followed by its `samples` raw times. */
struct rows {
    char *data;
    size_t bytes;
};

bool rows_add(struct rows *rows, const struct row *row, const double *samples);
/* The first row after `row`, or the very first after NULL; NULL at the end. */
struct row *rows_next(const struct rows *rows, const struct row *row);
int sample_count(const struct row *row);
const double *samples_of(const struct row *row);

#endif
