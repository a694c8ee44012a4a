/* The interface between the stages and the hardware: a job's description, its buffers, and the
 * tables of functions behind them (kinds of kernel, kinds of memory, executors).
 *
 *   struct job     written by the plan, and read-only from then until its case has been reported
 *   struct task    a job while it is measured; valid from the executor's `open` to its `close`
 *   struct sample  one timed execution of a task; valid from `prepare` until `finish` has filled it
 *   struct buffer  owned by src/measure/buffers.c, and may outlive the case that made it */
#pragma once

#include "base/numbers.h"
#include "job/axes.h"
#include "kernels/list.h"
#include "kernels/loop_work.h"
#include "machine/machine.h"

enum { MAX_JOINED = 64, MAX_JOBS = 2 * MAX_JOINED, MAX_VARIANTS = 64 };

struct kernel {
    const char *name, *alias, *expression;
    int id, inputs;
    enum shape shape;
    double scalar;
    const struct kernel_kind *kind;
};
extern const struct kernel kernels[KERNEL_COUNT];

/* PLACE_RANK + n is device memory that rank n of this machine lends, and PLACE_NO_RANK what no rank
 * is there to lend. Its index is still this rank's number for the GPU, so that all that depends on
 * the hardware alone need not ask whose memory it is. */
enum { PLACE_CPU, PLACE_NUMA, PLACE_CORE, PLACE_GPU, PLACE_NO_RANK, PLACE_RANK };

/* A processor or a memory. The index of a NUMA node, core or GPU that this rank lacks is negative.
 */
struct place {
    int kind;
    int index;
};

struct places {
    struct place at[MAX_JOINED];
    uint16_t weight[MAX_JOINED]; /* as in numa0:3+numa1:1, in lowest terms; all 0 if equal */
    int count;
    bool too_many; /* the rest were left out */
};

/* What a job has of its processor. */
struct processor {
    int first_thread, threads; /* in the order of --bind; both 0 on a GPU, unless it bounces */
    int small_threads;         /* on small cores */
    bool oversubscribed;
    bool through_host;                  /* its copy between two GPUs, which have no peer access */
    uint64_t cache_bytes[CACHE_LEVELS]; /* in use, per level */
    uint64_t last_cache_bytes, line_bytes; /* less what other ranks take of that cache */
    int times_cache;             /* a pass that touches fewer times that cache gains from it */
    uint64_t memory_cache_bytes; /* in front of its threads' own nodes */
    double near_bytes; /* what those nodes can hold while each share lies on its thread's; 0 on a
                          GPU */
    double peak_gbps;  /* on the CPU, of its arrays' memory if all the cores beside that run; else
                          NaN */
    uint64_t
        largest_default_bytes; /* per array, beside what is free; 0 if that is the only limit */
    uint64_t level_off_bytes;  /* per array: larger ones give the same rate */
};

enum side { SIDE_FROM, SIDE_TO, SIDE_COUNT };

struct job {
    /* What was asked. Valid in every job, also in one that cannot run. */
    const struct machine *machine;
    const struct kernel *kernel;
    int64_t asked[AXIS_COUNT]; /* a number, AUTO or NOT_APPLICABLE; the size is in bytes */
    double size_percent;       /* of the free memory, if not 0 */
    const char *asked_variant; /* NULL to search */
    bool lock_memory;
    struct place on;
    struct places side[SIDE_COUNT];
    int segments; /* of each array; more than one if a side is split */
    uint64_t element_bytes;

    /* The other jobs of its case. */
    const struct job *twin; /* the other direction of --both-ways, if the same processor runs it */
    const struct job *partner; /* a chase's load, or a load's chase */
    bool is_load;
    int index_on_processor; /* among the case's jobs there; loads do not count */
    int jobs_on_processor;
    int threaded_gpu_jobs; /* in this case; they share the cores */
    int cpu_runners;       /* in this case; they share the CPU quota */
    int gpu_sharers;       /* ranks on this job's GPU */

    /* How it runs here. Zero from the point at which the plan found that it cannot. */
    const struct executor *executor;
    const struct memory_kind *memory[SIDE_COUNT][MAX_SEGMENTS];
    struct processor processor;
    uint64_t elements;
    uint64_t step; /* elements from one touched element to the next */
    bool in_cache, in_memory_cache;
    uint64_t least_buffer_bytes; /* for the larger arrays of the cases that it takes turns with */
};

struct buffer {
    const struct memory_kind *kind;
    struct place place;
    uint64_t bytes;
    uint64_t skew;        /* host memory starts this far into its first page */
    void *data;           /* as the process that runs the job addresses it */
    void *gpu_data;       /* as a GPU addresses it */
    void *state;          /* its kind's */
    struct pattern input; /* what it holds, unless it is an output or a check has failed */
    uint64_t position;    /* where a kernel that does not start afresh goes on */
    bool bound;           /* all of it, strictly, so that its pages can be nowhere else */
    uint64_t filled;      /* the bytes from its start that have been written, and so have pages */
    /* Valid after `locate`: */
    uint64_t page_bytes; /* 0 if unknown */
    struct node_set nodes;
    bool misplaced; /* some pages are not on the node that they belong on */
    bool unlocated; /* the system would not say where they are */
};

struct variant {
    char name[40];
};

/* What a task's samples have done since its outputs were last poisoned. */
struct evidence {
    uint64_t passes;
    uint64_t sum;     /* modulo 2^64 */
    bool sum_spoiled; /* a sample's sum was not a whole number */
    uint32_t last_passes;
    double progress; /* of a load, in passes; `passes` counts them once the last is finished */
};

struct task {
    const struct job *job;
    struct buffer *array[ARRAY_COUNT][MAX_SEGMENTS]; /* NULL where the kernel has no such array */
    struct variant variant;
    uint32_t max_passes; /* in one sample of that variant */
    struct evidence evidence;
    uint64_t terms; /* what a pass must sum to, if an earlier turn has found that; else 0 */
    void *state;    /* the executor's */
};

enum sample_mode {
    RUN_PASSES,
    RUN_AS_LOAD, /* go on from where the last sample stopped, until the partner's chase has ended */
    FINISH_LOAD, /* go on to the end of a pass; the result's passes are all since the poisoning */
};

struct sample_request {
    enum sample_mode mode;
    uint32_t passes;        /* under RUN_PASSES */
    double pace;            /* under RUN_AS_LOAD: passes per second, or 0 for as many as it can */
    uint32_t slice, slices; /* the search tries variants on a slice of large arrays */
    const void *start;      /* set by the kind's `reset` for a kernel that follows pointers */
};

struct sample_result {
    double seconds;
    bool starved;    /* the threads lacked their cores for much of that time */
    bool ungated;    /* the launches could not be queued ahead of the clock */
    bool left_early; /* some of a load had stopped when its chase ended */
    uint64_t passes;
    uint32_t untimed_passes; /* that `complete` added */
    double progress;         /* of a load in this sample, in passes */
    double sum;
    const void *end;
    int chaser; /* the hardware thread or SM that followed the pointers */
};

struct sample {
    struct task *task;
    struct sample_request request;
    struct sample_result result;
};

/* Before a sample between two cores starts its clock, so that both threads are known to be there.
 */
enum { HANDSHAKE_PASSES = 1 };

enum gpu_method { GPU_CANNOT, GPU_LOOPS, GPU_COPY_ENGINE, GPU_ONE_THREAD };

/* A kind of kernel: one file in src/kernels/. */
struct kernel_kind {
    unsigned traits;     /* which axes apply to it */
    unsigned gpu_traits; /* and more on a GPU */
    int hops_per_pass;   /* if not 0, the figure is nanoseconds per hop and not a rate */
    bool steps_by_line;  /* its default stride is a cache line, and a last partial step is unused */
    enum content input;  /* what its inputs are filled with */
    double shortest_sample_seconds;
    uint64_t spare_bytes; /* that it uses beyond the end of z */

    /* Its rules for the plan, all optional. */
    int default_samples;          /* instead of sampling until the figure is steady */
    const char *threaded_variant; /* on a GPU, the one in which the host's threads do the work */
    /* Completes what was asked, once the job has its places and its variant. */
    void (*settle)(struct job *job);
    bool (*check_job)(const struct job *job, struct error *error);
    /* An array's size in place of the `usual` default, whatever the caches; or 0. */
    uint64_t (*default_bytes)(const struct job *job, uint64_t usual);

    uint64_t (*pass_bytes)(const struct job *job);
    /* Optional: the passes that the caches need to settle. */
    double (*warm_up_passes)(const struct job *job);
    /* Both optional: before and after each sample, outside its timing. */
    bool (*reset)(struct sample *sample, struct error *error);
    bool (*check_sample)(const struct sample *sample, struct error *error);
    /* Optional: proves from the arrays and the evidence that the samples did their work. */
    bool (*check)(struct task *task, struct error *error);

    /* A kind that is not TUNED runs under these names on the CPU and on a GPU, where it may have
     * other ways too: NULL, or a list that ends in NULL. */
    const char *variant[2];
    const char *const *gpu_variants;
    struct loop_tally (*cpu_loop)(const struct loop_work *work); /* if THREADED */
    void (*cpu_serial)(const struct sample_request *request, struct sample_result *result);
    /* For a kernel between two cores, on each of its two threads. Returns the passes made. */
    uint32_t (*cpu_exchange)(const struct task *task, int thread, uint64_t first, uint32_t passes);
    enum gpu_method gpu_method;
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

/* The samples that one executor takes together. Their jobs need not be alike. */
struct batch {
    struct sample *at[MAX_JOBS];
    int count;
};

/* Runs jobs on one kind of processor. */
struct executor {
    /* For the plan. `describe` completes the job's processor, or says why it cannot run, and
     * allocates nothing. Variants are those of TUNED kernels, the likeliest first. */
    bool (*knows_variant)(const char *name);
    bool (*describe)(struct job *job, struct error *error);
    int (*list_variants)(const struct job *job, struct variant *variants);
    /* Optional: do that variant's stores go past the caches? */
    bool (*streams_stores)(const struct variant *variant);
    /* `close` follows also a failed `open`. The task has no arrays yet in `open`. */
    bool (*open)(struct task *task, struct error *error);
    void (*close)(struct task *task);
    /* Makes task->variant the code that runs. */
    bool (*select)(const struct task *task, uint32_t *max_passes, struct error *error);
    /* `start` may return before the work ends. `finish` follows every successful `prepare` and
     * fills the results. `interval` is from the first start to the last end, or NaN if the batch
     * could not be timed and must be repeated. */
    bool (*prepare)(const struct batch *batch, struct error *error);
    bool (*start)(const struct batch *batch, struct error *error);
    bool (*finish)(const struct batch *batch, double *interval, struct error *error);
    /* Optional, and outside any timing: brings a sample to a state that can be checked. */
    bool (*complete)(struct sample *sample, struct error *error);
    /* Optional; called between `start` and `finish`. */
    void (*observe)(const struct task *task, struct telemetry *telemetry);
};

/* Everything that the stages are handed. The GPU entries are NULL in a build without CUDA. */
struct platform {
    struct machine machine;
    const struct executor *cpu, *gpu;
    const struct memory_kind *memory[BACKEND_COUNT];
    const struct memory_kind *borrowed_memory; /* another rank's */
    void (*lend)(void *message);               /* answers that kind's questions on that rank */
    bool (*gpu_free_bytes)(int gpu, uint64_t *bytes, struct error *error);
};

/* Each adds its executor and its memory kinds, and touches no hardware. */
void cpu_register(struct platform *platform);
void gpu_register(struct platform *platform);
bool cpu_discover(struct machine *machine, struct error *error);
