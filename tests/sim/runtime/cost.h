/* What work costs in virtual time, and how concurrent work shares memories and links. */
#pragma once

#include "runtime.h"

/* The first index of each kind of resource. Links have one resource per direction. */
enum {
    RESOURCE_MEMORY = 0,
    RESOURCE_FROM_HOST = RESOURCE_MEMORY + PLACE_COUNT,
    RESOURCE_TO_HOST = RESOURCE_FROM_HOST + MAX_GPUS,
    RESOURCE_UPLINK_FROM_HOST = RESOURCE_TO_HOST + MAX_GPUS,
    RESOURCE_UPLINK_TO_HOST,
    RESOURCE_FROM_SWITCH,
    RESOURCE_TO_SWITCH = RESOURCE_FROM_SWITCH + MAX_GPUS,
    RESOURCE_PAIR = RESOURCE_TO_SWITCH + MAX_GPUS,
    RESOURCE_COUNT = RESOURCE_PAIR + MAX_GPUS * MAX_GPUS,
};

/* All of it overlaps, so work that runs alone takes as long as its largest entry. */
struct cost {
    double busy[RESOURCE_COUNT]; /* seconds for which it needs each resource to itself */
    double seconds;              /* when it runs alone */
};

/* Work that is in progress, and the share of it that gets done per second. */
struct flow {
    const struct cost *cost;
    double rate;
};

void cost_at_least(struct cost *cost, int gpu, double seconds);
/* A kernel on `gpu` reads or writes memory at `place`. */
void cost_access(struct cost *cost, int gpu, int place, bool writes, uint64_t bytes);
/* Memory to memory. Two GPUs go through the host unless `direct`. */
void cost_transfer(struct cost *cost, int from, int to, uint64_t bytes, bool direct);
void cost_stretch(struct cost *cost, double factor);

/* Sets every flow's rate. */
void share_resources(struct flow *flows, int count);
