/* Dividing a run over threads: each element once a pass, and stealing within a domain only. */
#include "cpu/chunks.h"
#include "cpu/team.h"
#include "unit.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>

enum { THREADS = 6, MOST_ELEMENTS = 1003, SMALLEST = 8, LARGEST = 64 };

struct bench {
    struct share shares[THREADS];
    int domains[THREADS];
    struct division division;
    _Atomic uint32_t visits[THREADS][MOST_ELEMENTS];
    atomic_int odd_chunks;
};

static struct bench *set_up(const int *domains, bool ordered_passes) {
    static const struct span spans[THREADS] = {{0, MOST_ELEMENTS}, {0, 1000}, {0, 1}, {0, 0},
                                               {64, 64},           {16, 777}};
    static struct bench bench;
    bench = (struct bench){
        .division = {bench.shares, bench.domains, THREADS, SMALLEST, LARGEST, ordered_passes}};
    for (int i = 0; i < THREADS; i++) {
        bench.shares[i].span = spans[i];
        bench.domains[i] = domains[i];
    }
    return &bench;
}

/* Loses a visit if another thread comes to the same chunk meanwhile. */
static void visit(int owner, struct span chunk, void *context) {
    struct bench *bench = context;
    bench->odd_chunks += chunk.first % SMALLEST != 0 || chunk.count > LARGEST || chunk.count == 0;
    const uint32_t before = bench->visits[owner][chunk.first];
    (void)sched_yield();
    bench->visits[owner][chunk.first] = before + 1;
    for (uint64_t i = 1; i < chunk.count; i++) {
        bench->visits[owner][chunk.first + i]++;
    }
}

static void assert_visits(const struct bench *bench, int owner, uint32_t visits) {
    const struct span span = bench->shares[owner].span;
    for (uint64_t i = 0; i < MOST_ELEMENTS; i++) {
        assert_int_equal(bench->visits[owner][i], i - span.first < span.count ? visits : 0);
    }
    assert_int_equal(bench->odd_chunks, 0);
}

TEST(a_thread_steals_from_late_threads_of_its_domain_only) {
    static const int domains[THREADS] = {0, 1, 0, 0, 1, 0};
    struct bench *bench = set_up(domains, false);
    take_chunks(&bench->division, 2, 0, visit, bench);
    take_chunks(&bench->division, 2, 1, visit, bench);
    take_chunks(&bench->division, 0, 0, visit, bench);
    for (int owner = 0; owner < THREADS; owner++) {
        assert_visits(bench, owner, domains[owner] == 0 ? 2 : 0);
    }
}

TEST(a_thread_that_does_not_steal_does_its_own_share) {
    static const int domains[THREADS] = {NO_STEALING, NO_STEALING, NO_STEALING};
    struct bench *bench = set_up(domains, false);
    take_chunks(&bench->division, 1, 0, visit, bench);
    for (int owner = 0; owner < THREADS; owner++) {
        assert_visits(bench, owner, owner == 1);
    }
}

TEST(in_place_passes_never_meet_on_a_chunk) {
    enum { PASSES = 51 };
    static const int domains[THREADS] = {0};
    struct bench *bench = set_up(domains, true);
#pragma omp parallel num_threads(THREADS)
    for (uint32_t pass = 0; pass < PASSES; pass++) {
        take_chunks(&bench->division, omp_get_thread_num(), pass, visit, bench);
    }
    for (int owner = 0; owner < THREADS; owner++) {
        assert_visits(bench, owner, PASSES);
    }
}

static const char *domains_of(struct job job, uint64_t array_bytes) {
    static char text[16];
    struct error error;
    job.elements = array_bytes / job.element_bytes;
    assert_true(team_describe(&job, &error));
    struct member member = {.job = &job, .count = job.processor.threads};
    for (; member.index < member.count; member.index++) {
        const int number = steal_domain(&member);
        text[member.index] = number == NO_STEALING ? '-' : "01234567"[number];
    }
    text[member.count] = '\0';
    return text;
}

TEST(beyond_the_cache_the_threads_of_a_node_steal_from_each_other) {
    static struct machine machine;
    struct error error;
    /* Old versions of hwloc do not know MiB. */
    (void)setenv("HWLOC_SYNTHETIC", "numa:2 l3:2(size=33554432) l2:2(size=1048576) core:1 pu:1", 1);
    assert_true(cpu_discover(&machine, &error));
    struct job job = {.machine = &machine,
                      .kernel = &kernels[KERNEL_copy],
                      .asked = {[AXIS_BIND] = BIND_CLOSE, [AXIS_THREADS] = 8},
                      .cpu_runners = 1,
                      .jobs_on_processor = 1,
                      .element_bytes = 8,
                      .step = 1};
    assert_string_equal(domains_of(job, 64 * MIB), "--------");
    assert_string_equal(domains_of(job, GIB), "00001111");
    job.asked[AXIS_BIND] = BIND_SPREAD;
    assert_string_equal(domains_of(job, GIB), "00001111");
    job.step = 512;
    assert_string_equal(domains_of(job, GIB), "--------");
    job.step = 1;
    job.asked[AXIS_BIND] = BIND_NONE;
    assert_string_equal(domains_of(job, GIB), "--------");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_steals_from_late_threads_of_its_domain_only),
        cmocka_unit_test(a_thread_that_does_not_steal_does_its_own_share),
        cmocka_unit_test(in_place_passes_never_meet_on_a_chunk),
        cmocka_unit_test(beyond_the_cache_the_threads_of_a_node_steal_from_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
