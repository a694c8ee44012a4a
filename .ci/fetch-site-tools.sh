#!/bin/sh
# Puts reframe and promtool in FOLDER/bin, for the tests of scripts/sites.
# Usage: fetch-site-tools.sh FOLDER
set -eu

[ ! -e "$1/ready" ] || exit 0
rm -rf "$1"
mkdir -p "$1/bin" "$1/lists/partial"
cd "$1"

python3 -m venv venv
venv/bin/pip install --quiet reframe-hpc==4.10.4
ln -s ../venv/bin/reframe bin/reframe

# Installing Debian's package would also start a Prometheus server.
own_apt() {
    apt-get -qq -o APT::Sandbox::User=root -o Dir::State::Lists="$PWD/lists" \
        -o Dir::Cache="$PWD/lists" "$@"
}
# One unreachable source fails the update, though the others may have all we need.
own_apt update || true
# From Debian 13 on, promtool is a package of its own.
own_apt download promtool 2>/dev/null || own_apt download prometheus
dpkg --extract ./*.deb package
mv package/usr/bin/promtool bin
rm -rf package lists ./*.deb
touch ready
