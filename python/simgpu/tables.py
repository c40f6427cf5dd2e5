"""The library's tables of workloads, parameters and fields, and Python values as their settings."""

import builtins
import functools
import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from .native import library


def help_row(usage: str, text: str, *details: str | None) -> str:
    """As the program's --help lays it out."""
    return "\n".join([f"  {usage:<24}  {text}", *(" " * 30 + detail for detail in details if detail)])


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    kind: str
    fallback: str | None
    range: str | None
    choices: str | None
    needs: str | None
    takes: str

    def __str__(self) -> str:
        usage = f"{self.name}={self.fallback}" if self.fallback else self.name
        used = f"; used with {self.needs}" if self.needs else ""
        return help_row(usage, self.help, f"Takes {self.takes}{used}.")


@dataclass(frozen=True)
class Field:
    name: str
    help: str
    role: str
    unit: str | None
    range: str | None
    rows_of: str | None
    width: int
    takes: str

    def __str__(self) -> str:
        shape = {0: "", 1: " [n]"}.get(self.width, f" [n,{self.width}]")
        details = self.unit and f"Its unit is {self.unit}.", self.takes and f"Takes {self.takes}."
        return help_row(self.name + shape, self.help, *details)


@dataclass(frozen=True, repr=False)
class Workload:
    """What a kind of job takes and gives. Print it for its help."""

    name: str
    help: str
    takes_steps: bool
    takes_parts: bool
    parameters: dict[str, Parameter]
    fields: dict[str, Field]

    def __repr__(self) -> str:
        return f"<{self.name}: {self.help}>"

    def __str__(self) -> str:
        inputs = [field for field in self.fields.values() if field.role != "derived"]
        results = [field for field in self.fields.values() if field.role == "derived"]
        lines = [f"{self.name}: {self.help}", "\nParameters, with their defaults:", *self.parameters.values()]
        for heading, arrays in ("Arrays", inputs), ("Arrays that the result adds", results):
            lines += [f"\n{heading}:", *arrays] if arrays else []
        return "\n".join(map(str, lines))


def rows(kind: Any, row_at: Any, handle: int) -> Iterator[tuple[str, Any]]:
    for index in itertools.count():
        row = row_at(handle, index)
        if not row.name:
            return
        values = (getattr(row, member.name) for member in fields(kind))
        made = kind(*(os.fsdecode(value) if isinstance(value, bytes) else value for value in values))
        yield made.name, made


def read_workload(handle: int) -> Workload:
    about = library().simgpu_workload_about(handle)
    parameters = dict(rows(Parameter, library().simgpu_parameter_at, handle))
    arrays = dict(rows(Field, library().simgpu_field_at, handle))
    return Workload(
        about.name.decode(),
        about.help.decode(),
        bool(about.takes_steps),
        bool(about.takes_parts),
        parameters,
        arrays,
    )


@functools.cache
def workloads() -> dict[str, Workload]:
    """Every kind of job, by name."""
    handles = itertools.takewhile(bool, map(library().simgpu_workload_at, itertools.count()))
    return {workload.name: workload for workload in map(read_workload, handles)}


def help(workload: str | None = None) -> None:
    """Prints a workload's parameters and arrays, or else the list of workloads."""
    if workload is None:
        print(*(f"{name:<10}{each.help}" for name, each in workloads().items()), sep="\n")
    elif workload.lower() in workloads():
        print(workloads()[workload.lower()])
    else:
        raise ValueError(f"there is no workload {workload}; it must be one of {'|'.join(workloads())}")


def default(workload: str, name: str) -> str:
    return workloads()[workload].parameters[name].fallback or ""


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r:.60} has a NUL character")
    return encoded


def setting(value: Any) -> str:
    """Reals keep every bit."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple | builtins.range):
        return ",".join(map(setting, value))
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def words(parameters: Mapping[str, Any]) -> list[bytes]:
    """As on the command line. None leaves a parameter to its default."""
    for name in parameters:
        if not name.isidentifier():
            raise ValueError(f"{name!r} is not the name of a parameter")
    return [encode(f"{name}={setting(value)}") for name, value in parameters.items() if value is not None]


def settings(parameters: Mapping[str, Any]) -> bytes:
    """For the single calls, which part them by blanks."""
    made = [word.replace(b", ", b",") for word in words(parameters)]
    for word in made:
        if len(word.split()) > 1:
            raise ValueError(f"{os.fsdecode(word)} has a blank; give several numbers as a list")
    return b" ".join(made)
