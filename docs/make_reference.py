#!/usr/bin/env python3
"""Writes docs/reference.md from the program's --help, and so from its tables of options and parameters."""

import argparse
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

OPENING = """\
# Reference

<!-- Do not edit: docs/make_reference.py writes this from the program's own tables. -->

    mpirun -np N simgpu-mpi [OPTION]... [INPUT.h5] [name=value]...

`simgpu-mpi --help` and `--help WORKLOAD` print the same tables. [Running jobs](running.md) says how to give
parameters and arrays. A list is written `1,2,3`. A parameter that is given without what it is used with is
ignored, with a warning."""


@dataclass
class Row:
    usage: str
    meaning: str
    takes: str = ""
    used_with: str = ""
    unit: str = ""


def ask(program: Path, *words: str) -> str:
    return subprocess.run([program, "--help", *words], stdout=subprocess.PIPE, text=True, check=True).stdout


def rows(text: str, heading: str) -> list[Row]:
    """Those of the paragraph whose first line starts with `heading`."""
    paragraph = next((part for part in text.split("\n\n") if part.startswith(heading)), "")
    found: list[Row] = []
    for line in paragraph.splitlines()[1:]:
        if detail := re.fullmatch(r" {3,}Takes (.*?)(?:; used with (.*))?\.", line):
            found[-1].takes, found[-1].used_with = detail.groups("")
        elif detail := re.fullmatch(r" {3,}Its unit is (.*)\.", line):
            found[-1].unit = detail[1]
        else:
            found.append(Row(*re.split(r" {2,}", line.strip(), maxsplit=1)))
    return found


def code(text: str) -> str:
    return f"`{text}`" if text else ""


def choices(takes: str) -> str:
    return (
        ", ".join(map(code, takes.split("|")))
        if re.fullmatch(r"[\w|]+", takes) and takes != "text"
        else takes
    )


def table(heads: list[str], body: Iterable[list[str]]) -> str:
    """In Markdown, less its empty columns."""
    columns = [column for column in zip(heads, *body, strict=True) if any(column[1:])]
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in zip(*columns, strict=True)]
    if not lines:
        return ""
    return "\n".join([f"| {lines[0]} |", "|---" * len(columns) + "|", *(f"| {line} |" for line in lines[1:])])


def parameter_cells(row: Row) -> list[str]:
    name, _, default = row.usage.partition("=")
    return [code(name), code(default), choices(row.takes), code(row.used_with), row.meaning]


def array_cells(row: Row) -> list[str]:
    name, _, shape = row.usage.partition(" ")
    return [f"{code(name)} {shape}".strip(), row.unit, row.takes, row.meaning]


def workload_section(program: Path, workload: Row) -> list[str]:
    text = ask(program, workload.usage)
    return [
        f"## {workload.usage}",
        f"{workload.meaning} See [its page]({workload.usage}.md).",
        table(
            ["Parameter", "Default", "Takes", "Used with", "Meaning"],
            map(parameter_cells, rows(text, "Parameters")),
        ),
        table(["Array", "Unit", "Takes", "Meaning"], map(array_cells, rows(text, "Arrays:"))),
        table(["Result", "Unit", "Takes", "Meaning"], map(array_cells, rows(text, "Arrays that"))),
    ]


def reference(program: Path) -> str:
    general = ask(program)
    options = table(
        ["Option", "Meaning"], ([code(row.usage), row.meaning] for row in rows(general, "Options"))
    )
    parts = [OPENING, "## Options", options]
    for workload in rows(general, "Workloads"):
        parts += workload_section(program, workload)
    return "\n\n".join(filter(None, parts)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a simgpu-mpi that is built from this tree")
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).with_name("reference.md"))
    arguments = parser.parse_args()
    arguments.output.write_text(reference(arguments.program.resolve()), encoding="utf-8")


if __name__ == "__main__":
    main()
