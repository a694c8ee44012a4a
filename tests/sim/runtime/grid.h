/* Runs a kernel body over its grid, checking each access. */
#pragma once

#include "queue.h"

/* Leaves what the kernel did in sim_running, and the migrations that it caused in its cost. */
void grid_run(struct operation *operation, enum fault fault);
