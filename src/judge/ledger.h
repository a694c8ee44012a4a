/* What the rows of all ranks say about each part: a NUMA node, or a GPU with its links. Rank 0
 * keeps it. ledger.c finds the parts, evidence.c makes an observation of each row, compare.c holds
 * those against each other, and parts.c gives each part its verdict. */
#pragma once

#include "judge/blame.h"
#include "judge/standards.h"

/* The gravest first. */
enum trouble {
    WRONG,      /* data, or a call that failed */
    UNMEASURED, /* or measured with nothing to hold it to */
    SLOW,       /* it missed a standard */
    SPOILT,     /* something else explains the miss, so the verdict is unknown */
    BEHIND,     /* slower than others by too little to fail */
    NO_TROUBLE,
};

/* The faults that a driver reports which also slow the GPU's peers. */
#define SLOWING_FAULTS \
    (FOUND(SLOWDOWN) | FOUND(LOW_CLOCK) | FOUND(NARROW_LINK) | FOUND(NVLINKS_DOWN))

/* What is kept of a job's row or a total. */
struct observation {
    uint64_t sort_key;
    int order, machine, rank, case_number, job;
    struct part_set parts;
    enum involvement involvement;
    bool on_whole_cpu, uses_host_memory;

    enum trouble trouble;
    finding_set findings; /* that go with the trouble */
    char *words;          /* a sentence about it, less the part's name */
    double shortfall;
    bool is_skip;   /* it is UNMEASURED only if all its route's rows are */
    uint64_t route; /* of one rank */
    char work[64];  /* "triad", "memcpy on gpu0 to gpu1" */

    /* A speed is a rate, or the inverse of a latency. */
    double speed, spread;
    unsigned met;
    finding_set interference;
    bool is_rate, of_memory, peak_known, may_fail_by_others;
    /* 0 where the row is not in such a group. */
    uint64_t similar_case, similar_link, summed_case;
    int link_sharers, tries;
    double share_of_cores;
};

struct part {
    struct place place;      /* a lost GPU has a negative number */
    struct part_set members; /* of a joint part */
    bool is_joint, has_run, has_cores;
    bool is_asked; /* a row is about it */
    int rank;
    char device[96], uuid[48], pci_address[16];
    double memory_bytes, floor_gbps;

    enum trouble trouble; /* the gravest that is blamed on it */
    finding_set findings;
    char cause[400], remarks[400]; /* the latter are the driver's or the firmware's */
    double shortfall;
    bool cause_is_symptom; /* a row of the reference is lacking, and this run's rows may say why */
    bool has_kind[FLOOR_KIND_COUNT]; /* some row that such a floor applies to */
    bool speed_checked, memory_checked;
};

struct machine_parts {
    char host[72], node[72], job_id[48], driver[32];
    struct part *parts; /* NULL for a rank that is not the lowest on its machine */
    int count;
    double share_of_cores; /* that its NUMA nodes' rows used in all; 0 without such rows */
    bool peak_disproved;   /* a rate was above the peak of the host's memory */
};

/* A job that is to be measured again. */
struct retry {
    int rank, case_number, job;
    struct second_try second_try;
};

struct ledger {
    const struct standards *standards;
    struct machine_parts *machines; /* by their lowest rank */
    /* By rank and its number for a GPU: the part's position plus 1. */
    int16_t (*gpu_parts)[MAX_GPUS];
    int ranks;
    struct observation *evidence;
    int evidence_count;
    struct retry *retries;
    int retry_count;
    bool has_verdict; /* without one, it only names the parts that failed or are behind */
    bool any_compared;
    bool overflowed; /* there was no room for something, so no part can pass */
};

/* ledger.c */
void open_ledger(struct ledger *ledger, const struct standards *standards, int ranks,
                 bool has_verdict);
/* Takes what a row says of its own processor, whatever its figure. */
void note_parts(struct ledger *ledger, const struct row *row);
void free_ledger(struct ledger *ledger);
/* Both are NULL if there is no room. The place is as the row's rank numbers it. */
struct part *part_at(struct ledger *ledger, const struct row *row, struct place place);
struct part *new_part(struct ledger *ledger, struct machine_parts *machine, struct place place);

/* evidence.c. A row of a part adds that part, and what is wrong with it; with `is_optional` it gets
 * a verdict only if some job's row touches it. */
void add_to_ledger(struct ledger *ledger, const struct row *row);
PRINTF_LIKE(4)
void set_trouble(struct observation *seen, enum trouble trouble, finding_set found,
                 const char *format, ...);
/* Sorts the evidence by a member, and then by rank, route and order. */
#define SORT_EVIDENCE(ledger, member)                                        \
    do {                                                                     \
        for (int i_ = 0; i_ < (ledger)->evidence_count; i_++) {              \
            (ledger)->evidence[i_].sort_key = (ledger)->evidence[i_].member; \
        }                                                                    \
        sort_evidence(ledger);                                               \
    } while (0)
void sort_evidence(struct ledger *ledger);
/* In sorted evidence, the end of the run of equal keys that starts at `first`. */
struct observation *end_of_group(const struct ledger *ledger, struct observation *first);

/* compare.c. After the first tries it fills `retries`. The final time it marks the evidence. */
void compare_evidence(struct ledger *ledger, bool is_final);

/* parts.c. After that final time. `is_complete` is false if the run did not reach its end. */
void judge_parts(struct ledger *ledger, bool is_complete);
/* The exit status that a part gives a run with a verdict. */
int status_of(const struct part *part);
/* part_row.c. Completes a row that says which run it is from. */
void fill_part_row(struct row *row, const struct machine_parts *machine, const struct part *part);
