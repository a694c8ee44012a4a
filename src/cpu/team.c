#include "cpu/team.h"

#include "cpu/chunks.h"
#include "cpu/loops.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>

/* Assumed where hwloc knows no cache, so that default arrays are still large. */
static const uint64_t assumed_cache_bytes = 32 * MIB;

static bool belongs_to(struct place runner, const struct hardware_thread *thread) {
    if (runner.kind == PLACE_CORE) {
        return core_of(topology(), thread->object) ==
               core_of(topology(), find_core(runner.index)->object);
    }
    return runner.kind != PLACE_NUMA || thread->node == runner.index;
}

/* The hardware threads that a job may use, in the order in which it takes them. */
static int list_usable(const struct job *job, const struct hardware_thread **usable) {
    if (is_between_cores(job->kernel)) {
        usable[0] = find_core(job->on.index);
        usable[1] = find_core(job->side[SIDE_FROM].at[0].index);
        return 2;
    }
    const struct hardware_thread *all =
        topology()->order[job->asked[AXIS_BIND] == BIND_CLOSE ? ORDER_CLOSE : ORDER_SPREAD];
    hwloc_obj_t chase_core = NULL; /* a load leaves the first core to its chase */
    int count = 0;
    for (int i = 0; i < topology()->count; i++) {
        if (!belongs_to(job->on, &all[i])) {
            continue;
        }
        hwloc_obj_t core = job->is_load ? core_of(topology(), all[i].object) : NULL;
        chase_core = chase_core != NULL ? chase_core : core;
        if (!job->is_load || core != chase_core) {
            usable[count++] = &all[i];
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
    const int runners = MAX(job->cpu_runners, 1);
    const int cores = job->on.kind == PLACE_NUMA   ? find_node(machine, job->on.index)->cores
                      : job->on.kind == PLACE_CORE ? 1
                                                   : machine->cores;
    const char *setting = getenv("OMP_NUM_THREADS");
    /* An unset variable in a job script leaves it empty, which must not count as a setting. */
    if (is_gpu(job->on) || setting == NULL || strtol(setting, NULL, 10) <= 0) {
        return (int)fmax(1, fmin(cores, machine->cpu_quota / runners));
    }
    /* The variable is meant for the whole process, so one node is not given the others' part. */
    const int all = MIN(omp_get_max_threads(), MAX_THREADS);
    return MAX(1, MIN(all / runners, MAX(cores, all * cores / machine->cores)));
}

static int by_node(const void *left, const void *right) {
    const struct hardware_thread *one = *(const struct hardware_thread *const *)left;
    const struct hardware_thread *other = *(const struct hardware_thread *const *)right;
    return one->node != other->node ? one->node - other->node : (one > other) - (one < other);
}

int place_team(const struct job *job, const struct hardware_thread **threads) {
    static const struct hardware_thread *usable[MAX_THREADS];
    const int usable_count = list_usable(job, usable);
    const int count = is_gpu(job->on) ? MIN(default_threads(job), omp_get_thread_limit())
                                      : job->processor.threads;
    for (int i = 0; i < count; i++) {
        threads[i] = usable[(job->processor.first_thread + i) % MAX(usable_count, 1)];
    }
    qsort((void *)threads, count, sizeof(const struct hardware_thread *), by_node);
    return count;
}

/* The job as the cores that may help it would run it, or the job itself if none may. */
static struct job with_neighbours(const struct job *job) {
    static const struct hardware_thread *threads[MAX_THREADS];
    const int count = place_team(job, threads);
    const struct hardware_thread *first = threads[0];
    if (is_gpu(job->on) || is_between_cores(job->kernel) ||
        footprint_bytes(job) < 2 * job->processor.last_cache_bytes ||
        job->asked[AXIS_BIND] == BIND_NONE || first->node == NO_NODE ||
        first->node != threads[count - 1]->node) {
        return *job;
    }
    struct job team = *job;
    team.on = (struct place){PLACE_NUMA, first->node};
    team.asked[AXIS_BIND] = BIND_CLOSE;
    const int most =
        MIN(MIN(list_usable(&team, threads), default_threads(&team)), omp_get_thread_limit());
    team.processor = (struct processor){.threads = 0};
    while (team.processor.threads < most &&
           threads[team.processor.threads]->last_cache == first->last_cache) {
        team.processor.threads++;
    }
    return team.processor.threads > job->processor.threads ? team : *job;
}

static void count_caches(struct processor *processor, const struct hardware_thread *const *threads,
                         int count) {
    uint64_t own_bytes[CACHE_LEVELS] = {0};
    start_counting_caches();
    for (int i = 0; i < count; i++) {
        for (int level = 0; level < CACHE_LEVELS; level++) {
            hwloc_obj_t cache = threads[i]->cache[level];
            if (is_new_cache(cache)) {
                processor->cache_bytes[level] += cache->attr->cache.size;
                processor->line_bytes = MAX(processor->line_bytes, cache->attr->cache.linesize);
                /* Ranks run each case together, so their arrays compete for a cache they share. */
                own_bytes[level] += cache->attr->cache.size / threads[i]->ranks_in_cache[level];
            }
        }
    }
    /* With many cores, private caches can add up to more than the shared one. */
    for (int level = 0; level < CACHE_LEVELS; level++) {
        processor->last_cache_bytes = MAX(processor->last_cache_bytes, own_bytes[level]);
    }
    if (processor->last_cache_bytes == 0) {
        processor->last_cache_bytes = assumed_cache_bytes;
    }
}

/* `threads` are in the order of their nodes. */
static void count_near_memory(struct processor *processor, const struct machine *machine,
                              const struct hardware_thread *const *threads, int count) {
    processor->near_bytes = INFINITY;
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && threads[end]->node == threads[first]->node) {
            end++;
        }
        const struct numa_node *node = find_node(machine, threads[first]->node);
        if (node != NULL && has_host_memory(node)) {
            const double room = (double)node->available_bytes / MAX(node->ranks, 1);
            processor->near_bytes = fmin(processor->near_bytes, room * count / (end - first));
            processor->memory_cache_bytes += node->cache_bytes;
        }
    }
}

/* The peak of the host's memory applies only to threads that stay beside all of their arrays. */
static bool has_peak(const struct job *job, int first_node, int last_node) {
    bool has = !job->processor.oversubscribed &&
               (job->asked[AXIS_BIND] != BIND_NONE || job->machine->node_count == 1);
    FOR_EACH_BUFFER(job, array, segment) {
        const struct place place = place_of(job, side_of(array), segment);
        has &= place.kind == PLACE_NUMA
                   ? first_node == place.index && last_node == place.index
                   : place.kind == PLACE_CPU && !job->machine->user_memory_policy;
    }
    return has;
}

bool team_describe(struct job *job, struct error *error) {
    if (job->asked[AXIS_BIND] == AUTO) {
        const int bind = default_bind();
        const bool needs_cores = is_loaded(job) || job->on.kind == PLACE_CORE;
        job->asked[AXIS_BIND] = bind == BIND_NONE && needs_cores ? BIND_SPREAD : bind;
    }
    if (job->on.kind == PLACE_CORE && job->asked[AXIS_BIND] == BIND_NONE) {
        return POINTLESS(error, "--on %s binds its threads, so --bind none cannot be used",
                         place_text(job->on).text);
    }
    if (is_between_cores(job->kernel) && job->cpu_runners > 1) {
        return POINTLESS(error, "%s runs one pair at a time; put commas between the cores",
                         job->kernel->name);
    }
    static const struct hardware_thread *team[MAX_THREADS];
    const int usable = list_usable(job, team);
    const int chasers = job->is_load ? 1 : 0;
    if (usable == 0 && !job->is_load) {
        return UNAVAILABLE(error, "%s has no CPUs that this process may use",
                           place_text(job->on).text);
    }
    const int limit = MAX(omp_get_thread_limit() / job->cpu_runners, 1) - chasers;
    if (job->asked[AXIS_THREADS] > limit) {
        return UNAVAILABLE(error,
                           "OMP_THREAD_LIMIT allows only %s; unset it, or use fewer --threads",
                           count_text(omp_get_thread_limit(), "thread").text);
    }
    int threads = job->asked[AXIS_THREADS] > 0 ? (int)job->asked[AXIS_THREADS]
                                               : MIN(default_threads(job) - chasers, limit);
    if (job->is_load && MIN(threads, usable) == 0) {
        return UNAVAILABLE(error, "--load needs two cores, and this process has one on %s",
                           place_text(job->on).text);
    }
    threads = job->is_load && job->asked[AXIS_THREADS] == AUTO ? MIN(threads, usable) : threads;
    if (threads < job->jobs_on_processor) {
        return UNAVAILABLE(error, "--both-ways needs two threads");
    }
    /* Jobs on one processor have equal shares of its threads. */
    struct processor *processor = &job->processor;
    processor->first_thread = job->index_on_processor * (threads / job->jobs_on_processor);
    threads = (job->kernel->kind->traits & THREADED) != 0 ? threads
              : is_between_cores(job->kernel)             ? 2
                                                          : job->jobs_on_processor;
    processor->threads = threads / job->jobs_on_processor;
    processor->oversubscribed = threads > usable || job->machine->cores_shared ||
                                (threads + chasers) * job->cpu_runners > job->machine->cpu_quota;
    processor->line_bytes = LINE_BYTES;
    /* Unbound threads wander over every cache. */
    const bool bound = job->asked[AXIS_BIND] != BIND_NONE;
    count_caches(processor, team, bound ? place_team(job, team) : usable);
    count_near_memory(processor, job->machine, team, place_team(job, team));
    processor->peak_gbps = has_peak(job, team[0]->node, team[processor->threads - 1]->node)
                               ? peak_beside(job->machine, team, processor->threads)
                               : NAN;
    for (int i = 0; i < processor->threads && bound; i++) {
        processor->small_threads += team[i]->is_small;
    }
    return true;
}

static bool bind_thread(const struct member *member, const struct hardware_thread *thread) {
    const struct job *job = member->job;
    hwloc_bitmap_t any = job->asked[AXIS_BIND] == BIND_NONE ? hwloc_bitmap_alloc() : NULL;
    for (int i = 0; i < topology()->count && any != NULL; i++) {
        const struct hardware_thread *other = &topology()->order[ORDER_CLOSE][i];
        if (belongs_to(job->on, other)) {
            hwloc_bitmap_or(any, any, other->object->cpuset);
        }
    }
    const bool bound =
        hwloc_set_cpubind(topology()->hwloc, any != NULL ? any : thread->object->cpuset,
                          HWLOC_CPUBIND_THREAD) == 0;
    hwloc_bitmap_free(any);
    return bound;
}

bool team_run(const struct job *const *jobs, int count,
              void (*work)(const struct member *member, void *context), void *context,
              struct error *error) {
    /* Worked out here and not in the threads, whose stacks OMP_STACKSIZE may make tiny. */
    static const struct hardware_thread *threads[MAX_JOBS * MAX_THREADS];
    int sizes[MAX_JOBS] = {0};
    int wanted = 0;
    for (int j = 0; j < count; j++) {
        wanted += sizes[j] = place_team(jobs[j], threads + wanted);
    }
    int started = 0;
    int unbound = 0;
    omp_set_dynamic(0);
#pragma omp parallel num_threads(wanted) reduction(+ : started, unbound)
    {
        struct member member = {jobs[0], 0, omp_get_thread_num(), sizes[0]};
        while (member.index >= member.count) {
            member.index -= member.count;
            member.job = jobs[++member.job_index];
            member.count = sizes[member.job_index];
        }
        started = 1;
        unbound = !bind_thread(&member, threads[omp_get_thread_num()]);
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

bool team_run_with_help(const struct job *job,
                        void (*work)(const struct member *member, void *context), void *context,
                        struct error *error) {
    const struct job team = with_neighbours(job);
    return team_run(&(const struct job *){&team}, 1, work, context, error);
}

int steal_domain(const struct member *member) {
    const struct job *job = member->job;
    if (member->count == 1 || fits_in_caches(job)) {
        return NO_STEALING;
    }
    if (job->asked[AXIS_BIND] == BIND_NONE) {
        return job->machine->node_count == 1 ? 0 : NO_STEALING;
    }
    static const struct hardware_thread *team[MAX_THREADS];
    (void)place_team(job, team);
    return team[member->index]->node;
}

struct span member_share(const struct member *member, uint64_t elements) {
    return share_of((struct span){0, elements}, member->index, member->count,
                    LINE_BYTES / member->job->element_bytes);
}

int list_node_ranges(const struct job *job, uint64_t bytes, struct node_range *ranges) {
    static const struct hardware_thread *team[MAX_THREADS];
    const uint64_t step_bytes = job->step * job->element_bytes;
    struct member member = {.job = job, .count = place_team(job, team)};
    int count = 0;
    for (; member.index < member.count; member.index++) {
        const struct span share = member_share(&member, bytes / step_bytes);
        if (count == 0 || ranges[count - 1].node != team[member.index]->node) {
            ranges[count++].node = team[member.index]->node;
        }
        ranges[count - 1].end = (share.first + share.count) * step_bytes;
    }
    return count;
}
