/* What the user asked for, before it meets a machine. */
#ifndef POLYSTREAM_REQUEST_H
#define POLYSTREAM_REQUEST_H

#include "stream.h"

enum { MAX_CASES = 1000000, MAX_SETS = 16, MAX_SAMPLES = 1000000, MAX_LABEL_BYTES = 255 };

enum term_kind {
    TERM_CPU,
    TERM_NUMA,
    TERM_GPU,
    TERM_LOCAL,
    TERM_OWN,
    TERM_EACH_NUMA,
    TERM_EACH_GPU,
    TERM_EACH_PEER,
    TERM_ALL_NUMA,
    TERM_ALL_GPUS,
    TERM_ALL_PEERS,
    TERM_COUNT,
};

/* Terms joined by +. At most one is an `each-` term. */
struct place_pattern {
    struct term {
        enum term_kind kind;
        int index;
    } term[MAX_GPUS];
    int count;
};

static inline bool names_gpu(enum term_kind kind) {
    return kind == TERM_GPU || kind == TERM_EACH_GPU || kind == TERM_EACH_PEER ||
           kind == TERM_ALL_GPUS || kind == TERM_ALL_PEERS;
}

enum unit { UNIT_BYTES, UNIT_ELEMENTS, UNIT_PERCENT };

struct value {
    int64_t number; /* or AUTO */
    enum unit unit;
    double percent;
    struct place_pattern *places;
    char *text; /* of a place or a variant */

    /* A typed value that some case used and no row measured fails the run. */
    bool used, measured;
    char *excuse;
};

struct values {
    struct value *at;
    int count; /* 0 leaves the default */
    bool typed;
    const char *option;
};

/* A run is the product of one set's lists; a preset has several sets. */
struct option_set {
    struct values axis[AXIS_COUNT];
    bool both_ways;
    int64_t samples; /* 0 samples until steady */
    double time;
};

struct request {
    struct option_set sets[MAX_SETS];
    int set_count;
    const char *label;
    bool lock_memory, no_telemetry;
    bool health; /* an unusable GPU fails the run */
};

#endif
