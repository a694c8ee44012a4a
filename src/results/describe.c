/* The columns that say what a job is. */
#include "base/build.h"
#include "results/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void describe_run(struct row *row, const struct run_facts *run) {
    const time_t now = time(NULL);
    struct tm utc;
    (void)strftime(row->timestamp, sizeof row->timestamp, "%Y-%m-%dT%H:%M:%SZ",
                   gmtime_r(&now, &utc));
    row->format_version = FORMAT_VERSION;
    row->rank = run->rank;
    SET_TEXT(row->host, "%s", run->machine->host);
    SET_TEXT(row->node, "%s", run->machine->scheduler_node);
    SET_TEXT(row->job_id, "%s", run->machine->job_id);
    SET_TEXT(row->label, "%s", run->label);
    SET_TEXT(row->preset, "%s", run->preset);
    SET_TEXT(row->version, "%s", build_version);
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

/* Of the places where the inputs are, or else z. */
static double capacity_bytes(const struct job *job) {
    const struct machine *machine = job->machine;
    const struct places *places = &job->side[!has_side(job->kernel, SIDE_FROM)];
    double bytes = 0;
    for (const struct place *place = places->at; place < places->at + places->count; place++) {
        if (is_gpu(*place) && place->index >= 0 && place->index < known_gpus(machine)) {
            bytes += (double)machine->gpus[place->index].total_bytes;
        }
        for (const struct numa_node *node = machine->nodes;
             node < machine->nodes + machine->node_count && !is_gpu(*place); node++) {
            const bool counts =
                place->kind == PLACE_CPU ? node->kind < NODE_GPU : node->index == place->index;
            bytes += counts ? (double)node->total_bytes : 0;
        }
    }
    return bytes > 0 ? bytes : NAN;
}

static void describe_processor(struct row *row, const struct job *job) {
    const struct machine *machine = job->machine;
    const int64_t threads =
        job->processor.threads > 0 ? job->processor.threads : job->asked[AXIS_THREADS];
    row->threads = threads > 0 ? (double)threads : NAN;
    if (!is_gpu(job->on)) {
        SET_TEXT(row->device, "%s", machine->cpu_name);
    } else if (job->on.index >= 0 && job->on.index < machine->gpu_count) {
        const struct gpu *gpu = &machine->gpus[job->on.index];
        SET_TEXT(row->device, "%s", gpu->name);
        SET_TEXT(row->uuid, "%s", gpu->uuid);
        SET_TEXT(row->pci_address, "%s", gpu->pci_address);
        SET_TEXT(row->driver, "%s", machine->driver);
    }
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (job->processor.cache_bytes[level] > 0) {
            row->cache_bytes = (double)job->processor.last_cache_bytes;
            JOIN(row->cache_levels, " ", "L%d=%" PRIu64, level + 1,
                 job->processor.cache_bytes[level]);
        }
    }
}

/* Ranks number their GPUs differently, so a table of many ranks names places from the job's side.
 */
static void describe_side(struct row *row, const struct job *job, int side) {
    const struct places *places = &job->side[side];
    char *const relative = row->context.relative[side];
    int peers = 0;
    for (const struct place *place = places->at; place < places->at + places->count; place++) {
        const bool own = same_place(*place, job->on);
        peers = place->kind == PLACE_GPU && !own ? peers + 1 : 0;
        if (is_borrowed(*place)) {
            text_join(relative, sizeof row->context.relative[side], "+", "another rank");
        } else if (peers < 2) {
            const char *other_gpu = is_gpu(job->on) ? "peer" : "GPU";
            text_join(relative, sizeof row->context.relative[side], "+", "%s",
                      own         ? "own"
                      : peers > 0 ? other_gpu
                                  : place_text(*place).text);
        } else if (peers == 2) {
            text_join(relative, sizeof row->context.relative[side], "", "s");
        }
        row->context.has_peer |= is_gpu(*place) && is_gpu(job->on) && are_apart(*place, job->on);
        row->context.in_near_memory &= !has_side(job->kernel, side) ||
                                       (places->count == 1 && (own || place->kind == PLACE_CPU));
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
        SET_TEXT(row->context.listed_rank, "rank%d",
                 (machine->local_rank + bench->rank_distance) % machine->local_ranks);
    }
}

static const char *const side_options[SIDE_COUNT] = {"from", "to"};

void describe_beside(struct row *row, const struct bench_case *bench, const struct job *job) {
    row->beside[0] = '\0';
    for (enum axis_id axis = AXIS_KERNEL; axis < AXIS_COUNT; axis++) {
        const struct job *first_with_it = NULL;
        bool lacked = false;
        for (const struct job *other = bench->jobs; other < bench->jobs + bench->job_count;
             other++) {
            const bool has_it = axis == AXIS_VARIANT
                                    ? other->asked_variant != NULL
                                    : other->asked[axis] != NOT_APPLICABLE &&
                                          bench->value[axis] != NULL &&
                                          bench->value[axis]->number != axes[axis].fallback;
            first_with_it = has_it && first_with_it == NULL ? other : first_with_it;
            lacked |= !has_it && (job == NULL || other == job);
        }
        if (lacked && first_with_it != NULL) {
            JOIN(row->beside, " ", "%s=%s", axes[axis].option.name,
                 asked_text(first_with_it, axis).text);
        }
    }
    /* A job's own places do not show where the others' arrays are, unless all have the same ones
     * and those are not the job's own memory. */
    for (int side = 0; side < SIDE_COUNT && job != NULL && bench->runners.count > 1; side++) {
        const char *theirs = row->context.places[side];
        const bool shown = strcmp(theirs, side == SIDE_FROM ? row->from : row->to) == 0 &&
                           !same_place(job->side[side].at[0], job->on);
        if (has_side(job->kernel, side) && !bench->both_ways && !shown &&
            strcmp(theirs, "own") != 0) {
            JOIN(row->beside, " ", "%s=%s", side_options[side], theirs);
        }
    }
}

void describe_job(struct row *row, const struct run_facts *run, const struct bench_case *bench,
                  const struct job *job) {
    row_clear(row);
    describe_run(row, run);
    describe_size(row, job);
    describe_processor(row, job);
    row->memory_bytes = capacity_bytes(job);
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        SET_TEXT(row->asked[axis], "%s", asked_text(job, axis).text);
    }
    SET_TEXT(row->on, "%s", place_text(job->on).text);
    SET_TEXT(row->joined, "%s", places_text(&bench->runners).text);
    SET_TEXT(row->from, "%s",
             has_side(job->kernel, SIDE_FROM) ? places_text(&job->side[SIDE_FROM]).text : "");
    SET_TEXT(row->to, "%s",
             has_side(job->kernel, SIDE_TO) ? places_text(&job->side[SIDE_TO]).text : "");
    row->both_ways = bench->both_ways;

    struct row_context *context = &row->context;
    *context = (struct row_context){.runner = job->on,
                                    .in_ns = !measures_rate(job),
                                    .in_join = bench->runners.count > 1,
                                    .in_near_memory = true,
                                    .set = bench->set,
                                    .job = (int)(job - bench->jobs),
                                    .varying = bench->varying};
    SET_TEXT(context->varied, "%s", settings_text(bench, job, VARIED).text);
    SET_TEXT(context->constants, "%s", settings_text(bench, job, CONSTANT).text);
    SET_TEXT(context->chosen, "%s", settings_text(bench, job, CONSTANT_AND_CHOSEN).text);
    describe_loan(row, bench, job);
    describe_beside(row, bench, NULL);
    SET_TEXT(context->whole_case, "%s", row->beside);
    JOIN(context->whole_case, " ", "on=%s", row->joined);
    for (int side = 0; side < SIDE_COUNT; side++) {
        describe_side(row, job, side);
        SET_TEXT(context->places[side], "%s", case_places_text(bench, side).text);
        if (has_side(job->kernel, side) && strcmp(context->places[side], row->joined) != 0) {
            APPEND(context->whole_case, " %s=%s", side_options[side], context->places[side]);
        }
    }
    describe_beside(row, bench, job);
}
