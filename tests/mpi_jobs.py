"""Many ranks on this machine, over shared memory and the loopback interface only."""

import shlex
import shutil
import subprocess

OPEN_MPI = (
    *("--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    # A pretend topology has more cores than this machine, and ranks would spin on those they share.
    *("--mca", "mpi_yield_when_idle", "1"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
)
MPICH = ("-launcher", "fork", "-iface", "lo")


class Job:
    """Starts ranks through the launcher of the MPI that the program was built with."""

    def __init__(self, program, folder, timeout=60):
        self.program = program
        self.folder = folder
        self.timeout = timeout
        linked = subprocess.check_output(["ldd", program.path], text=True)
        name, options = ("mpich", MPICH) if "libmpich" in linked else ("openmpi", OPEN_MPI)
        self.launcher = (shutil.which(f"mpiexec.{name}") or "mpiexec", *options)

    def start(self, count, *arguments, on_rank=None):
        """`on_rank` maps a rank to shell commands that run before it starts."""
        cases = "".join(f"{rank}) {code} ;; " for rank, code in (on_rank or {}).items())
        folder = shlex.quote(str(self.folder))
        script = (
            f"rank=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; case $rank in {cases} esac; "
            f'"$@" & echo $! >{folder}/pid$rank; wait $!; echo $? >{folder}/status$rank'
        )
        # MPI libraries leave memory allocated at exit.
        env = {"UCX_TLS": "self,sm", "ASAN_OPTIONS": "detect_leaks=0"}
        prefix = (*self.launcher, "-n", count, "sh", "-c", script, "sh")
        self.count = count
        return self.program.start(*arguments, prefix=prefix, env=env)

    def finish(self, process, status):
        result = self.program.finish(process, timeout=self.timeout)
        statuses = [int((self.folder / f"status{rank}").read_text()) for rank in range(self.count)]
        assert statuses == self.count * [status], result.stderr + result.stdout
        return result

    def __call__(self, count, *arguments, status=0, on_rank=None):
        return self.finish(self.start(count, *arguments, on_rank=on_rank), status)
