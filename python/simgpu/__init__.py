"""Gravity, agent models, FFTs, random paths, interpolation and projection, on GPUs and CPUs.

`run` does any job, and a `Simulation` is one that you step and change. `help` lists what each takes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import fft
    from .calls import gravity, paths, project
    from .context import configure
    from .kriging import Kriging
    from .plots import plot
    from .rbf import RBFInterpolator
    from .simulation import Result, Simulation, run
    from .tables import help, workloads

    __version__: str
else:
    # Each is imported at its first use, so that the command starts without NumPy.
    _HOMES = {
        "calls": ("gravity", "paths", "project"),
        "context": ("configure",),
        "kriging": ("Kriging",),
        "plots": ("plot",),
        "rbf": ("RBFInterpolator",),
        "simulation": ("Result", "Simulation", "run"),
        "tables": ("help", "workloads"),
    }

    def __getattr__(name: str) -> object:
        if name == "fft":
            return import_module(".fft", __name__)
        if name == "__version__":
            return import_module(".native", __name__).library().simgpu_version().decode()
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f".{home}", __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Kriging",
    "RBFInterpolator",
    "Result",
    "Simulation",
    "configure",
    "fft",
    "gravity",
    "help",
    "paths",
    "plot",
    "project",
    "run",
    "workloads",
]
