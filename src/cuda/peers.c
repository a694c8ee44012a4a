#include "cuda/peers.h"

#include "cuda/runtime.h"

static int users[MAX_GPUS][MAX_GPUS];

/* Of this rank's: mapping another rank's memory brings its own peer access. */
static bool are_two_gpus(struct place one, struct place other) {
    return one.kind == PLACE_GPU && other.kind == PLACE_GPU && one.index != other.index;
}

static bool grant(const struct job *job, struct place from, struct place to,
                  struct peer_grants *grants, struct error *error) {
    if (!are_two_gpus(from, to) || !job->machine->gpus[from.index].reaches[to.index]) {
        return true;
    }
    if (users[from.index][to.index] == 0 &&
        !(use_device(from.index, error) &&
          cuda_ok(cudaDeviceEnablePeerAccess(to.index, 0), "enabling peer access", error))) {
        return false;
    }
    users[from.index][to.index]++;
    grants->pair[grants->count].from = from.index;
    grants->pair[grants->count++].to = to.index;
    return true;
}

bool grant_peers(const struct job *job, struct peer_grants *grants, struct error *error) {
    for (int segment = 0; segment < job->segments; segment++) {
        for (int side = 0; side < SIDE_COUNT; side++) {
            const struct place from =
                uses_copy_engine(job) ? place_of(job, !side, segment) : job->on;
            if (has_side(job->kernel, side) &&
                !grant(job, from, place_of(job, side, segment), grants, error)) {
                return false;
            }
        }
    }
    return true;
}

void revoke_peers(struct peer_grants *grants) {
    for (int i = 0; i < grants->count; i++) {
        if (--users[grants->pair[i].from][grants->pair[i].to] == 0) {
            (void)cudaSetDevice(grants->pair[i].from);
            (void)cudaDeviceDisablePeerAccess(grants->pair[i].to);
        }
    }
    grants->count = 0;
}

bool copies_through_host(const struct job *job) {
    const struct gpu *gpus = job->machine->gpus;
    for (int segment = 0; segment < job->segments && uses_copy_engine(job); segment++) {
        const struct place from = place_of(job, SIDE_FROM, segment);
        const struct place to = place_of(job, SIDE_TO, segment);
        if (are_two_gpus(from, to) && !gpus[from.index].reaches[to.index] &&
            !gpus[to.index].reaches[from.index]) {
            return true;
        }
    }
    return false;
}
