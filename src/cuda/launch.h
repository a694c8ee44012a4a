/* Turns a job and its variant into kernel launches. */
#pragma once

#include "cuda/variants.h"

#include <cuda_runtime_api.h>

/* How a sample's passes are made. */
enum repetition {
    REPEAT_LAUNCHES, /* a launch each */
    REPEAT_GRID,     /* a row of the grid each: no gap between passes */
    REPEAT_THREADS,  /* a loop in each thread: no launch cost in short passes */
};

struct launch {
    struct gpu_variant variant;
    const void *function;
    size_t shared_bytes;
    unsigned resident_blocks;
    enum repetition repetition;
    bool shares_grid;       /* with its twin; the first of the two launches it */
    uint64_t load_position; /* tiles that a load has done since its outputs were poisoned */
    dim3 grid;
    struct gpu_args args;
};

/* Loads the kernel of task->variant. The job's GPU is current. */
bool launch_select(struct launch *launch, const struct task *task, uint32_t *max_passes,
                   struct error *error);
/* Readies the launch for a sample, and returns how many times to enqueue it. `twin` is the sample
 * of the job's twin or partner, or else its own. */
uint32_t launch_prepare(struct launch *launch, const struct sample *sample,
                        const struct sample *twin, struct gpu_tally *tally);
/* `earlier` launches of the sample are in the stream already. */
cudaError_t launch_enqueue(struct launch *launch, uint32_t earlier, cudaStream_t stream);
/* Fills in what a load did in a sample. */
void read_load(struct launch *launch, struct sample *sample, const struct gpu_tally *tally);

/* The most passes that one sample may have if each needs a call from the host. */
uint32_t max_queued_passes(const struct job *job);
