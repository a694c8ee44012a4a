/* Runs a kernel body over its grid, checking each access. */
#ifndef SIM_GRID_H
#define SIM_GRID_H

#include "queue.h"

/* Leaves what the kernel did in sim_running, and the migrations that it caused in its cost. */
void grid_run(struct operation *operation, enum fault fault);

#endif
