/* Figures and totals from samples. */
#include "plan/access.h"
#include "results/results.h"

#include <math.h>
#include <string.h>

static const double noisy_spread = 0.05;
static const double drift_slowing = 1.1;
/* Rated peaks are rounded, and clocks are not exact. */
static const double peak_slack = 1.02;

static void describe_pages(struct row *row, const struct job *job,
                           const struct job_samples *samples) {
    row->page_bytes = samples->page_bytes > 0 ? (double)samples->page_bytes : NAN;
    for (int n = 0; n < job->machine->node_count; n++) {
        if (has_node(&samples->nodes, job->machine->nodes[n].index)) {
            JOIN(row->memory_nodes, "+", "numa%d", job->machine->nodes[n].index);
        }
    }
    if (job->machine->user_memory_policy && row->memory_nodes[0] != '\0') {
        NOTE(row, 0, "a memory policy is set, and the pages are on %s", row->memory_nodes);
    }
    const struct phrase cores = cores_text(job);
    if (cores.text[0] != '\0') {
        NOTE(row, 0, "%s", cores.text);
    }
    if (job->machine->pretend_topology && !is_gpu(job->on)) {
        NOTE(row, 0, "hwloc was given another machine's topology, so nothing was bound");
    }
}

static void describe_telemetry(struct row *row, const struct telemetry *telemetry) {
    row->sm_mhz = telemetry->sm_mhz;
    row->memory_mhz = telemetry->memory_mhz;
    row->temperature_c = telemetry->temperature_c;
    row->power_w = telemetry->power_w;
    row->ecc_errors = telemetry->ecc_errors;
    row->pcie_gen = telemetry->pcie_gen;
    row->pcie_width = telemetry->pcie_width;
    SET_TEXT(row->throttle_reasons, "%s", telemetry->throttle_reasons);
    SET_TEXT(row->ecc, "%s", telemetry->ecc);
    if (telemetry->remarks[0] != '\0') {
        NOTE(row, telemetry->findings, "%s", telemetry->remarks);
    }
}

static void set_figure(struct row *row, double bytes, const struct sample_log *seconds) {
    const struct summary summary = summarise_log(seconds);
    row->status = ROW_OK;
    row->bytes = bytes;
    row->samples = (double)seconds->count;
    row->context.kept_samples = seconds->kept.count;
    row->gbps_q1 = bytes / summary.upper_quartile / 1e9;
    row->gbps_q3 = bytes / summary.lower_quartile / 1e9;
    row->seconds = summary.median;
    row->gbps = bytes / summary.median / 1e9;
    row->gbps_best = bytes / summary.least / 1e9;
    row->gbps_worst = bytes / summary.most / 1e9;
    row->spread_percent = seconds->count > 1 ? 100 * summary.spread : NAN;
    row->findings |= summary.spread > noisy_spread ? FOUND(NOISY) : 0;
}

/* Quartiles and not medians, so that mere noise is not taken for a trend. */
static bool drifts(const struct series *seconds) {
    const int quarter = seconds->count / 4;
    return quarter >= 2 &&
           summarise(seconds->values + seconds->count - quarter, quarter).lower_quartile >
               drift_slowing * summarise(seconds->values, quarter).upper_quartile;
}

/* A granule counts once, however many arrays the kernel has. NaN unless the job is random. */
static double accesses_per_pass(const struct job *job) {
    double granules = is_random(job) ? 0 : NAN;
    for (int part = 0; part < job->parts; part++) {
        granules += (double)granules_in_part(job, part);
    }
    return granules;
}

static double memory_peak(const struct job *job) {
    if (job->in_cache || !measures_rate(job)) {
        return NAN;
    }
    if (!is_gpu(job->on)) {
        return job->processor.peak_gbps;
    }
    return has_remote_array(job) ? NAN : job->machine->gpus[job->on.index].peak_gbps;
}

static void set_peak(struct row *row, struct link_load link, double memory_peak_gbps) {
    row->peak_gbps = link.bytes > 0 ? link.peak_gbps : memory_peak_gbps;
    if (link.bytes > 0) {
        row->link_gbps = link.bytes / row->seconds / 1e9;
    }
    row->peak_percent = 100 * judged_gbps(row) / row->peak_gbps;
    if (row->peak_percent > 100 * peak_slack) {
        NOTE(row, FOUND(ABOVE_PEAK),
             "above the %.4g GB/s that the hardware or --peak-gbps reports as its peak",
             row->peak_gbps);
        row->peak_percent = NAN;
        /* The host's peak is worked out from records, which have just been proved wrong. */
        row->peak_gbps = link.bytes > 0 || is_gpu(row->context.runner) ? row->peak_gbps : NAN;
    }
}

static void set_error_row(struct row *row, const struct error *error) {
    row->status = error->cause == CAUSE_FAULT ? ROW_FAILED : ROW_SKIPPED;
    row->findings = 0;
    SET_TEXT(row->notes, "%s", error->text);
}

/* Nothing tells where managed pages are, but they cannot have come faster than their link. */
static bool check_migration(const struct job *job, const struct sample_log *seconds,
                            struct link_load link, struct error *error) {
    const double gbps = link.bytes / summarise_log(seconds).median / 1e9;
    return !moves_pages(job) || !(gbps > link.peak_gbps * peak_slack) ||
           FAULT(error, "faster than the link's %.4g GB/s, so the pages did not start where asked",
                 link.peak_gbps);
}

static void add_figures(struct row *row, const struct job *job, const struct job_samples *samples,
                        const struct timings *timings) {
    const struct link_load link = busiest_link(job, &(const uint32_t){1}, 1);
    struct error error = samples->wrong;
    if (error.cause != CAUSE_NONE || !check_migration(job, &timings->pass_seconds, link, &error)) {
        set_error_row(row, &error);
        return;
    }
    row->findings = (job->in_cache ? FOUND(IN_CACHE) : 0) |
                    (job->processor.oversubscribed ? FOUND(OVERSUBSCRIBED) : 0) |
                    (job->processor.staged ? FOUND(STAGED) : 0) |
                    (job->in_memory_cache ? FOUND(MEMORY_CACHE) : 0) |
                    (samples->misplaced ? FOUND(MISPLACED) : 0);
    if (job->in_cache && job->asked[AXIS_SIZE] == AUTO && !is_scattered(job)) {
        NOTE(row, FOUND(SHRUNK), "%s", findings[FINDING_SHRUNK].meaning);
    }
    set_figure(row, (double)job->kernel->kind->pass_bytes(job), &timings->pass_seconds);
    row->findings |= drifts(&timings->pass_seconds.kept) ? FOUND(DRIFT) : 0;
    set_peak(row, link, samples->misplaced ? NAN : memory_peak(job));
    row->passes = job->is_load ? NAN : (double)samples->passes;
    row->accesses_per_second = accesses_per_pass(job) / row->seconds;
    if (!measures_rate(job)) {
        row->latency_ns = row->seconds / job->kernel->kind->hops_per_pass * 1e9;
    }
    if (is_loaded(job) && !job->is_load) {
        SET_TEXT(row->context.chaser, "%s %d", is_gpu(job->on) ? "SM" : "the core of CPU",
                 samples->chaser);
        NOTE(row, 0, "%s", chaser_note(row).text);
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
    describe_pages(row, job, samples);
    describe_telemetry(row, &samples->telemetry);
    const struct gpu *gpu = is_gpu(job->on) ? &job->machine->gpus[job->on.index] : NULL;
    if (gpu != NULL && gpu->findings != 0) {
        NOTE(row, gpu->findings, "%s", gpu->remarks);
    }
}

/* Gives a total what the column table says that it takes from this job's row. */
static void add_to_total(struct row *total, const struct row *row, bool first) {
    static struct row unknown;
    if (first) {
        row_clear(&unknown);
        *total = unknown;
        total->context = row->context;
        total->context.kept_samples = 0;
        total->scope = SCOPE_TOTAL;
    }
    FOR_EACH_COLUMN(column) {
        struct cell rooms[2];
        char *const field = (char *)total + column->offset;
        if ((column->uses & SUMMED) != 0) {
            double *sum = (double *)field;
            const double added = *(const double *)((const char *)row + column->offset);
            *sum = isnan(*sum) ? added : isnan(added) ? *sum : *sum + added;
        } else if ((column->uses & SHARED) != 0) {
            const bool agreed = first || strcmp(cell_text(total, column, &rooms[0]),
                                                cell_text(row, column, &rooms[1])) == 0;
            memcpy(field, (const char *)(agreed ? row : &unknown) + column->offset, column->bytes);
        }
    }
    SET_TEXT(total->timestamp, "%s", row->timestamp);
    for (int i = 0; i < FINDING_COUNT; i++) {
        const finding_set added =
            row->findings & ~total->findings & (finding_set)findings[i].inherited << i;
        if (added != 0 && !findings[i].is_flag) {
            NOTE(total, 0, "%s", findings[i].meaning);
        }
        total->findings |= added;
    }
}

static void finish_total(struct row *total, const struct bench_case *bench,
                         const struct case_samples *samples, bool all_measured) {
    SET_TEXT(total->on, "%s", total->joined);
    describe_beside(total, bench, NULL);
    /* Where the jobs' places differ, the total names them as they were asked for. */
    if (has_side(bench->jobs[0].kernel, SIDE_FROM) && total->from[0] == '\0') {
        SET_TEXT(total->from, "%s", total->context.places[SIDE_FROM]);
    }
    if (has_side(bench->jobs[0].kernel, SIDE_TO) && total->to[0] == '\0') {
        SET_TEXT(total->to, "%s", total->context.places[SIDE_TO]);
    }
    if (!all_measured) {
        set_error_row(total, samples->error.cause != CAUSE_NONE
                                 ? &samples->error
                                 : &(struct error){CAUSE_FAULT, "one of its jobs failed"});
        return;
    }
    double bytes = 0;
    double accesses = 0;
    double peak = 0;
    uint32_t passes[MAX_JOBS];
    for (int j = 0; j < bench->job_count; j++) {
        const struct job *job = &bench->jobs[j];
        passes[j] = samples->job[j].passes;
        bytes += (double)job->kernel->kind->pass_bytes(job) * passes[j];
        accesses += accesses_per_pass(job) * passes[j];
        peak += job->slot > 0 ? 0 : memory_peak(job);
    }
    set_figure(total, bytes, &samples->intervals);
    total->accesses_per_second = accesses / total->seconds;
    set_peak(total,
             has_finding(total, FOUND(IN_CACHE))
                 ? (struct link_load){0, NAN}
                 : busiest_link(bench->jobs, passes, bench->job_count),
             peak);
}

static void make_job_row(struct row *row, const struct run_facts *run,
                         const struct bench_case *bench, const struct case_samples *samples, int j,
                         const struct timings *timings) {
    describe_job(row, run, bench, &bench->jobs[j]);
    SET_TEXT(row->variant, "%s", samples->job[j].variant.name);
    if (samples->error.cause != CAUSE_NONE) {
        set_error_row(row, &samples->error);
    } else {
        add_figures(row, &bench->jobs[j], &samples->job[j], timings);
    }
}

bool make_window_rows(const struct run_facts *run, const struct bench_case *bench, int case_number,
                      const struct case_samples *samples, struct rows *rows) {
    bool ok = true;
    for (int j = 0; j < bench->job_count && ok && samples->error.cause == CAUSE_NONE; j++) {
        struct row row;
        make_job_row(&row, run, bench, samples, j, &samples->job[j].window);
        row.case_ = case_number;
        row.scope = SCOPE_WINDOW;
        row.elapsed_s = samples->window_end;
        row.findings &= ~FOUND(DRIFT);
        ok = rows_add(rows, &row, samples->job[j].window.pass_seconds.kept.values);
    }
    return ok;
}

bool make_rows(const struct run_facts *run, const struct bench_case *bench, int case_number,
               const struct case_samples *samples, struct rows *rows) {
    struct row row;
    struct row total;
    const bool has_total = bench->job_count > 1 && !is_loaded(bench->jobs);
    bool all_measured = true;
    for (int j = 0; j < bench->job_count; j++) {
        make_job_row(&row, run, bench, samples, j, &samples->job[j].whole);
        row.case_ = case_number;
        row.findings |= samples->unfinished && is_measured(&row) ? FOUND(CUT_SHORT) : 0;
        all_measured &= is_measured(&row);
        if (!rows_add(rows, &row, samples->job[j].whole.pass_seconds.kept.values)) {
            return false;
        }
        if (has_total) {
            add_to_total(&total, &row, j == 0);
        }
    }
    if (!has_total) {
        return true;
    }
    finish_total(&total, bench, samples, all_measured);
    return rows_add(rows, &total, samples->intervals.kept.values);
}

void rank_total_add(struct rank_total *total, const struct row *row) {
    if (is_total(row) || is_under_load(row)) {
        return;
    }
    /* Rows that were skipped describe the total only until one was measured. */
    if (is_measured(row) || total->measured == 0) {
        add_to_total(&total->row, row,
                     is_measured(row) ? total->measured == 0 : total->job_rows == 0);
    }
    total->job_rows++;
    total->failed += row->status == ROW_FAILED;
    if (is_measured(row)) {
        total->measured++;
        total->bytes += row->bytes * row->passes;
        total->accesses += row->accesses_per_second * row->seconds * row->passes;
    }
}

void rank_total_finish(struct rank_total *total, const struct sample_log *intervals) {
    struct row *row = &total->row;
    row->rank = NAN;
    SET_TEXT(row->on, "all-ranks");
    SET_TEXT(row->joined, "all-ranks");
    SET_TEXT(row->beside, "%s", row->context.whole_case);
    if (total->failed > 0 || total->measured == 0) {
        set_error_row(row, total->failed > 0
                               ? &(struct error){CAUSE_FAULT, "a rank failed"}
                               : &(struct error){CAUSE_UNAVAILABLE, "no rank could run it"});
        return;
    }
    set_figure(row, total->bytes, intervals);
    row->accesses_per_second = total->accesses / row->seconds;
    if (total->measured < total->job_rows) {
        NOTE(row, 0, "%d of %d jobs ran", total->measured, total->job_rows);
    }
}
