#!/bin/sh
# Checks an idle node between jobs and leaves its verdicts and rates for node_exporter. The status
# is 0 only for a healthy node, so the script can serve as Slurm's Epilog, which drains the node
# otherwise. A node that was too busy to judge is tried once more, and then fails with status 5,
# unless POLYSTREAM_IF_UNKNOWN=pass.
# Record the reference on a good node of the same kind:
#   polystream --preset health --output /etc/polystream/good-node.csv
# Arguments go to polystream, and one that sets a floor replaces the reference:
#   health-check.sh --min-gbps 20
set -eu

# A scheduler gives its hooks no PATH.
export PATH="${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin"
reference=${POLYSTREAM_EXPECT:-/etc/polystream/good-node.csv}
metrics=${POLYSTREAM_METRICS:-/var/lib/prometheus/node-exporter/polystream.prom}
if_unknown=${POLYSTREAM_IF_UNKNOWN:-fail}
UNKNOWN=5

say() {
    echo "health-check.sh: $*" >&2
}

# polystream reads option names in any case, and never takes a word that starts with -- as a value.
option_in() {
    printf %s "${1%%=*}" | tr '[:upper:]' '[:lower:]'
}

# has_option 'OPTION...' WORD...
has_option() {
    options=$1
    shift
    for word; do
        case " $options " in *" $(option_in "$word") "*) return 0 ;; esac
    done
    return 1
}

# The labels that polystream gives its status. Of two series with the same labels in one folder,
# node_exporter serves only one.
labels_for() {
    label='' before=''
    for word; do
        case $before/$(option_in "$word") in
        --label/*) label=$word before='' ;;
        */--label) [ "$word" = "${word#*=}" ] && before=--label || label=${word#*=} ;;
        esac
    done
    printf 'preset="health"'
    [ -z "$label" ] || printf ',label="%s"' "$(printf %s "$label" | sed -z 's/[\\"]/\\&/g; s/\n/\\n/g')"
}

# An Epilog is told the GPUs of the job that ended, and has the cores of slurmd, which CoreSpecCount
# and CpuSpecList reduce to a few. Process 1 has the cores of a login shell, which recorded the
# reference. An affinity can be widened, but not beyond a cgroup's cpuset.
take_whole_node() {
    # shellcheck disable=SC2046 # One word per variable.
    unset CUDA_VISIBLE_DEVICES CUDA_MPS_ACTIVE_THREAD_PERCENTAGE \
        $(env | sed -n -E 's/^((OMP|GOMP|KMP)_[A-Z_0-9]*)=.*/\1/p')
    cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/1/status "/proc/$$/status" | paste -sd, -)
    taskset --cpu-list --pid "$cpus" $$ >/dev/null || true
    online=$(grep -c '^cpu[0-9]' /proc/stat)
    if [ "$(nproc)" -lt "$online" ]; then
        say "only $(nproc) of $online hardware threads can be checked: the others are isolated," \
            "or outside this process's cpuset, as under Slurm's CoreSpecCount with task/cgroup"
    fi
}

# The HELP lines are polystream's own, since node_exporter drops a metric whose files disagree on one.
status_metrics() {
    cat <<END
# HELP polystream_exit_status the run's exit status
# TYPE polystream_exit_status gauge
polystream_exit_status{$labels} $1
# HELP polystream_last_run_timestamp_seconds when the run ended
# TYPE polystream_last_run_timestamp_seconds gauge
polystream_last_run_timestamp_seconds{$labels} $(date +%s)
END
}

# The metrics are drafted in a folder beside their file, where node_exporter does not look and from
# where a rename is atomic. SIGKILL cannot be trapped, so a keeper outside our process group waits
# for descriptor 9 to close. If the drafts are still there, it reports the kill and ends the check,
# whose process is the last that was written to the descriptor.
open_drafts() {
    target=$(readlink -f "$metrics") || return
    drafts=$(mktemp -d "${target%/*}/.polystream.XXXXXX") || return
    if ! { status_metrics 137 >"$drafts/killed" && chmod 644 "$drafts/killed" &&
        mkfifo "$drafts/alive"; }; then
        rm -rf "$drafts"
        return 1
    fi
    # shellcheck disable=SC2016 # The keeper expands them.
    setsid sh -c 'check=$(tail -n 1); mv -f "$1/killed" "$2" && kill "$check"; rm -rf "$1"' \
        keeper "$drafts" "$target" <"$drafts/alive" >/dev/null 2>&1 &
    exec 9>"$drafts/alive"
}

# A check that hangs or crashes writes no status, and one that timeout stops does not write ours.
publish() {
    if grep -qs '^polystream_exit_status' "$drafts/run.prom"; then
        sed "/^polystream_exit_status/s/[^ ]*\$/$1/" "$drafts/run.prom" >"$drafts/final" || return
    elif [ "$1" != 0 ]; then
        status_metrics "$1" >"$drafts/final" || return
    else
        return 0 # nothing was measured, as with --list
    fi
    chmod 644 "$drafts/final" && mv -f "$drafts/final" "$target"
}

# Runs a command to its end, passes signals on to it, and sets status.
supervise() {
    "$@" 9>&- &
    child=$!
    trap 'stopped=yes; kill "$child" 2>/dev/null || true' HUP INT TERM
    [ -z "$drafts" ] || echo "$child" >&9
    # A trapped signal ends the wait, though the check has yet to write its rows.
    while :; do
        wait "$child" && status=0 || status=$?
        kill -0 "$child" 2>/dev/null || break
    done
}

# A hung GPU must fail the check, not hold the node: timeout then gives 124, or 137.
check() {
    supervise timeout --kill-after=10 "${POLYSTREAM_TIMEOUT:-300}" \
        "${POLYSTREAM:-polystream}" --preset health "$@"
}

has_option '--min-gbps --min-peak --expect' "$@" || set -- --expect "$reference" "$@"
labels=$(labels_for "$@")
take_whole_node
# Metrics that have nowhere to go are no fault of the node, and must not drain it.
if open_drafts 2>/dev/null; then
    set -- "$@" --output "$drafts/run.prom"
else
    say "leaving no metrics: cannot write in the folder of $metrics"
    drafts=
fi

stopped=
case $if_unknown in
pass | fail) check "$@" ;;
*) say "POLYSTREAM_IF_UNKNOWN is 'pass' or 'fail', not '$if_unknown'" && status=2 ;;
esac
# What kept the node busy is often the last job's processes, which take a moment to end.
if [ "$status" = $UNKNOWN ] && [ -z "$stopped" ]; then
    say "the node could not be judged; trying once more"
    supervise sleep "${POLYSTREAM_PAUSE:-10}"
    [ -z "$drafts" ] || rm -f "$drafts/run.prom"
    # The first try made any --output file of the caller's.
    has_option '--append --resume --force' "$@" || set -- "$@" --force
    status=143 # as after SIGTERM
    [ -n "$stopped" ] || check "$@"
fi

if [ -n "$drafts" ]; then
    publish "$status" || say "could not replace $metrics"
    rm -rf "$drafts"
fi
if [ "$status" = $UNKNOWN ] && [ "$if_unknown" = pass ]; then
    say "the node could not be judged, and passes because of POLYSTREAM_IF_UNKNOWN"
    exit 0
fi
exit "$status"
