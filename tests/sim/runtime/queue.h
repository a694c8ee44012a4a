/* Streams as queues. Nothing runs until a call has to wait for it; virtual time passes only then,
 * for all streams at once. */
#pragma once

#include "cost.h"

#include "cuda/kernel_args.h"

enum { MAX_STREAMS = 256 };

/* A point in a stream: everything queued there up to this serial number. */
struct mark {
    struct CUstream_st *stream;
    uint64_t serial;
};

struct CUstream_st {
    bool live, blocking, sample_begins;
    int gpu, depth;
    uint64_t finished; /* serial number; they rise across all streams, so a slot can be reused */
    struct operation *head, *tail;
    struct CUgraph_st *capture; /* takes what is pushed, in place of the queue */
};

struct CUevent_st {
    bool live, timed, polled, interprocess;
    int gpu;
    struct mark recorded;
    double time;
    struct share *share; /* if it was exported or imported */
};

enum operation_kind { OPERATION_WAIT, OPERATION_RECORD, OPERATION_KERNEL, OPERATION_TRANSFER };

struct operation {
    enum operation_kind kind;
    /* Has the operation's effect on memory, all at once, and fills in its cost. */
    void (*run)(struct operation *operation);
    const volatile int *gate; /* it cannot start while this is 0 */
    bool is_work;             /* measured by the product, so open to faults */
    bool is_free;             /* of the cost of a launch */
    bool is_timed_by_host;    /* so a wait for it takes its virtual time */
    union {
        struct mark awaited;
        struct CUevent_st *event;
        struct {
            const struct kernel *kernel;
            dim3 grid, block;
            size_t shared_bytes;
            struct gpu_args args;
            bool is_dependent; /* it may start before the kernel ahead of it has ended */
        } launch;
        struct {
            char *to;
            const char *from;
            size_t bytes;
            int value, place;
        } transfer;
    };

    /* Set by the queue. */
    struct operation *next;
    uint64_t serial;
    int gpu;
    bool has_run;
    bool begins_sample; /* the first work in its stream since an event was recorded there */
    double issued;      /* it cannot start before the host has got to it */
    double remaining;   /* from 1 to 0 */
    struct cost cost;
};

/* NULL for a bad handle. Handle 0 is the current device's default stream. */
struct CUstream_st *queue_find(cudaStream_t handle);
struct CUstream_st *queue_create(int gpu, bool blocking);

/* The calling thread spends the time of so many calls, which delays what it pushes next. */
void queue_charge_host(size_t calls);
struct mark queue_push(struct CUstream_st *stream, const struct operation *operation);
struct mark queue_end(struct CUstream_st *stream);
bool queue_reached(struct mark mark);
bool queue_is_gated(struct mark mark);
bool queue_any_gate_closed(void);
bool queue_holds_kernels(void);

/* These block their caller, so a closed gate in their way is a violation. */
void queue_wait(struct mark mark);
void queue_wait_for_gpu(int gpu); /* NO_GPU for all */
/* Has the effects up to `mark` but leaves the clock alone, so that blocking copies from several
 * host threads still overlap in virtual time. */
void queue_run_ahead(struct mark mark);
void queue_require_open_gates(void);

/* Virtual time, from the start of the process. */
double queue_seconds(void);
