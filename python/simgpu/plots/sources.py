"""A result in a file or in memory, with its arrays and attributes under the same names; and a CSV table."""

import contextlib
import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import take

Arrays = dict[str, NDArray[np.float64]]
GROUPS = ("series", "halos", "runs", "variogram")


@dataclass(frozen=True)
class Source:
    names: Iterable[str]
    read: Callable[[str], Any]
    path: Path | None = None

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, name: str) -> Any:
        return self.read(name)


def on_host(value: Any) -> Any:
    if not hasattr(value, "shape"):
        return value
    kind, array = take(value, "a result")
    return kind.to_host(array)


def in_memory(result: Any) -> Source:
    return Source(list(result), lambda name: on_host(result[name]))


@contextlib.contextmanager
def open_file(path: Path) -> Iterator[Source]:
    """Datasets are read only where they are sliced."""
    import h5py

    with h5py.File(path) as file:
        names = [*file.attrs, *file, *(f"{group}/{name}" for group in GROUPS for name in file.get(group, ()))]
        yield Source(names, lambda name: file[name] if name in file else file.attrs[name], path)


def read_table(path: Path) -> Arrays:
    """A running job may be in the middle of a line, so only ended ones count."""
    names, *rows = csv.reader(path.read_text(encoding="utf-8").split("\n")[:-1])
    cells = [[cell or "nan" for cell in row] for row in rows]
    return dict(zip(names, np.array(cells, float).reshape(len(rows), len(names)).T, strict=True))
