/* The contract between the host code and cuda_stream.cu. Every kernel takes one struct gpu_args by
 * value and is launched through cudaLaunchKernel, so the simulator can run the same bodies. */
#pragma once

#include "kernels/granules.h"
#include "kernels/list.h"

enum {
    VECTOR_BYTES = 16,
    WIDE_UNROLL = 4,     /* vectors per thread in flight, in the forms that have several */
    SUM_SLOTS = 64,      /* blocks spread their atomic adds over these */
    SUM_SLOT_PITCH = 16, /* doubles; a cache line each */
};

/* Vectors of each array that a looping thread may have in flight, if it loads that many arrays.
 * More would spill registers in a block of 1024 threads. */
#define MOST_IN_FLIGHT(loaded_arrays) ((loaded_arrays) > 2 ? WIDE_UNROLL / 2 : WIDE_UNROLL)

/* The chase adds this to a load's ticket counter, so one atomic both hands out work and ends it. */
#define STOP_TICKET (1ULL << 62)
enum load_role { ROLE_LOAD, ROLE_CHASE, ROLE_IDLE };

/* What a job's kernels leave in device memory as evidence that they ran. */
struct gpu_tally {
    double sums[SUM_SLOTS * SUM_SLOT_PITCH];
    unsigned long long passes;
    const void *chase_end;
    unsigned long long chaser_mark; /* one more than the number of the chase's SM */
    /* FORM_LOAD: */
    unsigned long long chase_ns, next_ticket, tiles_done;
    unsigned long long left_early; /* blocks that ended before the chase */
};

/* Page-locked host memory. The gate's kernel holds its stream until `open` is set. */
struct gpu_gate {
    volatile int open;
    int expired;
};

struct gpu_segment {
    void *array[ARRAY_COUNT];
    uint64_t count; /* touched elements */
};

/* The random forms. `lanes` consecutive threads share a granule, and take its packs in turn. */
struct gpu_order {
    struct shuffle shuffle;          /* for the longest segment */
    uint64_t first, end;             /* the positions to visit */
    uint32_t elements, packs, lanes; /* per granule; the most packs that one can touch */
    /* Lanes are rotated until these bits of a lane's number match those of its packs' indices. */
    uint32_t skew_mask;
};

/* FORM_LOAD. Blocks take tiles in the order of their tickets, round and round the arrays. */
struct gpu_load {
    uint64_t tiles;     /* in a pass, over all segments */
    uint64_t first;     /* the tile of ticket 0 */
    uint64_t end;       /* tickets to give out; STOP_TICKET beside a chase */
    uint64_t period_ns; /* between one block's tiles; 0 if unthrottled */
    const void *chase_start;
    uint32_t chase_passes; /* 0 if the load runs alone */
};

/* A short launch waits for each line of its arguments in turn, so what it needs comes first. */
struct gpu_work {
    struct gpu_tally *tally;
    uint64_t step;         /* elements between touched elements */
    uint32_t passes;       /* repeated by each thread; the grid's y repeats them too */
    uint32_t segments;     /* consecutive blocks take turns over these */
    uint32_t tile_vectors; /* FORM_STAGED, FORM_L2 and FORM_LOAD: per block and array */
    int keep;              /* ask L2 to evict loaded lines last */
    uint32_t zero;         /* which the compiler cannot see, so it cannot merge passes */
    double scalar;
    struct gpu_segment segment[MAX_SEGMENTS];
    struct split split; /* for kernels that deal by weight; for the rest its weights are 1 */
    struct gpu_order order;
    struct gpu_load load;
};

struct gpu_args {
    union {
        struct gpu_work work;
        struct {
            void *data;
            struct pattern pattern;
            struct comparison *comparison;
            struct chase chase;
            uint64_t chase_shift; /* from an address of the chase to this process's, modulo 2^64 */
        } buffer;
        struct {
            struct gpu_tally *tally;
            const void *start;
            uint32_t passes;
        } chase;
        struct {
            struct gpu_gate *gate;
            uint64_t timeout_ns;
        } hold;
    };
};

enum gpu_form {
    FORM_TILE,          /* one vector per thread; the grid covers the arrays once */
    FORM_WIDE,          /* the same with WIDE_UNROLL vectors per thread */
    FORM_STAGED,        /* the same with inputs bulk-copied to shared memory (sm_90 and later) */
    FORM_SPARSE,        /* one element per thread, for strides; the grid covers the arrays once */
    FORM_LOOP,          /* a grid of any size walks the arrays */
    FORM_STRIDED,       /* the same, one element at a time */
    FORM_LOAD,          /* a grid of any size takes tiles at a set pace, beside a chase */
    FORM_L2,            /* each block walks a tile of its own, and its loads bypass L1 */
    FORM_RANDOM,        /* a grid of any size visits shuffled granules, in elements */
    FORM_RANDOM_VECTOR, /* the same in vectors */
    FORM_RAGGED,        /* the same for granules that begin or end within a vector */
    FORM_ATOMIC,        /* FORM_RANDOM with z changed in place by L2 */
    FORM_COUNT,
};

/* Forms whose grid covers the arrays, unless they are staged, come in versions that differ in
 * how a block starts. */
enum gpu_start {
    START_PLAIN,
    START_LEAN,      /* for arrays of one segment, whose lines are not kept */
    START_WEIGHTED,  /* for segments of different weights, which get blocks in proportion */
    START_DEPENDENT, /* by a programmatic dependent launch (sm_90 and later) */
    START_COUNT,
};

enum gpu_helper { HELPER_GATE, HELPER_FILL, HELPER_COMPARE, HELPER_CHASE, HELPER_COUNT };

#ifdef __cplusplus
extern "C" {
#endif
/* Addresses for cudaLaunchKernel. NULL where a kernel has no such form. */
const void *gpu_kernel(int kernel, int type, int form, int start);
const void *gpu_helper(int helper);
#ifdef __cplusplus
}
#endif
