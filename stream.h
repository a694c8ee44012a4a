/* Jobs, buffers, and the two interfaces behind them: memory kinds and executors. */
#ifndef POLYSTREAM_STREAM_H
#define POLYSTREAM_STREAM_H

#include "base/error.h"
#include "base/numbers.h"
#include "kernels/list.h"
#include "machine.h"

enum { MAX_JOBS = 64, MAX_VARIANTS = 64, MAX_THREADS = 4096 };

/* The options that describe a job, in the order in which a run nests them. */
enum axis {
    AXIS_BACKEND,
    AXIS_ON,
    AXIS_MEMORY,
    AXIS_FROM,
    AXIS_TO,
    AXIS_KERNEL,
    AXIS_TYPE,
    AXIS_MIGRATE,
    AXIS_ADVISE,
    AXIS_STRIDE,
    AXIS_BIND,
    AXIS_PAGES,
    AXIS_ISA,
    AXIS_STORES,
    AXIS_THREADS,
    AXIS_BLOCK_SIZE,
    AXIS_BLOCKS,
    AXIS_SIZE,
    AXIS_VARIANT,
    AXIS_COUNT,
};

enum { AUTO = -1, NOT_APPLICABLE = -2 };
enum backend { BACKEND_HOST, BACKEND_DEVICE, BACKEND_PINNED, BACKEND_MANAGED, BACKEND_COUNT };
enum migrate { MIGRATE_FAULT, MIGRATE_PREFETCH };
enum advise { ADVISE_NONE, ADVISE_ACCESSED_BY, ADVISE_PREFERRED, ADVISE_READ_MOSTLY };
enum bind { BIND_SPREAD, BIND_CLOSE, BIND_NONE };
enum pages { PAGES_HUGE, PAGES_NORMAL };
enum stores { STORES_NORMAL, STORES_STREAMING };
enum isa { ISA_PORTABLE, ISA_SSE2, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT };

/* The names of an axis's values, by number and ending in NULL; NULL if it has none. */
extern const char *const *const value_names[AXIS_COUNT];

struct kernel {
    const char *name, *alias, *expression;
    int id, inputs;
    enum shape shape;
    double scalar;
};
extern const struct kernel kernels[KERNEL_COUNT];

/* A processor or a memory. The index of a NUMA node or GPU that this rank lacks is negative. */
struct place {
    enum { PLACE_CPU, PLACE_NUMA, PLACE_GPU } kind;
    int index;
};

struct places {
    struct place at[MAX_GPUS];
    int count;
};

struct buffer {
    const struct memory_kind *kind;
    struct place place;
    uint64_t bytes;
    uint64_t skew;        /* host memory starts this far into its first page */
    void *data;           /* as the memory's owner addresses it */
    void *gpu_data;       /* as a GPU addresses it */
    uint64_t page_bytes;  /* 0 if unknown */
    struct pattern input; /* what it held as an input of the last case, if that verified */
    uint64_t nodes;       /* a bit for each entry of machine.nodes that holds some of it */
};

/* What an executor knows about a job before anything is allocated. */
struct processor {
    const char *name;
    int threads; /* 0 on a GPU */
    bool oversubscribed, staged;
    bool ungated; /* set by a run whose launches could not be queued ahead of the clock */
    uint64_t cache_bytes[CACHE_LEVELS]; /* in use, per level */
    uint64_t last_cache_bytes, line_bytes;
    uint64_t level_off_bytes; /* per array: larger ones give the same rate */
};

/* One timed run: what the core asks for, then what the executor saw. */
struct run {
    uint32_t passes;
    uint32_t slice, slices; /* the search tries variants on a slice of large arrays */
    const void *chase_start;

    double seconds;
    bool starved; /* the threads lacked their cores for much of that time */
    uint64_t passes_done;
    double sum;
    const void *chase_end;
};

/* Read while the GPU is under load. NaN or empty where the driver does not say. */
struct telemetry {
    double sm_mhz, memory_mhz, temperature_c, power_w, ecc_errors, pcie_gen, pcie_width;
    char throttle_reasons[96], ecc[4];
    bool throttled;
    char findings[256]; /* in plain words */
};

struct variant {
    char name[40];
};

enum side { SIDE_FROM, SIDE_TO, SIDE_COUNT };

struct job {
    const struct machine *machine;
    const struct kernel *kernel;
    const struct executor *executor;
    int64_t asked[AXIS_COUNT]; /* a number, AUTO or NOT_APPLICABLE; places and size are below */
    const char *asked_variant; /* NULL to search */
    bool lock_memory;

    struct place on;
    struct job *twin; /* the other direction of --both-ways, if the same processor runs it */
    int half;         /* 1 and 2 for twins, else 0 */
    int cpu_jobs;     /* runners in this case that share the CPU quota */
    int gpu_sharers;  /* ranks on this job's GPU */
    struct places side[SIDE_COUNT];
    const struct memory_kind *kind[SIDE_COUNT][MAX_PARTS];
    int parts;
    struct processor processor;

    uint64_t element_bytes, elements;
    uint64_t step; /* elements from one touched element to the next */
    bool in_cache;
    struct buffer *array[ARRAY_COUNT][MAX_PARTS]; /* NULL where the kernel has no such array */

    struct variant variant;
    uint32_t max_passes; /* in one run of this variant */
    struct run run;
    void *state; /* the executor's */
};

/* A kind of memory. Buffers are written and compared by whoever owns them. */
struct memory_kind {
    bool (*allocate)(struct buffer *buffer, const struct job *job, struct error *error);
    void (*release)(struct buffer *buffer);
    /* `chase` is read for CONTENT_CHASE only. */
    bool (*fill)(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                 const struct chase *chase, struct error *error);
    bool (*compare)(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error);
    /* Optional: can this job use such memory in that place? Allocates nothing. */
    bool (*supports)(const struct job *job, struct place place, struct error *error);
    /* Optional: finds where the pages are once touched, and fails if they are not as asked. */
    bool (*locate)(struct buffer *buffer, const struct job *job, struct error *error);
    /* Memory whose pages move has both of these, and is not reused between cases. `fetch` brings
     * a buffer to the job's processor: in order on `stream` if there is one, else at once. */
    bool (*send_home)(struct buffer *buffer, const struct job *job, struct error *error);
    bool (*fetch)(struct buffer *buffer, const struct job *job, void *stream, struct error *error);
};

/* Runs jobs on one kind of processor. A run is prepare, start and finish, on all of a case's jobs
 * that are this executor's. `start` may return before the work ends. */
struct executor {
    bool (*knows_variant)(const char *name);
    /* Fills job->processor, or says why the job cannot run. Allocates nothing. */
    bool (*describe)(struct job *job, struct error *error);
    bool (*open)(struct job *job, struct error *error);
    /* Also after a failed `open`. */
    void (*close)(struct job *job);
    /* The candidates for the search, the likeliest first. */
    int (*list_variants)(const struct job *job, struct variant *variants);
    /* Makes job->variant the code that runs, and sets job->max_passes. */
    bool (*select)(struct job *job, struct error *error);
    bool (*prepare)(struct job *const *jobs, int count, struct error *error);
    bool (*start)(struct job *const *jobs, int count, struct error *error);
    /* Fills each job's run. `interval` is from the first start to the last end, or NaN if this
     * run could not be timed and must be repeated. */
    bool (*finish)(struct job *const *jobs, int count, double *interval, struct error *error);
    /* Optional; called between `start` and `finish`. */
    void (*observe)(const struct job *job, struct telemetry *telemetry);
};

/* Everything that the core is handed. The GPU entries are NULL in a build without CUDA. */
struct platform {
    struct machine machine;
    const struct executor *cpu, *gpu;
    const struct memory_kind *memory[BACKEND_COUNT];
    bool (*gpu_free_bytes)(int gpu, uint64_t *bytes, struct error *error);
};

/* Each adds its executor and its memory kinds, and touches no hardware. */
void cpu_register(struct platform *platform);
void gpu_register(struct platform *platform);
/* Each fills its half of the machine. The GPU goes first, since its driver takes host memory. */
void gpu_discover(struct machine *machine);
bool cpu_discover(struct machine *machine, struct error *error);
/* "13.0", or NULL in a build without CUDA. */
const char *gpu_toolkit(void);

/* The cores that this process may use, so that ranks on one node can divide them. */
struct core_mask {
    uint64_t word[MAX_THREADS / 64];
};
struct core_mask cpu_allowed_cores(void);
void cpu_keep_share(struct machine *machine, int share, int shares);

/* --lock-clocks. The keeper is a process that restores the clocks when this one ends, however it
 * ends; start it before any thread. `mhz` is AUTO for the highest clock. */
bool gpu_start_clock_keeper(struct error *error);
bool gpu_lock_clocks(const struct machine *machine, int gpu, int mhz, struct error *error);
void gpu_restore_clocks(void);

struct phrase place_text(struct place place);
struct phrase places_text(const struct places *places);

static inline bool same_place(struct place one, struct place other) {
    return one.kind == other.kind && one.index == other.index;
}

static inline bool is_gpu(struct place place) {
    return place.kind == PLACE_GPU;
}

/* Would data at `one` cross a link to reach `other`? `cpu` is near all of the host's memory. */
static inline bool are_apart(struct place one, struct place other) {
    return is_gpu(one) != is_gpu(other) || (one.kind == other.kind && one.index != other.index);
}

static inline bool is_loop(const struct kernel *kernel) {
    return kernel->id < LOOP_KERNEL_COUNT;
}

static inline bool has_array(const struct kernel *kernel, int array) {
    const bool writes = kernel->shape != SHAPE_SUM && kernel->shape != SHAPE_LATENCY;
    return array == ARRAY_Z ? writes : array < kernel->inputs;
}

static inline int array_count(const struct kernel *kernel) {
    return kernel->inputs + has_array(kernel, ARRAY_Z);
}

static inline bool has_side(const struct kernel *kernel, int side) {
    return has_array(kernel, side == SIDE_FROM ? ARRAY_A : ARRAY_Z);
}

static inline int side_of(int array) {
    return array == ARRAY_Z ? SIDE_TO : SIDE_FROM;
}

/* Every array has job->parts buffers; those of an array that is not split are all in one place. */
static inline struct place place_of(const struct job *job, int side, int part) {
    return job->side[side].at[job->side[side].count > 1 ? part : 0];
}

/* Loops over each part of each array that the kernel has. */
// NOLINTBEGIN(bugprone-macro-parentheses): `array` and `part` are declared
#define FOR_EACH_BUFFER(job, array, part)                 \
    for (int array = 0; (array) < ARRAY_COUNT; (array)++) \
        for (int part = 0; (part) < (job)->parts && has_array((job)->kernel, array); (part)++)
// NOLINTEND(bugprone-macro-parentheses)

/* The touched elements of a part, numbered through the whole array. */
struct span touched_in_part(const struct job *job, int part);
uint64_t touched_elements(const struct job *job);
/* Of the cache lines that a pass touches, in all its arrays. */
uint64_t footprint_bytes(const struct job *job);
/* Does the job reach any of its arrays over a link? */
bool has_remote_array(const struct job *job);
/* Do its pages have to be put back before every pass? */
bool moves_pages(const struct job *job);
/* Brings a job's arrays to its processor under --migrate prefetch; does nothing otherwise. */
bool prefetch_arrays(const struct job *job, void *stream, struct error *error);

#endif
