#!/bin/sh
# Unpacks Debian's arm64 hwloc into PREFIX, leaving the system's package state alone.
# Usage: unpack-arm-hwloc.sh PREFIX
set -eu

mkdir -p "$1.part/lists/partial"
cd "$1.part"

apt_for_arm() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o APT::Sandbox::User=root -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/lists" "$@"
}
apt_for_arm update
apt_for_arm download libhwloc-dev libhwloc15 libudev1
for package in ./*.deb; do
    dpkg --extract "$package" root
done

mkdir -p prefix/include prefix/lib
cp -R root/usr/include/hwloc* root/usr/include/aarch64-linux-gnu/hwloc prefix/include
cp -P root/usr/lib/aarch64-linux-gnu/lib*.so* prefix/lib
cd "$OLDPWD"
mv "$1.part/prefix" "$1"
rm -rf "$1.part"
