/* A job's row: its figure, and what was found while it ran. */
#include "job/job.h"
#include "results/figures.h"
#include "results/results.h"
#include "results/text.h"

#include <math.h>

static const double drift_slowing = 1.1;

struct phrase cores_text(const struct job *job) {
    const struct machine *machine = job->machine;
    const struct processor *processor = &job->processor;
    struct phrase phrase = {""};
    if (machine->small_cores > 0 && !is_gpu(job->on) && processor->threads > 0 &&
        job->asked[AXIS_BIND] != BIND_NONE) {
        SET_TEXT(phrase.text, "%s on fast cores and %d on small ones",
                 count_text(processor->threads - processor->small_threads, "thread").text,
                 processor->small_threads);
    }
    if (machine->cores_without_node > 0 && job->on.kind == PLACE_NUMA) {
        JOIN(phrase.text, "; ", "%d of %d cores are in no NUMA node, and run only under --on cpu",
             machine->cores_without_node, machine->cores);
    }
    return phrase;
}

/* A table makes such a remark once, at its top, so it needs to know where that is in the notes. */
static void note_remark(struct row *row, finding_set found, const char *lead, const char *remark) {
    const size_t before = strlen(row->notes);
    if (found != 0) {
        NOTE(row, found, "%s%s", lead, remark);
        row->context.remark = (struct span){before, strlen(row->notes) - before};
    }
}

static void describe_host(struct row *row, const struct job *job,
                          const struct job_samples *samples) {
    const struct machine *machine = job->machine;
    row->page_bytes = samples->page_bytes > 0 ? (double)samples->page_bytes : NAN;
    row->memory_nodes = samples->nodes;
    const struct phrase nodes = nodes_text(&samples->nodes);
    if (samples->unlocated) {
        NOTE(row, FOUND(UNLOCATED), "%s", findings[FINDING_UNLOCATED].meaning);
    } else if (machine->user_memory_policy && nodes.text[0] != '\0') {
        NOTE(row, 0, "a memory policy is set, and the pages are on %s", nodes.text);
    }
    const struct phrase cores = cores_text(job);
    if (cores.text[0] != '\0') {
        NOTE(row, 0, "%s", cores.text);
    }
    note_remark(row, is_gpu(job->on) ? 0 : machine->findings, "", machine->remarks);
    if (machine->pretend_topology && !is_gpu(job->on)) {
        NOTE(row, 0, "hwloc was given another machine's topology, so nothing was bound");
    }
}

static void describe_gpu(struct row *row, const struct gpu *gpu,
                         const struct telemetry *telemetry) {
    row->sm_mhz = telemetry->sm_mhz;
    row->memory_mhz = telemetry->memory_mhz;
    row->temperature_c = telemetry->temperature_c;
    row->power_w = telemetry->power_w;
    row->ecc_errors = telemetry->ecc_errors;
    row->pcie_gen = telemetry->pcie_gen;
    row->pcie_width = telemetry->pcie_width;
    SET_TEXT(row->throttle_reasons, "%s", telemetry->throttle_reasons);
    row->findings |= gpu->is_slice ? FOUND(SLICE) : 0;
    SET_TEXT(row->ecc, "%s", telemetry->ecc);
    SET_TEXT(row->context.gpu_remarks, "%s", telemetry->remarks);
    if (telemetry->remarks[0] != '\0') {
        NOTE(row, telemetry->findings, "the GPU %s", telemetry->remarks);
    }
    note_remark(row, gpu->findings, "the GPU ", gpu->remarks);
}

/* Quartiles and not medians, so that mere noise is not taken for a trend. That fails in turns: a
 * quarter is then little more than one turn, all of whose samples meet the same passing speed. */
static bool drifts(const struct case_samples *samples, int job) {
    const struct series *seconds = &samples->job[job].whole.pass_seconds.kept;
    const int quarter = seconds->count / 4;
    return !samples->in_turns && quarter >= 2 &&
           summarise(seconds->values + seconds->count - quarter, quarter).lower_quartile >
               drift_slowing * summarise(seconds->values, quarter).upper_quartile;
}

/* Nothing tells where managed pages are, but they cannot have come faster than their link. */
static bool check_migration(const struct job *job, const struct sample_log *seconds,
                            struct link_traffic link, struct error *error) {
    const double gbps = link.bytes / summarise_log(seconds).median / 1e9;
    return !moves_pages(job) || !(gbps > link.peak_gbps * peak_slack) ||
           FAULT(error, "faster than the link's %.4g GB/s, so the pages did not start where asked",
                 link.peak_gbps);
}

static void add_figures(struct row *row, const struct job *job, const struct job_samples *samples,
                        const struct timings *timings) {
    const struct link_traffic link = busiest_link(job, &(const double){1}, 1);
    struct error error = samples->wrong;
    if (error.cause != CAUSE_NONE || !check_migration(job, &timings->pass_seconds, link, &error)) {
        set_cause(row, &error);
        return;
    }
    row->findings = (job->in_cache ? FOUND(IN_CACHE) : 0) |
                    (job->processor.oversubscribed ? FOUND(OVERSUBSCRIBED) : 0) |
                    (job->processor.through_host ? FOUND(STAGED) : 0) |
                    (job->in_memory_cache ? FOUND(MEMORY_CACHE) : 0) |
                    (samples->misplaced ? FOUND(MISPLACED) : 0);
    if (has_shrunk(job)) {
        NOTE(row, FOUND(SHRUNK), "%s", findings[FINDING_SHRUNK].meaning);
    }
    set_figure(row, (double)job->kernel->kind->pass_bytes(job), &timings->pass_seconds);
    set_peak(row, link, samples->misplaced ? NAN : memory_peak(job));
    row->passes = job->is_load ? NAN : (double)samples->passes;
    row->accesses_per_second = accesses_per_pass(job) / row->seconds;
    if (!measures_rate(job)) {
        row->latency_ns = row->seconds / job->kernel->kind->hops_per_pass * 1e9;
    }
    if (is_loaded(job) && !job->is_load) {
        row->context.chaser = samples->chaser;
    }
    if (2 * timings->starved > timings->pass_seconds.count && !job->processor.oversubscribed) {
        /* A starved chase is slower, and one beside a starved load is faster. */
        NOTE(row, FOUND(STARVED), "%s, so %s", findings[FINDING_STARVED].meaning,
             job->partner != NULL ? "neither the load nor the latency can be trusted"
             : measures_rate(job) ? "the figure is too low"
                                  : "the figure is too high");
    }
    if (samples->ungated) {
        NOTE(row, FOUND(UNGATED),
             "launches could not be queued ahead, so the time includes their cost");
    }
    describe_host(row, job, samples);
    if (is_gpu(job->on)) {
        describe_gpu(row, &job->machine->gpus[job->on.index], &samples->telemetry);
    }
}

bool has_shrunk(const struct job *job) {
    return job->in_cache && job->asked[AXIS_SIZE] == AUTO && !is_scattered(job);
}

/* A list can name what this process never had: a position at which only other ranks have a GPU, a
 * node without cores as a runner, or a node whose memory it may not use. */
static bool never_had(const struct machine *machine, struct place place, bool as_runner) {
    const struct numa_node *node =
        place.kind == PLACE_NUMA ? find_node(machine, place.index) : NULL;
    return place.index < 0 ||
           (node != NULL &&
            (as_runner ? node->cores == 0 : node->total_bytes == 0 || !node->memory_allowed));
}

/* An array that is split over several places stands for no one link, so none is missed with it. */
static bool is_optional(const struct bench_case *bench, const struct job *job, enum cause cause) {
    bool optional = bench->optional || cause == CAUSE_POINTLESS || cause == CAUSE_INVALID ||
                    job->segments > 1 || never_had(job->machine, job->on, true);
    for (int side = 0; side < SIDE_COUNT; side++) {
        optional |=
            has_side(job->kernel, side) && never_had(job->machine, job->side[side].at[0], false);
    }
    return optional;
}

bool add_job_rows(struct rows *rows, const struct run_facts *run, const struct bench_case *bench,
                  int case_number, const struct case_samples *samples, enum scope scope) {
    bool ok = true;
    for (int j = 0; j < bench->job_count && ok; j++) {
        const struct job_samples *job = &samples->job[j];
        const struct timings *timings = scope == SCOPE_WINDOW ? &job->window : &job->whole;
        struct row row;
        describe_job(&row, run, bench, &bench->jobs[j]);
        row.case_ = case_number;
        row.scope = scope;
        row.elapsed_s = scope == SCOPE_WINDOW ? samples->window_end : NAN;
        SET_TEXT(row.variant, "%s", job->variant.name);
        row.context.over_nvlink =
            can_run(bench) && busiest_link(&bench->jobs[j], &(const double){1}, 1).is_nvlink;
        if (samples->error.cause != CAUSE_NONE) {
            set_cause(&row, &samples->error);
            row.context.cause_is_shared = true;
        } else {
            add_figures(&row, &bench->jobs[j], job, timings);
        }
        row.context.is_optional = is_optional(bench, &bench->jobs[j], row.context.cause);
        if (scope == SCOPE_JOB && row.context.cause == CAUSE_NONE) {
            row.findings |= (samples->unfinished ? FOUND(CUT_SHORT) : 0) |
                            (drifts(samples, j) ? FOUND(DRIFT) : 0);
        }
        ok = rows_add(rows, &row, timings->pass_seconds.kept.values);
    }
    return ok;
}
