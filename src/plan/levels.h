/* The sizes L1, L2 and L3, for a job whose processor has been described. */
#pragma once

#include "job/job.h"

/* Does the job's processor have the cache that it asks for, if any, for its kernel? */
bool has_level(const struct job *job, struct error *error);

/* Do the caches above, of all its threads, leave the level no working set of its own? */
bool level_is_crowded(const struct job *job);
/* The size of each array. `times_above` is how far it should outgrow the cache above. */
bool level_array_bytes(const struct job *job, double times_above, uint64_t *bytes,
                       struct error *error);
