/* What the user asked for, before it meets a machine. */
#pragma once

#include "job/job.h"

enum { MAX_CASES = 1000000, MAX_SETS = 16, MAX_SAMPLES = 1000000, MAX_LABEL_BYTES = 255 };

enum term_kind {
    TERM_CPU,
    TERM_NUMA,
    TERM_CORE,
    TERM_GPU,
    TERM_LOCAL,
    TERM_OWN,
    TERM_EACH_NUMA,
    TERM_EACH_CORE,
    TERM_EACH_GPU,
    TERM_EACH_PEER,
    TERM_ALL_NUMA,
    TERM_ALL_GPUS,
    TERM_ALL_PEERS,
    TERM_NEXT_RANK,
    TERM_EACH_RANK,
    TERM_EACH_DISTANCE,
    TERM_COUNT,
};

/* Terms joined by +. At most one is an `each-` term. */
struct place_pattern {
    struct term {
        enum term_kind kind;
        int index;
        int weight; /* of each of its places in a split; never 0 */
    } term[MAX_JOINED];
    int count;
};

#define ONE_TERM(which) \
    { .term = {{.kind = (which), .weight = 1}}, .count = 1 }

/* Sets of terms, a bit each. */
enum {
    EACH_TERMS = 1 << TERM_EACH_NUMA | 1 << TERM_EACH_CORE | 1 << TERM_EACH_GPU |
                 1 << TERM_EACH_PEER | 1 << TERM_EACH_RANK | 1 << TERM_EACH_DISTANCE,
    RANK_TERMS = 1 << TERM_NEXT_RANK | 1 << TERM_EACH_RANK,
    PEER_TERMS = 1 << TERM_EACH_PEER | 1 << TERM_ALL_PEERS,
    GPU_TERMS = 1 << TERM_GPU | 1 << TERM_EACH_GPU | 1 << TERM_ALL_GPUS | PEER_TERMS | RANK_TERMS,
    /* These mean nothing without a runner. */
    RELATIVE_TERMS =
        1 << TERM_LOCAL | 1 << TERM_OWN | 1 << TERM_EACH_DISTANCE | PEER_TERMS | RANK_TERMS,
};

enum unit { UNIT_BYTES, UNIT_ELEMENTS, UNIT_PERCENT };

struct value {
    int64_t number; /* or AUTO */
    enum unit unit;
    double percent;
    struct place_pattern *places;
    char *text; /* of a place or a variant */
    const char *option;
    int typed; /* its position, from 1, in a list that the user typed; 0 in a preset or default */
};

struct values {
    struct value *at;
    int count; /* 0 leaves the default */
};

struct sampling {
    int64_t samples; /* both 0 sample until steady */
    double seconds, window_seconds;
    bool no_telemetry;
};

/* A run is the product of one set's lists; a preset has several sets. */
struct option_set {
    struct values axis[AXIS_COUNT];
    bool both_ways;
    struct sampling sampling;
};

/* Read-only once the command line has been parsed. */
struct request {
    struct option_set sets[MAX_SETS];
    int set_count;
    bool lock_memory, dry_run;
};

/* "64M", "10%", "triad", "cpu+gpu0". */
struct phrase asked_value_text(enum axis_id axis, const struct value *value);
/* How many of a place's terms are of these kinds, a bit each. `value` may be NULL. */
int count_terms(const struct value *value, unsigned kinds);
bool list_has_terms(const struct values *values, unsigned kinds);

/* Could any case involve a GPU? If not, the driver need not be started. */
bool may_use_gpu(const struct request *request);
/* Does a list name another rank's memory? */
bool may_borrow(const struct request *request);
/* Says for each GPU whether a list names it by its number. */
void find_named_gpus(const struct request *request, bool named[MAX_GPUS]);
/* Would a GPU that had been there have had cases? */
bool asks_for_every_gpu(const struct request *request);
