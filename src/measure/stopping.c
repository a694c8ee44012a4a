/* When a job has enough samples. */
#include "job/job.h"
#include "measure/measure.h"

#include <math.h>

enum { USUAL_SAMPLES = 5, FEWEST_SAMPLES = 3, PLENTY_OF_SAMPLES = 200 };
static const double long_seconds = 0.75;

/* How long a median that is not steady is waited for. */
static double patience_seconds(const struct job *job) {
    /* A curve has many points, and each is read together with its neighbours. */
    if (is_loaded(job)) {
        return 0.06;
    }
    /* Latency, and the host's cost of a launch, drift by more between runs than samples could take
     * off. */
    if (!measures_rate(job) || launches_each_pass(job)) {
        return 0.1;
    }
    /* A CPU shares its memory with whatever else runs, and takes longer to show its median. Waiting
     * longer still gains little, since what is left changes over seconds. */
    return is_gpu(job->on) ? 0.2 : 0.3;
}

bool has_enough(const struct sampling *sampling, const struct job *job,
                const struct series *samples, double elapsed, double share) {
    /* What it would have at the end, if it went on like this. */
    const double count = samples->count / share + 1e-9;
    const double seconds = elapsed / share;
    if (sampling->samples > 0) {
        return count >= sampling->samples;
    }
    if (sampling->seconds > 0) {
        return seconds >= sampling->seconds;
    }
    /* The standard error of a median is about the interquartile range over the root of the count.
     */
    const double error = summarise(samples->values, samples->count).spread / sqrt(count);
    const bool exact = count >= 9 && error < 0.0005;
    const bool steady = count >= 25 && error < 0.002;
    const bool plenty = count >= PLENTY_OF_SAMPLES;
    const bool out_of_patience = count >= USUAL_SAMPLES && seconds > patience_seconds(job);
    const bool long_passes = count >= FEWEST_SAMPLES && seconds > long_seconds;
    return exact || steady || plenty || out_of_patience || long_passes;
}

double most_samples(const struct job *job, double each) {
    const double usual = fmax(ceil(patience_seconds(job) / each), USUAL_SAMPLES);
    return fmin(fmin(usual, PLENTY_OF_SAMPLES), fmax(ceil(long_seconds / each), FEWEST_SAMPLES));
}
