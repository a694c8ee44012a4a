#!/bin/bash
# Holds our NVML declarations against NVIDIA's header, then shows that a mistake would be caught.
# Usage: check-nvml.sh FOLDER_OF_NVML_H BUILD
set -euo pipefail

folder=$1
make NVML_INCLUDE="$folder" BUILD="$2" check-nvml tidy/tests/nvml_check.c

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/machine/gpu"

# caught EDIT MESSAGE
caught() {
    sed "$1" src/machine/gpu/nvml.h >"$scratch/machine/gpu/nvml.h"
    if make NVML_INCLUDE="$folder" CPPFLAGS="-I$scratch" check-nvml >"$scratch/log" 2>&1 ||
        ! grep -q "assertion failed.*$2" "$scratch/log"; then
        echo "the NVML check missed $1" >&2
        exit 1
    fi
}
caught 's/NVML_POWER_CAP, 0x4/NVML_POWER_CAP, 0x8/' 'NVML_POWER_CAP is not'
caught '/ClocksEventReasons/s/long long//' 'ClocksEventReasons has another prototype'
caught 's/domain, bus/bus, domain/' 'domain is not'
caught 's/type, status/status, type/' 'type is not'
