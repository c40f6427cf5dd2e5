"""The library and the program that came with the package."""

import ctypes
import os
import signal
import sys
from pathlib import Path

PREFIX = Path(__file__).parent / "prefix"
MISSING = """simgpu cannot load its library: {cause}
It needs MPI, HDF5, FFTW, OpenBLAS and libpng, in the versions that it was built with. Load a cluster's
modules for them, or on Debian or Ubuntu run:
  sudo apt-get install openmpi-bin libhdf5-dev libpng-dev libfftw3-dev libopenblas-dev liblapacke-dev"""


def load() -> ctypes.CDLL:
    """Its symbols stay local, since other packages bring an HDF5 and a BLAS of their own."""
    path = Path(os.environ.get("SIMGPU_LIBRARY") or PREFIX / "lib" / "libsimgpu.so")
    if not path.exists():
        raise ImportError(
            f"there is no {path}; install simgpu with pip, or set SIMGPU_LIBRARY to a built one"
        )
    try:
        return ctypes.CDLL(str(path.absolute()), os.RTLD_LOCAL)
    except OSError as error:
        raise ImportError(MISSING.format(cause=error)) from None


def main() -> None:
    """The command simgpu-mpi."""
    try:
        load()
    except ImportError as error:
        sys.exit(str(error))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PREFIX / "bin" / "simgpu-mpi", sys.argv)
