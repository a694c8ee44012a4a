/* Rows as a run would make them, for the tests of src/judge. */
#pragma once

#include "results/columns.h"

#include <math.h>

#define GPU(index) ((struct place){PLACE_GPU, index})
#define NUMA(index) ((struct place){PLACE_NUMA, index})
#define HOST ((struct place){PLACE_CPU, 0})

static inline struct row row_on(struct place runner, enum kernel_id kernel, double gbps) {
    struct row row;
    row_clear(&row);
    row.asked[AXIS_KERNEL] = kernel;
    row.asked[AXIS_BACKEND] = is_gpu(runner) ? BACKEND_DEVICE : BACKEND_HOST;
    row.asked[AXIS_SIZE] = AUTO;
    row.rank = 0;
    row.case_ = row.context.local_ranks = 1;
    row.context.share_of_cores = runner.kind == PLACE_CPU ? 1 : 0.5;
    row.gbps = gbps;
    row.seconds = 1e-3;
    row.stride = sizeof(double);
    set_place(&row.on, runner);
    row.joined = row.from = row.on;
    if (has_side(&kernels[kernel], SIDE_TO)) {
        row.to = row.on;
    }
    return row;
}

static inline struct row with_peak(struct row row, double peak_gbps) {
    row.peak_gbps = peak_gbps;
    row.peak_percent = 100 * judged_gbps(&row) / peak_gbps;
    return row;
}

/* A GPU's memcpy from the host or from a peer. */
static inline struct row link_row(struct place runner, struct place source, double gbps) {
    struct row row = row_on(runner, KERNEL_memcpy, gbps);
    set_place(&row.from, source);
    row.asked[AXIS_BACKEND] = is_gpu(source) ? BACKEND_DEVICE : BACKEND_PINNED;
    row.context.over_nvlink = is_gpu(source);
    row.link_gbps = gbps;
    return row;
}
