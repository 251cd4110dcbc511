"""Run lit on the build folder's copy of a path: lit -v build/test/lit/Graph."""

import os
import platform
import shutil
from pathlib import Path

import lit.formats

if not hasattr(config, "kiln_build"):
    lit_config.fatal("name the tests by way of the build folder, as in build/test/lit/Graph")
source = Path(config.kiln_source)
build = Path(config.kiln_build)

config.name = "tfkiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test/lit")
config.test_exec_root = str(build / "test/lit")
config.substitutions.append(("%examples", str(source / "examples")))
config.substitutions.append(("%mpirun", str(source / "test/local-mpirun.sh")))
config.substitutions.insert(0, ("%root", str(source)))
config.substitutions.append(("%build", str(build)))
config.substitutions.append(("%cmake", config.cmake))
config.substitutions.append(("%cxx", config.cxx))
if platform.machine() == "x86_64":
    config.available_features.add("x86-64")
    flags = Path("/proc/cpuinfo").read_text().split()
    config.available_features.update({"avx2", "avx512f"}.intersection(flags))
if shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-g++"):
    config.available_features.add("aarch64-emulator")
if shutil.which("qemu-x86_64"):
    config.available_features.add("x86-64-emulator")
if shutil.which("g++"):
    config.available_features.add("gcc")
if shutil.which("ompi_info"):
    config.available_features.add("mpi")

toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
if (toolkit / "bin/ptxas").exists():
    config.available_features.add("cuda-toolkit")
    config.substitutions.append(("%ptxas", str(toolkit / "bin/ptxas")))
    config.environment["CUDA_HOME"] = str(toolkit)
if not Path("/dev/nvidiactl").exists():
    config.available_features.add("no-gpu")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools, config.environment["PATH"]]
)
config.environment["TFKILN_VERIFY"] = "1"
config.environment["TFKILN_CACHE_DIR"] = str(build / "test/lit/cache")
config.environment["TFKILN_TRUST_MLIR"] = "1"
# A test that wants a GPU asks for the simulator.
config.environment["TFKILN_GPU"] = "off"
