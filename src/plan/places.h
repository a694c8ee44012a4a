/* From the terms of a place to this machine's places. */
#ifndef POLYSTREAM_PLACES_H
#define POLYSTREAM_PLACES_H

#include "plan/plan.h"

/* The places that the choice names on `axis`, for the job that `runner` runs; `runner` is NULL when
 * expanding the runners themselves. Empty if it names a peer, and there is only the runner. */
struct places expand_places(const struct choice *choice, enum axis axis,
                            const struct machine *machine, const struct place *runner);

/* Does the machine have this processor, or this memory? */
bool place_exists(struct place place, bool as_memory, const struct machine *machine,
                  struct error *error);

#endif
