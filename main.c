/* polystream measures how fast any processor in a machine reaches any memory in it. This is the
 * driver. Each stage hands on a value that later stages only read:
 *
 *   command line → request → cases → samples → rows → parts → views → writers
 *
 * Under MPI all ranks take each step, and a step that fails on one fails on all. */
#include "cli/options.h"
#include "report/manual.h"
#include "report/output.h"
#include "run/run.h"
#include "run/signals.h"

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
static struct judge judge = {&plan, &ranks, &facts, .any_ran = false};
static struct earlier_run earlier;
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
    int local_ranks[ranks.local_count];
    ranks.share_locally(&ranks.rank, sizeof ranks.rank, local_ranks);
    facts = (struct run_facts){
        &platform.machine, command.label, command.preset_name, ranks.rank, ranks.count, argc, argv,
        local_ranks[0]};
    judge.standards.floors = command.floors;
    judge.verdict.is_health_check = judge.standards.is_health_check = command.checks_health;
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
    bool named[MAX_GPUS];
    find_named_gpus(&command.request, named);
    if (ranks.count > 1 && most_on_any_rank(&ranks, may_borrow(&command.request)) > 0 &&
        !all_succeed(meet_lenders(&platform, &ranks, named, &error), &error)) {
        return false;
    }
    cpu_set_peak(machine, command.host_peak_gbps);
    if (command.list && ranks.rank == 0) {
        list_machine(machine);
    } else if (machine->no_gpu.cause == CAUSE_BROKEN_GPU && ranks.rank == 0) {
        say(machine->no_gpu.text);
    }
    return most_on_any_rank(&ranks, command.list) == 0;
}

/* Machines may have --expect files of their own, but the ranks of one check theirs together. */
static bool expect_alike(struct error *error) {
    const int count = judge.standards.reference.count;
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

static bool read_resumed_file(struct error *error) {
    const struct output *csv = command.output.at;
    while (csv->format != FORMAT_CSV) {
        csv++;
    }
    earlier.has_verdict = command.checks_health || has_floors(&judge.standards);
    return read_earlier_run(&earlier, csv->path, &facts, error);
}

/* Whatever is wrong with the plan, the clocks or the output shows before anything is measured. */
static bool get_ready(void) {
    struct error error;
    const bool writes = ranks.rank == 0 && !command.request.dry_run;
    return all_succeed(read_reference(&judge.standards.reference, command.floors.expect, &error),
                       &error) &&
           all_succeed(expect_alike(&error), &error) &&
           all_succeed(make_plan(&plan, &command.request, &platform, &ranks, &error), &error) &&
           all_succeed(ranks.rank > 0 || !command.output.resume || read_resumed_file(&error),
                       &error) &&
           all_succeed(!locks_clocks() || lock_clocks(&error), &error) &&
           all_succeed(!writes || output_open(&command.output, &facts, &plan, &error), &error);
}

int main(int argc, char **argv) {
    const bool parsed = parse(argc, argv);
    if (parsed && discover() && get_ready()) {
        judge_start(&judge, &command.typed);
        status = run_plan(&judge, command.output.resume ? &earlier : NULL);
    } else if (parsed && status != STATUS_OK && ranks.rank == 0 && !command.request.dry_run) {
        output_refusal(&command.output, &facts, status);
    }
    free_earlier_run(&earlier);
    gpu_restore_clocks();
    free_buffers();
    judge_free(&judge);
    free_command(&command);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !output_has_file()) {
        if (errno != EPIPE) {
            fprintf(stderr, "polystream: cannot write standard output: %s\n", strerror(errno));
        }
        status = STATUS_FAILED;
    }
    if (ranks.count > 0) {
        ranks_finish();
    }
    return status;
}
