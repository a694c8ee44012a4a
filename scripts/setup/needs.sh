# shellcheck shell=sh
# What each goal of scripts/setup.sh needs, how to tell that it is there, and where it comes from.

needs_of() {
    case $1 in
    run) echo compiler hwloc ;;
    report) echo "$(needs_of run) python-pandas python-matplotlib" ;;
    test-gpu) echo "$(needs_of run) python-pytest" ;;
    test)
        echo "$(needs_of report) python-pytest python-xdist python-selenium python-prometheus_client"
        echo g++ cmocka mpi chromium chromedriver numactl locales git man
        ;;
    numa) echo "$(needs_of test-gpu) g++ mpich qemu-system busybox numactl cpio" ;;
    lint) echo "$(needs_of run) g++ cmocka mpi clang-format clang-tidy libomp shellcheck venv" ;;
    ci) echo "$(needs_of test) $(needs_of lint) $(needs_of numa) ccache qemu arm-compiler slurm ip" ;;
    *) return 1 ;;
    esac
}

# Prints: apt packages | dnf packages | the variable that names a private copy
source_of() {
    case $1 in
    compiler) echo 'gcc libc6-dev|gcc|CC' ;;
    hwloc) echo 'libhwloc-dev|hwloc-devel|HWLOC_PREFIX' ;;
    python-prometheus_client) echo 'python3-prometheus-client|python3-prometheus_client|PYTHON' ;;
    python-xdist) echo 'python3-pytest-xdist|python3-pytest-xdist|PYTHON' ;;
    python-*) echo "python3-${1#python-}|python3-${1#python-}|PYTHON" ;;
    g++) echo 'g++|gcc-c++|CXX' ;;
    cmocka) echo 'libcmocka-dev|libcmocka-devel|CPATH and LIBRARY_PATH' ;;
    mpi) echo 'openmpi-bin libopenmpi-dev|openmpi-devel|MPICC' ;;
    chromedriver) echo 'chromium-driver|chromedriver|PATH' ;;
    locales) echo 'locales|glibc-locale-source|I18NPATH' ;;
    man) echo 'man-db|man-db|PATH' ;;
    clang-format | clang-tidy) echo "$1|clang-tools-extra|PATH" ;;
    libomp) echo 'libomp-dev|libomp-devel|CPATH' ;;
    shellcheck) echo 'shellcheck|ShellCheck|PATH' ;;
    venv) echo 'python3-venv|python3|PATH' ;;
    mpich) echo 'mpich libmpich-dev|mpich-devel|PATH' ;;
    qemu) echo 'qemu-user|qemu-user|PATH' ;;
    qemu-system) echo 'qemu-system-x86|qemu-system-x86|PATH' ;;
    busybox) echo 'busybox-static|busybox|PATH' ;;
    arm-compiler) echo 'gcc-aarch64-linux-gnu libc6-dev-arm64-cross|gcc-aarch64-linux-gnu|PATH' ;;
    slurm) echo 'slurmctld slurmd slurm-client munge|slurm-slurmctld slurm-slurmd munge|PATH' ;;
    ip) echo 'iproute2|iproute|PATH' ;;
    *) echo "$1|$1|PATH" ;;
    esac
}

on_path() {
    for program; do
        command -v "$program" >/dev/null || return 1
    done
}

# links HEADER FLAG...
links() {
    header=$1
    shift
    # shellcheck disable=SC2086 # These variables hold several words, as they do in the Makefile.
    printf '#include <%s>\nint main(void) { return 0; }\n' "$header" |
        ${CC:-cc} ${CPPFLAGS-} -x c - -o "${scratch:?}/probe" ${LDFLAGS-} "$@"
}

has_module() {
    "$1" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$2"
}

present() {
    # shellcheck disable=SC2086 # HWLOC_CFLAGS and HWLOC_LIBS hold several words.
    case $1 in
    compiler) links omp.h -fopenmp ;;
    hwloc)
        links hwloc.h ${HWLOC_PREFIX:+"-I$HWLOC_PREFIX/include" "-L$HWLOC_PREFIX/lib"} \
            ${HWLOC_CFLAGS-} ${HWLOC_LIBS:--lhwloc}
        ;;
    python-*) has_module "${python:?}" "${1#python-}" ;;
    g++) ${CXX:-g++} --version ;;
    cmocka) links cmocka.h -include stdarg.h -include stddef.h -include setjmp.h -lcmocka ;;
    # An empty MPICC asks for a build without MPI.
    mpi) [ -z "${MPICC-unset}" ] || CC=${MPICC:-mpicc} links mpi.h ;;
    chromium) on_path chromium || on_path chromium-browser ;;
    locales) [ -f "${I18NPATH:-/usr/share/i18n}/locales/de_DE" ] ;;
    libomp)
        echo '#include <omp.h>' >"$scratch/probe.c"
        clang-tidy --checks='-*,misc-*' "$scratch/probe.c" -- -fopenmp
        ;;
    venv) has_module python3 ensurepip ;;
    mpich) on_path mpiexec.mpich && CC=mpicc.mpich links mpi.h ;;
    qemu) on_path qemu-aarch64 qemu-x86_64 ;;
    qemu-system) on_path qemu-system-x86_64 ;;
    # The guest has no libraries for it.
    busybox) on_path busybox && ! ldd "$(command -v busybox)" ;;
    arm-compiler) CC=aarch64-linux-gnu-gcc links omp.h -fopenmp ;;
    slurm) on_path slurmctld slurmd sbatch munged ;;
    *) on_path "$1" ;;
    esac
}
