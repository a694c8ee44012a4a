/* What the ranks of a machine tell each other before any works in another's device memory. */
#include "ranks/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct offer {
    struct lender lender;
    struct gpu gpus[MAX_GPUS];
};

static void make_offer(struct offer *offer, const struct platform *platform, const bool *named) {
    const struct machine *machine = &platform->machine;
    offer->lender = (struct lender){.gpu_count = machine->gpu_count,
                                    .first_own_gpu = machine->first_own_gpu,
                                    .own_gpus = machine->own_gpus};
    for (int index = 0; index < machine->gpu_count; index++) {
        const struct gpu *gpu = &machine->gpus[index];
        const bool own =
            index >= machine->first_own_gpu && index < machine->first_own_gpu + machine->own_gpus;
        offer->gpus[index] = *gpu;
        /* Asking makes a context there, so it is done only where a job may run. A GPU that does
         * not answer says why when it is asked to lend. */
        uint64_t bytes = 0;
        offer->lender.free_bytes[index] =
            (own || named[index]) && platform->gpu_free_bytes(index, &bytes, &(struct error){0})
                ? (double)bytes / (named[index] ? gpu->seen_by : gpu->given_to)
                : INFINITY;
    }
}

/* This rank's number for another's GPU, which is added as a hidden one if it is new. */
static int find_or_add(struct machine *machine, const struct gpu *gpu) {
    const int known = known_gpus(machine);
    for (int index = 0; index < known; index++) {
        if (strcmp(machine->gpus[index].uuid, gpu->uuid) == 0) {
            return index;
        }
    }
    if (known == MAX_GPUS) {
        return -1;
    }
    machine->hidden_gpu_count++;
    machine->gpus[known] = *gpu;
    /* These go by the other rank's numbers. */
    memset(machine->gpus[known].direct_gbps, 0, sizeof gpu->direct_gbps);
    memset(machine->gpus[known].reaches, 0, sizeof gpu->reaches);
    machine->gpus[known].uplink = known;
    return known;
}

bool meet_lenders(struct platform *platform, struct ranks *ranks, const bool *named,
                  struct error *error) {
    struct machine *machine = &platform->machine;
    struct offer *offers = calloc(ranks->local_count + 1, sizeof *offers);
    machine->lenders = calloc(ranks->local_count, sizeof *machine->lenders);
    const bool lacks_room = offers == NULL || machine->lenders == NULL;
    if (most_on_any_rank(ranks, lacks_room) > 0 || lacks_room) {
        free(offers);
        return OUT_OF_MEMORY(error);
    }
    struct offer *mine = &offers[ranks->local_count];
    make_offer(mine, platform, named);
    ranks->share_locally(mine, sizeof *mine, offers);
    for (int rank = 0; rank < ranks->local_count; rank++) {
        struct lender *lender = &machine->lenders[rank];
        *lender = offers[rank].lender;
        for (int index = 0; index < lender->gpu_count; index++) {
            lender->known_as[index] = find_or_add(machine, &offers[rank].gpus[index]);
        }
    }
    free(offers);
    gpu_link_hidden(machine);
    start_answering(ranks, platform->lend);
    return true;
}
