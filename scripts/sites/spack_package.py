"""For Spack 1.0 or later: copy this to packages/polystream/package.py in a site's repository."""

import os

from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Polystream(MakefilePackage, CudaPackage):
    """A STREAM-style memory bandwidth benchmark for CPUs and NVIDIA GPUs."""

    # The archive comes from `make dist`: keep it in the current folder, or in a mirror.
    url = f"file://{os.getcwd()}/polystream-0.3.0.tar.gz"
    manual_download = True

    # An archive cannot hold its own checksum. Add sha256="..." here, or give --no-checksum.
    version("0.3.0")

    variant("mpi", default=False, description="Also build polystream-mpi")
    variant("report", default=True, description="Install what polystream-report needs")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("hwloc@2.1:")
    depends_on("cuda@12:13", when="+cuda")
    depends_on("mpi", when="+mpi")
    depends_on("python@3.9:", type=("build", "run"), when="+report")
    depends_on("py-pandas", type="run", when="+report")
    depends_on("py-matplotlib", type="run", when="+report")

    for arch in ("50", "52", "53", "60", "61", "62"):
        conflicts(f"cuda_arch={arch}", when="+cuda", msg="polystream needs Volta (70) or later")

    sanity_check_is_file = ["bin/polystream", "bin/polystream-report"]
    # Spack would run `make test`, which installs the system's packages.
    build_time_test_callbacks: list[str] = []

    @property
    def cuda_settings(self) -> list[str]:
        if not self.spec.satisfies("+cuda"):
            return ["NVCC="]
        # CUDA_ARCH takes one architecture; `all` covers any list of them.
        first, *others = self.spec.variants["cuda_arch"].value
        wanted = "all-major" if first == "none" else "all" if others else f"sm_{first}"
        return [
            f"NVCC={self.spec['cuda'].prefix.bin.nvcc}",
            f"NVCCFLAGS=-ccbin {self.compiler.cxx}",
            f"CUDA_ARCH={wanted}",
        ]

    @property
    def build_targets(self) -> list[str]:
        """An empty NVCC or MPICC keeps make from using one that it finds on PATH."""
        spec = self.spec
        return [
            *self.cuda_settings,
            f"MPICC={spec['mpi'].mpicc if spec.satisfies('+mpi') else ''}",
            f"PYTHON={spec['python'].command.path if spec.satisfies('+report') else 'python3'}",
        ]

    @property
    def install_targets(self) -> list[str]:
        """With other settings than the build's, make would build everything again."""
        return ["install", f"PREFIX={self.prefix}", *self.build_targets]
