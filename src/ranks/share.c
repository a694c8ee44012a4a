/* Ranks that were given the same cores, or see the same GPUs, divide them. Whatever the launcher
 * has divided already stays as it is. */
#include "machine/host.h"
#include "ranks/ranks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct holdings {
    struct thread_set cores;
    char gpus[MAX_GPUS][sizeof((struct gpu *)0)->uuid];
    int first_own_gpu, own_gpus;
};

static const char *first_variable(const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        if (getenv(names[i]) != NULL) {
            return getenv(names[i]);
        }
    }
    return "";
}

static void name_machine(struct machine *machine) {
    static const char *const jobs[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
    static const char *const nodes[] = {"SLURMD_NODENAME"};
    const char *array = getenv("SLURM_ARRAY_JOB_ID");
    const char *task = getenv("SLURM_ARRAY_TASK_ID");
    (void)gethostname(machine->host, sizeof machine->host - 1);
    SET_TEXT(machine->scheduler_node, "%s", first_variable(nodes, COUNT_OF(nodes)));
    if (array != NULL && task != NULL) {
        SET_TEXT(machine->job_id, "%s_%s", array, task);
    } else {
        SET_TEXT(machine->job_id, "%s", first_variable(jobs, COUNT_OF(jobs)));
    }
    /* PBS and LSF name their nodes by host name. */
    if (machine->job_id[0] != '\0' && machine->scheduler_node[0] == '\0') {
        SET_TEXT(machine->scheduler_node, "%s", machine->host);
    }
}

static void exchange(const struct machine *machine, const struct ranks *ranks,
                     struct holdings *all) {
    struct holdings mine = {allowed_threads(), {""}, machine->first_own_gpu, machine->own_gpus};
    for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
        SET_TEXT(mine.gpus[gpu], "%s", machine->gpus[gpu].uuid);
    }
    ranks->share_locally(&mine, sizeof mine, all);
}

/* This rank's position among those whose holdings equal its own in the given bytes. */
static struct span find_equals(const struct holdings *all, const struct ranks *ranks, size_t offset,
                               size_t bytes) {
    struct span equals = {0, 1};
    for (int rank = 0; rank < ranks->local_count; rank++) {
        const bool equal = memcmp((const char *)&all[rank] + offset,
                                  (const char *)&all[ranks->local_rank] + offset, bytes) == 0;
        equals.first += equal && rank < ranks->local_rank;
        equals.count += equal && rank != ranks->local_rank;
    }
    return equals;
}

static void divide(struct machine *machine, const struct ranks *ranks, const struct holdings *all) {
    const struct span cores =
        find_equals(all, ranks, offsetof(struct holdings, cores), sizeof all->cores);
    if (cores.count > 1) {
        keep_own_cores(machine, (int)cores.first, (int)cores.count);
    }
    machine->cpu_quota /= ranks->local_count;
    const struct span gpus =
        find_equals(all, ranks, offsetof(struct holdings, gpus), sizeof all->gpus);
    const struct span own = take_or_share(machine->gpu_count, gpus.first, gpus.count);
    machine->first_own_gpu = (int)own.first;
    machine->own_gpus = (int)own.count;
}

static void count_sharers(struct machine *machine, const struct ranks *ranks,
                          const struct holdings *all) {
    const struct holdings *mine = &all[ranks->local_rank];
    for (const struct holdings *other = all; other < all + ranks->local_count; other++) {
        if (other == mine) {
            continue;
        }
        count_other_rank(machine, &other->cores);
        for (int word = 0; word < COUNT_OF(mine->cores.word); word++) {
            machine->cores_shared |= (mine->cores.word[word] & other->cores.word[word]) != 0;
        }
        for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
            for (int theirs = 0; theirs < MAX_GPUS; theirs++) {
                const bool same = strcmp(mine->gpus[gpu], other->gpus[theirs]) == 0;
                machine->gpus[gpu].seen_by += same;
                machine->gpus[gpu].given_to += same && theirs >= other->first_own_gpu &&
                                               theirs < other->first_own_gpu + other->own_gpus;
            }
        }
    }
}

bool share_machine(struct machine *machine, const struct ranks *ranks, struct error *error) {
    struct holdings *all = calloc(ranks->local_count, sizeof *all);
    machine->rank_pids = calloc(ranks->local_count, sizeof *machine->rank_pids);
    const bool failed = all == NULL || machine->rank_pids == NULL;
    if (most_on_any_rank(ranks, failed) > 0 || failed) {
        free(all);
        return OUT_OF_MEMORY(error);
    }
    name_machine(machine);
    ranks->share_locally(&(int){getpid()}, sizeof(int), machine->rank_pids);
    machine->local_ranks = ranks->local_count;
    machine->local_rank = ranks->local_rank;
    machine->most_local_ranks = (int)most_on_any_rank(ranks, ranks->local_count);
    machine->most_cores = (int)most_on_any_rank(ranks, machine->cores);
    machine->most_nodes = (int)most_on_any_rank(ranks, machine->node_count);
    exchange(machine, ranks, all);
    divide(machine, ranks, all);
    exchange(machine, ranks, all);
    count_sharers(machine, ranks, all);
    free(all);
    machine->most_own_gpus = (int)most_on_any_rank(ranks, machine->own_gpus);
    return true;
}
