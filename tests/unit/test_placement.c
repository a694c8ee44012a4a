/* Where a host buffer's pages would lie. The calls that place them are recorded and not made. */
#include "cpu/host_memory.h"
#include "cpu/team.h"
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct machine machine;
static uint64_t huge_bytes;
/* Stands for the start of a mapping; only the test of a refused mbind touches it. */
static char mapping[64 * KIB];
static struct span small_pages[MAX_NODES];
static int small_page_spans, mbind_error;
static hwloc_bitmap_t bound_to;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
__typeof__(huge_page_bytes) __wrap_huge_page_bytes;
__typeof__(madvise) __wrap_madvise;
__typeof__(hwloc_set_area_membind) __wrap_hwloc_set_area_membind;
__typeof__(hwloc_set_cpubind) __wrap_hwloc_set_cpubind;
// NOLINTEND(bugprone-reserved-identifier)

uint64_t __wrap_huge_page_bytes(void) {
    return huge_bytes;
}

int __wrap_madvise(void *start, size_t bytes, int advice) {
    assert_int_equal(advice, MADV_NOHUGEPAGE);
    small_pages[small_page_spans++] = (struct span){(uintptr_t)start - (uintptr_t)mapping, bytes};
    return 0;
}

int __wrap_hwloc_set_area_membind(hwloc_topology_t hwloc, const void *start, size_t bytes,
                                  hwloc_const_bitmap_t nodes, hwloc_membind_policy_t policy,
                                  int flags) {
    (void)hwloc, (void)start, (void)bytes, (void)nodes, (void)policy, (void)flags;
    errno = mbind_error;
    return -1;
}

int __wrap_hwloc_set_cpubind(hwloc_topology_t hwloc, hwloc_const_cpuset_t cpus, int flags) {
    (void)hwloc, (void)flags;
    if (hwloc_bitmap_weight(cpus) == 1) {
#pragma omp critical
        hwloc_bitmap_or(bound_to, bound_to, cpus);
    }
    return 0;
}

static void load_machine(const char *description) {
    struct error error;
    machine = (struct machine){.local_ranks = 1};
    (void)setenv("HWLOC_SYNTHETIC", description, 1);
    assert_true(cpu_discover(&machine, &error));
    machine.cpu_quota = MAX_THREADS;
    bound_to = hwloc_bitmap_alloc();
}

static void unload_machine(void) {
    hwloc_bitmap_free(bound_to);
    hwloc_bitmap_free(topology()->allowed);
    hwloc_bitmap_free(topology()->small);
    hwloc_topology_destroy(topology()->hwloc);
}

static struct job cpu_job(int threads, int bind, uint64_t step) {
    struct job job = {.machine = &machine,
                      .kernel = &kernels[KERNEL_read],
                      .asked = {[AXIS_BIND] = bind, [AXIS_THREADS] = threads},
                      .cpu_runners = 1,
                      .jobs_on_processor = 1,
                      .element_bytes = 8,
                      .step = step};
    struct error error;
    assert_true(team_describe(&job, &error));
    return job;
}

static bool is_in_small_pages(uint64_t offset) {
    bool inside = false;
    for (int i = 0; i < small_page_spans; i++) {
        inside |= offset - small_pages[i].first < small_pages[i].count;
    }
    return inside;
}

/* A page goes to the first thread that touches it, so none may be huge and hold two nodes' shares.
 */
static void check_shares(const struct job *job, uint64_t touched, uint64_t skew) {
    const uint64_t step_bytes = job->step * job->element_bytes;
    struct buffer buffer = {.bytes = touched * step_bytes, .skew = skew, .data = mapping + skew};
    struct error error;
    small_page_spans = 0;
    assert_true(place_pages(&buffer, job, &error));
    static const struct hardware_thread *team[MAX_THREADS];
    const int count = place_team(job, team);
    int seams = 0;
    for (struct member member = {job, 0, 1, count}; member.index < count; member.index++) {
        const uint64_t start = skew + member_share(&member, touched).first * step_bytes;
        if (team[member.index]->node != team[member.index - 1]->node) {
            assert_true(start % huge_bytes == 0 ||
                        (is_in_small_pages(start - 1) && is_in_small_pages(start)));
            seams++;
        }
    }
    assert_in_range(seams, 0, machine.node_count - 1);
    assert_int_equal(small_page_spans, seams);
}

static uint64_t random_below(uint64_t end) {
    static unsigned short seed[3] = {2, 0, 27};
    return (uint64_t)nrand48(seed) % end;
}

TEST(on_random_machines_no_share_lies_on_another_node) {
    for (int trial = 0; trial < 60; trial++) {
        char description[120];
        SET_TEXT(description, "package:%d numa:%d l3:%d(size=%dMiB) core:%d pu:%d",
                 1 + (int)random_below(4), 1 + (int)random_below(4), 1 + (int)random_below(2),
                 1 + (int)random_below(120), 1 + (int)random_below(9), 1 + (int)random_below(2));
        load_machine(description);
        for (int shape = 0; shape < 20; shape++) {
            huge_bytes = shape % 2 == 0 ? 2 * MIB : 512 * MIB;
            struct job job = cpu_job(1 + (int)random_below(machine.hardware_threads + 3),
                                     random_below(2) == 0 ? BIND_CLOSE : BIND_SPREAD,
                                     1 + random_below(2) * random_below(8));
            /* Memory serves most of an in-cache array too, unless it is far under that limit. */
            const uint64_t times_cache = 1 + random_below(32);
            job.in_cache = times_cache < 16;
            const uint64_t bytes = times_cache * job.processor.last_cache_bytes + random_below(MIB);
            check_shares(&job, bytes / job.step / 8, random_below(6) * 8832);
        }
        unload_machine();
    }
}

TEST(arrays_that_the_caches_hold_keep_their_huge_pages) {
    load_machine("numa:2 l3:1(size=32MiB) core:2 pu:1");
    const struct job job = cpu_job(4, BIND_SPREAD, 1);
    struct error error;
    small_page_spans = 0;
    assert_true(place_pages(&(struct buffer){.bytes = MIB, .data = mapping}, &job, &error));
    assert_int_equal(small_page_spans, 0);
    unload_machine();
}

/* The hardware threads that touched the buffer, as a mask. */
static unsigned long touchers(const struct job *job, struct place place, bool placed) {
    struct buffer buffer = {.place = place, .bytes = sizeof mapping, .data = mapping};
    struct error error;
    mapping[0] = 1;
    hwloc_bitmap_zero(bound_to);
    assert_int_equal(place_pages(&buffer, job, &error), placed);
    assert_int_equal(mapping[0], hwloc_bitmap_iszero(bound_to));
    return hwloc_bitmap_to_ulong(bound_to);
}

TEST(where_mbind_is_refused_the_nodes_own_cores_touch_first) {
    load_machine("package:2 [numa] [numa] core:2 pu:1");
    struct job job = cpu_job(4, BIND_SPREAD, 1);
    const int second = topology()->order[BIND_CLOSE][2].node;
    mbind_error = EPERM;
    assert_int_equal(touchers(&job, (struct place){PLACE_NUMA, 0}, true), 0x1);
    mbind_error = ENOSYS;
    assert_int_equal(touchers(&job, (struct place){PLACE_NUMA, second}, true), 0x4);
    /* The last node has no cores to do it. */
    assert_int_equal(touchers(&job, (struct place){PLACE_NUMA, 3}, false), 0);
    mbind_error = ENOMEM;
    assert_int_equal(touchers(&job, (struct place){PLACE_NUMA, 0}, false), 0);
    /* A GPU's host memory still lands beside it. */
    mbind_error = EPERM;
    job.on = (struct place){PLACE_GPU, 0};
    machine.gpus[0].near_node = second;
    assert_int_equal(touchers(&job, (struct place){PLACE_CPU, 0}, true), 0x4);
    unload_machine();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_random_machines_no_share_lies_on_another_node),
        cmocka_unit_test(arrays_that_the_caches_hold_keep_their_huge_pages),
        cmocka_unit_test(where_mbind_is_refused_the_nodes_own_cores_touch_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
