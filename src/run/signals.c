#include "run/signals.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

atomic_int stop_signal;

static sigset_t stoppers;
static useconds_t patience_us;
static void (*on_timeout)(int);

void block_signals(void) {
    static const int numbers[] = {SIGTERM, SIGINT, SIGUSR1, SIGUSR2, SIGHUP, SIGXCPU};
    sigemptyset(&stoppers);
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        /* nohup asks for a hang-up to be ignored. */
        struct sigaction inherited;
        if (numbers[i] != SIGHUP || sigaction(SIGHUP, NULL, &inherited) != 0 ||
            inherited.sa_handler != SIG_IGN) {
            sigaddset(&stoppers, numbers[i]);
        }
    }
    (void)pthread_sigmask(SIG_BLOCK, &stoppers, NULL);
    /* A closed pipe and a file size limit are write errors like any other. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static void *watch(void *unused) {
    int number = 0;
    while (sigwait(&stoppers, &number) != 0) {
    }
    stop_signal = number;
    (void)usleep(patience_us);
    on_timeout(number);
    return unused;
}

bool watch_signals(double patience, void (*give_up)(int signal), struct error *error) {
    patience_us = (useconds_t)(patience * 1e6);
    on_timeout = give_up;
    pthread_t thread;
    const int status = pthread_create(&thread, NULL, watch, NULL);
    return status == 0 ? pthread_detach(thread) == 0
                       : FAULT(error, "cannot start a thread: %s", strerror(status));
}
