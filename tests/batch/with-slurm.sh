#!/bin/sh
# Runs a command beside a real Slurm with the emulated nodes n1, n2 and n3, and in a partition of
# its own the node `reserved`, whose slurmd is confined to one core. To Slurm, n1 has two GPUs, n2 has
# three of two models, and n3 has none. Needs root.
# Usage: with-slurm.sh COMMAND...
set -eu

# In namespaces of its own, the cluster reaches no network and every daemon ends with this script.
if [ $$ != 1 ]; then
    exec unshare --net --pid --mount-proc --kill-child "$0" "$@"
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder" 2>/dev/null || true' EXIT
chmod 755 "$folder"
export SLURM_CONF="$folder/slurm.conf" POLYSTREAM_TEST_SLURM=1
mkdir "$folder/state" "$folder/n1" "$folder/n2" "$folder/n3" "$folder/reserved"
machine="NodeHostname=localhost NodeAddr=127.0.0.1 $(slurmd -C | sed -n 's/^NodeName=[^ ]* //p')"

# A test gives its job an Epilog by putting one in the job's folder.
cat >"$folder/epilog" <<'END'
#!/bin/sh
cd "$SLURM_JOB_WORK_DIR" && [ -x epilog ] || exit 0
exec ./epilog
END
chmod 755 "$folder/epilog"

# Each node has its own TmpFS, or PMIx mistakes the three for one.
cat >"$SLURM_CONF" <<END
ClusterName=polystream
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/controller.pid
SlurmdPidFile=$folder/%n.pid
SlurmdSpoolDir=$folder/%n
TmpFS=$folder/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
Epilog=$folder/epilog
MailProg=/bin/true
ReturnToService=2
GresTypes=gpu
NodeName=n1 $machine Port=17001 Gres=gpu:a100:2
NodeName=n2 $machine Port=17002 Gres=gpu:a100:1,gpu:h100:2
NodeName=n3 $machine Port=17003
NodeName=reserved $machine Port=17004 CoreSpecCount=1
PartitionName=all Nodes=n[1-3] Default=YES
PartitionName=reserved Nodes=reserved
END
touch "$folder/gpu0" "$folder/gpu1" "$folder/gpu2"
cat >"$folder/gres.conf" <<END
NodeName=n1 Name=gpu Type=a100 File=$folder/gpu[0-1]
NodeName=n2 Name=gpu Type=a100 File=$folder/gpu0
NodeName=n2 Name=gpu Type=h100 File=$folder/gpu[1-2]
END

# With no address but 127.0.0.1, getaddrinfo takes the machine to have no IPv4.
ip link set lo up
ip address add 127.0.0.2/8 dev lo

wait_until() {
    for _ in $(seq 150); do
        "$@" && return
        sleep 0.2
    done
    echo "with-slurm.sh: gave up waiting for: $*" >&2
    tail -n 20 "$folder"/*.log >&2
    exit 1
}

mungekey --create --keyfile="$folder/munge.key"
munged --foreground --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" >"$folder/munge.log" 2>&1 &
wait_until test -S "$folder/munge.socket"

slurmctld -D >"$folder/controller.log" 2>&1 &
for node in n1 n2 n3 reserved; do
    slurmd -D -N "$node" >"$folder/$node.log" 2>&1 &
done
# shellcheck disable=SC2016 # The inner shell expands it, on each try.
wait_until sh -c '[ "$(sinfo --noheader --states=idle --Node | wc -l)" = 4 ]'

"$@"
