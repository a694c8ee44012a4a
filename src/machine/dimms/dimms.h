/* The host's memory modules, and their theoretical rate: channels in use x MT/s x data width.
 * Whatever the system's records leave in doubt is unknown. docs/peak.md has the rules. */
#pragma once

#include "machine/findings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_DIMMS = 256, MAX_SOCKETS = 16 };

struct dimm {
    char locator[48], type[16]; /* printable ASCII; empty if unknown */
    uint64_t bytes;             /* 0 if unknown, as are the speeds */
    unsigned mts, rated_mts;
    int socket; /* from 0, by the order of the sockets; -1 if unknown */
};

struct dimms {
    struct dimm at[MAX_DIMMS];
    int count, slots;            /* `count` slots are filled. A guest has none of either */
    int channels_used, channels; /* each 0 if unknown */
    double peak_gbps;            /* NaN if unknown */
    bool is_guest;               /* of a hypervisor */
    bool sockets_alike;          /* it is certain that each socket has an equal share of the peak */
    double socket_peak_gbps[MAX_SOCKETS]; /* NaN unless certain, and for a socket without memory */
    finding_set findings;                 /* EMPTY_CHANNELS and UNSEEN_MODULES */
    char lacking[160];                    /* those in words */
    char remarks[400]; /* sentences: what holds the memory back, and why the peak is unknown */
};

/* `sockets` counts the machine's processors, also those that this process may not use. The peak of
 * the whole machine does not depend on it. */
void read_dimms(struct dimms *dimms, int sockets);

/* "16 x 64 GiB DDR5 at 4400 MT/s (rated 4800), on 16 of 16 channels". Different modules are joined
 * by " + ". Empty if there are none. */
void describe_dimms(const struct dimms *dimms, char *text, size_t size);
