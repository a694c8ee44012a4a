/* The steps of a run, for main.c to take in order. Each is taken by all ranks, and fails on all if
 * it fails on one. */
#ifndef POLYSTREAM_SESSION_H
#define POLYSTREAM_SESSION_H

#include "cli/options.h"

struct session {
    struct command command;
    struct platform platform;
    struct ranks ranks;
    struct floors floors;
    struct run_context run;
    int status; /* set by a step that fails, which has also said why */
};

/* Reads the command line and joins the other ranks. `give_up` ends a run that is slow to stop. */
bool session_start(struct session *session, int argc, char **argv, void (*give_up)(int signal));
bool session_discover(struct session *session);
bool session_plan(struct session *session);
/* Locks clocks and opens the output, so that whatever is wrong shows before anything is measured.
 */
bool session_open(struct session *session);
void session_measure(struct session *session);
/* Returns the exit status. */
int session_end(struct session *session);

#endif
