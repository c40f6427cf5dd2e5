"""Checks that includes only point down the layers of docs/architecture.md, and never in a circle."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ["library", "app", "simulation", "workloads", "engine", "io", "comm", "device", "base"]
SHARED = {"api", "math"}
# Who may include each library's headers.
LIBRARIES = {
    r"mpi\.h": {"comm"},
    r"hdf5\.h": {"io"},
    r"(cuda|cufft|cublas|cusolver|nccl|nvrtc|nvtx|cub/).*": {"cuda"},
    r"(immintrin|fftw3|cblas|lapacke)\.h": {"cpu"},
}


def reachable(layer: str) -> set[str]:
    if layer in LAYERS:
        return set(LAYERS[LAYERS.index(layer) :]) | SHARED | ({"cpu"} if layer == "device" else set())
    if layer == "model":
        return SHARED | {"model", "cuda"}
    return {"api"} if layer == "api" else SHARED | {layer}


def faults(path: Path) -> Iterator[str]:
    layer = path.parts[1] if len(path.parts) > 2 else "app"
    for bracket, name in re.findall(
        r'^#include ([<"])(.*)[>"]', path.read_text(encoding="utf-8"), re.MULTILINE
    ):
        parts = Path(name).parts
        if bracket == "<":
            allowed = all(
                layer in users for pattern, users in LIBRARIES.items() if re.fullmatch(pattern, name)
            )
        elif parts[0] == "workloads" and len(parts) > 2:
            allowed = path.parts[1:3] == parts[:2] or layer == "library"
        elif parts[0] == "simgpu":
            allowed = layer in ("library", "model")
        else:
            allowed = parts[0] in reachable(layer)
        if not allowed or (name.startswith("io/folder/") and layer not in ("io", "app", "library")):
            yield f"{path} may not include {name}"
    if layer == "workloads" and "backend->" in path.read_text(encoding="utf-8"):
        yield f"{path} may not look into its device's backend"


def circles(sources: list[Path]) -> Iterator[str]:
    """A module is a header and the source of the same name."""
    uses: dict[str, set[str]] = {}
    for path in sources:
        module = str(Path(*path.parts[1:]).with_suffix(""))
        names = re.findall(r'^#include "(.*)\.\w+"', path.read_text(encoding="utf-8"), re.MULTILINE)
        uses.setdefault(module, set()).update(set(names) - {module})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield "these modules include each other: " + ", ".join(error.args[1])


if __name__ == "__main__":
    sources = [
        path
        for top in ("src", "kernels")
        for path in Path(top).rglob("*")
        if path.suffix in {".c", ".h", ".cu", ".cuh"}
    ]
    sys.exit("\n".join([*(fault for path in sources for fault in faults(path)), *circles(sources)]) or None)
