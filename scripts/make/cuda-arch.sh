#!/bin/sh
# Prints nvcc's flags for a value of CUDA_ARCH.
# Usage: cuda-arch.sh CUDA_ARCH NVCC...
set -eu

wanted=$1
shift
case $wanted in
all | all-major) ;;
*) echo "-arch=$wanted" && exit ;;
esac

# nvcc's own all and all-major will not do. In CUDA 12 they start at sm_50, and the kernels'
# __grid_constant__ needs sm_70. And all-major leaves out Tegra, which cannot run the code of a lower
# minor version as other GPUs do. Tegra's code comes from its major version's PTX, which saves most
# of a compilation; but sm_101 holds fewer threads than the PTX of compute_100 asks for
# (l2_ops.cuh), so it has its own. The last PTX is kept, for GPUs newer than the toolkit.
"$@" --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -nu | awk -v wanted="$wanted" '
    $1 < 70 { next }
    wanted == "all" || int($1 / 10) != int(ptx / 10) || $1 == 101 { ptx = $1 }
    $1 == ptx || $1 ~ /^(72|87|101)$/ { printf "-gencode=arch=compute_%d,code=sm_%d ", ptx, $1 }
    END { printf "-gencode=arch=compute_%d,code=compute_%d\n", ptx, ptx }'
