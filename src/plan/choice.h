/* The steps inside the plan: lists → choices → jobs → sizes. */
#pragma once

#include "plan/case.h"

/* One value from each list. */
struct choice {
    const struct request *request;
    const struct option_set *set;
    const struct value *value[AXIS_COUNT]; /* NULL where the axis applies to none of the jobs */
    int member[AXIS_COUNT];                /* which GPU or node of an `each-` term */
    bool repeat[AXIS_COUNT];               /* not the list's first value */
    unsigned varying;                      /* a bit for each axis that has several values */
};

/* product.c */
bool for_each_choice(const struct request *request, const struct platform *platform,
                     bool (*visit)(const struct choice *choice, void *context), void *context);
/* The chosen number; AUTO where there is none. */
int64_t chosen(const struct choice *choice, enum axis_id axis);
const struct kernel *chosen_kernel(const struct choice *choice);
/* Does the value chosen on this axis bear on the case? */
bool uses_axis(const struct choice *choice, enum axis_id axis);
/* AXIS_FROM or AXIS_TO, or AXIS_MEMORY if that stands in for it. */
enum axis_id side_axis(const struct choice *choice, int side);
/* The side whose GPU runs a copy engine's job that has no --on; -1 for any other case. */
int copying_side(const struct choice *choice);
/* Has the choice a job on a GPU, or one on the CPU? */
bool has_runner(const struct choice *choice, bool on_gpu);
/* Does the axis mean anything to a job of this choice on a CPU, or on a GPU? */
bool axis_applies(const struct choice *choice, enum axis_id axis, bool on_gpu);
/* Would it to a job of this kernel, which has `more` traits than follow from the choice? */
bool has_traits(const struct choice *choice, const struct kernel *kernel, bool on_gpu,
                unsigned more, enum axis_id axis);
uint64_t chosen_element_bytes(const struct choice *choice);

/* places.c. The places that the choice names on `axis`, for the job that `runner` runs; `runner` is
 * NULL when expanding the runners. Empty if it names a peer, and there is only the runner. */
struct places expand_places(const struct choice *choice, enum axis_id axis,
                            const struct machine *machine, const struct place *runner);
/* Is its GPU named by number? Ranks divide those of `each-gpu` and `all-gpus` instead. */
bool names_its_gpu(const struct choice *choice);
/* Is the choice's member of `each-numa` a node that should make no row? A preset leaves out those
 * that cannot play the role. A typed list gives the reason instead, except for GPUs' and empty
 * nodes. */
bool lists_useless_node(const struct choice *choice, enum axis_id axis,
                        const struct machine *machine);
/* The runners nearest to a node that has no cores. */
struct places cores_beside(const struct machine *machine, const struct numa_node *memory);
/* Does the machine have this processor, or this memory? */
bool place_exists(struct place place, bool as_memory, const struct machine *machine,
                  struct error *error);

/* load_jobs.c. Does the axis mean anything to the choice's load, if it has one? */
bool reaches_load(const struct choice *choice, enum axis_id axis, bool on_gpu);
/* Appends a load for each of the case's chases, unless the load is idle. */
bool add_loads(struct bench_case *bench, const struct choice *choice, struct error *error);

/* resolve.c settles who runs what where, and touches no device. */
void resolve_case(const struct choice *choice, const struct platform *platform,
                  struct bench_case *bench);

/* reach.c. What has met a job so far. */
struct reach {
    bool axis[AXIS_COUNT], variant[MAX_VARIANTS], host_arrays;
};
void note_reach(struct reach *reach, const struct choice *choice);
bool check_reach(const struct reach *reach, const struct request *request, struct error *error);

/* sizing.c settles threads and sizes. */
bool size_case(const struct platform *platform, struct bench_case *bench, struct error *error);
/* Do its arrays leave as much memory free as those of the default size would? */
bool leaves_room(const struct platform *platform, const struct bench_case *bench);
/* A preset's sweep goes on past 1 GiB, or a GPU's past 2 GiB, only until it has left the cache. A
 * typed --on gives the CPU's long sweep to a GPU too. */
bool is_optional_size(const struct bench_case *bench);

/* levels.c. Does the job's processor have the cache that it asks for, if any, for its kernel? */
bool has_level(const struct job *job, struct error *error);
/* Do the caches above, of all its threads, leave the level no working set of its own? */
bool level_is_crowded(const struct job *job);
/* The size of each array. `times_above` is how far it should outgrow the cache above. */
bool level_array_bytes(const struct job *job, double times_above, uint64_t *bytes,
                       struct error *error);

/* budget.c. The largest array with which the case fits, for all its jobs on GPUs or all those on
 * the CPU: a small GPU must not shrink the CPU's arrays into its cache. `smallest_free` is the free
 * space of the smallest memory that the case uses. */
bool largest_array(const struct platform *platform, const struct bench_case *bench, bool on_gpu,
                   double *bytes, double *smallest_free, struct error *error);
bool check_fit(const struct platform *platform, const struct bench_case *bench,
               struct error *error);
