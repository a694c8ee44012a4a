/* Faults for polystream-faulty, put between the product's own objects by the linker's --wrap.
 * Most strike only in timed samples, so the search and the warm-up have already written the right
 * answer. FAULT names one, FAULT_KERNEL and FAULT_THREAD limit it, and FAULT_INDEX is its element.
 */
#include "cpu/loops.h"
#include "cpu/pacer.h"
#include "kernels/verify.h"
#include "measure/measure.h"
#include "run/signals.h"

#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(loops_for) __real_loops_for, __wrap_loops_for;
__typeof__(poison_outputs) __real_poison_outputs, __wrap_poison_outputs;
__typeof__(check_results) __real_check_results, __wrap_check_results;
__typeof__(memcpy) __real_memcpy, __wrap_memcpy;
__typeof__(load_await) __real_load_await, __wrap_load_await;
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
// NOLINTEND(bugprone-reserved-identifier)

/* A slow sample moves the clock on instead of waiting. */
enum { SLOW_SECONDS = 100000 };

static const struct task *struck; /* NULL outside its timed samples */
static const struct job *victim;
static int tries;
static atomic_int timed_runs, lost_seconds;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value != NULL ? value : "";
}

static bool fault_is(const char *name) {
    return strcmp(setting("FAULT"), name) == 0;
}

static double value_of(const void *element) {
    return victim->element_bytes == sizeof(float) ? *(const float *)element
                                                  : *(const double *)element;
}

static void store(void *element, double value) {
    if (victim->element_bytes == sizeof(float)) {
        *(float *)element = (float)value;
    } else {
        *(double *)element = value;
    }
}

/* The chosen element of z, or of a sum's first input; NULL if it is not in this stretch of work. */
static char *find_element(const struct loop_work *work) {
    const int array = victim->kernel->shape == SHAPE_SUM ? ARRAY_A : ARRAY_Z;
    const uint64_t index = strtoull(setting("FAULT_INDEX"), NULL, 10);
    const uint64_t step_bytes = victim->step * victim->element_bytes;
    for (int segment = 0; segment < victim->segments; segment++) {
        const struct span touched = touched_in_segment(victim, segment);
        const uint64_t within = index / victim->step - touched.first;
        if (within < touched.count) {
            char *element = (char *)struck->array[array][segment]->data + within * step_bytes;
            const uintptr_t offset =
                (uintptr_t)element - (uintptr_t)work->array[array] - work->chunk.first * step_bytes;
            return offset < work->chunk.count * step_bytes ? element : NULL;
        }
    }
    return NULL;
}

static struct loop_tally run_with_bad_element(loop_function *loop, const struct loop_work *work,
                                              char *element) {
    const double before = value_of(element);
    if (fault_is("skip") && victim->kernel->shape == SHAPE_SUM) {
        store(element, 0);
    }
    const struct loop_tally tally = loop(work);
    /* Away from zero: `update` negates, so two errors of +1 in one sample would cancel. */
    const double corrupt = value_of(element) + copysign(1, value_of(element));
    store(element, fault_is("skip") ? before : fault_is("nan") ? NAN : corrupt);
    return tally;
}

/* Skips the chunk's first granule, visits it twice, or visits the second in its place. */
static struct loop_tally run_with_bad_granule(loop_function *loop, const struct loop_work *work) {
    struct loop_work rest = *work;
    struct loop_work one = *work;
    if (!fault_is("repeat-granule")) {
        rest.chunk = (struct span){work->chunk.first + 1, work->chunk.count - 1};
    }
    one.chunk = (struct span){rest.chunk.first, !fault_is("skip-granule")};
    struct loop_tally tally = loop(&rest);
    tally.sum += loop(&one).sum;
    return tally;
}

/* Each sample is long enough to be checked on its own. */
static void signal_in_fourth_run(int run) {
    lost_seconds += 3;
    if (run == 3) {
        (void)kill(getpid(), SIGTERM);
        while (stop_signal == 0 || fault_is("signal-and-stall")) {
            (void)usleep(1000);
        }
    }
}

static struct loop_tally run_with_fault(loop_function *loop, const struct loop_work *work) {
    const int run = timed_runs++;
    if (*setting("FAULT_THREAD") != '\0' &&
        omp_get_thread_num() != strtol(setting("FAULT_THREAD"), NULL, 10)) {
        return loop(work);
    }
    if (fault_is("claim-pass")) {
        struct loop_tally tally = loop(work);
        tally.passes++;
        return tally;
    }
    if (strstr(setting("FAULT"), "-granule") != NULL && run == 0) {
        return run_with_bad_granule(loop, work);
    }
    if (fault_is("corrupt") || fault_is("nan") || fault_is("skip")) {
        char *element = find_element(work);
        return element != NULL ? run_with_bad_element(loop, work, element) : loop(work);
    }
    if (fault_is("idle")) {
        return (struct loop_tally){.passes = work->passes};
    }
    if (fault_is("drop-pass") || fault_is("hide-dropped-pass")) {
        struct loop_work fewer = *work;
        fewer.passes--;
        struct loop_tally tally = loop(&fewer);
        tally.passes += fault_is("hide-dropped-pass");
        return tally;
    }
    while (fault_is("stall")) {
        fputs("stalled\n", stderr);
        pause();
    }
    if (fault_is("signal") || fault_is("signal-and-stall")) {
        signal_in_fourth_run(run);
    }
    if (fault_is("exit")) {
        exit(EXIT_FAILURE);
    }
    if ((fault_is("slow-sample") && run == 0) || (fault_is("slow-try") && tries == 1) ||
        fault_is("slow")) {
        lost_seconds += SLOW_SECONDS;
    }
    return loop(work);
}

static struct loop_tally run_loop(int kernel, int type, const struct loop_work *work) {
    const enum loop_form form = work->granule > 0 ? LOOP_RANDOM
                                : work->step > 1  ? LOOP_STRIDED
                                                  : LOOP_TIGHT;
    loop_function *loop = __real_loops_for(widest_isa())->loop[kernel][type][form];
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&started) && fault_is("slow-start")) {
        lost_seconds += SLOW_SECONDS;
    }
    return struck != NULL ? run_with_fault(loop, work) : loop(work);
}

#define DEFINE_LOOPS(name, ...)                                             \
    static struct loop_tally name##_doubles(const struct loop_work *work) { \
        return run_loop(KERNEL_##name, TYPE_DOUBLE, work);                  \
    }                                                                       \
    static struct loop_tally name##_floats(const struct loop_work *work) {  \
        return run_loop(KERNEL_##name, TYPE_FLOAT, work);                   \
    }
KERNELS(DEFINE_LOOPS)

static struct loop_set faulty_loops;

/* The first call comes before there are threads. */
const struct loop_set *__wrap_loops_for(int isa) {
#define LOOP_PAIR(name, ...) {name##_doubles, name##_floats},
    static loop_function *const loops[][TYPE_COUNT] = {KERNELS(LOOP_PAIR)};
    if (faulty_loops.fill[0] == NULL) {
        faulty_loops = *__real_loops_for(widest_isa());
        for (int kernel = 0; kernel < LOOP_KERNEL_COUNT; kernel++) {
            for (int form = 0; form < LOOP_FORMS; form++) {
                faulty_loops.loop[kernel][TYPE_DOUBLE][form] = loops[kernel][TYPE_DOUBLE];
                faulty_loops.loop[kernel][TYPE_FLOAT][form] = loops[kernel][TYPE_FLOAT];
            }
        }
    }
    return __real_loops_for(isa) != NULL ? &faulty_loops : NULL;
}

bool __wrap_poison_outputs(struct task *task, struct error *error) {
    const char *kernel = setting("FAULT_KERNEL");
    if (*kernel == '\0' || strcmp(kernel, task->job->kernel->name) == 0) {
        struck = task;
        victim = task->job;
        timed_runs = strstr(setting("FAULT"), "-granule") != NULL ? 0 : timed_runs;
        tries++;
    }
    return __real_poison_outputs(task, error);
}

bool __wrap_check_results(struct task *task, struct error *error) {
    struck = NULL;
    return __real_check_results(task, error);
}

void *__wrap_memcpy(void *to, const void *from, size_t bytes) {
    const bool drops = struck != NULL && fault_is("drop-copy") &&
                       to == struck->array[ARRAY_Z][0]->data && timed_runs++ == 1;
    return drops ? to : __real_memcpy(to, from, bytes);
}

void __wrap_load_await(struct load *load, int threads) {
    __real_load_await(load, threads);
    while (struck != NULL && fault_is("stop-load") && load->ended == 0) {
        load->stop = true;
    }
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    const int status = __real_clock_gettime(clock, time);
    time->tv_sec += clock == CLOCK_MONOTONIC ? lost_seconds : 0;
    if (clock == CLOCK_THREAD_CPUTIME_ID &&
        (fault_is("no-core") || (omp_get_thread_num() == 1 && fault_is("busy-core")))) {
        *time = (struct timespec){0};
    }
    return status;
}
