/* The search, the stopping rule and the balancing of passes, on an executor whose times are
 * scripted: a pass takes just what the test says, and the clock moves on by that much. */
#include "measure/measure.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VARIANTS = 12 };

/* The seconds of a pass, for the `taken`th sample of that job and variant. */
typedef double script(int job, int variant, int taken);

static struct bench_case bench;
static struct measurement measurement;
static struct ranks ranks;
static script *pass_seconds;
static int variant_count, taken[2][VARIANTS];
static double clock_seconds;

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's --wrap chooses the name
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    *time = (struct timespec){(time_t)clock_seconds, (long)(fmod(clock_seconds, 1) * 1e9)};
    return 0;
}

static int list_variants(const struct job *job, struct variant *variants) {
    (void)job;
    for (int i = 0; i < variant_count; i++) {
        SET_TEXT(variants[i].name, "%d", i);
    }
    return variant_count;
}

/* As on a CPU, the first half of the list. */
static bool streams_stores(const struct variant *variant) {
    return strtol(variant->name, NULL, 10) < variant_count / 2;
}

static bool open_task(struct task *task, struct error *error) {
    return task != NULL && error != NULL;
}

static void close_task(struct task *task) {
    (void)task;
}

static bool select_variant(const struct task *task, uint32_t *max_passes, struct error *error) {
    *max_passes = INT32_MAX;
    return task != NULL && error != NULL;
}

static bool begin(const struct batch *batch, struct error *error) {
    return batch != NULL && error != NULL;
}

static bool finish(const struct batch *batch, double *interval, struct error *error) {
    *interval = 0;
    for (int j = 0; j < batch->count; j++) {
        struct sample *sample = batch->at[j];
        const int job = (int)(sample->task->job - bench.jobs);
        const int variant = (int)strtol(sample->task->variant.name, NULL, 10);
        sample->result.passes = sample->request.passes;
        sample->result.seconds = pass_seconds(job, variant, taken[job][variant]++) *
                                 sample->request.passes / sample->request.slices;
        *interval = fmax(*interval, sample->result.seconds);
    }
    clock_seconds += *interval;
    return error != NULL;
}

static const struct executor scripted = {.list_variants = list_variants,
                                         .open = open_task,
                                         .close = close_task,
                                         .select = select_variant,
                                         .prepare = begin,
                                         .start = begin,
                                         .finish = finish};

/* Kernels without arrays. The second is of another kind, which wants longer samples. */
static const struct kernel_kind kinds[] = {{.traits = TUNED, .shortest_sample_seconds = 1e-3},
                                           {.variant = {"0"}, .shortest_sample_seconds = 50e-3}};
static const struct kernel empty_kernels[] = {{.kind = &kinds[0]}, {.kind = &kinds[1]}};
static struct machine machine;

static void plan(int jobs, struct sampling sampling) {
    bench = (struct bench_case){.job_count = jobs, .sampling = sampling};
    for (int j = 0; j < jobs; j++) {
        bench.jobs[j] = (struct job){.asked[AXIS_LOAD] = NOT_APPLICABLE,
                                     .step = 1,
                                     .processor.last_cache_bytes = MIB,
                                     .machine = &machine,
                                     .kernel = empty_kernels,
                                     .executor = &scripted,
                                     .in_cache = true};
    }
}

static const struct job_samples *measure(script *seconds, int variants) {
    static const atomic_int no_signal;
    pass_seconds = seconds;
    variant_count = variants;
    memset(taken, 0, sizeof taken);
    measure_open(&measurement, &bench, &ranks, &no_signal);
    measure_start(&measurement);
    while (measure_stretch(&measurement, 1) && measurement.samples.unfinished) {
    }
    assert_int_equal(measurement.samples.error.cause, CAUSE_NONE);
    return measurement.samples.job;
}

static int close_measurement(void **state) {
    (void)state;
    measure_close(&measurement);
    return 0;
}

static double variant_7_leads(int job, int variant, int sample) {
    (void)job, (void)sample;
    return 1e-5 * (variant == 7 ? 1 : variant == 3 ? 1.02 : variant == 9 ? 1.2 : 2 + variant);
}

TEST(the_search_takes_the_fastest_and_drops_the_slow_early) {
    plan(1, (struct sampling){.samples = 1});
    assert_string_equal(measure(variant_7_leads, VARIANTS)->variant.name, "7");
    assert_int_equal(taken[0][5], 1);
    assert_int_equal(taken[0][9], 3);
    assert_int_equal(taken[0][3], 6);
}

static double variant_2_is_lucky_once(int job, int variant, int sample) {
    (void)job;
    return 1e-5 * (variant == 1 ? 1 : variant == 2 && sample == 0 ? 0.9 : 1.05);
}

TEST(one_lucky_trial_does_not_win) {
    plan(1, (struct sampling){.samples = 1});
    assert_string_equal(measure(variant_2_is_lucky_once, 4)->variant.name, "1");
}

static double slow_and_close(int job, int variant, int sample) {
    (void)job, (void)sample;
    return variant == 2 ? 0.1 : 0.101;
}

TEST(a_slow_search_ends_after_two_trials) {
    plan(1, (struct sampling){.samples = 1});
    assert_string_equal(measure(slow_and_close, 4)->variant.name, "2");
    assert_int_equal(taken[0][3], 2);
}

TEST(a_winner_that_wins_again_ends_the_search_early_and_one_that_does_not_is_replaced) {
    plan(1, (struct sampling){.samples = 1});
    for (int again = 0; again < 2; again++) {
        assert_string_equal(measure(variant_7_leads, VARIANTS)->variant.name, "7");
        measure_close(&measurement);
    }
    assert_int_equal(taken[0][3], 3);
    assert_string_equal(measure(variant_2_is_lucky_once, VARIANTS)->variant.name, "1");
}

static double normal_cost;

/* A host that other guests share. About six times a second it halves its speed for some 40 ms, and
 * one trial in ten is interrupted. Normal stores leave half their extra cost to the next trial. */
static double noisy_stores(int job, int variant, int sample) {
    (void)job, (void)sample;
    static unsigned short seed[3] = {1, 2, 3};
    static double calm_until, slow_until, owed;
    while (clock_seconds > slow_until) {
        calm_until = slow_until + 0.25 * erand48(seed);
        slow_until = calm_until + 0.08 * erand48(seed);
    }
    const double extra = variant < VARIANTS / 2 ? 0 : normal_cost - 1;
    const double cost = 1 + 0.01 * (variant % (VARIANTS / 2)) + extra - fmax(extra, 0) / 2 + owed;
    owed = fmax(extra, 0) / 2;
    const double interruption = erand48(seed) < 0.1 ? 1.5 : 1;
    return 6e-3 * cost * (clock_seconds > calm_until ? 2 : 1) * interruption *
           (1 + 0.06 * erand48(seed));
}

TEST(noise_does_not_choose_the_kind_of_store) {
    static struct executor with_stores;
    with_stores = scripted;
    with_stores.streams_stores = streams_stores;
    int wrong = 0;
    for (int row = 0; row < 3000; row++) {
        /* The better kind changes now and then, so that the last winner misleads. */
        normal_cost = row / 10 % 2 == 0 ? 1.27 : 0.8;
        plan(1, (struct sampling){.samples = 1});
        bench.jobs[0].executor = &with_stores;
        wrong += streams_stores(&measure(noisy_stores, VARIANTS)->variant) != (normal_cost > 1);
        measure_close(&measurement);
    }
    assert_in_range(wrong, 0, 10);
}

static double slow_from, slow_starts;

static double falls_to_30_percent(int job, int variant, int sample) {
    (void)job, (void)variant, (void)sample;
    return clock_seconds - slow_starts < slow_from ? 0.03 : 0.1;
}

TEST(under_a_fixed_time_samples_count_by_their_duration) {
    static const double cases[][2] = {{10, 0.3}, {50, 0.65}, {55, 0.825}, {70, 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        plan(1, (struct sampling){.seconds = 100});
        slow_starts = clock_seconds;
        slow_from = cases[i][0];
        const struct summary summary =
            summarise_log(&measure(falls_to_30_percent, 1)->whole.pass_seconds);
        assert_float_equal(0.03 / summary.median, cases[i][1], 0.02);
        assert_float_equal(summary.upper_quartile, 0.1, 1e-6);
        measure_close(&measurement);
    }
}

static double scatter, mean_seconds;

static double scattered(int job, int variant, int sample) {
    (void)job, (void)variant;
    return mean_seconds * (1 + scatter * (sample % 2 - 0.5));
}

TEST(sampling_stops_when_the_median_is_steady_or_time_is_up) {
    static const struct {
        double seconds, scatter;
        bool on_gpu;
        int samples;
    } cases[] = {{1e-5, 0, false, 9},     {1e-5, 0.0019, false, 15}, {1e-5, 0.009, false, 25},
                 {1e-5, 0.5, false, 200}, {0.05, 0.01, false, 7},    {0.03, 0.01, true, 7},
                 {0.19, 0.01, false, 4},  {2, 0.01, false, 3}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        mean_seconds = cases[i].seconds * 0.999;
        scatter = cases[i].scatter;
        plan(1, (struct sampling){0});
        bench.jobs[0].on.kind = cases[i].on_gpu ? PLACE_GPU : PLACE_CPU;
        assert_int_equal(measure(scattered, 1)->whole.pass_seconds.count, cases[i].samples);
        measure_close(&measurement);
    }
}

static double interrupted_once(int job, int variant, int sample) {
    (void)job, (void)variant;
    return sample == 20 ? 2 : 1e-3 * (1 + 0.5 * (sample % 2));
}

TEST(an_interrupted_first_turn_does_not_leave_the_case_unfinished) {
    static const atomic_int no_signal;
    pass_seconds = interrupted_once;
    variant_count = 1;
    memset(taken, 0, sizeof taken);
    plan(1, (struct sampling){0});
    measure_open(&measurement, &bench, &ranks, &no_signal);
    measure_start(&measurement);
    measurement.shares_arrays = true;
    for (int turn = 1; turn <= 5; turn++) {
        (void)measure_stretch(&measurement, turn / 5.0);
    }
    assert_true(measurement.samples.intervals.most >= 2);
    assert_false(measurement.samples.unfinished);
}

TEST(a_fixed_time_is_kept) {
    mean_seconds = 0.03;
    scatter = 0;
    plan(1, (struct sampling){.seconds = 1});
    assert_int_equal(measure(scattered, 1)->whole.pass_seconds.count, 34);
}

/* A sample is one pass, as that of a tiny copy on a GPU can be. */
static bool select_one_pass(const struct task *task, uint32_t *max_passes, struct error *error) {
    *max_passes = 1;
    return task != NULL && error != NULL;
}

TEST(a_fixed_time_is_kept_past_a_million_samples) {
    static struct executor one_pass;
    one_pass = scripted;
    one_pass.select = select_one_pass;
    mean_seconds = 0x1p-11;
    scatter = 0;
    plan(1, (struct sampling){.seconds = 600});
    bench.jobs[0].executor = &one_pass;
    const struct sample_log *log = &measure(scattered, 1)->whole.pass_seconds;
    assert_in_range(log->count, 600 << 11, (600 << 11) + 1);
    assert_in_range(log->kept.count, 4096, 8192);
}

static double second_job_factor;

static double two_speeds(int job, int variant, int sample) {
    (void)variant, (void)sample;
    return 0.02 * (job == 0 ? 1 : second_job_factor);
}

TEST(equal_jobs_take_one_long_pass_each) {
    second_job_factor = 0.99;
    plan(2, (struct sampling){.samples = 1});
    const struct job_samples *jobs = measure(two_speeds, 1);
    assert_int_equal(jobs[0].passes, 1);
    assert_int_equal(jobs[1].passes, 1);
}

TEST(unequal_jobs_get_the_passes_that_end_together) {
    second_job_factor = 0.4;
    plan(2, (struct sampling){.samples = 1});
    const struct job_samples *jobs = measure(two_speeds, 1);
    assert_int_equal(jobs[0].passes, 8);
    assert_int_equal(jobs[1].passes, 20);
}

static double searched_beside_fixed(int job, int variant, int sample) {
    return job == 0 ? variant_7_leads(job, variant, sample) : 1e-3;
}

TEST(jobs_of_unlike_kinds_share_a_processor_and_an_interval) {
    plan(2, (struct sampling){.samples = 1});
    bench.jobs[1].kernel = &empty_kernels[1];
    bench.jobs[1].index_on_processor = 1;
    const struct job_samples *jobs = measure(searched_beside_fixed, VARIANTS);
    assert_string_equal(jobs[0].variant.name, "7");
    assert_string_equal(jobs[1].variant.name, "0");
    assert_int_equal(jobs[0].passes, 5000);
    assert_int_equal(jobs[1].passes, 50);
}

int main(void) {
    struct error error;
    (void)ranks_start(&ranks, &error);
#define SCRIPTED(test) cmocka_unit_test_teardown(test, close_measurement)
    const struct CMUnitTest tests[] = {
        SCRIPTED(the_search_takes_the_fastest_and_drops_the_slow_early),
        SCRIPTED(one_lucky_trial_does_not_win),
        SCRIPTED(a_slow_search_ends_after_two_trials),
        SCRIPTED(a_winner_that_wins_again_ends_the_search_early_and_one_that_does_not_is_replaced),
        SCRIPTED(noise_does_not_choose_the_kind_of_store),
        SCRIPTED(under_a_fixed_time_samples_count_by_their_duration),
        SCRIPTED(sampling_stops_when_the_median_is_steady_or_time_is_up),
        SCRIPTED(an_interrupted_first_turn_does_not_leave_the_case_unfinished),
        SCRIPTED(a_fixed_time_is_kept),
        SCRIPTED(a_fixed_time_is_kept_past_a_million_samples),
        SCRIPTED(equal_jobs_take_one_long_pass_each),
        SCRIPTED(unequal_jobs_get_the_passes_that_end_together),
        SCRIPTED(jobs_of_unlike_kinds_share_a_processor_and_an_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
