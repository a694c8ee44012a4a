/* A load's launches: which tiles they take, at what pace, and what came of them. */
#pragma once

#include "cuda/launch.h"

/* Completes a launch whose grid and parts are set. `vectors` is the length of the longest part. */
void plan_load(struct launch *launch, const struct sample *sample, const struct sample *chase,
               uint64_t vectors);
void read_load(struct launch *launch, struct sample *sample, const struct gpu_tally *tally);
