#include "measure/measure.h"

#include "measure/pool.h"
#include "measure/search.h"

#include <math.h>

static const double telemetry_load_seconds = 10e-3;
static const double long_pass_seconds = 20e-3;
static const double chase_warm_up_seconds = 0.15;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `j` is declared
#define FOR_EACH_JOB(j, bench) for (int j = 0; (j) < (bench)->job_count && can_run(bench); (j)++)

static void locate_pages(struct job *job, struct error *error) {
    FOR_EACH_BUFFER(job, array, part) {
        struct buffer *buffer = job->array[array][part];
        if (buffer->kind->locate != NULL && !buffer->kind->locate(buffer, job, error)) {
            return;
        }
    }
}

static void enlist(struct run_group *group, struct measurement *m, struct job *job) {
    group->jobs[group->count] = job;
    group->evidence[group->count++] = &m->evidence[job - m->bench->jobs];
}

static struct run_group whole_case(struct measurement *m) {
    struct run_group group = {.count = 0};
    FOR_EACH_JOB(j, m->bench) {
        enlist(&group, m, &m->bench->jobs[j]);
    }
    return group;
}

/* A cache holds its share of a chase only after a few laps. */
static bool warm_chase(const struct run_group *alone, double pass_seconds, struct error *error) {
    struct job *job = alone->jobs[0];
    if (job->kernel->shape != SHAPE_LATENCY || !job->in_cache) {
        return true;
    }
    const double laps = 3.0 * (double)touched_elements(job) / HOPS_PER_PASS;
    double interval = 0;
    job->run.passes = allowed_passes(job, fmin(laps, chase_warm_up_seconds / pass_seconds));
    return run_together(alone, &interval, error);
}

static void tune(struct measurement *m, struct job *job) {
    struct error *error = &m->bench->obstacle;
    struct run_group group = {.count = 0};
    enlist(&group, m, job);
    if (job->twin != NULL) {
        enlist(&group, m, job->twin);
    }
    struct estimate estimate = {0};
    if (choose_variant(&group, &estimate, error) &&
        warm_chase(&group, estimate.pass_seconds, error)) {
        m->warm = estimate.from_trials && estimate.pass_seconds > long_pass_seconds;
        for (int i = 0; i < group.count; i++) {
            m->pass_estimate[group.jobs[i] - m->bench->jobs] = estimate.pass_seconds;
            locate_pages(group.jobs[i], error);
        }
    }
}

static void set_up(struct measurement *m) {
    struct bench_case *bench = m->bench;
    struct error *error = &bench->obstacle;
    FOR_EACH_JOB(j, bench) {
        m->opened++;
        (void)bench->jobs[j].executor->open(&bench->jobs[j], error);
    }
    if (can_run(bench)) {
        (void)pool_provide(bench, error);
    }
    FOR_EACH_JOB(j, bench) {
        (void)fill_inputs(&bench->jobs[j], error);
    }
    FOR_EACH_JOB(j, bench) {
        if (bench->jobs[j].half != 2) {
            tune(m, &bench->jobs[j]);
        }
    }
}

/* Returns the interval of this rank's jobs; 0 if it has none that can run. */
static double take_sample(struct measurement *m) {
    struct bench_case *bench = m->bench;
    m->window = (struct window){NAN, NAN};
    if (!can_run(bench)) {
        m->ranks->barrier();
        return 0;
    }
    FOR_EACH_JOB(j, bench) {
        bench->jobs[j].run = (struct run){.passes = m->passes[j], .slices = 1};
    }
    struct run_group group = whole_case(m);
    group.wait_for_others = m->ranks->barrier;
    group.window = &m->window;
    double interval = 0;
    return run_together(&group, &interval, &bench->obstacle) ? interval : 0;
}

/* Gives every job, on every rank, the passes that fill about the same interval. */
static void balance_passes(struct measurement *m) {
    struct bench_case *bench = m->bench;
    enum { SLOWEST, MINUS_FASTEST, TARGET, CROWDED, SIGNAL, AGREED };
    double agreed[AGREED] = {0, -INFINITY, 0, 0, *m->signal};
    FOR_EACH_JOB(j, bench) {
        agreed[CROWDED] += bench->jobs[j].processor.oversubscribed && m->ranks->local_count > 1;
        agreed[SLOWEST] = fmax(agreed[SLOWEST], m->pass_estimate[j]);
        agreed[MINUS_FASTEST] = fmax(agreed[MINUS_FASTEST], -m->pass_estimate[j]);
        agreed[TARGET] = fmax(agreed[TARGET], sample_seconds(&bench->jobs[j], m->pass_estimate[j]));
    }
    m->ranks->maximum(agreed, AGREED);
    m->stopped_by = (int)agreed[SIGNAL];
    m->crowded = agreed[CROWDED] > 0;
    const double slowest = agreed[SLOWEST];
    double target = fmax(agreed[TARGET], fmin(bench->choice->set->time / 1000, 0.1));
    /* Passes are whole, so unequal jobs need several each to end close together. */
    if (slowest > -1.05 * agreed[MINUS_FASTEST]) {
        target = fmax(target, fmin(8 * slowest, 0.15));
    }
    FOR_EACH_JOB(j, bench) {
        const double whole_passes = fmax(1, round(target / slowest)) * slowest;
        m->passes[j] = allowed_passes(&bench->jobs[j], whole_passes / m->pass_estimate[j]);
    }
}

void measure_begin(struct measurement *m) {
    struct bench_case *bench = m->bench;
    set_up(m);
    const bool company = m->ranks->count > 1 || bench->job_count > 1;
    /* These discarded samples are the warm-up. Jobs slow each other, so in company it takes two. */
    const int rounds = company ? 2 : !m->warm;
    balance_passes(m);
    for (int round = 0; round < rounds && m->stopped_by == 0; round++) {
        (void)take_sample(m);
        FOR_EACH_JOB(j, bench) {
            const double seen = fmax(bench->jobs[j].run.seconds, 1e-9) / m->passes[j];
            /* One interrupted run must not make all the samples short. */
            m->pass_estimate[j] = company && round == 0 ? seen : fmin(seen, m->pass_estimate[j]);
        }
        balance_passes(m);
    }
}

/* The standard error of a median is about the interquartile range over the root of the count. */
static bool is_steady(const struct job *job, const struct series *series, double elapsed) {
    /* A CPU shares its memory with whatever else runs, and takes longer to show its median. */
    const double patience = is_gpu(job->on) ? 0.2 : 0.6;
    const int count = series->count;
    const double error = summarise(series->values, count).spread / sqrt(count);
    return (count >= 9 && error < 0.0005) || (count >= 25 && error < 0.002) || count >= 200 ||
           (count >= 5 && elapsed > patience) || (count >= 3 && elapsed > 0.75);
}

static bool wants_more(const struct measurement *m, double elapsed) {
    const struct option_set *set = m->bench->choice->set;
    FOR_EACH_JOB(j, m->bench) {
        const struct series *series = &m->pass_seconds[j];
        if (set->samples > 0) {
            return series->count < set->samples;
        }
        if (set->time > 0) {
            return elapsed < set->time && series->count < MAX_SAMPLES;
        }
        if (!is_steady(&m->bench->jobs[j], series, elapsed)) {
            return true;
        }
    }
    return false;
}

static void record(struct series *series, double value, struct bench_case *bench) {
    if (!series_add(series, value)) {
        (void)OUT_OF_MEMORY(&bench->obstacle);
    }
}

/* Ranks that share a processor take turns, and each times only its own. */
static double interval_on_node(const struct measurement *m) {
    struct window windows[m->ranks->local_count];
    m->ranks->share_locally(&m->window, sizeof m->window, windows);
    struct window whole = m->window;
    for (int rank = 0; rank < m->ranks->local_count; rank++) {
        whole = (struct window){fmin(whole.start, windows[rank].start),
                                fmax(whole.end, windows[rank].end)};
    }
    return whole.end - whole.start;
}

static void sample_until_done(struct measurement *m) {
    struct bench_case *bench = m->bench;
    const double start = now_seconds();
    enum { INTERVAL, MORE, SIGNAL, AGREED };
    double agreed[AGREED] = {[MORE] = 1};
    while (agreed[MORE] > 0 && m->stopped_by == 0) {
        agreed[INTERVAL] = take_sample(m);
        record(&m->intervals, agreed[INTERVAL], bench);
        FOR_EACH_JOB(j, bench) {
            record(&m->pass_seconds[j], bench->jobs[j].run.seconds / m->passes[j], bench);
            m->starved_samples[j] += bench->jobs[j].run.starved;
        }
        if (m->crowded) {
            agreed[INTERVAL] = fmax(agreed[INTERVAL], interval_on_node(m));
        }
        agreed[MORE] = wants_more(m, now_seconds() - start);
        agreed[SIGNAL] = *m->signal;
        m->ranks->maximum(agreed, AGREED);
        record(&m->rank_intervals, agreed[INTERVAL], bench);
        m->stopped_by = (int)agreed[SIGNAL];
    }
}

/* In a run of its own after the check, so that asking cannot disturb a timed sample. */
static void read_telemetry_under_load(struct measurement *m) {
    struct bench_case *bench = m->bench;
    bool wanted = false;
    FOR_EACH_JOB(j, bench) {
        struct job *job = &bench->jobs[j];
        job->run.passes = allowed_passes(job, telemetry_load_seconds / m->pass_estimate[j]);
        wanted |= job->executor->observe != NULL && job->machine->driver[0] != '\0';
    }
    if (wanted && !bench->choice->request->no_telemetry) {
        struct run_group group = whole_case(m);
        group.telemetry = m->telemetry;
        double interval = 0;
        (void)run_together(&group, &interval, &bench->obstacle);
    }
}

static void forget_samples(struct measurement *m) {
    for (int j = 0; j < m->bench->job_count; j++) {
        series_free(&m->pass_seconds[j]);
        m->starved_samples[j] = 0;
        m->wrong[j].cause = CAUSE_NONE;
        m->telemetry[j] = (struct telemetry){NAN, NAN, NAN, NAN, NAN, NAN, NAN, "", "", false, ""};
    }
    series_free(&m->intervals);
    series_free(&m->rank_intervals);
}

void measure_samples(struct measurement *m) {
    struct bench_case *bench = m->bench;
    forget_samples(m);
    FOR_EACH_JOB(j, bench) {
        (void)poison_outputs(&bench->jobs[j], &m->evidence[j], &bench->obstacle);
    }
    /* A GPU's gate would expire while it waited for a rank that is still poisoning. */
    m->ranks->barrier();
    sample_until_done(m);
    if (m->stopped_by != 0) {
        return;
    }
    FOR_EACH_JOB(j, bench) {
        (void)check_results(&bench->jobs[j], &m->evidence[j], &m->wrong[j]);
    }
    read_telemetry_under_load(m);
}

void measure_end(struct measurement *m) {
    forget_samples(m);
    for (int j = 0; j < m->opened; j++) {
        m->bench->jobs[j].executor->close(&m->bench->jobs[j]);
    }
}
