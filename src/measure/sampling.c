/* The one sampling loop. */
#include "job/job.h"
#include "kernels/verify.h"
#include "measure/measure.h"

#include <math.h>
#include <string.h>

static const double telemetry_load_seconds = 10e-3;
static const double long_pass_seconds = 20e-3;
/* A later pass overwrites what an earlier one stored wrongly, so a long case is checked this often.
 */
static const double stretch_seconds = 2;
/* A signal that comes after this much sampling leaves a row. */
static const double worth_keeping_seconds = 1;
enum { MOST_TIMED_SAMPLES_KEPT = 8192 };
static const double longest_warm_up_seconds = 0.15;
static const double divided_spread = 0.15;
/* The largest meshes take about 60 ns, and no server's memory is as near as this. */
static const double slowest_l3_ns = 75;

/* Whatever went wrong may have changed the inputs, so no other case must take them over. */
static void distrust_all_inputs(struct measurement *m) {
    for (int j = 0; j < m->opened; j++) {
        distrust_inputs(&m->tasks[j]);
    }
}

/* After an error this rank runs nothing more, but still meets the others wherever they wait. */
static void go_on_if(struct measurement *m, bool ok) {
    if (!ok) {
        m->running = 0;
        distrust_all_inputs(m);
    }
}

static bool warm_caches(struct group *group, double pass_seconds, struct error *error) {
    const struct task *task = group->at[0].task;
    const struct kernel_kind *kind = task->job->kernel->kind;
    const double passes = kind->warm_up_passes != NULL ? kind->warm_up_passes(task->job) : 0;
    group->at[0].request.passes =
        allowed_passes(task, fmin(passes, longest_warm_up_seconds / pass_seconds));
    struct timing timing;
    return passes == 0 || take_sample(group, &timing, error);
}

static bool tune(struct measurement *m, struct task *task, struct error *error) {
    struct group group = {.at[0].task = task, .count = 1};
    if (task->job->twin != NULL) {
        group.at[group.count++].task = &m->tasks[task->job->twin - m->bench->jobs];
    }
    struct estimate estimate = {0};
    m->tuned_at = now_seconds();
    bool ok = task->job->is_load ? tune_load(m, task, error)
                                 : choose_variant(&group, &estimate, error) &&
                                       warm_caches(&group, estimate.pass_seconds, error);
    m->warm = estimate.from_trials && estimate.pass_seconds > long_pass_seconds;
    for (int i = 0; i < group.count; i++) {
        const ptrdiff_t j = group.at[i].task - m->tasks;
        m->pass_estimate[j] = estimate.pass_seconds;
        m->samples.job[j].variant = m->tasks[j].variant;
    }
    return ok;
}

static bool open_tasks(struct measurement *m, struct error *error) {
    struct task *const end = m->tasks + m->bench->job_count;
    for (struct task *task = m->tasks; task < end; task++) {
        *task = (struct task){.job = &m->bench->jobs[m->opened++]};
        if (!task->job->executor->open(task, error)) {
            return false;
        }
    }
    return true;
}

static bool fill_and_tune(struct measurement *m, struct error *error) {
    struct task *const end = m->tasks + m->running;
    bool ok = true;
    for (struct task *task = m->tasks; task < end && ok; task++) {
        ok = fill_inputs(task, error);
    }
    for (struct task *task = m->tasks; task < end && ok; task++) {
        ok = (task->job->twin != NULL && task->job->index_on_processor > 0) || tune(m, task, error);
    }
    return ok;
}

static void gather_tasks(struct measurement *m, struct group *group) {
    group->count = m->running;
    group->wait_for_others = NULL;
    group->observers = NULL;
    for (int j = 0; j < m->running; j++) {
        group->at[j] = (struct sample){
            .task = &m->tasks[j], .request = {.passes = m->samples.job[j].passes, .slices = 1}};
        if (m->tasks[j].job->is_load) {
            group->at[j].request.mode = RUN_AS_LOAD;
            group->at[j].request.pace = m->paced ? pace_of(m, &m->tasks[j]) : 0;
        }
    }
}

/* On all ranks at once. A rank with nothing to run has an interval of 0. */
static struct timing sample_case(struct measurement *m, struct group *group) {
    struct timing timing;
    gather_tasks(m, group);
    group->wait_for_others = m->ranks->barrier;
    go_on_if(m, take_sample(group, &timing, &m->samples.error));
    return m->running > 0 ? timing : (struct timing){0, NAN, NAN};
}

/* The first jobs of a case. The rest are their loads, which last as long as they do. */
static int count_timed_jobs(const struct measurement *m) {
    return m->running > 0 && m->bench->jobs[0].partner != NULL ? m->running / 2 : m->running;
}

/* A load moves in chunks, so a sample must hold several however light the load is. */
static double seconds_for_load(const struct measurement *m, int j) {
    const double pace = m->paced ? pace_of(m, &m->tasks[j]) : 0;
    const double bytes_per_second = pace * (double)array_bytes(m->tasks[j].job);
    return pace > 0 ? fmin((double)MIB / bytes_per_second, 1) : 0;
}

/* Gives every job, on every rank, the passes that fill about the same interval. */
static void balance_passes(struct measurement *m) {
    struct {
        double slowest, minus_fastest, target, crowded, signal;
    } all = {.minus_fastest = -INFINITY, .signal = *m->signal};
    for (int j = 0; j < count_timed_jobs(m); j++) {
        const struct job *job = &m->bench->jobs[j];
        all.crowded += job->processor.oversubscribed && m->ranks->local_count > 1;
        all.slowest = fmax(all.slowest, m->pass_estimate[j]);
        all.minus_fastest = fmax(all.minus_fastest, -m->pass_estimate[j]);
        all.target = fmax(all.target, sample_seconds(job, m->pass_estimate[j]));
    }
    for (int j = count_timed_jobs(m); j < m->running; j++) {
        all.target = fmax(all.target, seconds_for_load(m, j));
    }
    AGREE(m->ranks, all);
    m->samples.stopped_by = (int)all.signal;
    m->crowded = all.crowded > 0;
    m->long_passes = all.slowest > long_pass_seconds;
    const struct sampling *sampling = &m->bench->sampling;
    const double longest = sampling->window_seconds > 0 ? sampling->window_seconds / 20 : INFINITY;
    double target = fmax(all.target, fmin(fmin(sampling->seconds / 1000, 0.1), longest));
    /* Passes are whole, so unequal jobs need several each to end close together. */
    if (all.slowest > -1.05 * all.minus_fastest) {
        target = fmax(target, fmin(8 * all.slowest, 0.15));
    }
    for (int j = 0; j < count_timed_jobs(m); j++) {
        const double whole_passes = fmax(1, round(target / all.slowest)) * all.slowest;
        m->samples.job[j].passes = allowed_passes(&m->tasks[j], whole_passes / m->pass_estimate[j]);
    }
}

static bool runs_with_others(const struct measurement *m) {
    return m->ranks->count > 1 || m->bench->job_count > 1;
}

/* Discarded samples, which set the passes of the timed ones. */
static void warm_up(struct measurement *m, int rounds) {
    balance_passes(m);
    for (int round = 0; round < rounds && m->samples.stopped_by == 0; round++) {
        struct group group;
        (void)sample_case(m, &group);
        for (int j = count_timed_jobs(m); j < m->running && !m->paced; j++) {
            note_unthrottled_rate(m, &group.at[j]);
        }
        for (int j = 0; j < count_timed_jobs(m); j++) {
            const double seen = fmax(group.at[j].result.seconds, 1e-9) / group.at[j].request.passes;
            /* One interrupted sample must not make all the others short. */
            m->pass_estimate[j] =
                runs_with_others(m) && round == 0 ? seen : fmin(seen, m->pass_estimate[j]);
        }
        balance_passes(m);
    }
}

/* The first samples run the loads unthrottled, to learn their full rate. That makes each hop of the
 * chase many times slower, above all over a link, so those samples settle on few hops. Beside a
 * light load the hops are fast again, and so few would be over before the load had begun. So the
 * chase then starts again from its time without a load. */
static void warm_up_under_load(struct measurement *m, int64_t percent) {
    double idle[MAX_JOBS];
    memcpy(idle, m->pass_estimate, sizeof idle);
    warm_up(m, 3);
    m->paced = true;
    if (percent > 0 && percent < 100) {
        memcpy(m->pass_estimate, idle, sizeof idle);
        warm_up(m, 2);
    }
}

void measure_open(struct measurement *m, const struct bench_case *bench, const struct ranks *ranks,
                  const atomic_int *signal) {
    *m = (struct measurement){bench, ranks, signal, .samples.error = bench->skip};
    m->running = can_run(bench) && open_tasks(m, &m->samples.error) ? bench->job_count : 0;
    go_on_if(m, provide_buffers(m->tasks, m->running, &m->samples.error));
    /* Pages that may go to any node are touched only after this, or they could fill the node of
     * another rank's bound ones, and that rank would be killed. */
    ranks->barrier();
    /* Linux walks every page to say where they are. Those that it has just bound need no first
     * look. */
    go_on_if(m, fill_and_tune(m, &m->samples.error) && locate_pages(m, false, &m->samples.error));
    /* What was asked counts, so that all ranks agree. */
    const struct value *percent = bench->value[AXIS_LOAD_PERCENT];
    if (percent != NULL) {
        warm_up_under_load(m, percent->number);
    } else {
        /* Jobs slow each other, so together it takes two rounds. */
        warm_up(m, runs_with_others(m) ? 2 : !m->warm);
    }
}

static bool wants_more(const struct measurement *m, double elapsed, double share) {
    for (int j = 0; j < count_timed_jobs(m); j++) {
        const struct job_samples *job = &m->samples.job[j];
        /* Beside one that is wrong, the others still owe their full time. */
        if (job->wrong.cause == CAUSE_NONE &&
            !has_enough(&m->sampling, &m->bench->jobs[j], &job->whole.pass_seconds.kept, elapsed,
                        share)) {
            return true;
        }
    }
    return false;
}

/* The checks of its turns add about half. */
double expected_seconds(const struct measurement *m) {
    const double each = m->samples.job[0].passes * m->pass_estimate[0];
    const double asked = (double)m->sampling.samples;
    return m->running > 0 ? 1.5 * each * (asked > 0 ? asked : most_samples(m->bench->jobs, each))
                          : 0;
}

/* Every turn gets as many samples, or the fast ones would outvote the slow. Only the longest
 * passes have fewer samples than there are turns. */
static void settle_samples(struct measurement *m, double share) {
    const double count = (double)m->samples.intervals.count;
    const double most = m->running > 0 ? most_samples(m->bench->jobs, m->elapsed / count) : 0;
    const double each_turn = fmin(count, ceil(most * share - 0.25));
    const double all = most * share < 1 ? most : round(each_turn / share);
    m->sampling.samples = (int64_t)most_on_any_rank(m->ranks, all);
    /* One long interruption makes all samples seem long, and then the first turn has had enough. */
    m->samples.unfinished = m->samples.intervals.count < m->sampling.samples;
}

bool is_divided(const struct measurement *m) {
    return summarise_log(&m->samples.job[0].whole.pass_seconds).spread > divided_spread;
}

static void record(struct measurement *m, struct sample_log *log, double value) {
    log->by_duration = m->bench->sampling.seconds > 0;
    const int most_kept = log->by_duration ? MOST_TIMED_SAMPLES_KEPT : MAX_SAMPLES;
    go_on_if(m, log_add(log, value, most_kept) || OUT_OF_MEMORY(&m->samples.error));
}

static void record_job(struct measurement *m, struct timings *timings,
                       const struct sample *sample) {
    struct sample_log *log = &timings->pass_seconds;
    record(m, log, pass_seconds_of(sample));
    /* A load's sample lasts as long as its chase's, however little it gets done. */
    log->by_duration &= !sample->task->job->is_load;
    const double weight = log->by_duration ? pass_seconds_of(sample) : 1;
    timings->weight += weight;
    timings->starved_weight += sample->result.starved ? weight : 0;
    timings->starved = llround((double)log->count * timings->starved_weight / timings->weight);
}

/* Windows end at whole intervals from the start, whichever sample happens to cross that time. */
static void close_window_if_due(struct measurement *m, double elapsed) {
    const struct sampling *sampling = &m->bench->sampling;
    if (sampling->window_seconds > 0) {
        const double windows = elapsed / sampling->window_seconds;
        const double ended = m->samples.unfinished ? floor(windows) : ceil(windows);
        /* Ranks pass the end at different samples, and the last window waits for the slowest. */
        const bool is_last = ended * sampling->window_seconds > (1 - 1e-9) * sampling->seconds;
        if (ended > m->windows_ended && !(is_last && m->samples.unfinished)) {
            m->samples.window_end = fmin(ended * sampling->window_seconds, sampling->seconds);
            m->windows_ended = ended;
        }
    }
}

/* Ranks that share a processor take turns and each times only its own, so the interval is that of
 * the whole machine. */
static double local_interval(const struct ranks *ranks, struct timing mine) {
    struct timing all[ranks->local_count];
    ranks->share_locally(&mine, sizeof mine, all);
    for (int rank = 0; rank < ranks->local_count; rank++) {
        mine.host_start = fmin(mine.host_start, all[rank].host_start);
        mine.host_end = fmax(mine.host_end, all[rank].host_end);
    }
    return fmax(mine.interval, mine.host_end - mine.host_start);
}

/* Returns the seconds since the start of the sampling, as all ranks agree on them. */
static double sample_stretch(struct measurement *m, double share) {
    struct case_samples *samples = &m->samples;
    double timed = 0;
    struct {
        double interval, more, more_now, signal, elapsed;
    } all = {0};
    do {
        struct group group;
        const struct timing timing = sample_case(m, &group);
        record(m, &samples->intervals, timing.interval);
        for (int j = 0; j < m->running; j++) {
            record_job(m, &samples->job[j].whole, &group.at[j]);
            if (m->bench->sampling.window_seconds > 0) {
                record_job(m, &samples->job[j].window, &group.at[j]);
            }
            samples->job[j].ungated = group.at[j].result.ungated;
            samples->job[j].chaser = group.at[j].result.chaser;
        }
        all.interval = m->crowded ? local_interval(m->ranks, timing) : timing.interval;
        all.elapsed = now_seconds() - m->start;
        all.more = wants_more(m, all.elapsed, 1);
        all.more_now = share != 1 ? wants_more(m, all.elapsed, share) : all.more;
        all.signal = *m->signal;
        AGREE(m->ranks, all);
        record(m, &samples->rank_intervals, all.interval);
        samples->stopped_by = (int)all.signal;
        samples->unfinished = all.more > 0;
        timed += all.interval;
        close_window_if_due(m, all.elapsed);
    } while (all.more_now > 0 && samples->stopped_by == 0 && samples->window_end == 0 &&
             fmax(timed, all.elapsed - m->elapsed) < stretch_seconds);
    return all.elapsed;
}

/* In a sample of its own after the check, so that asking cannot disturb a timed one. */
static bool read_telemetry_under_load(struct measurement *m, struct error *error) {
    struct group group;
    gather_tasks(m, &group);
    bool wanted = false;
    for (int j = 0; j < m->running; j++) {
        const struct job *job = m->tasks[j].job;
        const double passes = telemetry_load_seconds / m->pass_estimate[j];
        const double least = is_loaded(job) ? group.at[j].request.passes : 0;
        group.at[j].request.passes = allowed_passes(&m->tasks[j], fmax(passes, least));
        m->samples.job[j].telemetry = UNKNOWN_TELEMETRY;
        /* A job that is alone runs its kernel from its search on. Others wait for each other's. */
        m->samples.job[j].telemetry.loaded_since = m->shares_arrays      ? now_seconds()
                                                   : runs_with_others(m) ? m->start
                                                                         : m->tuned_at;
        wanted |= job->executor->observe != NULL && job->machine->driver[0] != '\0';
    }
    group.observers = m->samples.job;
    struct timing timing;
    while (wanted && !m->bench->sampling.no_telemetry) {
        if (!take_sample(&group, &timing, error)) {
            return false;
        }
        wanted = false;
        for (int j = 0; j < m->running; j++) {
            wanted |= m->samples.job[j].telemetry.again;
        }
    }
    return true;
}

static void forget_timings(struct timings *timings) {
    log_free(&timings->pass_seconds);
    *timings = (struct timings){.starved = 0};
}

static void forget_window(struct measurement *m) {
    for (int j = 0; j < m->bench->job_count; j++) {
        forget_timings(&m->samples.job[j].window);
    }
    m->samples.window_end = 0;
}

static void forget_samples(struct measurement *m) {
    forget_window(m);
    for (struct job_samples *job = m->samples.job; job < m->samples.job + m->bench->job_count;
         job++) {
        forget_timings(&job->whole);
        job->wrong.cause = CAUSE_NONE;
    }
    log_free(&m->samples.intervals);
    log_free(&m->samples.rank_intervals);
}

void measure_start(struct measurement *m) {
    forget_samples(m);
    m->sampling = m->bench->sampling;
    m->samples.in_turns = false;
    m->start = NAN;
    m->elapsed = m->windows_ended = 0;
}

/* Other cases have used the buffers and the caches since its last turn. */
static void take_over(struct measurement *m) {
    for (int j = 0; j < m->running; j++) {
        go_on_if(m, fill_inputs(&m->tasks[j], &m->samples.error));
    }
    if (!m->long_passes) {
        struct group group;
        (void)sample_case(m, &group);
    }
}

static bool check_tasks(struct measurement *m) {
    bool right = true;
    for (int j = 0; j < m->running; j++) {
        struct error *wrong = &m->samples.job[j].wrong;
        if (wrong->cause == CAUSE_NONE && m->tasks[j].job->is_load) {
            check_load(m, &m->tasks[j]);
        } else if (wrong->cause == CAUSE_NONE) {
            (void)check_results(&m->tasks[j], wrong);
        }
        right &= wrong->cause == CAUSE_NONE;
    }
    if (!right) {
        distrust_all_inputs(m);
    }
    return right;
}

/* A chase takes milliseconds to come back to a line. In that time other work, above all other
 * guests of a hypervisor, can evict it from a shared cache, and the figure is then memory's. */
static bool check_level(const struct measurement *m, struct error *error) {
    const struct job *job = m->bench->jobs;
    if (m->running == 0 || asked_level(job) != 3 || measures_rate(job) || is_loaded(job)) {
        return true;
    }
    const double ns =
        summarise_log(&m->samples.job->whole.pass_seconds).median / HOPS_PER_PASS * 1e9;
    return ns < slowest_l3_ns ||
           UNAVAILABLE(
               error,
               "a hop took %.0f ns, too long for an L3; other work may be evicting the chase", ns);
}

bool measure_stretch(struct measurement *m, double share) {
    struct case_samples *samples = &m->samples;
    const bool is_first = isnan(m->start);
    if (m->shares_arrays && !is_first &&
        most_on_any_rank(m->ranks, wants_more(m, m->elapsed, share)) == 0) {
        return false;
    }
    if (samples->window_end > 0) {
        forget_window(m);
    }
    if (m->shares_arrays) {
        take_over(m);
    }
    for (int j = 0; j < m->running; j++) {
        /* Between turns, a right sum is check enough. A long case has its inputs compared too. */
        m->tasks[j].terms = m->shares_arrays ? m->tasks[j].terms : 0;
        go_on_if(m, poison_outputs(&m->tasks[j], &samples->error));
    }
    /* A GPU's gate would expire while it waited for a rank that is still poisoning. */
    m->ranks->barrier();
    /* The time of other cases' turns does not count. */
    m->start = is_first || m->shares_arrays ? now_seconds() - m->elapsed : m->start;
    m->elapsed = samples->stopped_by == 0 ? sample_stretch(m, share) : 0;
    if (samples->stopped_by != 0 && m->elapsed < worth_keeping_seconds) {
        return false;
    }
    samples->in_turns |= share < 1;
    if (share < 1 && m->sampling.samples == 0) {
        settle_samples(m, share);
    }
    const bool is_last = !samples->unfinished || samples->stopped_by != 0;
    /* Pages that have left skip the row, which must not hide wrong data. */
    if (check_tasks(m) && (is_last || samples->window_end > 0 || now_seconds() > m->locate_again)) {
        go_on_if(m, locate_pages(m, true, &samples->error) && check_level(m, &samples->error));
    }
    if (is_first || is_last || !m->shares_arrays) {
        go_on_if(m, read_telemetry_under_load(m, &samples->error));
    }
    return true;
}

void measure_close(struct measurement *m) {
    if (m->bench == NULL) {
        return; /* the run stopped before it was opened */
    }
    forget_samples(m);
    for (int j = 0; j < m->opened; j++) {
        m->tasks[j].job->executor->close(&m->tasks[j]);
    }
    m->bench = NULL;
}
