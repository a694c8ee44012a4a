/* Where a host buffer's pages would lie, on more machines than tests/numa can boot. The calls that
 * place them are recorded and not made. */
#include "cpu/host_memory.h"
#include "cpu/team.h"
#include "machine/host.h"
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct machine machine;
static char mapping[64 * KIB]; /* stands for the start of one */
static struct binding {
    struct span bytes;
    int node;
} bindings[MAX_NODES];
static int binding_count;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
__typeof__(madvise) __wrap_madvise;
__typeof__(hwloc_set_area_membind) __wrap_hwloc_set_area_membind;
// NOLINTEND(bugprone-reserved-identifier)

int __wrap_madvise(void *start, size_t bytes, int advice) {
    (void)start, (void)bytes, (void)advice;
    return 0;
}

/* It fails, so that no page is touched. */
int __wrap_hwloc_set_area_membind(hwloc_topology_t hwloc, const void *start, size_t bytes,
                                  hwloc_const_bitmap_t nodes, hwloc_membind_policy_t policy,
                                  int flags) {
    (void)hwloc, (void)policy, (void)flags;
    bindings[binding_count++] =
        (struct binding){{(uintptr_t)start - (uintptr_t)mapping, bytes}, hwloc_bitmap_first(nodes)};
    errno = EINVAL;
    return -1;
}

static void load_machine(const char *description) {
    struct error error;
    machine = (struct machine){.local_ranks = 1};
    (void)setenv("HWLOC_SYNTHETIC", description, 1);
    assert_true(discover_host(&machine, &error));
    machine.cpu_quota = MAX_THREADS;
}

static void unload_machine(void) {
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

/* Whole units, one after the other, that cover the mapping. */
static void place(const struct job *job, uint64_t bytes, uint64_t skew, uint64_t unit) {
    struct buffer buffer = {.bytes = bytes, .skew = skew, .data = mapping + skew};
    struct error error;
    binding_count = 0;
    assert_true(place_pages(&buffer, job, &error));
    uint64_t end = 0;
    for (int i = 0; i < binding_count; end += bindings[i++].bytes.count) {
        assert_int_equal(bindings[i].bytes.first, end);
        assert_int_equal(bindings[i].bytes.count % unit, 0);
    }
    assert_int_equal(end, machine.node_count > 1 ? host_mapping_bytes(&buffer) : 0);
}

static int node_at(uint64_t offset) {
    int i = 0;
    while (offset - bindings[i].bytes.first >= bindings[i].bytes.count) {
        i++;
    }
    return bindings[i].node;
}

/* The small page at either end of a share may be its neighbour's. */
static void check_shares(const struct job *job, uint64_t touched, uint64_t skew) {
    const uint64_t step_bytes = job->step * job->element_bytes;
    const uint64_t page = small_page_bytes();
    place(job, touched * step_bytes, skew, page);
    static const struct hardware_thread *team[MAX_THREADS];
    const int count = binding_count > 0 ? place_team(job, team) : 0;
    for (struct member member = {job, 0, 0, count}; member.index < count; member.index++) {
        const struct span share = member_share(&member, touched);
        const uint64_t start = skew + share.first * step_bytes;
        assert_int_equal(node_at(start + page), team[member.index]->node);
        assert_int_equal(node_at(start + share.count * step_bytes - page),
                         team[member.index]->node);
    }
}

static uint64_t random_below(uint64_t end) {
    static unsigned short seed[3] = {2, 0, 27};
    return (uint64_t)nrand48(seed) % end;
}

TEST(on_random_machines_no_share_lies_on_another_node) {
    for (int trial = 0; trial < 60; trial++) {
        char description[120];
        SET_TEXT(description, "package:%d numa:%d l3:%d(size=%d) core:%d pu:%d",
                 1 + (int)random_below(4), 1 + (int)random_below(4), 1 + (int)random_below(2),
                 (1 + (int)random_below(120)) << 20, 1 + (int)random_below(9),
                 1 + (int)random_below(2));
        load_machine(description);
        for (int shape = 0; shape < 20; shape++) {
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
    load_machine("numa:2 l3:1(size=33554432) core:2 pu:1");
    const struct job job = cpu_job(4, BIND_SPREAD, 1);
    place(&job, MIB, 0, mapping_unit_bytes());
    place(&job, 7 * MIB, 8832, mapping_unit_bytes());
    assert_int_equal(binding_count, 2);
    unload_machine();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_random_machines_no_share_lies_on_another_node),
        cmocka_unit_test(arrays_that_the_caches_hold_keep_their_huge_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
