/* The columns that say what a job or a part is. */
#include "base/build.h"
#include "job/job.h"
#include "machine/topology.h"
#include "results/results.h"
#include "results/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void describe_run(struct row *row, const struct run_facts *run) {
    const time_t now = time(NULL);
    struct tm utc;
    (void)strftime(row->timestamp, sizeof row->timestamp, "%Y-%m-%dT%H:%M:%SZ",
                   gmtime_r(&now, &utc));
    row->format_version = FORMAT_VERSION;
    row->rank = run->rank;
    row->context.machine = run->first_local_rank;
    row->context.local_ranks = run->machine->local_ranks;
    SET_TEXT(row->host, "%s", run->machine->host);
    SET_TEXT(row->node, "%s", run->machine->scheduler_node);
    SET_TEXT(row->job_id, "%s", run->machine->job_id);
    SET_TEXT(row->label, "%s", run->label);
    SET_TEXT(row->preset, "%s", run->preset);
    SET_TEXT(row->version, "%s", build_version);
}

static void describe_asked(struct row *row, const struct job *job) {
    memcpy(row->asked, job->asked, sizeof row->asked);
    SET_TEXT(row->asked_variant.name, "%s", job->asked_variant != NULL ? job->asked_variant : "");
    /* Files keep six digits of a share, and a saved row must match this one. */
    char digits[32];
    SET_TEXT(digits, "%g", job->size_percent);
    row->size_percent = strtod(digits, NULL);
}

static void describe_size(struct row *row, const struct job *job) {
    if (job->elements > 0) {
        row->elements = (double)job->elements;
        row->array_bytes = (double)array_bytes(job);
    }
    if (job->asked[AXIS_STRIDE] > 0) {
        row->stride = (double)job->asked[AXIS_STRIDE];
    } else if (job->asked[AXIS_STRIDE] == AUTO &&
               (job->step > 0 || !job->kernel->kind->steps_by_line)) {
        row->stride = (double)(MAX(job->step, 1) * job->element_bytes);
    }
}

/* NULL unless the place is a GPU that is there. */
static const struct gpu *gpu_at(const struct machine *machine, struct place place) {
    return is_gpu(place) && place.index >= 0 && place.index < known_gpus(machine)
               ? &machine->gpus[place.index]
               : NULL;
}

static double capacity_bytes(const struct machine *machine, const struct places *places) {
    double bytes = 0;
    for (const struct place *place = places->at; place < places->at + places->count; place++) {
        const struct gpu *gpu = gpu_at(machine, *place);
        bytes += gpu != NULL ? (double)gpu->total_bytes : 0;
        for (const struct numa_node *node = machine->nodes;
             node < machine->nodes + machine->node_count && !is_gpu(*place); node++) {
            const bool counts = place->kind == PLACE_CPU
                                    ? node->kind < NODE_GPU
                                    : place->kind == PLACE_NUMA && node->index == place->index;
            bytes += counts ? (double)node->total_bytes : 0;
        }
    }
    return bytes > 0 ? bytes : NAN;
}

static void describe_processor(struct row *row, const struct machine *machine, struct place place) {
    struct row_context *context = &row->context;
    const struct gpu *gpu = gpu_at(machine, place);
    set_place(&row->on, place);
    if (gpu != NULL) {
        SET_TEXT(row->device, "%s", gpu->name);
        SET_TEXT(row->uuid, "%s", gpu->uuid);
        SET_TEXT(row->pci_address, "%s", gpu->pci_address);
        SET_TEXT(row->driver, "%s", machine->driver);
        context->has_nvlinks = gpu->switch_gbps != 0;
        for (int peer = 0; peer < known_gpus(machine); peer++) {
            context->has_nvlinks |= gpu->direct_gbps[peer] != 0;
        }
        context->is_confidential = gpu->confidential;
    } else if (!is_gpu(place)) {
        SET_TEXT(row->device, "%s", machine->cpu_name);
    }
    const struct hardware_thread *core = place.kind == PLACE_CORE ? find_core(place.index) : NULL;
    const int own_node = core != NULL               ? core->node
                         : place.kind == PLACE_NUMA ? place.index
                                                    : NO_NODE;
    for (const struct numa_node *node = machine->nodes;
         node < machine->nodes + machine->node_count && !is_gpu(place); node++) {
        if (node->cores > 0 && (place.kind == PLACE_CPU || own_node == node->index)) {
            add_node(&context->runner_nodes, node->index);
            context->node_ranks = MAX(context->node_ranks, node->ranks);
            context->memory_kind = node->kind;
        }
    }
}

void describe_part(struct row *row, const struct run_facts *run, struct place place) {
    const struct gpu *gpu = gpu_at(run->machine, place);
    row_clear(row);
    describe_run(row, run);
    describe_processor(row, run->machine, place);
    row->scope = SCOPE_PART;
    row->memory_bytes = capacity_bytes(run->machine, &row->on.places);
    if (gpu != NULL && gpu->findings != 0) {
        NOTE(row, gpu->findings, "%s", gpu->remarks);
    } else if (run->machine->findings != 0 && has_any_node(&row->context.runner_nodes)) {
        NOTE(row, run->machine->findings, "is in a machine where %s", run->machine->remarks);
    }
}

/* Ranks that each see one GPU all run on gpu0, and only their numbers tell the pairs apart. */
static void describe_loan(struct row *row, const struct bench_case *bench, const struct job *job) {
    if (borrowed_place(job) == NULL) {
        return;
    }
    const struct machine *machine = job->machine;
    row->local_rank = machine->local_rank;
    const bool has_runner = is_gpu(job->on) && job->on.index >= 0;
    if (has_runner && bench->rank_distance > 0 && bench->rank_distance < machine->local_ranks) {
        row->context.listed_rank =
            (machine->local_rank + bench->rank_distance) % machine->local_ranks;
    }
}

/* The jobs' common places on one side or, where they differ, the pattern that was asked for. */
static void describe_case_side(struct row_places *field, const struct bench_case *bench, int side) {
    set_places(field, &bench->jobs[0].side[side]);
    for (int j = 1; j < bench->job_count / (1 + bench->both_ways); j++) {
        if (!same_places(&bench->jobs[j].side[side], &bench->jobs[0].side[side])) {
            const char *pattern = bench->asked_places[side];
            set_places(field, &(struct places){.count = 0});
            SET_TEXT(field->word, "%s", pattern != NULL ? pattern : "own");
        }
    }
}

static const char *const side_options[SIDE_COUNT] = {"from", "to"};

static bool was_given(const struct bench_case *bench, const struct job *job, enum axis_id axis) {
    return axis == AXIS_VARIANT
               ? job->asked_variant != NULL
               : job->asked[axis] != NOT_APPLICABLE && bench->value[axis] != NULL &&
                     bench->value[axis]->number != axes[axis].fallback;
}

void describe_beside(struct row *row, const struct bench_case *bench, const struct job *job) {
    row->beside[0] = '\0';
    for (enum axis_id axis = AXIS_KERNEL; axis < AXIS_COUNT; axis++) {
        const struct job *first_with_it = NULL;
        bool lacked = false;
        for (const struct job *other = bench->jobs; other < bench->jobs + bench->job_count;
             other++) {
            const bool has_it = was_given(bench, other, axis);
            first_with_it = has_it && first_with_it == NULL ? other : first_with_it;
            lacked |= !has_it && (job == NULL || other == job);
        }
        if (lacked && first_with_it != NULL) {
            struct row theirs;
            describe_asked(&theirs, first_with_it);
            JOIN(row->beside, " ", "%s=%s", axes[axis].option.name, asked_text(&theirs, axis).text);
        }
    }
    /* A job's own places do not show where the others' arrays are, unless all have the same ones
     * and those are not the job's own memory. */
    for (int side = 0; side < SIDE_COUNT && job != NULL && bench->runners.count > 1; side++) {
        const struct row_places *theirs = &row->context.case_side[side];
        const bool plain = theirs->places.count > 0 ? !same_place(job->side[side].at[0], job->on)
                                                    : strcmp(theirs->word, "own") == 0;
        if (has_side(job->kernel, side) && !bench->both_ways && !plain) {
            JOIN(row->beside, " ", "%s=%s", side_options[side], row_places_text(theirs).text);
        }
    }
}

static void describe_case(struct row *row, const struct bench_case *bench, const struct job *job) {
    struct row_context *context = &row->context;
    set_places(&row->joined, &bench->runners);
    row->both_ways = bench->both_ways;
    row->time_s = bench->sampling.seconds > 0 ? bench->sampling.seconds : NAN;
    context->set = bench->set;
    context->job = (int)(job - bench->jobs);
    context->varying = bench->varying;
    describe_beside(row, bench, NULL);
    SET_TEXT(context->whole_case, "%s", row->beside);
    JOIN(context->whole_case, " ", "on=%s", places_text(&bench->runners).text);
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct row_places *places = &context->case_side[side];
        describe_case_side(places, bench, side);
        if (has_side(job->kernel, side) && !same_places(&places->places, &bench->runners)) {
            APPEND(context->whole_case, " %s=%s", side_options[side], row_places_text(places).text);
        }
    }
    describe_beside(row, bench, job);
}

void describe_job(struct row *row, const struct run_facts *run, const struct bench_case *bench,
                  const struct job *job) {
    row_clear(row);
    describe_run(row, run);
    describe_asked(row, job);
    describe_size(row, job);
    describe_processor(row, job->machine, job->on);
    describe_loan(row, bench, job);
    describe_case(row, bench, job);
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (has_side(job->kernel, side)) {
            set_places(side == SIDE_FROM ? &row->from : &row->to, &job->side[side]);
        }
    }
    row->memory_bytes = capacity_bytes(job->machine, &job->side[!has_side(job->kernel, SIDE_FROM)]);
    if (is_between_cores(job->kernel) && can_run(bench)) {
        row->distance =
            distance_between(find_core(job->on.index), find_core(job->side[SIDE_FROM].at[0].index));
    }
    const int64_t threads =
        job->processor.threads > 0 ? job->processor.threads : job->asked[AXIS_THREADS];
    row->threads = threads > 0 ? (double)threads : NAN;
    row->context.share_of_cores =
        (double)MIN(threads, job->machine->cores) / MAX(job->machine->all_cores, 1);
    for (int level = 0; level < CACHE_LEVELS; level++) {
        row->cache_levels.bytes[level] = job->processor.cache_bytes[level];
        if (job->processor.cache_bytes[level] > 0) {
            row->cache_bytes = (double)job->processor.last_cache_bytes;
        }
    }
}
