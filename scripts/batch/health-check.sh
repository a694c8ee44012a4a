#!/bin/sh
# Checks an idle node between jobs and leaves its rates for node_exporter. The status is 0 only
# for a healthy node, so the script can serve as Slurm's Epilog, which drains the node otherwise.
# Record the reference on a good node of the same kind:
#   polystream --preset health --output /etc/polystream/good-node.csv
# Arguments replace the reference:
#   health-check.sh --min-gbps 20
set -eu

# A scheduler gives its hooks no PATH.
export PATH="${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin"
reference=${POLYSTREAM_EXPECT:-/etc/polystream/good-node.csv}
metrics=${POLYSTREAM_METRICS:-/var/lib/prometheus/node-exporter/polystream.prom}
[ $# != 0 ] || set -- --expect "$reference"

# A hung GPU must fail the check, not hold the node: timeout then gives 124, or 137.
exec timeout --kill-after=10 "${POLYSTREAM_TIMEOUT:-300}" \
    "${POLYSTREAM:-polystream}" --preset health "$@" --output "$metrics" --force
