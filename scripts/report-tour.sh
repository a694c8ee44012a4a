#!/bin/sh
# Measures the default run and each preset into a new folder, and makes a page of them.
# Usage: report-tour.sh POLYSTREAM FOLDER PYTHON PRESET...
set -eu

polystream=$1
parent=$2
python=$3
shift 3

mkdir -p "$parent"
folder=$(mktemp -d "$parent/$(date -u +%Y%m%d-%H%M%S)-XXX")
chmod a+rx "$folder"
worst=0

measure() {
    name=$1
    shift
    echo "Measuring: $name" >&2
    status=0
    "$polystream" "$@" --output "$folder/$name.json" >/dev/null || status=$?
    case $status in
    0) ;;
    # This machine has nothing for the preset, such as links without a GPU.
    3) [ ! -e "$folder/$name.json" ] || mv "$folder/$name.json" "$folder/$name.left-out" ;;
    # Wrong data belongs on the page, so the tour goes on and fails at its end.
    1) worst=1 ;;
    *) exit "$status" ;;
    esac
}

measure default
for preset in "$@"; do
    measure "$preset" --preset "$preset"
done

"$python" "$(dirname "$0")/polystream-report" html "$folder" --output "$folder/report.html"
exit "$worst"
