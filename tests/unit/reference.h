/* The kernels as the manual defines them, written out apart from src/kernels/list.h. */
#pragma once

#include "kernels/list.h"

#include <math.h>

/* The new z, or a sum's term. `v` holds a, b, c, d, e and z. */
static inline double reference(int kernel, double s, const double *v) {
    switch (kernel) {
    case KERNEL_read:
    case KERNEL_copy:
        return v[0];
    case KERNEL_write:
        return s;
    case KERNEL_mul:
        return v[0] * s;
    case KERNEL_add:
        return v[1] + v[0];
    case KERNEL_triad:
        return v[1] * s + v[0];
    case KERNEL_quadad:
        return v[1] * v[2] + v[0];
    case KERNEL_pentad:
        return v[1] * v[2] + v[0] + v[3];
    case KERNEL_hexad:
        return v[1] * v[2] + v[3] * v[4] + v[0];
    case KERNEL_dot:
        return v[1] * v[0];
    case KERNEL_update:
        return v[5] * s;
    case KERNEL_daxpy:
        return v[0] * s + v[5];
    case KERNEL_nstream:
        return v[1] * s + v[0] + v[5];
    default:
        return NAN;
    }
}
