"""Any job, alive in memory."""

import html
import operator
import os
from collections.abc import Iterator, Mapping
from ctypes import byref, c_char_p, c_void_p
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import native, tables
from .arrays import COMPLEX_OF, NUMPY, REAL_OF, Array, Dense, Kind, leading, require_shape, storage_type, take
from .context import Process, call, context_for, own
from .native import NO_CARD, library
from .ranks import agreed, gather, join, require_alike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Path = str | os.PathLike[str]
STEP_LIMIT = 1 << 62


class UnknownName(KeyError, ValueError):
    def __str__(self) -> str:
        return str(self.args[0])


class Series(Mapping[str, Any]):
    """The columns of a run's series, as NumPy arrays."""

    def __init__(self, source: "Simulation | Result") -> None:
        self._source = source

    def __getitem__(self, name: str) -> Any:
        return self._source[f"series/{name}"]

    def __iter__(self) -> Iterator[str]:
        names = self._source.keys()
        return (name.removeprefix("series/") for name in names if name.startswith("series/"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<series of {', '.join(self)}>"


class Result(dict[str, Any]):
    """What a job's result.h5 would hold, by name: arrays, parameters, "series/energy", "run/rate"."""

    @property
    def series(self) -> Series:
        return Series(self)

    def __missing__(self, name: str) -> Any:
        raise UnknownName(
            f"the result has no {name}; it has {', '.join(key for key in self if '/' not in key)}"
        )

    def __repr__(self) -> str:
        arrays = (
            f"{name} {list(value.shape)}"
            for name, value in self.items()
            if "/" not in name and hasattr(value, "shape")
        )
        return f"<result of {self.get('workload')}: {', '.join(arrays)}>"


def whole_steps(steps: float) -> int:
    """1e5 is welcome, as it is to the program."""
    if isinstance(steps, float) and not steps.is_integer():
        raise ValueError(f"{steps} is not a whole number of steps")
    return max(
        -STEP_LIMIT, min(int(steps) if isinstance(steps, float) else operator.index(steps), STEP_LIMIT)
    )


class Simulation:
    """A job that can be stepped, read, changed and saved. `simgpu.help(workload)` lists its keywords.

    Arrays come back in the kind of `like`, or else of the inputs. With `comm`, an mpi4py communicator, all
    its ranks make every call, and each gives and gets its own rows.
    """

    _copies_inputs = True  # a job that takes no steps reads them until it has finished

    def __init__(self, workload: str, /, *, comm: Any = None, like: Array = None, **job: Any) -> None:
        self._create(None, comm, like, False, {**job, "workload": workload})

    @classmethod
    def load(
        cls, path: Path, /, *, comm: Any = None, like: Array = None, allow_code: bool = False, **changes: Any
    ) -> "Simulation":
        """From an input, a result or a checkpoint. `allow_code` lets it run a model that the file holds."""
        self = cls.__new__(cls)
        self._create(path, comm, like, allow_code, changes)
        return self

    def _create(
        self, path: Path | None, comm: Any, like: Array, allow_code: bool, job: dict[str, Any]
    ) -> None:
        self._comm = comm
        self._given_rows: dict[str, tuple[range, int]] = {}
        self._handle, self._destroy = own(self, library().simgpu_destroy)
        with agreed(comm):
            arrays = {name: take(value, name) for name, value in job.items() if is_array(job, name)}
            words = tables.words({name: value for name, value in job.items() if name not in arrays})
            kinds = [kind for kind, _ in arrays.values()]
            self._kind = leading(kinds) if like is None else take(like, "like")[0]
        self._context = context_for(leading([self._kind, *kinds]).card, comm)
        if comm is not None:
            require_alike(comm, "names of arrays, though it may have no rows", tuple(sorted(arrays)))
        self._inputs = {name: self._input(job, name, *arrays[name]) for name in sorted(arrays)}
        inputs = (native.Input * (len(arrays) + 1))(*(each for _, each in self._inputs.values()))
        words = [*sorted(words), *option_words(allow_code)]
        described = native.Job(
            None,
            inputs,
            None if path is None else tables.encode(path),
            (c_char_p * (len(words) + 1))(*words),
            self._kind.card != NO_CARD,
        )
        call(library().simgpu_create, self._context.handle, byref(described), byref(self._handle))
        about = library().simgpu_workload_about(library().simgpu_workload_of(self._handle))
        self._name, self._takes_steps = about.name.decode(), bool(about.takes_steps)
        if self._takes_steps:
            self._inputs.clear()

    @property
    def _open(self) -> c_void_p:
        if not self._handle:
            raise ValueError("the simulation is closed")
        return self._handle

    def close(self) -> None:
        """Frees its memory now. Arrays that were read from it stay valid."""
        with Process.lock:
            self._destroy()
            self._inputs.clear()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a simulation cannot be copied or pickled; use save and Simulation.load")

    @cached_property
    def workload(self) -> tables.Workload:
        """Its parameters and fields, with those of an agent model."""
        with Process.lock:
            return tables.read_workload(library().simgpu_workload_of(self._open))

    @property
    def step(self) -> int:
        with Process.lock:
            return int(library().simgpu_step(self._open))

    @property
    def time(self) -> float:
        with Process.lock:
            return float(library().simgpu_time(self._open))

    @property
    def series(self) -> Series:
        return Series(self)

    def _work(self, function: Any, *arguments: object) -> None:
        bar = self._context.bar(self._name, "step" if self._takes_steps else "batch", self.step)
        try:
            call(function, self._open, *arguments, bar=bar)
        finally:
            bar.close()

    def advance(self, steps: int = 1) -> None:
        """By so many more steps. After Ctrl-C it is at the end of an earlier one, and can go on."""
        self._work(library().simgpu_advance, whole_steps(steps))

    def advance_to(self, *, step: int | None = None, time: float | None = None) -> None:
        """To a step or a time, counted from the start. The last step is shortened to meet a time."""
        if step is not None and time is None:
            self._work(library().simgpu_advance_to_step, whole_steps(step))
        elif time is not None and step is None:
            self._work(library().simgpu_advance_to_time, float(time))
        else:
            raise ValueError("advance_to takes either step or time")

    def finish(self) -> None:
        """Runs the job to the end that it was given."""
        self._work(library().simgpu_finish)
        self._inputs.clear()

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes the program's result.h5, from which `load` and the program both go on."""
        call(library().simgpu_save, self._open, tables.encode(path), overwrite)

    def _text(self, function: Any, *name: bytes) -> str:
        text = c_char_p()
        with Process.lock:
            call(function, self._open, *name, byref(text))
            return os.fsdecode(text.value or b"")

    def keys(self) -> list[str]:
        """Every name that can be read, less the copy of the bodies in GADGET's groups."""
        names = self._text(library().simgpu_list_names).splitlines()
        return [name for name in names if not ("/" in name and name[0].isupper())]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def _describe(self, name: str) -> native.Layout:
        layout = native.Layout()
        try:
            call(library().simgpu_describe, self._open, tables.encode(name), byref(layout))
        except ValueError as error:
            raise (UnknownName(*error.args) if self._handle else error) from None
        return layout

    def _input(self, job: dict[str, Any], name: str, kind: Kind, array: Array) -> tuple[Dense, native.Input]:
        """Bodies may be too many for one rank, so the library takes them in parts."""
        comm, named = self._comm, tables.workloads().get(str(job.get("workload")))
        steps = bool(named and named.takes_steps)
        if comm is None:
            return as_input(name, kind, array, self._copies_inputs and not steps)
        if not (named and named.takes_parts):
            whole, rows = gather(comm, name, kind, array)
            self._given_rows[name] = rows, len(whole)
            return as_input(name, NUMPY, whole)
        shape, dtype, starts = join(comm, name, array)
        self._given_rows[name] = range(*starts[comm.rank : comm.rank + 2]), shape[0]
        with agreed(comm):
            dense, part = as_input(name, *self._near(kind, array), dtype=dtype)
            part.axes, part.shape, part.is_part = len(shape), native.Shape(*shape), True
        return dense, part

    def _near(self, kind: Kind, array: Array) -> tuple[Kind, Array]:
        """An array on another card comes by way of the host."""
        return (kind, array) if kind.card in (NO_CARD, self._context.card) else (NUMPY, kind.to_host(array))

    def _own_rows(self, name: str, layout: native.Layout) -> range:
        """Those that this rank gave, while there are as many. What is not a row for each item comes whole."""
        field = self.workload.fields.get(name) if self._comm is not None else None
        if not field or not (self._takes_steps or field.rows_of is not None):
            return range(layout.shape[0])
        for given, (rows, total) in self._given_rows.items():
            if total == layout.shape[0] and (self._takes_steps or given == field.rows_of):
                return rows
        return range(layout.own_first, layout.own_first + layout.own_rows)

    def __getitem__(self, name: str) -> Any:
        """A copy of anything that the result would hold now: a field, a parameter or "run/rate"."""
        with Process.lock:
            layout = self._describe(name)
            if layout.is_text:
                return self._text(library().simgpu_read_text, tables.encode(name))
            rows = self._own_rows(name, layout)
            dtype = native.TYPES[layout.type]
            on_host = (
                not layout.axes
                or "/" in name
                or (self._kind is not NUMPY and name in self.workload.parameters)
            )
            kind = NUMPY if on_host else self._kind
            shape = (len(rows), *layout.shape[1 : layout.axes]) if layout.axes else ()
            values = kind.empty(shape, COMPLEX_OF[dtype] if layout.is_complex else dtype)
            call(library().simgpu_read, self._open, tables.encode(name), rows.start, values.view)
        return kind.finish(values.array) if layout.axes else values.array.item()

    def __setitem__(self, name: str, value: Array) -> None:
        """Replaces a field of the state. Forces and totals follow."""
        layout = self._describe(name)
        rows = self._own_rows(name, layout)
        shape = (len(rows), *layout.shape[1 : layout.axes]) if layout.axes else ()
        with agreed(self._comm):
            kind, array = take(value, name)
            if len(array.shape) < len(shape) and tuple(array.shape) == shape[len(shape) - len(array.shape) :]:
                array = kind.xp.broadcast_to(array, shape)
            require_shape(name, array, *shape)
            values, described = as_input(name, *self._near(kind, array))
            if described.is_complex:
                raise ValueError(f"{name} is complex; it must be real")
        call(library().simgpu_write, self._open, described.name, rows.start, values.view)

    def image(self, **camera: Any) -> "Figure":
        """A picture of the present, which a notebook shows. Bodies and agents take `project`'s camera, and
        `smoothing` as frames take `frame_smoothing`."""
        from .plots import image

        return image(self, self._comm, **camera)

    def _summary(self) -> dict[str, object]:
        """It asks nothing of other ranks, so one rank can print it."""
        summary: dict[str, object] = {"workload": self._name}
        if not self._handle:
            return summary | {"state": "closed"}
        summary["device"] = "CPU" if self._context.card == NO_CARD else f"GPU {self._context.card}"
        if self._takes_steps:
            summary |= {"step": self.step, "time": f"{self.time:g}"}
        if self._comm is not None:
            summary["ranks"] = self._comm.size
        return summary

    def __repr__(self) -> str:
        return f"<Simulation: {', '.join(f'{name} {value}' for name, value in self._summary().items())}>"

    def _repr_html_(self) -> str:
        summary = self._summary()
        for name in self.workload.fields if self._handle and self._comm is None else ():
            try:
                layout = self._describe(name)
            except (ValueError, RuntimeError):
                continue
            summary[f'["{name}"]'] = f"{native.TYPES[layout.type]} {layout.shape[: layout.axes]}"
        cells = (
            f"<tr><th>{html.escape(name)}</th><td>{html.escape(str(value))}</td></tr>"
            for name, value in summary.items()
        )
        return f"<table><caption>Simulation</caption>{''.join(cells)}</table>"


class Immediate(Simulation):
    """One that is finished before the caller can change its arrays."""

    _copies_inputs = False


def is_array(job: dict[str, Any], name: str) -> bool:
    """A list is an array unless a parameter has its name. Numbers and texts go as on the command line."""
    value = job[name]
    if not (isinstance(value, list | tuple | range) or getattr(value, "ndim", False) or is_bare(value)):
        return False
    named = tables.workloads().get(str(job.get("workload")))
    return not any(name in each.parameters for each in ([named] if named else tables.workloads().values()))


def is_bare(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not hasattr(value, "ndim")


def as_input(
    name: str, kind: Kind, array: Array, copy: bool = False, dtype: str | None = None
) -> tuple[Dense, native.Input]:
    shape, dtype = tuple(array.shape), dtype or storage_type(array)
    if len(shape) > native.AXIS_LIMIT:
        raise ValueError(f"{name} has {len(shape)} axes; the limit is {native.AXIS_LIMIT}")
    if str(array.dtype).endswith("uint64") and (kind.to_host(array) > np.uint64(2**63 - 1)).any():
        raise ValueError(f"{name} has integers above 2^63 - 1")
    dense = kind.dense(array, dtype, copy)
    return dense, native.Input(
        tables.encode(name), dense.view, len(shape), native.Shape(*shape), dtype in REAL_OF
    )


def option_words(allow_code: bool) -> list[bytes]:
    options = Process.options
    given = {"max-memory": options.max_memory, "balance": options.balance, "comm": options.exchange}
    return [tables.encode(f"--{name}={value}") for name, value in given.items() if value] + [
        b"--allow-code"
    ] * allow_code


def run(workload: str, /, *, comm: Any = None, like: Array = None, **job: Any) -> Result:
    """Runs any job to its end, with the keywords of a `Simulation`, and gives all of its result."""
    with Immediate(workload, comm=comm, like=like, **job) as simulation:
        simulation.finish()
        return Result((name, simulation[name]) for name in simulation)
