/* Stopping on a signal. Signals are blocked everywhere and received by one thread, so a repeated
 * signal changes nothing and no handler runs in the middle of a write. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

/* The first stop signal; 0 until one comes. */
extern atomic_int stop_signal;

/* Call before any thread or child starts, so that they inherit it. */
void block_signals(void);

/* If the process is still there `patience` seconds after a signal (one pass can take minutes),
 * `give_up` is called on another thread. */
bool watch_signals(double patience, void (*give_up)(int signal), struct error *error);
