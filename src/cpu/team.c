#include "cpu/team.h"

#include "cpu/chunks.h"
#include "cpu/loops.h"
#include "cpu/topology.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>

/* Assumed where hwloc knows no cache, so that default arrays are still large. */
static const uint64_t assumed_cache_bytes = 32 * MIB;

static bool serves(const struct job *job, const struct hardware_thread *thread) {
    return job->on.kind != PLACE_NUMA || thread->node == job->on.index;
}

/* The hardware threads that a job may use, in the order in which it takes them. */
static int list_hardware_threads(const struct job *job, const struct hardware_thread **order) {
    const struct hardware_thread *all =
        topology()->order[job->asked[AXIS_BIND] == BIND_CLOSE ? BIND_CLOSE : BIND_SPREAD];
    int count = 0;
    for (int i = 0; i < topology()->count; i++) {
        if (serves(job, &all[i])) {
            order[count++] = &all[i];
        }
    }
    return count;
}

static int default_bind(void) {
    const char *setting = getenv("OMP_PROC_BIND");
    if (setting != NULL && strcasecmp(setting, "false") == 0) {
        return BIND_NONE;
    }
    return setting != NULL && strncasecmp(setting, "close", 5) == 0 ? BIND_CLOSE : BIND_SPREAD;
}

static int default_threads(const struct job *job) {
    const struct machine *machine = job->machine;
    const char *setting = getenv("OMP_NUM_THREADS");
    /* An unset variable in a job script leaves it empty; the runtime would then ignore the quota.
     */
    if (!is_gpu(job->on) && setting != NULL && strtol(setting, NULL, 10) > 0) {
        return MIN(omp_get_max_threads(), MAX_THREADS);
    }
    const int cores =
        job->on.kind == PLACE_NUMA ? find_node(machine, job->on.index)->cores : machine->cores;
    return (int)fmax(1, fmin(cores, machine->cpu_quota / MAX(job->cpu_runners, 1)));
}

static void count_caches(struct processor *processor, const struct hardware_thread *const *order,
                         int first, int used, int usable) {
    /* Marks a cache as counted without a search: userdata holds the number of this count. */
    static uintptr_t counts;
    void *const stamp = (void *)++counts; // NOLINT(performance-no-int-to-ptr)
    for (int i = 0; i < used; i++) {
        const struct hardware_thread *thread = order[(first + i) % usable];
        for (int level = 0; level < CACHE_LEVELS; level++) {
            hwloc_obj_t cache = thread->cache[level];
            if (cache != NULL && cache->userdata != stamp) {
                cache->userdata = stamp;
                processor->cache_bytes[level] += cache->attr->cache.size;
                processor->line_bytes = MAX(processor->line_bytes, cache->attr->cache.linesize);
            }
        }
    }
    /* With many cores, private caches can add up to more than the shared one. */
    for (int level = 0; level < CACHE_LEVELS; level++) {
        processor->last_cache_bytes =
            MAX(processor->last_cache_bytes, processor->cache_bytes[level]);
    }
    if (processor->last_cache_bytes == 0) {
        processor->last_cache_bytes = assumed_cache_bytes;
    }
}

bool team_describe(struct job *job, struct error *error) {
    if (job->asked[AXIS_BIND] == AUTO) {
        job->asked[AXIS_BIND] = default_bind();
    }
    const struct hardware_thread *order[MAX_THREADS];
    const int usable = list_hardware_threads(job, order);
    if (usable == 0) {
        return UNAVAILABLE(error, "%s has no CPUs that this process may use",
                           place_text(job->on).text);
    }
    int threads =
        job->asked[AXIS_THREADS] > 0 ? (int)job->asked[AXIS_THREADS] : default_threads(job);
    threads = MIN(threads, MAX(omp_get_thread_limit() / job->cpu_runners, 1));
    if (threads < job->slots) {
        return UNAVAILABLE(error, "--both-ways needs two threads");
    }
    /* Jobs on one processor have equal shares of its threads. */
    struct processor *processor = &job->processor;
    processor->first_thread = job->slot * (threads / job->slots);
    threads = (job->kernel->kind->traits & THREADED) != 0 ? threads : job->slots;
    processor->threads = threads / job->slots;
    processor->oversubscribed = threads > usable || job->machine->cores_shared ||
                                threads * job->cpu_runners > job->machine->cpu_quota;
    processor->line_bytes = LINE_BYTES;
    /* Unbound threads wander over every cache. */
    count_caches(processor, order, processor->first_thread,
                 job->asked[AXIS_BIND] == BIND_NONE ? usable : MIN(processor->threads, usable),
                 usable);
    return true;
}

static int team_size(const struct job *job) {
    return is_gpu(job->on) ? MIN(default_threads(job), omp_get_thread_limit())
                           : job->processor.threads;
}

/* Where a bound thread runs; NULL if its job has none. */
static const struct hardware_thread *hardware_thread_of(const struct member *member) {
    const struct hardware_thread *order[MAX_THREADS];
    const int usable = list_hardware_threads(member->job, order);
    return usable > 0 ? order[(member->job->processor.first_thread + member->index) % usable]
                      : NULL;
}

static bool bind_thread(const struct member *member) {
    hwloc_const_cpuset_t where = NULL;
    hwloc_bitmap_t node = NULL;
    if (member->job->asked[AXIS_BIND] == BIND_NONE) {
        const struct hardware_thread *order[MAX_THREADS];
        const int usable = list_hardware_threads(member->job, order);
        where = node = hwloc_bitmap_alloc();
        for (int i = 0; i < usable; i++) {
            hwloc_bitmap_or(node, node, order[i]->object->cpuset);
        }
    } else {
        const struct hardware_thread *thread = hardware_thread_of(member);
        where = thread != NULL ? thread->object->cpuset : topology()->allowed;
    }
    const bool bound = hwloc_set_cpubind(topology()->hwloc, where, HWLOC_CPUBIND_THREAD) == 0;
    hwloc_bitmap_free(node);
    return bound;
}

bool team_run(const struct job *const *jobs, int count,
              void (*work)(const struct member *member, void *context), void *context,
              struct error *error) {
    int wanted = 0;
    for (int j = 0; j < count; j++) {
        wanted += team_size(jobs[j]);
    }
    int started = 0;
    int unbound = 0;
    omp_set_dynamic(0);
#pragma omp parallel num_threads(wanted) reduction(+ : started, unbound)
    {
        struct member member = {jobs[0], 0, omp_get_thread_num(), team_size(jobs[0])};
        while (member.index >= member.count) {
            member.index -= member.count;
            member.job = jobs[++member.job_index];
            member.count = team_size(member.job);
        }
        started = 1;
        unbound = !bind_thread(&member);
        if (omp_get_num_threads() == wanted) {
            work(&member, context);
        }
    }
    /* Threads that the GPU's driver starts later inherit this one's binding. */
    (void)hwloc_set_cpubind(topology()->hwloc, topology()->allowed, HWLOC_CPUBIND_THREAD);
    if (started != wanted) {
        return UNAVAILABLE(error, "OpenMP started %d of %d threads", started, wanted);
    }
    return unbound == 0 || FAULT(error, "%d of %d threads could not be bound", unbound, wanted);
}

int steal_domain(const struct member *member) {
    const struct job *job = member->job;
    if (member->count == 1 || footprint_bytes(job) <= job->processor.last_cache_bytes) {
        return NO_STEALING;
    }
    if (job->asked[AXIS_BIND] == BIND_NONE) {
        return job->machine->node_count == 1 ? 0 : NO_STEALING;
    }
    const struct hardware_thread *thread = hardware_thread_of(member);
    return thread != NULL ? thread->node : NO_STEALING;
}

struct span member_share(const struct member *member, uint64_t elements) {
    return share_of((struct span){0, elements}, member->index, member->count,
                    LINE_BYTES / member->job->element_bytes);
}
