/* The fault that SIM_FAULT asks for. */
#pragma once

#include "queue.h"

/* The array in which a fault picks one element: the output, or the first input of a sum. */
struct target {
    const char *data;
    uint64_t count, pitch;
    size_t element_bytes;
    bool is_input;
};

/* Counts one occasion for this fault, and says whether it happens there. */
bool fault_strikes(enum fault fault, int gpu);

/* Counts one occasion, and says which of its `count` pieces is left out: `count` for none. */
size_t fault_drops_one(enum fault fault, int gpu, size_t count);

/* Runs `body` unless a fault prevents it. The body is left to apply the faults that need its
 * help: dropped passes, dropped writes and a chase's wrong end. */
void run_with_faults(struct operation *operation, const struct target *target,
                     void (*body)(struct operation *operation, enum fault fault));

static inline bool fault_drops_write(enum fault fault, bool to_peer) {
    return fault == FAULT_IDLE_AFTER_POISON || (fault == FAULT_DROP_PEER_WRITES && to_peer);
}

static inline bool fault_hits_element(enum fault fault) {
    return fault == FAULT_CORRUPT || fault == FAULT_SKIP || fault == FAULT_NAN;
}
