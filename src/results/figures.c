#include "results/figures.h"

#include "job/job.h"

#include <math.h>

static const double noisy_spread = 0.05;

void set_figure(struct row *row, double bytes, const struct sample_log *seconds) {
    const struct summary summary = summarise_log(seconds);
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

void set_peak(struct row *row, struct link_traffic link, double memory_peak_gbps) {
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
        row->peak_gbps = link.bytes > 0 || is_gpu(runner_of(row)) ? row->peak_gbps : NAN;
    }
}

void set_cause(struct row *row, const struct error *error) {
    row->context.cause = error->cause;
    row->findings = 0;
    SET_TEXT(row->notes, "%s", error->text);
}

double memory_peak(const struct job *job) {
    if (job->in_cache || !measures_rate(job)) {
        return NAN;
    }
    if (!is_gpu(job->on)) {
        return job->processor.peak_gbps;
    }
    return has_remote_array(job) ? NAN : job->machine->gpus[job->on.index].peak_gbps;
}

double accesses_per_pass(const struct job *job) {
    double granules = is_random(job) ? 0 : NAN;
    for (int segment = 0; segment < job->segments; segment++) {
        granules += (double)granules_in_segment(job, segment);
    }
    return granules;
}
