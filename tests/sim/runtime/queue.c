#include "queue.h"

#include "../activity.h"
#include "graphs.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* The first MAX_GPUS are the default streams. */
static struct CUstream_st streams[MAX_STREAMS];
static atomic_int queued_work[MAX_GPUS];
static _Atomic(const void *) last_waiter[MAX_GPUS]; /* a thread's `thread_busy_until` */
static int queued_kernels;
static double now;
static _Thread_local double thread_busy_until;
static bool host_clock_matters; /* in the wait under way */

/* A GPU does not slow down between two calls of a thread that feeds it, so it is idle only once the
 * asking thread has itself waited for it. */
enum activity sim_activity(int gpu) {
    const void *waiter = last_waiter[gpu];
    if (queued_work[gpu] > 0 || (waiter != NULL && waiter != &thread_busy_until)) {
        return ACTIVITY_WORK_QUEUED;
    }
    return sim_has_context(gpu) ? ACTIVITY_IDLE_CONTEXT : ACTIVITY_NONE;
}

struct CUstream_st *queue_find(cudaStream_t handle) {
    if (handle == NULL) {
        struct CUstream_st *stream = &streams[sim_current_gpu()];
        stream->gpu = sim_current_gpu();
        stream->blocking = true;
        return stream;
    }
    return (uintptr_t)handle - (uintptr_t)streams < sizeof streams && handle->live ? handle : NULL;
}

struct CUstream_st *queue_create(int gpu, bool blocking) {
    /* Slots take turns, so a stale handle stays invalid for long. */
    static int turn;
    for (int tried = MAX_GPUS; tried < MAX_STREAMS; tried++) {
        turn = (turn + 1) % (MAX_STREAMS - MAX_GPUS);
        struct CUstream_st *stream = &streams[MAX_GPUS + turn];
        if (!stream->live) {
            *stream = (struct CUstream_st){
                .live = true, .blocking = blocking, .gpu = gpu, .finished = stream->finished};
            return stream;
        }
    }
    sim_violation("more than %d streams", MAX_STREAMS - MAX_GPUS);
}

struct mark queue_end(struct CUstream_st *stream) {
    return (struct mark){stream, stream->tail != NULL ? stream->tail->serial : 0};
}

bool queue_reached(struct mark mark) {
    return mark.stream == NULL || mark.stream->finished >= mark.serial;
}

bool queue_holds_kernels(void) {
    return queued_kernels > 0;
}

static struct operation *first_up_to(struct mark mark) {
    return queue_reached(mark) ? NULL : mark.stream->head;
}

static struct operation *next_up_to(struct mark mark, const struct operation *operation) {
    return operation->serial < mark.serial ? operation->next : NULL;
}

static bool is_closed_gate(const struct operation *operation) {
    return operation->gate != NULL && !operation->has_run && *operation->gate == 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): a wait refers only to earlier operations */
bool queue_is_gated(struct mark mark) {
    for (const struct operation *at = first_up_to(mark); at != NULL; at = next_up_to(mark, at)) {
        if (is_closed_gate(at) || (at->kind == OPERATION_WAIT && queue_is_gated(at->awaited))) {
            return true;
        }
    }
    return false;
}

static void require_open_gate(struct mark mark) {
    if (queue_is_gated(mark)) {
        sim_violation("%s blocks behind a closed gate", sim_call_name());
    }
}

bool queue_any_gate_closed(void) {
    for (struct CUstream_st *stream = streams; stream < streams + MAX_STREAMS; stream++) {
        if (queue_is_gated(queue_end(stream))) {
            return true;
        }
    }
    return false;
}

void queue_require_open_gates(void) {
    graph_require_no_capture();
    if (queue_any_gate_closed()) {
        sim_violation("%s may synchronize, and a gate is closed", sim_call_name());
    }
}

static void count_queued(const struct operation *operation, int change) {
    queued_work[operation->gpu] += operation->is_work ? change : 0;
    queued_kernels += operation->kind == OPERATION_KERNEL ? change : 0;
}

static void run_once(struct operation *operation) {
    if (!operation->has_run && operation->run != NULL && !sim_is_broken()) {
        cost_at_least(&operation->cost, operation->gpu,
                      operation->is_free ? 0 : sim_settings()->launch_us * 1e-6);
        operation->run(operation);
    }
    operation->has_run = true;
}

static void retire_head(struct CUstream_st *stream) {
    struct operation *head = stream->head;
    if (head->kind == OPERATION_RECORD && head->event->recorded.serial == head->serial) {
        head->event->time = now;
    }
    host_clock_matters |= head->is_timed_by_host;
    stream->finished = head->serial;
    stream->head = head->next;
    stream->tail = head->next != NULL ? stream->tail : NULL;
    stream->depth--;
    count_queued(head, -1);
    free(head);
}

static bool can_start(const struct operation *operation) {
    return operation != NULL && !is_closed_gate(operation) &&
           (operation->kind != OPERATION_WAIT || queue_reached(operation->awaited));
}

/* Retires what is done; failing that, moves the clock to the next start or end of an operation. */
static void step(void) {
    struct operation *running[MAX_STREAMS];
    struct flow flows[MAX_STREAMS];
    int count = 0;
    bool retired = false;
    double next_issue = INFINITY;
    for (struct CUstream_st *stream = streams; stream < streams + MAX_STREAMS; stream++) {
        struct operation *head = stream->head;
        if (!can_start(head)) {
            continue;
        }
        if (head->issued > now) {
            next_issue = fmin(next_issue, head->issued);
            continue;
        }
        run_once(head);
        if (head->cost.seconds == 0 || head->remaining < 1e-12) {
            retire_head(stream);
            retired = true;
        } else {
            flows[count].cost = &head->cost;
            running[count++] = head;
        }
    }
    if (retired) {
        return;
    }
    if (count == 0 && isinf(next_issue)) {
        sim_violation("a gate closed while %s waited", sim_call_name());
    }
    share_resources(flows, count);
    double interval = next_issue - now;
    for (int i = 0; i < count; i++) {
        interval = fmin(interval, running[i]->remaining / flows[i].rate);
    }
    for (int i = 0; i < count; i++) {
        running[i]->remaining -= interval * flows[i].rate;
    }
    now = interval == next_issue - now ? next_issue : now + interval;
}

static double host_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void queue_wait(struct mark mark) {
    graph_require_no_capture();
    require_open_gate(mark);
    if (mark.stream != NULL) {
        last_waiter[mark.stream->gpu] = &thread_busy_until;
    }
    const double lead = now - host_seconds();
    host_clock_matters = sim_has(FEATURE_REAL_TIME);
    while (!queue_reached(mark)) {
        step();
    }
    if (host_clock_matters) {
        sim_sleep(now - host_seconds() - lead);
    }
}

void queue_wait_for_gpu(int gpu) {
    for (struct CUstream_st *stream = streams; stream < streams + MAX_STREAMS; stream++) {
        if (stream->head != NULL && (gpu == NO_GPU || gpu == stream->gpu)) {
            queue_wait(queue_end(stream));
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
void queue_run_ahead(struct mark mark) {
    require_open_gate(mark);
    for (struct operation *at = first_up_to(mark); at != NULL; at = next_up_to(mark, at)) {
        if (at->kind == OPERATION_WAIT && !at->has_run) {
            queue_run_ahead(at->awaited);
        }
        run_once(at);
    }
}

static void append(struct CUstream_st *stream, const struct operation *operation) {
    static uint64_t last_serial;
    struct operation *added = malloc(sizeof *added);
    if (added == NULL) {
        sim_violation("the host has no memory for a queue");
    }
    *added = *operation;
    added->serial = ++last_serial;
    added->gpu = stream->gpu;
    added->issued = thread_busy_until;
    added->remaining = 1;
    added->begins_sample = added->is_work && stream->sample_begins;
    stream->sample_begins =
        added->kind == OPERATION_RECORD || (stream->sample_begins && !added->is_work);
    *(stream->tail != NULL ? &stream->tail->next : &stream->head) = added;
    stream->tail = added;
    stream->depth++;
    count_queued(added, 1);
}

/* A GPU's default stream and its other blocking streams wait for each other. */
static void order_with_default_stream(struct CUstream_st *stream) {
    const struct CUstream_st *default_stream = &streams[stream->gpu];
    for (struct CUstream_st *other = streams; other < streams + MAX_STREAMS; other++) {
        if (other->head != NULL && other->blocking && other->gpu == stream->gpu &&
            (other == default_stream) != (stream == default_stream)) {
            append(stream,
                   &(struct operation){.kind = OPERATION_WAIT, .awaited = queue_end(other)});
        }
    }
}

static void make_room(struct CUstream_st *stream) {
    int launches = 0;
    if (queue_is_gated(queue_end(stream))) {
        for (const struct operation *at = stream->head; at != NULL; at = at->next) {
            launches += at->run != NULL && at->gate == NULL;
        }
        if (launches >= sim_settings()->gate_limit) {
            sim_violation("more than %d launches behind a closed gate", launches);
        }
    }
    while (stream->head != NULL && stream->depth >= sim_settings()->queue_depth) {
        queue_wait((struct mark){stream, stream->head->serial});
    }
}

/* A gate opens when the host is done with the calls behind it, so those delay nothing. */
void queue_charge_host(size_t calls) {
    if (sim_settings()->call_us > 0 && !queue_any_gate_closed()) {
        thread_busy_until =
            fmax(thread_busy_until, now) + (double)calls * sim_settings()->call_us * 1e-6;
    }
}

struct mark queue_push(struct CUstream_st *stream, const struct operation *operation) {
    if (stream->capture != NULL) {
        graph_capture(stream->capture, operation);
        return (struct mark){NULL, 0};
    }
    if (operation->run != NULL) {
        make_room(stream);
    }
    if (stream->blocking) {
        order_with_default_stream(stream);
    }
    append(stream, operation);
    return queue_end(stream);
}

double queue_seconds(void) {
    return now;
}
