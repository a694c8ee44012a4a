/* --list and --dry-run, on standard output. */
#ifndef POLYSTREAM_LISTING_H
#define POLYSTREAM_LISTING_H

#include "cli/run.h"

void list_machine(const struct machine *machine);
extern const struct sink dry_run_sink;

#endif
