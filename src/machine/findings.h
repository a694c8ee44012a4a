/* What can be noted about a row beside its figure. A row's `findings` column has their codes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(id, code, meaning, the rest of struct finding). */
#define FINDINGS(X)                                                                                \
    X(IN_CACHE, "in-cache", "part of the data stays in the cache, which is faster than memory",    \
      .is_flag = true, .inherited = true, .separates = true)                                       \
    X(NOISY, "noisy", "the samples differ by more than 5%", .is_flag = true)                       \
    X(DRIFT, "drift", "the last quarter of the samples is over 10% slower than the first",         \
      .is_flag = true, .inherited = true)                                                          \
    X(THROTTLED, "throttled", "power or heat made the GPU lower its clocks", .is_flag = true,      \
      .inherited = true)                                                                           \
    X(OVERSUBSCRIBED, "oversubscribed", "threads or ranks had to share a core or a GPU",           \
      .is_flag = true, .inherited = true)                                                          \
    X(STAGED, "staged", "the GPUs have no peer access, so the copy went through the host",         \
      .is_flag = true, .inherited = true, .separates = true)                                       \
    X(MEMORY_CACHE, "memory-cache",                                                                \
      "the data fits a memory-side cache, so this is that cache's speed", .is_flag = true,         \
      .inherited = true, .separates = true)                                                        \
    X(MISPLACED, "misplaced", "some pages are on the wrong NUMA node", .is_flag = true,            \
      .inherited = true, .spoils = true)                                                           \
    X(CUT_SHORT, "cut-short", "a signal ended the case early", .is_flag = true, .inherited = true, \
      .spoils = true)                                                                              \
    X(SHRUNK, "shrunk", "memory was short, so the default size shrank into the cache",             \
      .inherited = true, .spoils = true)                                                           \
    X(STARVED, "starved", "other work kept the threads off their cores", .inherited = true,        \
      .spoils = true, .older_words = "other work kept the threads")                                \
    X(UNGATED, "ungated", "the time includes the cost of launches",                                \
      .older_words = "launches could not be queued")                                               \
    X(ABOVE_PEAK, "above-peak", "the rate is above the hardware's stated peak",                    \
      .older_words = "reports as its peak")                                                        \
    X(UNDER_FLOOR, "under-floor", "a floor was missed", .older_words = "under the floor",          \
      .status = 4)                                                                                 \
    X(UNCHECKED, "unchecked", "no floor or other standard could be applied",                       \
      .older_words = "unchecked by")                                                               \
    X(POWER_CAP, "power-cap", "a power cap holds the GPU's clocks down",                           \
      .older_words = "its power cap", .from_driver = true)                                         \
    X(SLOWDOWN, "slowdown", "heat or the hardware holds the GPU's clocks down",                    \
      .older_words = "slowdown|its temperature|overheating|supply's brake", .from_driver = true,   \
      .status = 4)                                                                                 \
    X(NARROW_LINK, "narrow-link", "the PCIe link has fewer lanes than both its ends allow",        \
      .older_words = "the link is narrowed", .from_driver = true, .status = 4)                     \
    X(SLOW_LINK, "slow-link", "the PCIe link runs at a lower generation than it could",            \
      .from_driver = true)                                                                         \
    X(NVLINKS_DOWN, "nvlinks-down", "fewer NVLinks are up than should be", .status = 4)            \
    X(ECC_ERRORS, "ecc-errors", "the GPU's memory has had uncorrected errors",                     \
      .older_words = "uncorrected ECC", .from_driver = true, .status = 4)                          \
    X(OTHER_PROCESS, "other-process", "another process is using the GPU",                          \
      .older_words = "another process", .from_driver = true)                                       \
    X(UNDER_LIKE, "under-like", "in two tries it was over 10% slower than others of its model",    \
      .status = 4)                                                                                 \
    X(UNDER_PEAK, "under-peak", "in two tries the GPU read at under 65% of its memory's peak",     \
      .status = 4)                                                                                 \
    X(EXCUSED, "slower-than-like", "it is slow, under a power cap or beside another process",      \
      .status = 0)                                                                                 \
    X(MISSING, "missing", "a processor, memory or link was not measured", .status = 3)             \
    X(NO_REFERENCE, "no-reference", "a floor had nothing to go by for a processor or link",        \
      .status = 3)                                                                                 \
    X(UNLOCATED, "unlocated", "the system would not say which NUMA nodes the pages are on",        \
      .inherited = true)                                                                           \
    X(THERMAL, "thermal", "the driver lowers the GPU's clocks to cool it", .from_driver = true)    \
    X(LOW_CLOCK, "low-clock",                                                                      \
      "under load the GPU's cores run at under a third of their highest clock",                    \
      .from_driver = true, .status = 4)                                                            \
    X(ROW_REMAP, "row-remap", "a remapping of a memory row has failed or is pending",              \
      .from_driver = true, .status = 4)                                                            \
    X(PAGE_RETIREMENT, "page-retirement", "the retirement of a memory page is pending",            \
      .from_driver = true, .status = 4)                                                            \
    X(NEEDS_RESET, "needs-reset", "the driver says that the GPU needs a reset",                    \
      .from_driver = true, .status = 4)                                                            \
    X(GPU_LOST, "gpu-lost", "the driver has lost contact with the GPU", .from_driver = true,       \
      .status = 4)                                                                                 \
    X(NO_NVLINKS, "no-nvlinks", "the GPU has NVLinks, and none of them is up",                     \
      .from_driver = true)                                                                         \
    X(EMPTY_CHANNELS, "empty-channels", "some memory channels have no module", .status = 0)        \
    X(UNSEEN_MODULES, "unseen-modules", "the kernel sees less memory than the modules hold",       \
      .status = 0)                                                                                 \
    X(UNDER_LINK, "under-link",                                                                    \
      "in two tries a link was far under its peak, or under similar links", .status = 4)           \
    X(WRONG_DATA, "wrong-data", "a measurement gave wrong data, or failed", .status = 1)           \
    X(SPLIT, "split", "most processors of its model are well under the fastest", .status = 5)      \
    X(SHARED_FAULT, "shared-fault",                                                                \
      "a fault that it may share with other parts spoilt a measurement", .status = 5)              \
    X(LESS_MEMORY, "less-memory",                                                                  \
      "it has less memory, or fewer channels in use, than the reference", .status = 4)             \
    X(BEHIND, "behind", "it is over 5% slower than others of its model", .status = 0)              \
    X(SLICE, "slice", "MIG, MPS or a vGPU gave the job only some of its GPU", .separates = true)

#define FINDING_INDEX(id, ...) FINDING_##id,
enum { FINDINGS(FINDING_INDEX) FINDING_COUNT };

typedef uint64_t finding_set;
#define FOUND(id) ((finding_set)1 << FINDING_##id)

struct finding {
    const char *code, *meaning;
    bool is_flag;     /* `notes` starts with its code; the others are put in words there */
    bool inherited;   /* a total has it if one of its jobs does */
    bool separates;   /* a row with it is compared only with other rows that have it */
    bool spoils;      /* the figure says nothing about the hardware */
    bool from_driver; /* it is about the GPU that ran the job, wherever the arrays were */
    int status;       /* the exit status that it gives a run with a verdict */
    /* What shows it in the notes of a file from before the column, if it is no flag; | separates
     * alternatives. */
    const char *older_words;
};

extern const struct finding findings[FINDING_COUNT];

/* Those for which a bool member is true. */
#define FINDINGS_THAT(member) findings_with(offsetof(struct finding, member))
finding_set findings_with(size_t member_offset);
finding_set findings_of_status(int status);

/* The meaning of the first in a set that is not empty. */
static inline const char *first_meaning(finding_set set) {
    return findings[__builtin_ctzll(set)].meaning;
}
