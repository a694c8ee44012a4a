/* Peer access. It lasts for one case: without an NVLink switch a GPU can have only eight peers. */
#pragma once

#include "job/job.h"

struct peer_grants {
    int count;
    struct {
        int from, to;
    } pair[2 * MAX_SEGMENTS];
};

/* Enables what the job needs and records it in `grants`, also when it fails half-way. */
bool grant_peers(const struct job *job, struct peer_grants *grants, struct error *error);
void revoke_peers(struct peer_grants *grants);

/* Is it a memcpy between GPUs that have no peer access? */
bool copies_through_host(const struct job *job);
