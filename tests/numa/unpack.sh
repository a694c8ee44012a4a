#!/bin/bash
# unpack.sh PACKAGE PATTERN FILE: takes one file out of a Debian package, which is not installed.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
chmod a+rwx "$folder" # apt downloads as a user of its own
(cd "$folder" && apt-get download -qq "$1")
dpkg-deb --fsys-tarfile "$folder"/*.deb | tar --extract --to-stdout --wildcards "$2" >"$folder/file"
install -D "$folder/file" "$3"
