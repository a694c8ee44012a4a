#include "results/results.h"

#include "base/build.h"
#include "results/traffic.h"
#include "results/wording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double noisy_spread = 0.05;
/* Rated peaks are rounded, and clocks are not exact. */
static const double peak_slack = 1.02;

/* What a total inherits from any of its jobs, as a bit each. */
enum { IN_CACHE, THROTTLED, OVERSUBSCRIBED, STAGED, FLAG_COUNT };
static const char *const flag_names[] = {"in-cache", "throttled", "oversubscribed", "staged"};

#define NOTE(row, ...) JOIN((row)->notes, "; ", __VA_ARGS__)

static void describe_size(struct row *row, const struct value *size, const struct job *job) {
    if (size->unit == UNIT_PERCENT) {
        SET_TEXT(row->size, "%g%%", size->percent);
    } else if (size->number == AUTO) {
        SET_TEXT(row->size, "auto");
    } else {
        const uint64_t elements =
            size->number / (size->unit == UNIT_BYTES ? job->element_bytes : 1);
        SET_TEXT(row->size, "%" PRIu64, elements * job->element_bytes);
    }
    if (job->elements > 0) {
        row->elements = (double)job->elements;
        row->array_bytes = (double)(job->elements * job->element_bytes);
    }
    if (job->asked[AXIS_STRIDE] > 0) {
        row->stride = (double)job->asked[AXIS_STRIDE];
    } else if (job->asked[AXIS_STRIDE] == AUTO && (job->step > 0 || is_loop(job->kernel))) {
        row->stride = (double)(MAX(job->step, 1) * job->element_bytes);
    }
}

static void describe_request(struct row *row, const struct bench_case *bench,
                             const struct job *job) {
    const struct choice *choice = bench->choice;
#define ASKED(column, axis) SET_TEXT(row->column, "%s", asked_text(job, axis).text)
    ASKED(kernel, AXIS_KERNEL);
    ASKED(backend, AXIS_BACKEND);
    ASKED(type, AXIS_TYPE);
    ASKED(migrate, AXIS_MIGRATE);
    ASKED(advise, AXIS_ADVISE);
    ASKED(bind, AXIS_BIND);
    ASKED(isa, AXIS_ISA);
    ASKED(stores, AXIS_STORES);
    ASKED(pages, AXIS_PAGES);
    ASKED(block_size, AXIS_BLOCK_SIZE);
    ASKED(blocks, AXIS_BLOCKS);
    describe_size(row, choice->value[AXIS_SIZE], job);
    SET_TEXT(row->scope, "job");
    SET_TEXT(row->on, "%s", place_text(job->on).text);
    SET_TEXT(row->joined, "%s", places_text(&bench->runners).text);
    SET_TEXT(row->both_ways, "%s", choice->set->both_ways ? "yes" : "no");
    SET_TEXT(row->from, "%s",
             has_side(job->kernel, SIDE_FROM) ? places_text(&job->side[SIDE_FROM]).text : "");
    SET_TEXT(row->to, "%s",
             has_side(job->kernel, SIDE_TO) ? places_text(&job->side[SIDE_TO]).text : "");
    row->set = (int)(choice->set - choice->request->sets);
    SET_TEXT(row->varied, "%s", varied_text(bench, job).text);
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        const bool used = axis == AXIS_ON ? copying_side(choice) < 0 : case_uses(bench, axis);
        row->varying |= used ? choice->varying & 1U << axis : 0;
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        SET_TEXT(row->places[side], "%s", case_places_text(bench, side).text);
    }
}

static void describe_run(struct row *row, const struct measurement *m, int case_number) {
    const struct machine *machine = m->bench->jobs[0].machine;
    const char *label = m->bench->choice->request->label;
    const time_t now = time(NULL);
    struct tm utc;
    (void)strftime(row->timestamp, sizeof row->timestamp, "%Y-%m-%dT%H:%M:%SZ",
                   gmtime_r(&now, &utc));
    row->format_version = FORMAT_VERSION;
    row->rank = m->ranks->rank;
    row->case_ = case_number;
    SET_TEXT(row->host, "%s", machine->host);
    SET_TEXT(row->node, "%s", machine->scheduler_node);
    SET_TEXT(row->job_id, "%s", machine->job_id);
    SET_TEXT(row->label, "%s", label != NULL ? label : "");
    SET_TEXT(row->version, "%s", build_version);
}

static void describe_processor(struct row *row, const struct job *job) {
    const struct machine *machine = job->machine;
    if (!is_gpu(job->on)) {
        SET_TEXT(row->device, "%s", machine->cpu_name);
        const int64_t threads =
            job->processor.threads > 0 ? job->processor.threads : job->asked[AXIS_THREADS];
        row->threads = threads > 0 ? (double)threads : NAN;
    } else if (job->on.index >= 0 && job->on.index < machine->gpu_count) {
        const struct gpu *gpu = &machine->gpus[job->on.index];
        SET_TEXT(row->device, "%s", gpu->name);
        SET_TEXT(row->uuid, "%s", gpu->uuid);
        SET_TEXT(row->pci_address, "%s", gpu->pci_address);
        SET_TEXT(row->driver, "%s", machine->driver);
    }
    SET_TEXT(row->variant, "%s", job->variant.name);
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (job->processor.cache_bytes[level] > 0) {
            row->cache_bytes = (double)job->processor.last_cache_bytes;
            JOIN(row->cache_levels, " ", "L%d=%" PRIu64, level + 1,
                 job->processor.cache_bytes[level]);
        }
    }
}

static void describe_pages(struct row *row, const struct job *job) {
    uint64_t nodes = 0;
    FOR_EACH_BUFFER(job, array, part) {
        const struct buffer *buffer = job->array[array][part];
        nodes |= buffer->nodes;
        if (buffer->page_bytes > 0) {
            row->page_bytes = fmin(row->page_bytes, (double)buffer->page_bytes);
        }
    }
    for (int n = 0; n < job->machine->node_count; n++) {
        if ((nodes >> n & 1) != 0) {
            JOIN(row->memory_nodes, "+", "numa%d", job->machine->nodes[n].index);
        }
    }
    if (job->machine->user_memory_policy && nodes != 0) {
        NOTE(row, "a memory policy is set, and the pages are on %s", row->memory_nodes);
    }
    if (job->machine->pretend_topology && !is_gpu(job->on)) {
        NOTE(row, "hwloc was given another machine's topology, so nothing was bound");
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
    if (telemetry->findings[0] != '\0') {
        NOTE(row, "%s", telemetry->findings);
    }
}

static unsigned flags_of(const struct row *row) {
    unsigned flags = 0;
    for (int flag = 0; flag < FLAG_COUNT; flag++) {
        flags |= (unsigned)has_flag(row, flag_names[flag]) << flag;
    }
    return flags;
}

static void set_figure(struct row *row, double bytes, const struct series *seconds,
                       unsigned flags) {
    const struct summary summary = summarise(seconds->values, seconds->count);
    set_verdict(row, ROW_OK);
    row->bytes = bytes;
    row->samples = seconds->count;
    row->seconds = summary.median;
    row->gbps = bytes / summary.median / 1e9;
    row->gbps_best = bytes / summary.least / 1e9;
    row->gbps_worst = bytes / summary.most / 1e9;
    row->spread_percent = seconds->count > 1 ? 100 * summary.spread : NAN;
    for (int flag = 0; flag < FLAG_COUNT; flag++) {
        if ((flags >> flag & 1) != 0) {
            NOTE(row, "%s", flag_names[flag]);
        }
        if (flag == IN_CACHE && summary.spread > noisy_spread) {
            NOTE(row, "noisy");
        }
    }
}

static double memory_peak(const struct job *job) {
    return is_gpu(job->on) && !job->in_cache && !has_remote_array(job) &&
                   job->kernel->shape != SHAPE_LATENCY
               ? job->machine->gpus[job->on.index].peak_gbps
               : NAN;
}

static void set_peak(struct row *row, struct link_load link, double memory_peak_gbps) {
    row->peak_gbps = link.bytes > 0 ? link.peak_gbps : memory_peak_gbps;
    if (link.bytes > 0) {
        row->link_gbps = link.bytes / row->seconds / 1e9;
    }
    row->peak_percent = 100 * judged_gbps(row) / row->peak_gbps;
    if (row->peak_percent > 100 * peak_slack) {
        NOTE(row, "above the %.4g GB/s that the hardware reports as its peak", row->peak_gbps);
        row->peak_percent = NAN;
    }
}

static void set_obstacle(struct row *row, const struct error *error) {
    set_verdict(row, error->cause == CAUSE_FAULT ? ROW_FAILED : ROW_SKIPPED);
    SET_TEXT(row->notes, "%s", error->text);
}

/* Nothing tells where managed pages are, but they cannot have come faster than their link. */
static bool check_migration(const struct measurement *m, int j, struct link_load link,
                            struct error *error) {
    const struct series *seconds = &m->pass_seconds[j];
    const double gbps = link.bytes / summarise(seconds->values, seconds->count).median / 1e9;
    return !moves_pages(&m->bench->jobs[j]) || !(gbps > link.peak_gbps * peak_slack) ||
           FAULT(error, "faster than the link's %.4g GB/s, so the pages did not start where asked",
                 link.peak_gbps);
}

static void make_job_row(struct row *row, const struct measurement *m, int j, int case_number) {
    const struct job *job = &m->bench->jobs[j];
    row_clear(row);
    describe_run(row, m, case_number);
    describe_request(row, m->bench, job);
    describe_processor(row, job);
    struct error error = can_run(m->bench) ? m->wrong[j] : m->bench->obstacle;
    const uint32_t one = 1;
    struct link_load link = {0, NAN};
    if (error.cause == CAUSE_NONE) {
        link = busiest_link(job, &one, 1);
    }
    if (error.cause != CAUSE_NONE || !check_migration(m, j, link, &error)) {
        set_obstacle(row, &error);
        return;
    }
    set_figure(row, (double)pass_bytes(job), &m->pass_seconds[j],
               job->in_cache << IN_CACHE | m->telemetry[j].throttled << THROTTLED |
                   job->processor.oversubscribed << OVERSUBSCRIBED |
                   job->processor.staged << STAGED);
    set_peak(row, link, memory_peak(job));
    row->passes = m->passes[j];
    if (2 * m->starved_samples[j] > m->pass_seconds[j].count && !job->processor.oversubscribed) {
        NOTE(row, "other work kept the threads off their cores, so the figure is too low");
    }
    if (job->kernel->shape == SHAPE_LATENCY) {
        row->latency_ns = row->seconds / HOPS_PER_PASS * 1e9;
    }
    if (job->processor.ungated) {
        NOTE(row, "launches could not be queued ahead, so the time includes their cost");
    }
    describe_pages(row, job);
    describe_telemetry(row, &m->telemetry[j]);
}

/* A total keeps what its rows have in common, up to the figure, and adds up their threads. */
static void merge(struct row *total, const struct row *row, bool first) {
    const double threads = first || isnan(total->threads) ? 0 : total->threads;
    if (first) {
        *total = *row;
    }
    const struct row before = *total;
    row_clear(total);
    for (const struct column *column = columns; column < columns + column_count; column++) {
        struct phrase rooms[2];
        const bool describes = column->offset < offsetof(struct row, variant) ||
                               (column->offset >= offsetof(struct row, job_id) &&
                                column->offset < offsetof(struct row, uuid));
        if (describes &&
            strcmp(cell_text(&before, column, &rooms[0]), cell_text(row, column, &rooms[1])) == 0) {
            memcpy((char *)total + column->offset, (const char *)row + column->offset,
                   column->text_bytes > 0 ? column->text_bytes : sizeof(double));
        }
    }
    const size_t layout = offsetof(struct row, verdict);
    memcpy((char *)total + layout, (const char *)&before + layout, sizeof before - layout);
    total->threads = threads + (isnan(row->threads) ? 0 : row->threads);
    total->threads = total->threads > 0 ? total->threads : NAN;
    SET_TEXT(total->timestamp, "%s", row->timestamp);
    SET_TEXT(total->scope, "total");
}

static void finish_total(struct row *total, const struct measurement *m, bool all_measured,
                         unsigned flags) {
    const struct bench_case *bench = m->bench;
    SET_TEXT(total->on, "%s", total->joined);
    /* Where the jobs' places differ, the total names them as they were asked for. */
    if (has_side(bench->jobs[0].kernel, SIDE_FROM) && total->from[0] == '\0') {
        SET_TEXT(total->from, "%s", total->places[SIDE_FROM]);
    }
    if (has_side(bench->jobs[0].kernel, SIDE_TO) && total->to[0] == '\0') {
        SET_TEXT(total->to, "%s", total->places[SIDE_TO]);
    }
    if (!all_measured) {
        set_obstacle(total, can_run(bench) ? &(struct error){CAUSE_FAULT, "one of its jobs failed"}
                                           : &bench->obstacle);
        return;
    }
    double bytes = 0;
    double peak = 0;
    for (int j = 0; j < bench->job_count; j++) {
        bytes += (double)pass_bytes(&bench->jobs[j]) * m->passes[j];
        peak += bench->jobs[j].half == 2 ? 0 : memory_peak(&bench->jobs[j]);
    }
    set_figure(total, bytes, &m->intervals, flags);
    set_peak(total,
             (flags >> IN_CACHE & 1) != 0 ? (struct link_load){0, NAN}
                                          : busiest_link(bench->jobs, m->passes, bench->job_count),
             peak);
}

bool make_rows(const struct measurement *m, int case_number, struct rows *rows) {
    struct row row;
    struct row total;
    bool all_measured = true;
    unsigned flags = 0;
    for (int j = 0; j < m->bench->job_count; j++) {
        make_job_row(&row, m, j, case_number);
        all_measured &= is_measured(&row);
        flags |= flags_of(&row);
        if (!rows_add(rows, &row, m->pass_seconds[j].values)) {
            return false;
        }
        if (m->bench->job_count > 1) {
            merge(&total, &row, j == 0);
        }
    }
    if (m->bench->job_count < 2) {
        return true;
    }
    finish_total(&total, m, all_measured, flags);
    return rows_add(rows, &total, m->intervals.values);
}

void rank_total_add(struct rank_total *total, const struct row *row) {
    if (is_total(row)) {
        return;
    }
    /* Rows that were skipped describe the total only until one was measured. */
    if (is_measured(row) || total->measured == 0) {
        merge(&total->row, row, is_measured(row) ? total->measured == 0 : total->job_rows == 0);
    }
    total->job_rows++;
    total->failed += row->verdict == ROW_FAILED;
    if (is_measured(row)) {
        total->measured++;
        total->bytes += row->bytes * row->passes;
        total->flags |= flags_of(row);
    }
}

void rank_total_finish(struct rank_total *total, const struct series *intervals) {
    struct row *row = &total->row;
    row->rank = NAN;
    SET_TEXT(row->on, "all-ranks");
    SET_TEXT(row->joined, "all-ranks");
    if (total->failed > 0 || total->measured == 0) {
        set_obstacle(row, total->failed > 0
                              ? &(struct error){CAUSE_FAULT, "a rank failed"}
                              : &(struct error){CAUSE_UNAVAILABLE, "no rank could run it"});
        return;
    }
    set_figure(row, total->bytes, intervals, total->flags);
    if (total->measured < total->job_rows) {
        NOTE(row, "%d of %d jobs ran", total->measured, total->job_rows);
    }
}
