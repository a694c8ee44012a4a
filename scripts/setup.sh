#!/bin/sh
# Installs what a goal needs and this machine lacks, with apt or dnf.
# Usage: setup.sh [--python] run|report|test|numa|lint|ci
# With --python, installs nothing and prints the interpreter that the goal uses.
set -eu

# shellcheck source=scripts/setup/needs.sh
. "$(dirname "$0")/setup/needs.sh"

# The one interpreter that sees the distribution's packages.
SYSTEM_PYTHON=/usr/bin/python3

say() {
    echo "setup: $*" >&2
}

# The answer is the same before and after set-up, so make may ask at any time.
choose_python() {
    if [ -n "${PYTHON-}" ]; then
        echo "$PYTHON"
        return
    fi
    for need in $needs; do
        case $need in python-*)
            if ! has_module python3 "${need#python-}" 2>/dev/null; then
                echo "$SYSTEM_PYTHON"
                return
            fi
            ;;
        esac
    done
    echo python3
}

lacking() {
    for need in $needs; do
        present "$need" >/dev/null 2>&1 || echo "$need"
    done | sort -u
}

variable_for() {
    source_of "$1" | cut -d'|' -f3
}

packages_for() {
    column=1
    [ "$manager" != dnf ] || column=2
    for need; do
        source_of "$need" | cut -d'|' -f"$column" | tr ' ' '\n'
    done | sort -u | paste -sd' ' -
}

# No package can mend a private copy that the user named.
refuse_broken_private_copies() {
    for need; do
        variable=$(variable_for "$need")
        case $variable in CC | CXX | HWLOC_PREFIX | MPICC | PYTHON)
            value=$(printenv "$variable" || true)
            if [ -n "$value" ] && [ "$value" != "$SYSTEM_PYTHON" ]; then
                say "$variable=$value gives no working ${need#python-};" \
                    "add it there, or unset $variable to use the system's"
                broken=yes
            fi
            ;;
        esac
    done
    [ -z "${broken-}" ] || exit 1
}

give_up() {
    say "$1"
    shift
    say "the packages are: $(packages_for "$@")"
    say "or point to private copies (docs/building.md):"
    for need; do
        echo "  ${need#python-}: set $(variable_for "$need")" >&2
    done
    exit 1
}

# sudo may ask for a password only where someone is there to type it.
may_install() {
    [ "$(id -u)" = 0 ] && return
    as_root=sudo
    on_path sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }
}

install_packages() {
    if [ "$manager" = dnf ]; then
        $as_root dnf install -y "$@"
    else
        # One unreachable source fails the update, though the others may have all we need.
        $as_root apt-get -qq update || true
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
            install -qq --no-install-recommends "$@"
    fi
}

print_python=
if [ "${1-}" = --python ]; then
    print_python=yes
    shift
fi
if [ $# != 1 ] || ! needs=$(needs_of "$1"); then
    say "the goal is one of run, report, test, numa, lint and ci, not '$*'"
    exit 2
fi
python=$(choose_python)
if [ -n "$print_python" ]; then
    echo "$python"
    exit
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
manager=
on_path apt-get && manager=apt-get
[ -n "$manager" ] || ! on_path dnf || manager=dnf
as_root=

# shellcheck disable=SC2046 # One word per need.
set -- $(lacking)
[ $# != 0 ] || exit 0
refuse_broken_private_copies "$@"
[ -n "$manager" ] || give_up "packages are lacking, and there is neither apt nor dnf" "$@"
may_install || give_up "packages are lacking, and installing them needs root or sudo" "$@"

packages=$(packages_for "$@")
say "installing with $manager: $packages"
# shellcheck disable=SC2086 # One word per package.
install_packages $packages >&2 || give_up "$manager could not install them" "$@"

# shellcheck disable=SC2046
set -- $(lacking)
[ $# = 0 ] || give_up "installed, but still not usable: $*" "$@"
