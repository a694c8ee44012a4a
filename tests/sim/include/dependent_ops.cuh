// Stands in for src/cuda/device/dependent_ops.cuh. The simulator's kernels never overlap.
#pragma once

#include "device_ops.cuh"

DEVICE void follow_predecessor() {
    sim_running.predecessor_awaited = true;
}
