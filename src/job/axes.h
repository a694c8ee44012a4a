/* Axes: the options that describe a job. Each takes a list, and a run is the product of the lists.
 * An axis's option, default, key column, heading and place in polystream-report's schema all follow
 * from its row in axis_table.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { AUTO = -1, NOT_APPLICABLE = -2 };
/* The sizes L1, L2 and L3 count down from here. */
enum { SIZE_L1 = -3 };
enum backend { BACKEND_HOST, BACKEND_DEVICE, BACKEND_PINNED, BACKEND_MANAGED, BACKEND_COUNT };
enum migrate { MIGRATE_FAULT, MIGRATE_PREFETCH };
enum advise { ADVISE_NONE, ADVISE_ACCESSED_BY, ADVISE_PREFERRED, ADVISE_READ_MOSTLY };
enum launch_mode { LAUNCH_FUSED, LAUNCH_STREAM, LAUNCH_GRAPH };
enum bind { BIND_SPREAD, BIND_CLOSE, BIND_NONE };
enum pages { PAGES_HUGE, PAGES_NORMAL };
enum stores { STORES_NORMAL, STORES_STREAMING };
enum isa { ISA_PORTABLE, ISA_SSE2, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT };

enum axis_id {
#define AXIS(id, ...) AXIS_##id,
#include "job/axis_table.h"
#undef AXIS
    AXIS_COUNT,
};

/* What is true of a job. An axis applies to the jobs that have all the traits that it needs. */
enum trait {
    ANY_JOB = 0,
    ON_CPU = 1 << 0,
    ON_GPU = 1 << 1,
    MANAGED = 1 << 2,
    UNMANAGED = 1 << 3,
    DENSE = 1 << 4, /* it touches every element */
    WRITES = 1 << 5,
    LOADED = 1 << 6, /* a load runs beside it */
    /* These come from its kind of kernel: */
    HAS_TYPE = 1 << 7,
    STRIDED = 1 << 8,
    THREADED = 1 << 9,      /* the host's threads do its work */
    TUNED = 1 << 10,        /* it has variants to search */
    SERIAL = 1 << 11,       /* it leaves the rest of its processor idle */
    SHUFFLED = 1 << 12,     /* it can visit its arrays at random */
    HAS_VARIANTS = 1 << 13, /* it has variants to ask for */
};

enum option_kind {
    /* Lists, which fill an axis: */
    LIST_OF_NAMES,
    LIST_OF_RUNNERS,
    LIST_OF_PLACES,
    LIST_OF_COUNTS,
    LIST_OF_BYTES,
    LIST_OF_SIZES,
    LIST_OF_ELEMENTS,
    LIST_OF_VARIANTS,
    /* Single values, which fill a field of the command: */
    A_FLAG,
    A_NAME,
    A_COUNT,
    A_COUNT_IF_GIVEN,
    A_REAL,
    A_TEXT,
    A_FILE,
};

/* Of the help. */
enum section { WHERE, ARRAYS, CPU, GPU, SAMPLING, OUTPUT, FLOORS, NO_MEASURING, SECTION_COUNT };

struct option {
    const char *name;
    enum option_kind kind;
    enum section section;
    const char *help;
    const char *const *names; /* of its values, by number and ending in NULL */
    double most;
    bool may_be_auto, may_be_zero;
    const char *argument;   /* what the help calls a single value */
    const char *short_form; /* "-o", or NULL */
    size_t target;          /* the axis, or the offset of the command's field */
};

static inline bool counts_bytes(const struct option *option) {
    return option->kind == LIST_OF_BYTES || option->kind == LIST_OF_SIZES;
}

/* In a column's `older`: a row of a file without the column matches any value. */
#define MATCHES_ANY "*"

struct axis {
    struct option option;
    int64_t fallback; /* the default: a number or AUTO */
    unsigned needs;
    const char *is_for;        /* those jobs, in words */
    bool changes_buffer;       /* a case cannot take over arrays made under another value */
    bool changes_default_size; /* so a sweep along it may show another size on each line */
    const char *phrase;        /* a value in a heading; NULL if a heading shows it otherwise */
    const char *unsaid;        /* a value that a heading leaves out, as it does `auto` */
    /* The key column that holds it as asked, and the one that it follows in a file. Places, the
     * stride and the threads have none: their columns hold what they came to. */
    const char *column, *follows, *meaning;
    const char *older; /* its value in files from before the column; NULL if there are none */
    bool older_on_gpu; /* only a row of GPU jobs has that value, and the others none */
};

extern const struct axis axes[AXIS_COUNT];

/* 1 for the size L1, and so on; 0 for any other size. */
static inline int level_of_size(int64_t size) {
    return size <= SIZE_L1 ? (int)(SIZE_L1 - size + 1) : 0;
}

static inline const char *value_name(enum axis_id axis, int64_t number) {
    return axes[axis].option.names[number];
}
