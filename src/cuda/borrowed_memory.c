/* Device memory that another rank of this machine owns. That rank, the lender, allocates, fills,
 * checks and frees it when asked. The borrower maps it through an IPC handle, and runs the job. */
#include "cuda/memory.h"
#include "machine/pci/pci.h"
#include "ranks/ranks.h"

#include <stdlib.h>

/* cudaMalloc carves smaller arrays out of blocks of this size, and a handle maps a whole block. */
static const uint64_t block_bytes = 2 * MIB;

/* One process's end of a loan. */
struct end {
    int gpu;
    void *data;
    cudaEvent_t mine, theirs; /* each is recorded when its process is done with the memory */
    struct end *other; /* the borrower's note of the lender's end, which only that can read */
};

/* The lender turns a question into its answer. */
struct message {
    enum { LEND, FILL, COMPARE, TAKE_BACK } request;
    struct end *lender;
    union {
        struct {
            int gpu;
            uint64_t bytes;
            cudaIpcMemHandle_t memory;
            cudaIpcEventHandle_t event; /* the sender's */
        } terms;
        struct {
            void *mapped_at;
            struct pattern pattern;
            struct chase chase;
            struct comparison comparison;
        } contents;
        bool still_mapped;
    };
    struct error error;
};
_Static_assert(sizeof(struct message) <= MESSAGE_BYTES, "ask_rank carries it");

/* A container, a device cgroup or the driver may forbid sharing on a healthy machine. */
static bool is_allowed(cudaError_t status, const char *doing, struct error *error) {
    return cuda_ok(status, doing, error) ||
           (error->cause != CAUSE_AFTER_CRASH &&
            UNAVAILABLE(error, "CUDA refused %s: %s", doing, cudaGetErrorString(status)));
}

static bool export_event(struct end *end, cudaIpcEventHandle_t *handle, struct error *error) {
    const char *const doing = "to share an event";
    return is_allowed(
               cudaEventCreateWithFlags(&end->mine, cudaEventInterprocess | cudaEventDisableTiming),
               doing, error) &&
           is_allowed(cudaIpcGetEventHandle(handle, end->mine), doing, error);
}

static bool import_event(struct end *end, cudaIpcEventHandle_t handle, struct error *error) {
    return is_allowed(cudaIpcOpenEventHandle(&end->theirs, handle), "to open another rank's event",
                      error);
}

static void destroy_event(cudaEvent_t event) {
    if (event != NULL) {
        (void)cudaEventDestroy(event);
    }
}

/* The other process is told only once the event has fired. If this one's work failed, it never
 * would, and a wait for it has no time limit. */
static bool hand_over(const struct end *end, struct error *error) {
    const char *const doing = "handing an array to another rank";
    return use_device(end->gpu, error) && cuda_ok(cudaEventRecord(end->mine, NULL), doing, error) &&
           cuda_ok(cudaEventSynchronize(end->mine), doing, error);
}

/* On the host, since a sample's streams wait for no other. */
static bool take_over(const struct end *end, struct error *error) {
    return use_device(end->gpu, error) &&
           cuda_ok(cudaEventSynchronize(end->theirs), "taking an array from another rank", error);
}

/* The lender's side. */

/* Freeing memory that is mapped is undefined, so that waits for the end of the process. */
static void take_back(struct end *end, bool still_mapped) {
    (void)cudaSetDevice(end->gpu);
    destroy_event(end->theirs);
    destroy_event(end->mine);
    if (!still_mapped) {
        (void)cudaFree(end->data);
    }
    free(end);
}

static void start_loan(struct message *message, struct error *error) {
    struct end *end = message->lender = calloc(1, sizeof *end);
    if (end == NULL) {
        (void)OUT_OF_MEMORY(error);
        return;
    }
    end->gpu = message->terms.gpu;
    (void)(use_device(end->gpu, error) &&
           cuda_ok(cudaMalloc(&end->data, round_up(message->terms.bytes, block_bytes)),
                   "allocating device memory", error) &&
           is_allowed(cudaIpcGetMemHandle(&message->terms.memory, end->data),
                      "to share device memory", error) &&
           import_event(end, message->terms.event, error) &&
           export_event(end, &message->terms.event, error));
}

static void fill_or_compare(struct message *message, struct error *error) {
    const struct end *end = message->lender;
    const struct buffer buffer = {.data = message->contents.mapped_at, .gpu_data = end->data};
    const struct pattern *pattern = &message->contents.pattern;
    (void)(take_over(end, error) &&
           (message->request == FILL
                ? fill_on_gpu(end->gpu, &buffer, pattern, &message->contents.chase, error)
                : compare_on_gpu(end->gpu, &buffer, pattern, &message->contents.comparison,
                                 error)) &&
           hand_over(end, error));
}

void lend_memory(void *bytes) {
    struct message *message = bytes;
    if (message->request == LEND) {
        start_loan(message, &message->error);
    } else if (message->request == TAKE_BACK) {
        take_back(message->lender, message->still_mapped);
    } else {
        fill_or_compare(message, &message->error);
    }
}

/* The borrower's side. While it waits for an answer it may give one, on another of its GPUs. */

static bool ask(const struct buffer *buffer, struct message *message, struct error *error) {
    const struct end *end = buffer->state;
    message->lender = end->other;
    ask_rank(lender_of(buffer->place), message, sizeof *message);
    (void)cudaSetDevice(end->gpu);
    return message->error.cause == CAUSE_NONE ||
           FAIL_WITH(error, message->error.cause, "on %s, which owns the memory: %s",
                     place_text(buffer->place).text, message->error.text);
}

/* Every import goes before its export. */
static void release(struct buffer *buffer) {
    struct end *end = buffer->state;
    (void)cudaSetDevice(end->gpu);
    struct message message = {.request = TAKE_BACK};
    message.still_mapped = end->data != NULL && cudaIpcCloseMemHandle(end->data) != cudaSuccess;
    destroy_event(end->theirs);
    if (end->other != NULL) {
        (void)ask(buffer, &message, &(struct error){0});
    }
    destroy_event(end->mine);
    free(end);
}

/* A device cgroup that withholds the lender's GPU also forbids mapping its memory. */
static bool map_memory(struct end *end, cudaIpcMemHandle_t handle, bool is_hidden,
                       struct error *error) {
    void *data = NULL;
    const bool mapped =
        is_allowed(cudaIpcOpenMemHandle(&data, handle, cudaIpcMemLazyEnablePeerAccess),
                   "to map another rank's memory", error);
    end->data = mapped ? data : NULL;
    if (!mapped && is_hidden) {
        APPEND(error->text, "; under Slurm, try srun --gres-flags=allow-task-sharing");
    }
    return mapped;
}

static bool allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    struct end *end = buffer->state = calloc(1, sizeof *end);
    if (end == NULL) {
        return OUT_OF_MEMORY(error);
    }
    end->gpu = job->on.index;
    struct message message = {
        .request = LEND,
        .terms = {.gpu = index_on_lender(job->machine, buffer->place), .bytes = buffer->bytes}};
    const bool lent = use_device(end->gpu, error) &&
                      export_event(end, &message.terms.event, error) &&
                      ask(buffer, &message, error);
    end->other = message.lender;
    const bool is_hidden = buffer->place.index >= job->machine->gpu_count;
    if (!lent || !map_memory(end, message.terms.memory, is_hidden, error) ||
        !import_event(end, message.terms.event, error)) {
        release(buffer);
        return false;
    }
    buffer->data = buffer->gpu_data = end->data;
    return true;
}

static bool ask_about_contents(const struct buffer *buffer, struct message *message,
                               struct error *error) {
    message->contents.mapped_at = buffer->data;
    return hand_over(buffer->state, error) && ask(buffer, message, error) &&
           take_over(buffer->state, error);
}

static bool fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                 const struct chase *chase, struct error *error) {
    (void)job;
    struct message message = {.request = FILL, .contents = {.pattern = *pattern, .chase = *chase}};
    return ask_about_contents(buffer, &message, error);
}

static bool compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error) {
    (void)job;
    struct message message = {.request = COMPARE, .contents.pattern = *pattern};
    const bool compared = ask_about_contents(buffer, &message, error);
    *comparison = message.contents.comparison;
    return compared;
}

/* The memory is mapped for the runner's GPU alone, and no copy goes through the host. */
static bool has_third_gpu(const struct job *job) {
    FOR_EACH_BUFFER(job, array, segment) {
        const struct place place = place_of(job, side_of(array), segment);
        if (is_gpu(place) && !is_borrowed(place) && are_apart(place, job->on)) {
            return true;
        }
    }
    return false;
}

/* Whether a hidden GPU is a peer shows only when its memory is mapped. */
static bool supports(const struct job *job, struct place place, struct error *error) {
    const struct gpu *gpus = job->machine->gpus;
    const int on = job->on.index;
    if (!gpu_properties(on)->ipcEventSupported) {
        return UNAVAILABLE(error, "gpu%d cannot share memory and events with other processes", on);
    }
    if (uses_copy_engine(job) && has_third_gpu(job)) {
        return POINTLESS(error, "a memcpy between another rank and a GPU must run on that GPU");
    }
    const bool is_hidden = place.index >= job->machine->gpu_count;
    return place.index == on || gpus[on].reaches[place.index] ||
           (is_hidden && !is_mig_slice(&gpus[on])) ||
           UNAVAILABLE(error, "gpu%d has no peer access to the GPU of %s", on,
                       place_text(place).text);
}

const struct memory_kind borrowed_memory = {
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .compare = compare,
    .supports = supports,
};
