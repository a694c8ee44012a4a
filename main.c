/* polystream measures how fast any processor in a machine reaches any memory in it. */
#include "cli/session.h"

#include <unistd.h>

/* A signal came, and the pass under way is too long to wait for. */
static void give_up(int signal) {
    const int status = output_close(STATUS_SIGNAL + signal);
    gpu_restore_clocks();
    _exit(status);
}

int main(int argc, char **argv) {
    static struct session session;
    if (session_start(&session, argc, argv, give_up) && session_discover(&session) &&
        session_plan(&session) && session_open(&session)) {
        session_measure(&session);
    }
    return session_end(&session);
}
