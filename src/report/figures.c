#include "report/figures.h"

#include "job/job.h"

#include <math.h>

/* A copy up to this size takes microseconds, most of which may be the fixed cost of the call. */
static const double small_copy_bytes = MIB;

static bool differ(double one, double other) {
    return fabs(one / other - 1) > 1e-6;
}

/* A kernel counts what it reads and what it writes, so `copy` counts twice what crosses its link.
 * This is the link's share; NaN unless the job has just one link, and that is a GPU's. */
static double link_share(const struct row *job) {
    const struct places *from = side_places(job, SIDE_FROM);
    const struct places *to = side_places(job, SIDE_TO);
    const bool near_gpu = is_gpu(runner_of(job)) || is_gpu(from->at[0]) || is_gpu(to->at[0]);
    /* A row has no link_gbps if a cache may serve it. It is still read beside rows that have. */
    const enum reach reach = reach_of(job);
    if (isnan(job->link_gbps) && has_finding(job, FOUND(IN_CACHE)) &&
        (reach == REACH_HOST_LINK || reach == REACH_PEER_LINK) &&
        kernel_of(job)->shape == SHAPE_STORE) {
        const bool reads_over_it = from->count > 0 && are_apart(from->at[0], runner_of(job));
        return (reads_over_it ? kernel_of(job)->inputs : 1.0) / array_count(kernel_of(job));
    }
    return near_gpu && from->count <= 1 && to->count <= 1 ? job->link_gbps / job->gbps : NAN;
}

/* A total's own link_gbps is that of its busiest link alone, and a table wants all of them. */
static double link_share_of_point(const struct point *point) {
    double share = link_share(point->job);
    for (int j = 0; j < point->job_count && is_total(point->row); j++) {
        const double other = link_share(point->jobs[j]);
        share = isnan(other) || differ(share, other) ? NAN : share;
    }
    return share;
}

static void add_rates(struct figures *figures, const struct point *point) {
    const struct row *row = point->row;
    const double share = link_share_of_point(point);
    double *value = figures->value;
    figures->leads_with_link = !isnan(share) && !isnan(point->job->link_gbps);
    value[is_total_of_ranks(row) ? RANKS_TOTAL : LEAD] = row->gbps * (isnan(share) ? 1 : share);
    value[BEST] = row->gbps_best * (isnan(share) ? 1 : share);
    value[KERNEL_RATE] = row->gbps;
    value[LINK_RATE] = isnan(share) ? row->link_gbps : NAN;
    value[isnan(row->link_gbps) ? OF_PEAK : OF_LINK_PEAK] = row->peak_percent;
    value[ACCESSES] = row->accesses_per_second;
}

static bool has_fixed_cost(const struct row *job) {
    const bool is_copy = kernel_of(job)->kind->gpu_method == GPU_COPY_ENGINE;
    return job->asked[AXIS_LAUNCH] > LAUNCH_FUSED ||
           (job->asked[AXIS_LAUNCH] == LAUNCH_FUSED && varies(job, AXIS_LAUNCH)) ||
           (is_copy && job->asked[AXIS_SIZE] != AUTO && job->array_bytes <= small_copy_bytes);
}

struct figures figures_of(const struct point *point) {
    const struct row *row = point->row;
    const struct row *job = point->job;
    struct figures figures = {.unit = is_part(row) ? "verdict"
                                      : in_ns(row) ? "ns"
                                                   : "GB/s",
                              .in_ns = in_ns(row)};
    double *value = figures.value;
    for (int i = 0; i < FIGURES; i++) {
        value[i] = NAN;
    }
    if (!is_measured(row)) {
        static const char *const verdicts[] = {[PART_OK] = "ok",
                                               [PART_UNKNOWN] = "UNKNOWN",
                                               [PART_FAULTY] = "FAULTY",
                                               [PART_MISSING] = "MISSING"};
        figures.word = is_part(row)                ? verdicts[row->verdict]
                       : row->status == ROW_FAILED ? "failed"
                                                   : "skipped";
        return figures;
    }
    if (figures.in_ns) {
        value[LEAD] = row->latency_ns;
        value[BEST] = row->latency_ns * row->gbps / row->gbps_best;
        value[LOAD_RATE] = point->load != NULL ? point->load->gbps : is_under_load(row) ? 0 : NAN;
    } else {
        add_rates(&figures, point);
    }
    /* A total's time is that of a whole sample. */
    value[PASS_TIME] = is_total(row) ? NAN : 1e6 * row->seconds;
    value[SPREAD] = row->spread_percent;
    /* A size or a count that was typed or varied is in the labels. */
    value[ARRAY_BYTES] =
        job->asked[AXIS_SIZE] <= 0 || job->size_percent > 0 ? job->array_bytes : NAN;
    value[THREADS] = varies(job, AXIS_THREADS) || in_ns(job) ? NAN : job->threads;
    for (int i = 0; i < FIGURES; i++) {
        const bool tells = i == KERNEL_RATE   ? differ(value[i], value[LEAD])
                           : i == LINK_RATE   ? differ(value[i], value[LEAD])
                           : i == PASS_TIME   ? has_fixed_cost(job) && isnan(value[ACCESSES])
                           : i == ARRAY_BYTES ? varies(job, AXIS_SIZE)
                                              : true;
        figures.telling |= (unsigned)(tells && !isnan(value[i])) << i;
    }
    return figures;
}

finding_set flags_of(const struct point *point, const struct row *gravest) {
    finding_set flags = gravest->findings | (point->load != NULL ? point->load->findings : 0);
    /* Among many ranks, one is always noisy. */
    if (point->of_any_rank) {
        flags &= FINDINGS_THAT(separates) | FOUND(OVERSUBSCRIBED) | FOUND(DRIFT) | FOUND(CUT_SHORT);
    }
    /* That a level's arrays are in a cache is no news. */
    if (level_of_size(point->job->asked[AXIS_SIZE]) > 0) {
        flags &= ~FOUND(IN_CACHE);
    }
    return is_part(gravest) ? 0 : flags & FINDINGS_THAT(is_flag);
}

struct phrase figure_text(double figure) {
    const int decimals = figure < 0.9995 ? 3 : figure < 99.995 ? 2 : figure < 9999.95 ? 1 : 0;
    struct phrase phrase;
    SET_TEXT(phrase.text, figure < 0.01 ? "%.*g" : "%.*f", figure < 0.01 ? 2 : decimals, figure);
    return phrase;
}

static struct phrase percent_text(double percent) {
    struct phrase phrase = {">999%"};
    if (percent < 999.5) {
        SET_TEXT(phrase.text, "%.*f%%", percent < 99.95, percent);
    }
    return phrase;
}

static struct phrase scaled_text(double count) {
    static const char *const prefixes[] = {"", " k", " M", " G"};
    int power = 0;
    for (; count >= 1000 && power + 1 < COUNT_OF(prefixes); power++) {
        count /= 1000;
    }
    struct phrase phrase = figure_text(count);
    APPEND(phrase.text, "%s", prefixes[power]);
    return phrase;
}

struct phrase whole_text(double count) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%.0f", count);
    return phrase;
}

struct phrase size_text(double bytes) {
    return byte_text((uint64_t)bytes);
}

enum { LISTS = IN_LIST | IN_VERBOSE, CELLS = LISTS | PER_PLACE | PER_WAY };

const struct figure_column figure_columns[] = {
    {ARRAY_BYTES, "array size", size_text, LISTS, .rule = MOST},
    {LOAD_RATE, "load GB/s", figure_text, CELLS, .rule = LEAST},
    {LEAD, NULL, figure_text, CELLS, .rule = WORST},
    {LEAD, NULL, figure_text, TYPICAL, .rule = MEDIAN},
    {LEAD, "jobs", whole_text, IN_RANKS, .rule = HOW_MANY},
    {LEAD, NULL, figure_text, IN_RANKS, LEAST, .rule_name = "min"},
    {LEAD, NULL, figure_text, IN_RANKS, MEDIAN, .rule_name = "median"},
    {LEAD, NULL, figure_text, IN_RANKS, MOST, .rule_name = "max"},
    {LOAD_RATE, "GB/s", figure_text, IN_RANKS, MEDIAN, .rule_name = "each load"},
    {RANKS_TOTAL, NULL, figure_text, IN_RANKS, MEDIAN, .rule_name = "all ranks"},
    {KERNEL_RATE, "kernel GB/s", figure_text, LISTS, .dispensable = 3},
    {LINK_RATE, "link GB/s", figure_text, LISTS, .rule = LEAST},
    {PASS_TIME, "us/pass", figure_text, LISTS | PER_WAY | AFTER_PLACES, MOST, .rule_name = "max"},
    {ACCESSES, "accesses/s", scaled_text, LISTS | PER_WAY | AFTER_PLACES, LEAST,
     .rule_name = "min"},
    {BEST, "best", figure_text, IN_VERBOSE, .rule = MOST},
    {SPREAD, "spread", percent_text, LISTS | AFTER_PLACES | AFTER_WAYS, MOST, "max", 2},
    {OF_PEAK, "of peak", percent_text, LISTS | AFTER_PLACES, LEAST, "min", 1},
    {OF_LINK_PEAK, "of link peak", percent_text, LISTS | AFTER_PLACES, LEAST, "min", 1},
    {.text = NULL},
};
