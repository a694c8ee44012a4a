#include "cli/session.h"

#include "cli/help.h"
#include "cli/signals.h"
#include "measure/pool.h"
#include "ranks/launch.h"
#include "report/expect_file.h"
#include "report/listing.h"

#include <errno.h>
#include <string.h>

/* Rank 0 gives up first: once another rank has gone, a launcher may kill it before it has written.
 */
static const double first_patience = 0.6;
static const double others_patience = 0.95;

static int status_for(enum cause cause) {
    return cause == CAUSE_INVALID ? STATUS_USAGE
           : cause == CAUSE_FAULT ? STATUS_FAILED
                                  : STATUS_UNAVAILABLE;
}

/* Only the lowest rank that failed says why. */
static bool agree(struct session *session, bool ok, const struct error *error) {
    const struct ranks *ranks = &session->ranks;
    double precedence = ok ? 0 : ranks->count - ranks->rank;
    ranks->maximum(&precedence, 1);
    const bool speaks = !ok && precedence == ranks->count - ranks->rank;
    if (speaks) {
        say(error->text);
    }
    double status = speaks ? status_for(error->cause) : STATUS_OK;
    ranks->maximum(&status, 1);
    session->status = (int)status;
    return status == STATUS_OK;
}

static bool locks_clocks(const struct command *command) {
    return command->lock_clocks != 0 && !command->dry_run && !command->list;
}

bool session_start(struct session *session, int argc, char **argv, void (*give_up)(int signal)) {
    struct command *command = &session->command;
    struct error error;
    struct error launch_error;
    block_signals();
    cpu_register(&session->platform);
    gpu_register(&session->platform);
    bool ok = parse_command(argc, argv, &session->platform, command, &error);
    if (ok && print_document(command, stdout)) {
        return false;
    }
    ok = ok && (!locks_clocks(command) || gpu_start_clock_keeper(&error));
    if (!ranks_start(&session->ranks, &launch_error) && ok) {
        error = launch_error;
        ok = false;
    }
    return agree(session,
                 ok && watch_signals(session->ranks.rank == 0 ? first_patience : others_patience,
                                     give_up, &error),
                 &error);
}

bool session_discover(struct session *session) {
    const struct command *command = &session->command;
    struct machine *machine = &session->platform.machine;
    struct error error;
    if (command->list || locks_clocks(command) || plan_may_use_gpu(&command->request)) {
        gpu_discover(machine);
    }
    if (!agree(session, cpu_discover(machine, &error), &error) ||
        !agree(session, share_machine(machine, &session->ranks, &error), &error)) {
        return false;
    }
    if (command->list && session->ranks.rank == 0) {
        list_machine(machine);
    } else if (machine->no_gpu.cause == CAUSE_BROKEN_GPU && session->ranks.rank == 0) {
        say(machine->no_gpu.text);
    }
    double lists = command->list;
    session->ranks.maximum(&lists, 1);
    return lists == 0;
}

/* Machines may have files of their own, but the ranks of one check theirs together. */
static bool expect_alike(const struct session *session, struct error *error) {
    const struct ranks *ranks = &session->ranks;
    const int count = session->floors.expected_count;
    int counts[ranks->local_count];
    ranks->share_locally(&count, sizeof count, counts);
    return count == counts[0] ||
           INVALID(error, "the ranks of %s were given different --expect files; give them one",
                   session->platform.machine.host);
}

bool session_plan(struct session *session) {
    const struct command *command = &session->command;
    struct error error;
    session->floors = (struct floors){.min_gbps = command->min_gbps,
                                      .min_peak = command->min_peak,
                                      .tolerance = command->tolerance};
    session->run = (struct run_context){
        .request = &command->request,
        .platform = &session->platform,
        .ranks = &session->ranks,
        .sink = command->dry_run ? &dry_run_sink : &output_sink,
        .floors = &session->floors,
        .signal = &stop_signal,
        .dry = command->dry_run,
    };
    return agree(session,
                 command->expect == NULL ||
                     read_expectations(command->expect, &session->floors, &error),
                 &error) &&
           agree(session, expect_alike(session, &error), &error) &&
           agree(session, check_plan(&session->run, &error), &error);
}

static bool lock_clocks(const struct session *session, struct error *error) {
    const struct machine *machine = &session->platform.machine;
    if (machine->gpu_count == 0) {
        return UNAVAILABLE(error, "cannot lock clocks: %s", machine->no_gpu.text);
    }
    for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
        if (session->run.runs_on_gpu[gpu] &&
            !gpu_lock_clocks(machine, gpu, (int)session->command.lock_clocks, error)) {
            return false;
        }
    }
    return true;
}

bool session_open(struct session *session) {
    const struct command *command = &session->command;
    struct error error;
    return agree(session, !locks_clocks(command) || lock_clocks(session, &error), &error) &&
           agree(session,
                 command->dry_run || session->ranks.rank != 0 ||
                     output_open(&command->output, &session->run, &error),
                 &error);
}

void session_measure(struct session *session) {
    run_plan(&session->run);
    const int concluded = conclude(&session->run);
    const int status = output_close(concluded);
    double unwritten = status != concluded;
    session->ranks.maximum(&unwritten, 1);
    session->status = unwritten > 0 ? STATUS_FAILED : concluded;
}

int session_end(struct session *session) {
    gpu_restore_clocks();
    pool_empty();
    floors_free(&session->floors);
    free_command(&session->command);
    if ((fflush(stdout) != 0 || ferror(stdout)) && session->command.output.path == NULL) {
        fprintf(stderr, "polystream: cannot write standard output: %s\n", strerror(errno));
        session->status = STATUS_FAILED;
    }
    if (session->ranks.count > 0) {
        ranks_finish();
    }
    return session->status;
}
