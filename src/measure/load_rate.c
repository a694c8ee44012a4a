/* The load beside a chase: its variant, its unthrottled rate, and its pace in each sample. */
#include "job/job.h"
#include "kernels/verify.h"
#include "measure/measure.h"

#include <math.h>

enum { RATES_KEPT = 33 };

/* The points of a curve have the same load but for its percentage. They search for its variant
 * once, and pool what they see of its unthrottled rate, so that all their percentages refer to the
 * same rate. */
static struct curve {
    struct job load;
    struct variant variant;
    double rates[RATES_KEPT]; /* passes per second; the latest ones */
    int seen;
} curves[MAX_JOINED];

/* Loads follow their chases in a case, so a position there names one processor's curve. */
static struct curve *curve_of(const struct measurement *m, const struct task *task) {
    return &curves[task->job->partner - m->bench->jobs];
}

static bool continues(const struct curve *curve, const struct job *load, int jobs_in_case) {
    static int jobs_before[MAX_JOINED];
    const bool same_jobs = jobs_before[curve - curves] == jobs_in_case;
    jobs_before[curve - curves] = jobs_in_case;
    return same_jobs && curve->load.elements == load->elements &&
           are_alike(&curve->load, load, 1U << AXIS_LOAD_PERCENT);
}

bool tune_load(struct measurement *m, struct task *task, struct error *error) {
    struct curve *curve = curve_of(m, task);
    if (continues(curve, task->job, m->bench->job_count)) {
        task->variant = curve->variant;
        return task->job->executor->select(task, &task->max_passes, error);
    }
    *curve = (struct curve){.seen = 0};
    struct group group = {.at[0].task = task, .count = 1};
    if (!choose_variant(&group, &(struct estimate){0}, error)) {
        return false;
    }
    *curve = (struct curve){*task->job, task->variant, .seen = 0};
    return true;
}

void note_unthrottled_rate(struct measurement *m, const struct sample *sample) {
    struct curve *curve = curve_of(m, sample->task);
    curve->rates[curve->seen++ % RATES_KEPT] = 1 / pass_seconds_of(sample);
}

double pace_of(const struct measurement *m, const struct task *task) {
    const struct curve *curve = curve_of(m, task);
    const int64_t percent = task->job->asked[AXIS_LOAD_PERCENT];
    const double unthrottled = summarise(curve->rates, MIN(curve->seen, RATES_KEPT)).median;
    return percent < 100 ? unthrottled * (double)percent / 100 : 0;
}

/* Only whole passes can be checked, so what is left of the last one is done outside any timing. */
static bool finish_pass(struct task *task, struct error *error) {
    struct group group = {.at[0] = {.task = task, .request = {.mode = FINISH_LOAD, .slices = 1}},
                          .count = 1};
    struct timing timing;
    const struct evidence *evidence = &task->evidence;
    return take_sample(&group, &timing, error) &&
           (fabs(evidence->progress - (double)evidence->passes) < 1e-6 * evidence->progress ||
            FAULT(error, "the load claimed %.9g passes, and ran %.0f", evidence->progress,
                  (double)evidence->passes));
}

void check_load(struct measurement *m, struct task *task) {
    struct error *wrong = &m->samples.job[task - m->tasks].wrong;
    if (!finish_pass(task, wrong) || !check_results(task, wrong)) {
        set_error(&m->samples.job[task->job->partner - m->bench->jobs].wrong, CAUSE_FAULT,
                  "its load failed: %.200s", wrong->text);
    }
}
