#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs each line that arrives on the second serial port, and answers
# with the line's output, then its errors, each after "! ", and then "= STATUS".
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
echo 1 | tee /sys/devices/system/cpu/cpu[1-9]/online >/dev/null
mount -t cgroup2 cgroup /sys/fs/cgroup
echo +cpuset +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p /dev/shm /etc /tmp /run/udev/data
echo 127.0.0.1 localhost >/etc/hosts
hostname localhost
ip link set lo up
# There are more virtual CPUs than real ones, so a thread that waits must not spin.
export PATH=/bin OMP_WAIT_POLICY=passive

free_mib() { # NODE
    awk '/MemFree/ {print int($4 / 1024)}' "/sys/devices/system/node/node$1/meminfo"
}

# Reads parts of the disk that are not cached yet, until NODE has no free memory. Linux keeps a
# disk's cache only while it is open.
fill_cache() { # NODE
    exec 7</dev/nvme0n1
    count=$(($(free_mib "$1") + 8))
    numactl --membind="$1" dd if=/dev/nvme0n1 of=/dev/null bs=1M count=$count skip=$((next_mib))
    next_mib=$((next_mib + count))
}

empty_cache() {
    exec 7<&-
}

confined() { # FILE=VALUE... -- COMMAND...
    group=$(mktemp -d /sys/fs/cgroup/XXXXXX)
    while [ "$1" != -- ]; do
        echo "${1#*=}" >"$group/${1%%=*}"
        shift
    done
    shift
    sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" "$@"
}

exec </dev/ttyS1 >/dev/ttyS1
stty raw -echo
echo "= 0"
while read -r line; do
    eval "$line" </dev/null 2>/tmp/errors
    status=$?
    sed 's/^/! /' /tmp/errors
    echo "= $status"
done
