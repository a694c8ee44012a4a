/* All threads share a ring of pinned buffers, and fill or empty some, a slice at a time, while the
 * link moves the others. Only the caller of bounce_copy talks to the runtime: threads that each
 * make their own calls queue for its lock.
 *
 * Every pass copies the same bytes, so a chunk that was dropped would leave no trace. The last word
 * of a chunk is never 0, and serves as its witness: it is cleared where the link should put it, and
 * looked at afterwards. */
#include "cuda/bounce.h"

#include "cuda/feeder.h"
#include "cuda/memory.h"
#include "machine/topology.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 8, /* enough for the link to go on while a thread is held up in a slice */
    SLICE_BYTES = 256 << 10,
    MOST_CHUNK_BYTES = 4 << 20, /* the link pauses for a few microseconds between two */
    LEAST_CHUNKS = 16,          /* nothing overlaps with the first one, or with the last */
    MOST_DEFAULT_THREADS = 16,
    CORE_CACHE_BYTES = 2 << 20,       /* the L2 of the Xeons that have cldemote */
    WITNESS_BYTES = sizeof(uint32_t), /* a float, or the half of a double with its exponent */
    LEAST_DEMOTING_THREADS = 4,       /* fewer are slower than the link in any case */
};

/* Chunk n of the array goes through slot n % SLOTS. */
struct slot {
    cudaEvent_t moved;
    atomic_uint_fast64_t copied_bytes; /* by threads, since the link was last given the slot */
};

struct bounce {
    struct buffer ring;
    struct slot slot[SLOTS];
    cudaStream_t stream;
    bool to_gpu, demotes;
    uint64_t bytes, chunk_bytes;
    /* The chunks of an upload before the last, which has the witness of its pass. In pinned memory
     * there is a 0 for each, and then what the last pass left in their place. */
    uint64_t witness_count;
    uint32_t *witnesses;
    char *to;
    const char *from;
    /* From the start of the array: what threads may copy by now, and what they have taken. */
    atomic_uint_fast64_t open_bytes, taken_bytes;
    int helper_count; /* the threads besides the caller of bounce_copy */
    struct feeder helpers[];
};

static const char *const doing = "copying through pinned buffers";

/* The cores that its threads are bound to. */
static int near_cores(const struct job *job) {
    const struct numa_node *node = find_node(job->machine, pageable_node(job, 0));
    return node != NULL && node->cores > 0 ? node->cores : job->machine->cores;
}

bool bounce_describe(struct job *job, struct error *error) {
    const struct place from = place_of(job, SIDE_FROM, 0);
    if (job->asked[AXIS_BACKEND] != BACKEND_HOST || job->segments > 1 ||
        is_gpu(from) == is_gpu(place_of(job, SIDE_TO, 0))) {
        return POINTLESS(error, "variant bounce copies between one GPU and one place in pageable "
                                "memory (--backend host)");
    }
    const double share =
        fmin(job->machine->cores, job->machine->cpu_quota) / job->threaded_gpu_jobs;
    const int cores = (int)fmax(1, fmin(share, (double)near_cores(job) / job->jobs_on_processor));
    job->processor.threads = job->asked[AXIS_THREADS] > 0 ? (int)job->asked[AXIS_THREADS]
                                                          : MIN(cores, MOST_DEFAULT_THREADS);
    job->processor.oversubscribed |= job->processor.threads > fmin(share, cores);
    return pinned_memory.supports(job, from, error);
}

static char *in_ring(const struct bounce *bounce, uint64_t offset) {
    return (char *)bounce->ring.data + offset % (SLOTS * bounce->chunk_bytes);
}

static struct slot *slot_at(struct bounce *bounce, uint64_t offset) {
    return &bounce->slot[offset / bounce->chunk_bytes % SLOTS];
}

/* The link reads lines several times more slowly while they are in the cache of the core that wrote
 * them. cldemote moves them to the shared cache, and is a no-op on x86 processors that lack it. */
static void copy_and_demote(char *to, const char *from, uint64_t bytes) {
    const uint64_t step = 8 * KIB;
    for (uint64_t first = 0; first < bytes; first += step) {
        const uint64_t end = MIN(first + step, bytes);
        memcpy(to + first, from + first, end - first);
#ifdef __x86_64__
        for (uint64_t line = first; line < end; line += 64) {
            /* cldemote (%rdi), which assemblers before 2018 do not know */
            __asm__ volatile(".byte 0x0f, 0x1c, 0x07" ::"D"(to + line) : "memory");
        }
#endif
    }
}

/* Copies the next slice if its slot is ready. It does not sleep otherwise, since the link would
 * run dry while threads woke. */
static void try_slice(struct bounce *bounce) {
    uint_fast64_t first = bounce->taken_bytes;
    if (first >= bounce->open_bytes) {
        (void)sched_yield();
    } else if (atomic_compare_exchange_weak(&bounce->taken_bytes, &first, first + SLICE_BYTES)) {
        const uint64_t bytes = MIN(SLICE_BYTES, bounce->bytes - first);
        char *to = bounce->to_gpu ? in_ring(bounce, first) : bounce->to + first;
        const char *from = bounce->to_gpu ? bounce->from + first : in_ring(bounce, first);
        if (bounce->demotes) {
            copy_and_demote(to, from, bytes);
        } else {
            memcpy(to, from, bytes);
        }
        slot_at(bounce, first)->copied_bytes += bytes;
    }
}

static bool copy_slices(void *argument, struct error *error) {
    (void)error;
    struct bounce *bounce = argument;
    while (bounce->taken_bytes < bounce->bytes) {
        try_slice(bounce);
    }
    return true;
}

/* `moved` bytes have crossed the link. */
static void open_slices(struct bounce *bounce, uint64_t moved) {
    bounce->open_bytes = MIN(moved + (bounce->to_gpu ? bounce->ring.bytes : 0), bounce->bytes);
}

static bool lost_chunk(const struct bounce *bounce, uint64_t index, struct error *error) {
    return FAULT(error, "wrong data: the copy did not arrive whole, and lacks chunk %d of %d",
                 (int)index + 1, (int)divide_up(bounce->bytes, bounce->chunk_bytes));
}

/* Where a download leaves the witness of the chunk at `first`. */
static char *witness_in_ring(const struct bounce *bounce, uint64_t first) {
    return in_ring(bounce, first) + MIN(bounce->chunk_bytes, bounce->bytes - first) - WITNESS_BYTES;
}

/* In the stream's order, clears an upload's witnesses on the GPU or fetches them. Neither is waited
 * for: they pass while the link would be idle, before a pass's first chunk. */
static bool move_witnesses(const struct bounce *bounce, bool clears, struct error *error) {
    const struct {
        void *data;
        size_t pitch;
    } ends[] = {
        {bounce->witnesses + (clears ? 0 : bounce->witness_count), sizeof *bounce->witnesses},
        {bounce->to + bounce->chunk_bytes - WITNESS_BYTES, bounce->chunk_bytes},
    };
    return bounce->witness_count == 0 ||
           cuda_ok(cudaMemcpy2DAsync(ends[clears].data, ends[clears].pitch, ends[!clears].data,
                                     ends[!clears].pitch, WITNESS_BYTES, bounce->witness_count,
                                     cudaMemcpyDefault, bounce->stream),
                   doing, error);
}

static bool check_uploaded(const struct bounce *bounce, struct error *error) {
    for (uint64_t i = 0; i < bounce->witness_count; i++) {
        if (bounce->witnesses[bounce->witness_count + i] == 0) {
            return lost_chunk(bounce, i, error);
        }
    }
    return true;
}

/* The chunk at `first` has crossed the link. Before an upload's first, so have the witnesses of the
 * pass before. */
static bool check_moved(const struct bounce *bounce, uint64_t first, struct error *error) {
    if (bounce->to_gpu) {
        return first > 0 || check_uploaded(bounce, error);
    }
    return memcmp(witness_in_ring(bounce, first), &(uint32_t){0}, WITNESS_BYTES) != 0 ||
           lost_chunk(bounce, first / bounce->chunk_bytes, error);
}

/* Gives the link the chunk at `*queued` once threads have filled its slot, or emptied it. */
static bool try_chunk(struct bounce *bounce, uint64_t *queued, struct error *error) {
    const uint64_t first = *queued;
    const uint64_t bytes = MIN(bounce->chunk_bytes, bounce->bytes - first);
    const uint64_t held = first < bounce->ring.bytes ? 0 : bounce->chunk_bytes;
    struct slot *slot = slot_at(bounce, first);
    if (slot->copied_bytes < (bounce->to_gpu ? bytes : held)) {
        return true;
    }
    slot->copied_bytes = 0;
    *queued += bytes;
    if (!bounce->to_gpu) {
        memset(witness_in_ring(bounce, first), 0, WITNESS_BYTES);
    }
    void *to = bounce->to_gpu ? bounce->to + first : in_ring(bounce, first);
    const void *from = bounce->to_gpu ? in_ring(bounce, first) : bounce->from + first;
    return cuda_ok(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, bounce->stream), doing,
                   error) &&
           cuda_ok(cudaEventRecord(slot->moved, bounce->stream), doing, error) &&
           (*queued < bounce->bytes || move_witnesses(bounce, false, error));
}

/* The link comes first, and the caller copies a slice only when that needs nothing. */
static bool feed_link(struct bounce *bounce, struct error *error) {
    for (uint64_t queued = 0, moved = 0; moved < bounce->bytes;) {
        const uint64_t before = queued;
        if (queued < bounce->bytes && !try_chunk(bounce, &queued, error)) {
            return false;
        }
        const cudaError_t status =
            moved < before ? cudaEventQuery(slot_at(bounce, moved)->moved) : cudaErrorNotReady;
        if (status == cudaSuccess) {
            if (!check_moved(bounce, moved, error)) {
                return false;
            }
            moved += bounce->chunk_bytes;
            open_slices(bounce, moved);
        } else if (status != cudaErrorNotReady) {
            return cuda_ok(status, doing, error);
        } else if (queued == before) {
            try_slice(bounce);
        }
    }
    return true;
}

static bool create_witnesses(struct bounce *bounce, struct error *error) {
    const uint64_t count = bounce->to_gpu ? (bounce->bytes - 1) / bounce->chunk_bytes : 0;
    if (count > 0 && !cuda_ok(cudaHostAlloc((void **)&bounce->witnesses, 2 * count * WITNESS_BYTES,
                                            cudaHostAllocDefault),
                              doing, error)) {
        return false;
    }
    bounce->witness_count = count;
    for (uint64_t i = 0; i < 2 * count; i++) {
        bounce->witnesses[i] = i >= count; /* no pass has lost a chunk yet */
    }
    return true;
}

bool bounce_create(struct bounce **created, const struct job *job, struct error *error) {
    /* Waking a thread that will find no slice would only slow a small copy. */
    const int helpers =
        (int)MIN((uint64_t)job->processor.threads, divide_up(array_bytes(job), SLICE_BYTES)) - 1;
    struct bounce *bounce = *created =
        calloc(1, sizeof *bounce + helpers * sizeof *bounce->helpers);
    if (bounce == NULL) {
        return OUT_OF_MEMORY(error);
    }
    bounce->to_gpu = is_gpu(place_of(job, SIDE_TO, 0));
    bounce->bytes = array_bytes(job);
    bounce->chunk_bytes =
        MIN(round_up(divide_up(bounce->bytes, LEAST_CHUNKS), SLICE_BYTES), MOST_CHUNK_BYTES);
    /* A GPU's memory on `cpu` lies on the node nearest to it. */
    struct buffer ring = {
        .kind = &pinned_memory, .place.kind = PLACE_CPU, .bytes = SLOTS * bounce->chunk_bytes};
    if (!pinned_memory.allocate(&ring, job, error)) {
        return false;
    }
    bounce->ring = ring;
    /* Demoting slows a thread. One whose share of the ring outgrows its cache has no need of it. */
    const uint64_t threads = helpers + 1;
    bounce->demotes = bounce->to_gpu && threads >= LEAST_DEMOTING_THREADS &&
                      ring.bytes <= threads * CORE_CACHE_BYTES;
    cudaError_t status = cudaStreamCreateWithFlags(&bounce->stream, cudaStreamNonBlocking);
    for (int i = 0; i < SLOTS && status == cudaSuccess; i++) {
        status = cudaEventCreateWithFlags(&bounce->slot[i].moved, cudaEventDisableTiming);
    }
    bool ok = cuda_ok(status, "creating a stream", error) && create_witnesses(bounce, error);
    while (ok && bounce->helper_count < helpers) {
        struct feeder *helper = &bounce->helpers[bounce->helper_count++];
        *helper = (struct feeder){.work = copy_slices, .argument = bounce};
        ok = feeder_create(helper, job, pageable_node(job, 0), error);
    }
    return ok;
}

void bounce_destroy(struct bounce *bounce) {
    if (bounce == NULL) {
        return;
    }
    for (int i = 0; i < bounce->helper_count; i++) {
        feeder_destroy(&bounce->helpers[i]);
    }
    if (bounce->stream != NULL) {
        (void)cudaStreamSynchronize(bounce->stream);
        (void)cudaStreamDestroy(bounce->stream);
    }
    for (int i = 0; i < SLOTS && bounce->slot[i].moved != NULL; i++) {
        (void)cudaEventDestroy(bounce->slot[i].moved);
    }
    (void)cudaFreeHost(bounce->witnesses);
    if (bounce->ring.data != NULL) {
        pinned_memory.release(&bounce->ring);
    }
    free(bounce);
}

bool bounce_copy(struct bounce *bounce, void *to, const void *from, struct error *error) {
    bounce->to = to;
    bounce->from = from;
    bounce->taken_bytes = 0;
    open_slices(bounce, 0);
    for (int i = 0; i < SLOTS; i++) {
        bounce->slot[i].copied_bytes = 0;
    }
    for (int i = 0; i < bounce->helper_count; i++) {
        feeder_start(&bounce->helpers[i]);
    }
    bool ok = move_witnesses(bounce, true, error) && feed_link(bounce, error) &&
              copy_slices(bounce, error);
    /* After an error, the helpers must not wait for the rest. */
    bounce->taken_bytes = bounce->bytes;
    for (int i = 0; i < bounce->helper_count; i++) {
        ok &= feeder_wait(&bounce->helpers[i], error);
    }
    return ok;
}

bool bounce_check(struct bounce *bounce, struct error *error) {
    return cuda_ok(cudaStreamSynchronize(bounce->stream), doing, error) &&
           check_uploaded(bounce, error);
}
