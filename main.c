/* polystream measures how fast any processor in a machine reaches any memory in it. This is the
 * driver. Each stage hands on a value that later stages only read:
 *
 *   command line → request → cases → samples → rows → verdict → writers
 *
 * Under MPI all ranks take each step, and a step that fails on one fails on all. */
#include "cli/options.h"
#include "cli/signals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Rank 0 gives up first: once another rank has gone, a launcher may kill it before it has written.
 */
static const double first_patience = 0.6;
static const double others_patience = 0.95;

static struct command command;
static struct platform platform;
static struct ranks ranks;
static struct plan plan;
static struct run_facts facts;
static struct judge judge = {&plan, &ranks, .any_ran = false};
static int status;

/* A signal came, and the pass under way is too long to wait for. */
static void give_up(int signal) {
    static struct verdict stopped;
    stopped.status = STATUS_SIGNAL + signal;
    stopped.is_health_check = judge.verdict.is_health_check;
    const int final_status = output_close(&stopped);
    gpu_restore_clocks();
    _exit(final_status);
}

/* Only the lowest rank that failed says why. */
static bool all_succeed(bool ok, const struct error *error) {
    const int precedence = ranks.count - ranks.rank;
    const bool speaks = most_on_any_rank(&ranks, ok ? 0 : precedence) == precedence && !ok;
    if (speaks) {
        say(error->text);
        status = error->cause == CAUSE_INVALID ? STATUS_USAGE
                 : error->cause == CAUSE_FAULT ? STATUS_FAILED
                                               : STATUS_UNAVAILABLE;
    }
    status = (int)most_on_any_rank(&ranks, status);
    return status == STATUS_OK;
}

static bool locks_clocks(void) {
    return command.lock_clocks != 0 && !command.request.dry_run && !command.list;
}

static bool parse(int argc, char **argv) {
    struct error error;
    struct error launch_error;
    block_signals();
    cpu_register(&platform);
    gpu_register(&platform);
    bool ok = parse_command(argc, argv, &platform, &command, &error);
    if (ok && print_document(&command, stdout)) {
        return false;
    }
    ok = ok && (!locks_clocks() || gpu_start_clock_keeper(&error));
    if (!ranks_start(&ranks, &launch_error) && ok) {
        error = launch_error;
        ok = false;
    }
    facts = (struct run_facts){
        &platform.machine, command.label, command.preset_name, ranks.rank, ranks.count, argc, argv};
    judge.verdict.is_health_check = command.checks_health;
    const double patience = ranks.rank == 0 ? first_patience : others_patience;
    return all_succeed(ok && watch_signals(patience, give_up, &error), &error);
}

static bool discover(void) {
    struct machine *machine = &platform.machine;
    struct error error;
    if (command.list || locks_clocks() || may_use_gpu(&command.request)) {
        gpu_discover(machine);
    }
    if (!all_succeed(cpu_discover(machine, &error), &error) ||
        !all_succeed(share_machine(machine, &ranks, &error), &error)) {
        return false;
    }
    if (command.list && ranks.rank == 0) {
        list_machine(machine);
    } else if (machine->no_gpu.cause == CAUSE_BROKEN_GPU && ranks.rank == 0) {
        say(machine->no_gpu.text);
    }
    return most_on_any_rank(&ranks, command.list) == 0;
}

/* Machines may have --expect files of their own, but the ranks of one check theirs together. */
static bool expect_alike(struct error *error) {
    const int count = judge.floors.expected_count;
    int counts[ranks.local_count];
    ranks.share_locally(&count, sizeof count, counts);
    return count == counts[0] ||
           INVALID(error, "the ranks of %s were given different --expect files; give them one",
                   platform.machine.host);
}

static bool lock_clocks(struct error *error) {
    const struct machine *machine = &platform.machine;
    bool ok = machine->gpu_count > 0 ||
              UNAVAILABLE(error, "cannot lock clocks: %s", machine->no_gpu.text);
    for (int gpu = 0; gpu < machine->gpu_count && ok; gpu++) {
        ok = !plan.runs_on_gpu[gpu] ||
             gpu_lock_clocks(machine, gpu, (int)command.lock_clocks, error);
    }
    return ok;
}

/* Whatever is wrong with the plan, the clocks or the output shows before anything is measured. */
static bool get_ready(void) {
    struct error error;
    const bool writes = ranks.rank == 0 && !command.request.dry_run;
    return all_succeed(floors_load(&judge.floors, &command.floors, &error), &error) &&
           all_succeed(expect_alike(&error), &error) &&
           all_succeed(make_plan(&plan, &command.request, &platform, &ranks, &error), &error) &&
           all_succeed(!locks_clocks() || lock_clocks(&error), &error) &&
           all_succeed(!writes || output_open(&command.output, &facts, &error), &error);
}

struct progress {
    int case_number;
    int stopped_by; /* a signal */
    bool unwritten;
    struct rank_total total;
};

static void note_progress(const struct bench_case *bench, const struct progress *progress,
                          double elapsed) {
    if (ranks.rank == 0 && bench->job_count > 0) {
        show_progress(bench, progress->case_number, plan.case_count, elapsed);
    }
}

static bool has_status(const struct rows *rows, int wanted) {
    bool any = false;
    FOR_EACH_ROW(row, rows) {
        any |= row->status == wanted;
    }
    return any;
}

static struct rows try_case(struct measurement *measurement, struct progress *progress) {
    const struct case_samples *samples = &measurement->samples;
    struct rows rows = {0};
    measure_start(measurement);
    while (measure_stretch(measurement)) {
        free(rows.data);
        rows = (struct rows){0};
        progress->unwritten |=
            !make_rows(&facts, measurement->bench, progress->case_number, samples, &rows);
        if (!samples->unfinished) {
            floors_apply(&judge.floors, &rows);
        }
        if (!samples->unfinished || samples->stopped_by != 0) {
            break;
        }
        output_hold(&rows);
        note_progress(measurement->bench, progress, measurement->elapsed);
    }
    return rows;
}

/* One more try comes before a row is slow. Ranks that were not slow join in, for the same load,
 * and keep their first rows unless the second try finds a fault. */
static struct rows measure_case(struct measurement *measurement, struct progress *progress) {
    struct rows rows = try_case(measurement, progress);
    const bool slow = has_status(&rows, ROW_SLOW) && !has_status(&rows, ROW_FAILED);
    if (most_on_any_rank(&ranks, slow) > 0 && measurement->samples.stopped_by == 0) {
        output_hold(&rows);
        struct rows second = try_case(measurement, progress);
        const bool replace =
            (slow && measurement->samples.stopped_by == 0) || has_status(&second, ROW_FAILED);
        free(replace ? rows.data : second.data);
        rows = replace ? second : rows;
    }
    return rows;
}

/* On rank 0, with one rank's rows. */
static void report_rows(const void *data, size_t bytes, void *context) {
    struct progress *progress = context;
    FOR_EACH_ROW(row, (&(struct rows){(char *)data, bytes})) {
        judge_row(&judge, row);
        progress->unwritten = progress->unwritten || !output_row(row, samples_of(row));
        if (ranks.count > 1) {
            rank_total_add(&progress->total, row);
        }
    }
}

static void report_case(const struct rows *rows, const struct sample_log *rank_intervals,
                        struct progress *progress) {
    progress->total = (struct rank_total){.job_rows = 0};
    ranks.gather(rows->data, rows->bytes, report_rows, progress);
    if (progress->total.job_rows > 0 && !progress->unwritten) {
        rank_total_finish(&progress->total, rank_intervals);
        progress->unwritten = !output_row(&progress->total.row, rank_intervals->kept.values);
    }
    progress->unwritten |= ranks.rank == 0 && !output_end_case();
}

static bool run_case(const struct bench_case *bench, void *context) {
    struct progress *progress = context;
    struct {
        double has_jobs, unwritten, signal;
    } any = {bench->job_count > 0, progress->unwritten, stop_signal};
    AGREE(&ranks, any);
    progress->stopped_by = (int)any.signal;
    if (any.unwritten > 0 || any.signal > 0 || any.has_jobs == 0) {
        return any.unwritten == 0 && any.signal == 0;
    }
    progress->case_number++;
    if (command.request.dry_run) {
        if (ranks.rank == 0 && bench->job_count > 0) {
            list_case(bench, progress->case_number);
        }
        judge_case(&judge, bench, &bench->skip);
        return true;
    }
    static struct measurement measurement; /* too large for a stack */
    note_progress(bench, progress, 0);
    measure_open(&measurement, bench, &ranks, &stop_signal);
    const struct rows rows = measure_case(&measurement, progress);
    progress->stopped_by = measurement.samples.stopped_by;
    output_hold(&(struct rows){0});
    if (most_on_any_rank(&ranks, rows.bytes > 0) > 0) {
        judge_case(&judge, bench, &measurement.samples.error);
        report_case(&rows, &measurement.samples.rank_intervals, progress);
    }
    free(rows.data);
    measure_close(&measurement);
    return progress->stopped_by == 0;
}

static void measure_and_judge(void) {
    static struct progress progress;
    (void)for_each_case(&plan, run_case, &progress);
    const int stopped = most_on_any_rank(&ranks, progress.unwritten) > 0 ? STATUS_FAILED
                        : progress.stopped_by != 0 ? STATUS_SIGNAL + progress.stopped_by
                                                   : 0;
    judge_run(&judge, command.request.dry_run, stopped);
    const bool unwritten = output_close(&judge.verdict) != judge.verdict.status;
    status = most_on_any_rank(&ranks, unwritten) > 0 ? STATUS_FAILED : judge.verdict.status;
}

int main(int argc, char **argv) {
    if (parse(argc, argv) && discover() && get_ready()) {
        measure_and_judge();
    }
    gpu_restore_clocks();
    free_buffers();
    judge_free(&judge);
    free_command(&command);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !output_has_file()) {
        fprintf(stderr, "polystream: cannot write standard output: %s\n", strerror(errno));
        status = STATUS_FAILED;
    }
    if (ranks.count > 0) {
        ranks_finish();
    }
    return status;
}
