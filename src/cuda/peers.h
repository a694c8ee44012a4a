/* Peer access lasts for one case: without an NVLink switch a GPU can have only eight peers. */
#ifndef POLYSTREAM_PEERS_H
#define POLYSTREAM_PEERS_H

#include "stream.h"

struct peer_grants {
    int count;
    struct {
        int from, to;
    } pair[2 * MAX_PARTS];
};

/* Enables what the job needs and records it in `grants`, also when it fails half-way. */
bool grant_peers(const struct job *job, struct peer_grants *grants, struct error *error);
void revoke_peers(struct peer_grants *grants);

/* Does a memcpy between GPUs have to go through the host? */
bool copy_is_staged(const struct job *job);

#endif
