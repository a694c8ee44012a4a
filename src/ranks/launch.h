/* The processes of a run. The Makefile links single.c or mpi.c. */
#ifndef POLYSTREAM_RANKS_LAUNCH_H
#define POLYSTREAM_RANKS_LAUNCH_H

#include "ranks/ranks.h"
#include "stream.h"

bool ranks_start(struct ranks *ranks, struct error *error);
void ranks_finish(void);

/* Names this machine, and divides its cores and GPUs among the ranks on it. */
bool share_machine(struct machine *machine, const struct ranks *ranks, struct error *error);

#endif
