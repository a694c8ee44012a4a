/* What a case's arrays ask of each memory, against what that memory has. */
#include "job/job.h"
#include "machine/limits.h"
#include "plan/choice.h"

#include <math.h>

/* The memories: the host as a whole, each NUMA node, each GPU, and each GPU of each lender. A
 * case has at most two lenders for each side of its jobs. */
enum {
    HOST,
    FIRST_NODE,
    FIRST_GPU = FIRST_NODE + MAX_NODES,
    FIRST_LENT = FIRST_GPU + MAX_GPUS,
    MEMORIES = FIRST_LENT + 2 * SIDE_COUNT * MAX_GPUS
};

struct ledger {
    int count;
    struct entry {
        int memory, buffers;
        double needed, free;
    } entries[MEMORIES];
};

/* Asked once, before this process holds any arrays there. */
static bool gpu_free(const struct platform *platform, int gpu, double *bytes, struct error *error) {
    static uint64_t known[MAX_GPUS];
    if (known[gpu] == 0 && !platform->gpu_free_bytes(gpu, &known[gpu], error)) {
        known[gpu] = 0;
        return false;
    }
    *bytes = (double)known[gpu];
    return true;
}

static void charge(struct ledger *ledger, int memory, double needed, double free) {
    int i = 0;
    while (i < ledger->count && ledger->entries[i].memory != memory) {
        i++;
    }
    if (i == ledger->count) {
        ledger->entries[ledger->count++] = (struct entry){.memory = memory, .free = free};
    }
    ledger->entries[i].needed += needed;
    if (memory < FIRST_GPU && ++ledger->entries[i].buffers > ARRAY_COUNT) {
        ledger->entries[i].free = fmax(0, ledger->entries[i].free - MOST_PADDING_BYTES);
    }
}

static bool charge_place(struct ledger *ledger, const struct platform *platform,
                         const struct job *job, struct place place, double bytes,
                         struct error *error) {
    const struct machine *machine = &platform->machine;
    if (is_gpu(place) && !machine->gpus[place.index].shares_host_memory) {
        double free = 0;
        if (!gpu_free(platform, place.index, &free, error)) {
            return false;
        }
        const int sharers =
            same_place(place, job->on) ? job->gpu_sharers : machine->gpus[place.index].seen_by;
        charge(ledger, FIRST_GPU + place.index, bytes, free / sharers);
        return true;
    }
    const struct numa_node *node =
        place.kind == PLACE_NUMA ? find_node(machine, place.index) : NULL;
    if (node == NULL || node->kind != NODE_GPU) {
        charge(ledger, HOST, bytes, (double)machine->available_bytes / machine->local_ranks);
    }
    if (node != NULL) {
        /* Ranks take the same runner at the same time, and only those with cores there can. */
        const int sharers = same_place(place, job->on) ? MAX(node->ranks, 1) : machine->local_ranks;
        charge(ledger, FIRST_NODE + (int)(node - machine->nodes), bytes,
               (double)node->available_bytes / sharers);
    }
    return true;
}

static double segment_bytes(const struct job *job, int segment, double array_bytes) {
    const struct split split = split_of(job);
    return array_bytes * split.weight[segment] / split.total;
}

/* Each rank of a ring lends what it borrows, so its GPU holds as much as if those arrays were its
 * own. Ranks may choose different sizes; but if both ends of a loan have checked that the lender's
 * GPU could hold that much at their size, it can hold any mixture. */
static void charge_lenders(struct ledger *ledger, const struct job *job, double each_bytes) {
    struct ledger lenders;
    lenders.count = 0;
    double bytes = 0;
    FOR_EACH_BUFFER(job, array, segment) {
        const struct place place = place_of(job, side_of(array), segment);
        bytes += is_borrowed(place) || same_place(place, job->on)
                     ? segment_bytes(job, segment, each_bytes)
                     : 0;
        if (is_borrowed(place)) {
            const int gpu = index_on_lender(job->machine, place);
            charge(&lenders, FIRST_LENT + lender_of(place) * MAX_GPUS + gpu, 0,
                   job->machine->lenders[lender_of(place)].free_bytes[gpu]);
        }
    }
    for (int i = 0; i < lenders.count; i++) {
        charge(ledger, lenders.entries[i].memory, bytes, lenders.entries[i].free);
    }
}

/* Managed pages need room at home and where they migrate to, unless they `spill` to the host. */
static bool charge_job(struct ledger *ledger, const struct platform *platform,
                       const struct job *job, double each_bytes, bool spill, struct error *error) {
    const bool managed = job->asked[AXIS_BACKEND] == BACKEND_MANAGED;
    FOR_EACH_BUFFER(job, array, segment) {
        const double bytes = segment_bytes(job, segment, each_bytes);
        const struct place home = managed && spill ? (struct place){PLACE_CPU, 0}
                                                   : place_of(job, side_of(array), segment);
        if (!charge_place(ledger, platform, job, is_borrowed(home) ? job->on : home, bytes,
                          error) ||
            (managed && !spill && are_apart(home, job->on) &&
             !charge_place(ledger, platform, job, job->on, bytes, error))) {
            return false;
        }
    }
    charge_lenders(ledger, job, each_bytes);
    /* Also finds out whether a GPU that holds no array can be used at all. */
    double unused = 0;
    return !is_gpu(job->on) || gpu_free(platform, job->on.index, &unused, error);
}

static bool has_entry(const struct ledger *ledger, int memory) {
    bool has = false;
    for (int i = 0; i < ledger->count; i++) {
        has |= ledger->entries[i].memory == memory;
    }
    return has;
}

bool largest_array(const struct platform *platform, const struct bench_case *bench, bool on_gpu,
                   double *bytes, double *smallest_free, struct error *error) {
    struct ledger all;
    struct ledger own;
    all.count = own.count = 0;
    for (const struct job *job = bench->jobs; job < bench->jobs + bench->job_count; job++) {
        if (!charge_job(&all, platform, job, 1, false, error) ||
            (is_gpu(job->on) == on_gpu && !charge_job(&own, platform, job, 1, false, error))) {
            return false;
        }
    }
    *bytes = *smallest_free = INFINITY;
    for (const struct entry *entry = all.entries; entry < all.entries + all.count; entry++) {
        *bytes =
            has_entry(&own, entry->memory) ? fmin(*bytes, entry->free / entry->needed) : *bytes;
        *smallest_free = fmin(*smallest_free, entry->free);
    }
    return true;
}

static bool fits(const struct platform *platform, const struct bench_case *bench, bool spill,
                 struct error *error) {
    const struct machine *machine = &platform->machine;
    struct ledger ledger;
    ledger.count = 0;
    for (const struct job *job = bench->jobs; job < bench->jobs + bench->job_count; job++) {
        if (!charge_job(&ledger, platform, job, (double)array_bytes(job), spill, error)) {
            return false;
        }
    }
    for (const struct entry *entry = ledger.entries; entry < ledger.entries + ledger.count;
         entry++) {
        if (entry->needed <= entry->free) {
            continue;
        }
        char where[96];
        if (entry->memory >= FIRST_LENT) {
            SET_TEXT(where, "the GPU of rank%d", (entry->memory - FIRST_LENT) / MAX_GPUS);
        } else if (entry->memory >= FIRST_GPU) {
            SET_TEXT(where, "gpu%d", entry->memory - FIRST_GPU);
        } else if (entry->memory >= FIRST_NODE) {
            SET_TEXT(where, "numa%d", machine->nodes[entry->memory - FIRST_NODE].index);
        } else {
            SET_TEXT(where, "the host (by %s)", machine->memory_limit);
        }
        return UNAVAILABLE(error,
                           "too little memory: the arrays need %s (%.0f bytes), and %s has %s "
                           "(%.0f bytes) free%s; use a smaller --size",
                           byte_text((uint64_t)fmin(entry->needed, 1e19)).text, entry->needed,
                           where, byte_text((uint64_t)entry->free).text, entry->free,
                           machine->local_ranks > 1 && entry->memory < FIRST_LENT ? " for this rank"
                                                                                  : "");
    }
    return true;
}

bool check_fit(const struct platform *platform, const struct bench_case *bench,
               struct error *error) {
    if (fits(platform, bench, false, error)) {
        return true;
    }
    const struct job *first = bench->jobs;
    bool may_spill = first->asked[AXIS_BACKEND] == BACKEND_MANAGED &&
                     error->cause == CAUSE_UNAVAILABLE && bench->value[AXIS_SIZE]->typed > 0;
    for (int gpu = 0; gpu < platform->machine.gpu_count; gpu++) {
        may_spill &= platform->machine.gpus[gpu].pages_on_demand;
    }
    if (!may_spill || !fits(platform, bench, true, error)) {
        return false;
    }
    error->cause = CAUSE_NONE;
    return true;
}
