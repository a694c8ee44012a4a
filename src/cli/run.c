#include "cli/run.h"

#include "results/results.h"

#include <stdlib.h>
#include <string.h>

struct progress {
    struct run_context *run;
    int number;
    struct rank_total total;
};

struct survey {
    struct run_context *run;
    int choices, cases;
    uint32_t fingerprint; /* of what all ranks must have in common */
    bool some_machine_could;
    struct error impossible;
};

/* Too large for a stack. */
static struct bench_case bench;
static struct measurement measurement;

static bool count_choice(const struct choice *choice, void *context) {
    struct survey *survey = context;
    static const enum axis common[] = {AXIS_BACKEND, AXIS_KERNEL, AXIS_TYPE};
    for (int i = 0; i < COUNT_OF(common); i++) {
        survey->fingerprint = 31 * survey->fingerprint + (uint32_t)chosen(choice, common[i]) + 2;
    }
    return ++survey->choices <= MAX_CASES;
}

static bool survey_choice(const struct choice *choice, void *context) {
    struct survey *survey = context;
    resolve_case(choice, survey->run->platform, &bench);
    for (int j = 0; j < bench.job_count && can_run(&bench); j++) {
        if (is_gpu(bench.jobs[j].on)) {
            survey->run->runs_on_gpu[bench.jobs[j].on.index] = true;
        }
    }
    survey->cases += bench.job_count > 0;
    if (bench.obstacle.cause != CAUSE_INVALID) {
        survey->some_machine_could |=
            bench.job_count > 0 && bench.obstacle.cause != CAUSE_POINTLESS;
    } else if (survey->impossible.cause == CAUSE_NONE) {
        survey->impossible = bench.obstacle;
    }
    return true;
}

bool check_plan(struct run_context *run, struct error *error) {
    struct survey survey = {.run = run, .fingerprint = run->dry};
    if (plan_walk(run->request, run->platform, count_choice, &survey)) {
        (void)plan_walk(run->request, run->platform, survey_choice, &survey);
    }
    const double plan = survey.choices * 0x1p32 + survey.fingerprint;
    double agreed[] = {plan, -plan, survey.cases, survey.some_machine_could,
                       survey.impossible.cause != CAUSE_NONE};
    run->ranks->maximum(agreed, COUNT_OF(agreed));
    run->case_count = (int)agreed[2];
    if (agreed[0] != -agreed[1]) {
        return INVALID(error,
                       "the ranks were given different cases; give them all the same options");
    }
    if (survey.choices > MAX_CASES) {
        return INVALID(error, "the lists multiply to more than the limit of %d cases", MAX_CASES);
    }
    return agreed[3] > 0 || agreed[4] == 0 || INVALID(error, "%s", survey.impossible.text);
}

/* Remembers which typed values have led to a result, and why the others have not. */
static void credit_values(struct run_context *run) {
    const bool skipped = !can_run(&bench) && bench.obstacle.cause != CAUSE_FAULT;
    run->broken_gpu |= bench.obstacle.cause == CAUSE_BROKEN_GPU;
    for (int j = 0; j < bench.job_count && !skipped; j++) {
        if (is_gpu(bench.jobs[j].on)) {
            run->measured_on_gpu[bench.jobs[j].on.index] = true;
        }
    }
    for (enum axis axis = 0; axis < AXIS_COUNT && bench.job_count > 0; axis++) {
        struct value *value = bench.choice->value[axis];
        if (!bench.choice->set->axis[axis].typed || !case_uses(&bench, axis)) {
            continue;
        }
        value->used = true;
        value->measured |= !skipped;
        if (!value->measured && value->excuse == NULL) {
            value->excuse = strdup(bench.obstacle.text);
        }
    }
}

static int count_verdicts(const struct rows *rows, enum verdict verdict) {
    int count = 0;
    for (const struct row *row = rows_next(rows, NULL); row != NULL; row = rows_next(rows, row)) {
        count += row->verdict == verdict;
    }
    return count;
}

static struct rows try_case(struct run_context *run, int number) {
    struct rows rows = {0};
    measure_samples(&measurement);
    if (measurement.stopped_by == 0) {
        run->unwritten |= !make_rows(&measurement, number, &rows);
        (void)floors_apply(run->floors, &rows);
    }
    return rows;
}

/* One more try comes before a row is slow. Ranks that were not slow join in, for the same load,
 * and keep their first rows unless the second try finds a fault. */
static struct rows measure_case(struct run_context *run, int number) {
    struct rows rows = try_case(run, number);
    const bool slow = count_verdicts(&rows, ROW_SLOW) > 0 && count_verdicts(&rows, ROW_FAILED) == 0;
    double again = slow;
    run->ranks->maximum(&again, 1);
    if (again > 0) {
        struct rows second = try_case(run, number);
        const bool replace = slow || (count_verdicts(&second, ROW_FAILED) > 0);
        free(replace ? rows.data : second.data);
        rows = replace ? second : rows;
    }
    return rows;
}

static void write_rows(const void *data, size_t bytes, void *context) {
    struct progress *progress = context;
    struct run_context *run = progress->run;
    const struct rows rows = {(char *)data, bytes};
    for (const struct row *row = rows_next(&rows, NULL); row != NULL; row = rows_next(&rows, row)) {
        run->unwritten = run->unwritten || !run->sink->row(row, samples_of(row));
        if (run->ranks->count > 1) {
            rank_total_add(&progress->total, row);
        }
    }
}

static void report_case(struct progress *progress, const struct rows *rows) {
    struct run_context *run = progress->run;
    run->slow += count_verdicts(rows, ROW_SLOW);
    run->failed += count_verdicts(rows, ROW_FAILED);
    run->measured += count_verdicts(rows, ROW_OK) + count_verdicts(rows, ROW_SLOW);
    credit_values(run);
    progress->total = (struct rank_total){.job_rows = 0};
    run->ranks->gather(rows->data, rows->bytes, write_rows, progress);
    if (progress->total.job_rows > 0 && !run->unwritten) {
        rank_total_finish(&progress->total, &measurement.rank_intervals);
        run->unwritten = !run->sink->row(&progress->total.row, measurement.rank_intervals.values);
    }
    if (run->ranks->rank == 0) {
        run->unwritten |= !run->sink->end_case();
    }
}

static bool run_choice(const struct choice *choice, void *context) {
    struct progress *progress = context;
    struct run_context *run = progress->run;
    resolve_case(choice, run->platform, &bench);
    size_case(run->platform, &bench);
    enum { PRESENT, UNWRITTEN, SIGNAL, AGREED };
    double agreed[AGREED] = {bench.job_count > 0, run->unwritten, *run->signal};
    run->ranks->maximum(agreed, AGREED);
    run->stopped_by = (int)agreed[SIGNAL];
    if (agreed[UNWRITTEN] > 0 || run->stopped_by != 0 || agreed[PRESENT] == 0) {
        return agreed[UNWRITTEN] == 0 && run->stopped_by == 0;
    }
    progress->number++;
    if (run->ranks->rank == 0 && bench.job_count > 0) {
        run->sink->begin_case(&bench, progress->number, run->case_count);
    }
    if (run->dry) {
        run->measured += can_run(&bench);
        credit_values(run);
        return true;
    }
    measurement = (struct measurement){.bench = &bench, .ranks = run->ranks, .signal = run->signal};
    measure_begin(&measurement);
    const struct rows rows = measure_case(run, progress->number);
    run->stopped_by = measurement.stopped_by;
    if (run->stopped_by == 0) {
        report_case(progress, &rows);
    }
    free(rows.data);
    measure_end(&measurement);
    return run->stopped_by == 0;
}

void run_plan(struct run_context *run) {
    struct progress progress = {.run = run};
    (void)plan_walk(run->request, run->platform, run_choice, &progress);
}
